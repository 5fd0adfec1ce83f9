#include "gpu/gpu.h"

#include "base/host.h"
#include "gpu/monitor.h"

#include <stdio.h>
#include <strings.h>

// Not in driver.c, which tests replace with a fake.
static bool unavailable(Error *err) {
    err->kind = ERROR_UNAVAILABLE;
    return FAIL_IN(err, "the NVIDIA driver gives no usable GPU");
}

bool gpu_count(int *count, Error *err) {
    if (!driver_present())
        return FAIL_AS(err, ERROR_UNAVAILABLE, "this machine has no NVIDIA driver");
    return (CU(err, cuInit, 0) && CU(err, cuDeviceGetCount, count)) || unavailable(err);
}

static int attribute(const Gpu *gpu, CUdevice_attribute which) {
    int value = 0;
    DRIVER(cuDeviceGetAttribute)(&value, which, gpu->device);
    return value;
}

static Target target_of(const Gpu *gpu) {
    Target target = {
        .sm = 10 * attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
              attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        .threads_per_sm = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        .blocks_per_sm = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        .registers_per_sm = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .shared_per_sm_bytes = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .shared_per_block_bytes = attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .shared_reserved_bytes = attribute(gpu, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
    };
    snprintf(target.arch, sizeof target.arch, "sm_%d", target.sm);
    return target;
}

bool gpu_query(int index, Gpu *gpu, Error *err) {
    *gpu = (Gpu){.index = index};
    CUuuid uuid;
    size_t memory_bytes;
    int count;
    if (!gpu_count(&count, err))
        return false;
    if (!CU(err, cuDeviceGet, &gpu->device, index) ||
        !CU(err, cuDeviceGetName, gpu->name, sizeof gpu->name, gpu->device) ||
        !CU(err, cuDeviceGetUuid_v2, &uuid, gpu->device) || !CU(err, cuDeviceTotalMem, &memory_bytes, gpu->device) ||
        !CU(err, cuDriverGetVersion, &gpu->driver_cuda))
        return unavailable(err);
    gpu->target = target_of(gpu);
    gpu->memory_bytes = (int64_t)memory_bytes;
    gpu->sm_count = attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    gpu->l2_bytes = attribute(gpu, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    gpu->sm_mhz = attribute(gpu, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000;
    gpu->memory_mhz = attribute(gpu, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000;
    gpu->memory_bus_bits = attribute(gpu, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    gpu->watchdog = attribute(gpu, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
    gpu->integrated = attribute(gpu, CU_DEVICE_ATTRIBUTE_INTEGRATED);
    gpu->mig = strstr(gpu->name, " MIG ") != NULL;

    char *end = stpcpy(gpu->uuid, gpu->mig ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++)
        end += sprintf(end, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x", uuid.bytes[i] & 0xFFU);
    return true;
}

static bool find(const char *device, Gpu *gpu, Error *err) {
    int count, matches = 0;
    if (!gpu_count(&count, err))
        return false;
    int64_t wanted;
    bool by_index = parse_integer(device, &wanted);
    for (int i = 0; i < count; i++) {
        Gpu candidate;
        if (by_index && i != wanted)
            continue;
        if (!gpu_query(i, &candidate, err))
            return false;
        if (by_index || strncasecmp(candidate.uuid, device, strlen(device)) == 0) {
            *gpu = candidate;
            matches++;
        }
    }
    return matches == 1 || FAIL_AS(err, ERROR_UNAVAILABLE, "device %s names %d of the %d GPUs; see `gpuchar devices`",
                                   device, matches, count);
}

bool gpu_open(const char *device, Gpu *gpu, Error *err) {
    if (!find(device ? device : "0", gpu, err))
        return false;
    return (CU(err, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device) && CU(err, cuCtxSetCurrent, gpu->context) &&
            CU(err, cuStreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING)) ||
           unavailable(err);
}

void gpu_describe(const Gpu *gpu, cJSON *object) {
    json_set_text(object, "gpu", gpu->name);
    json_set_text(object, "uuid", gpu->uuid);
    json_set_text(object, "arch", gpu->target.arch);
    json_set_integer(object, "sm_count", gpu->sm_count);
    json_set_integer(object, "l2_bytes", gpu->l2_bytes);
    json_set_integer(object, "shared_per_sm_bytes", gpu->target.shared_per_sm_bytes);
    json_set_integer(object, "memory_bytes", gpu->memory_bytes);
    json_set_integer(object, "memory_bus_bits", gpu->memory_bus_bits);
    json_set_integer(object, "sm_mhz", gpu->sm_mhz);
    json_set_integer(object, "memory_mhz", gpu->memory_mhz);
    json_set_flag(object, "mig", gpu->mig);
    if (gpu->integrated)
        json_set_flag(object, "integrated", true);
    json_set_flag(object, "display", gpu->watchdog);
    json_set_text(object, "driver", monitor_driver_version().text);
    SCOPED_FREE char *cuda = xformat("%d.%d", gpu->driver_cuda / 1000, gpu->driver_cuda % 1000 / 10);
    json_set_text(object, "driver_cuda", cuda);
}

bool gpu_poisoned(Gpu *gpu) {
    return DRIVER(cuStreamSynchronize)(gpu->stream) != CUDA_SUCCESS;
}

int64_t gpu_free_bytes(Gpu *gpu) {
    // There cuMemGetInfo takes the page cache for used, and knows of no cgroup. The CPU's references need the rest.
    if (gpu->integrated)
        return MIN(host_free_bytes(), gpu->memory_bytes) / 2;
    size_t free_bytes = 0, total_bytes = 0;
    DRIVER(cuMemGetInfo)(&free_bytes, &total_bytes);
    return MAX(0, (int64_t)free_bytes - (gpu->watchdog ? gpu->memory_bytes / 8 : 0));
}

bool gpu_wait(Gpu *gpu, Error *err) {
    return CU(err, cuStreamSynchronize, gpu->stream);
}

bool gpu_upload(Gpu *gpu, CUdeviceptr to, const void *from, size_t bytes, Error *err) {
    return (bytes == 0 || CU(err, cuMemcpyHtoDAsync, to, from, bytes, gpu->stream)) && gpu_wait(gpu, err);
}

bool gpu_download(Gpu *gpu, void *to, CUdeviceptr from, size_t bytes, Error *err) {
    return (bytes == 0 || CU(err, cuMemcpyDtoHAsync, to, from, bytes, gpu->stream)) && gpu_wait(gpu, err);
}

bool gpu_fill(Gpu *gpu, CUdeviceptr to, unsigned char byte, size_t bytes, Error *err) {
    return bytes == 0 || CU(err, cuMemsetD8Async, to, byte, bytes, gpu->stream);
}

bool gpu_copy(Gpu *gpu, CUdeviceptr to, CUdeviceptr from, size_t bytes, Error *err) {
    return bytes == 0 || CU(err, cuMemcpyDtoDAsync, to, from, bytes, gpu->stream);
}

bool gpu_launch(Gpu *gpu, const Launch *launch, void **arguments, Error *err) {
    gpu->launch_count++;
    Dim grid = launch->grid, block = launch->block;
    CUstream stream = launch->stream ? launch->stream : gpu->stream;
    if (grid.x == 0)
        return true;
    if (launch->cooperative)
        return CU(err, cuLaunchCooperativeKernel, launch->kernel, grid.x, MAX(grid.y, 1), MAX(grid.z, 1), block.x,
                  MAX(block.y, 1), MAX(block.z, 1), launch->shared_bytes, stream, arguments);
    return CU(err, cuLaunchKernel, launch->kernel, grid.x, MAX(grid.y, 1), MAX(grid.z, 1), block.x, MAX(block.y, 1),
              MAX(block.z, 1), launch->shared_bytes, stream, arguments, NULL);
}

bool gpu_resident_blocks(CUfunction kernel, int block_threads, size_t shared_bytes, int *blocks, Error *err) {
    return CU(err, cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel, block_threads, shared_bytes);
}

bool allow_pending_launches(uint64_t launches, Error *err) {
    static size_t limit = DEFAULT_PENDING_LIMIT;
    size_t wanted = DEFAULT_PENDING_LIMIT;
    while (wanted < launches + SPARE_LAUNCHES)
        wanted *= 2;
    CUresult result =
        wanted == limit ? CUDA_SUCCESS : DRIVER(cuCtxSetLimit)(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, wanted);
    if (!driver_check(result == CUDA_ERROR_UNSUPPORTED_LIMIT ? CDP_NOT_SUPPORTED : result, "cuCtxSetLimit", err))
        return FAIL_IN(err, "making room for %zu pending launches", wanted);
    limit = wanted;
    return true;
}
