// A libcuda.so.1 that has GPUs and runs nothing: one for each name in the comma-separated MOCK_GPUS, or, where that is
// empty, a driver that fails. Any cuMemsetD8 is a fault that poisons the context. It is as old as CUDA 12.0.
// MOCK_MAJOR is their compute capability, MOCK_INTEGRATED makes the GPUs share the host's memory, and MOCK_LOAD_ERROR
// is the result of loading a module.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has names such as pStr
static CUresult sticky = CUDA_SUCCESS;

static const char *name_of(int device) {
    const char *name = getenv("MOCK_GPUS");
    for (; name && device > 0; device--)
        name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL;
    return name && *name ? name : NULL;
}

CUresult cuInit(unsigned flags) {
    (void)flags;
    return name_of(0) ? CUDA_SUCCESS : CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **meaning) {
    return cuGetErrorName(error, meaning);
}

CUresult cuDriverGetVersion(int *version) {
    *version = 99000;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    for (*count = 0; name_of(*count);)
        ++*count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    const char *start = name_of(device);
    if (!start)
        return CUDA_ERROR_INVALID_DEVICE;
    snprintf(name, (size_t)length, "%.*s", (int)strcspn(start, ","), start);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    *uuid = (CUuuid){{(char)(0xA0 + device)}};
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    (void)device;
    *bytes = (size_t)1 << (getenv("MOCK_INTEGRATED") ? 50 : 30);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    (void)device;
    const char *major = getenv("MOCK_MAJOR") ? getenv("MOCK_MAJOR") : "9";
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? (int)strtol(major, NULL, 10) : 0;
    if (attribute == CU_DEVICE_ATTRIBUTE_INTEGRATED)
        *value = getenv("MOCK_INTEGRATED") != NULL;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    (void)device;
    *context = NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    (void)context;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    (void)flags;
    *stream = NULL;
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char byte, size_t count) {
    (void)to, (void)byte, (void)count;
    sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    (void)stream;
    return sticky;
}

CUresult cuMemAlloc(CUdeviceptr *buffer, size_t bytes) {
    *buffer = bytes;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    (void)module, (void)image;
    const char *error = getenv("MOCK_LOAD_ERROR");
    return error ? (CUresult)strtol(error, NULL, 10) : CUDA_SUCCESS;
}

static CUresult elapsed_time(float *ms, CUevent start, CUevent stop) {
    (void)start, (void)stop;
    *ms = 1;
    return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status) {
    (void)flags, (void)status;
    CUresult (*function)(float *, CUevent, CUevent) = elapsed_time;
    if (version > 12000 || strcmp(name, "cuEventElapsedTime") != 0)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(address, &function, sizeof *address);
    return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
