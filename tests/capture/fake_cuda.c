// A driver and a CUPTI in one, with the host's memory for the GPU's and no kernel ever run. fake_program.py calls it.
#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(performance-no-int-to-ptr, readability-non-const-parameter): the signatures are CUDA's

static CUpti_CallbackFunc callback;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static struct {
    CUdeviceptr address;
    size_t bytes;
    const char *name;
} blocks[64];
static CUpti_ActivityKernel9 ran[64];
static size_t block_count, ran_count;
static CUmodule last_module;

static void report(CUpti_CallbackId id, CUpti_CallbackData call) {
    call.functionReturnValue = &(CUresult){CUDA_SUCCESS};
    for (call.callbackSite = CUPTI_API_ENTER; callback && call.callbackSite <= CUPTI_API_EXIT; call.callbackSite++)
        callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
}

void fake_start(void) {
    int (*start)(void);
    void *address = dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    memcpy(&start, &address, sizeof start);
    start();
}

void fake_load(const void *image) {
    last_module = (CUmodule)((uintptr_t)last_module + 16);
    report(CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData,
           (CUpti_CallbackData){.functionName = "cuModuleLoadData",
                                .functionParams = &(cuModuleLoadData_params){&last_module, image}});
}

// With a name it is a module's variable.
void fake_allocate(CUdeviceptr address, size_t bytes, const char *name) {
    blocks[block_count].address = address;
    blocks[block_count].bytes = bytes;
    blocks[block_count++].name = name ? strdup(name) : "";
    report(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2,
           (CUpti_CallbackData){.functionName = "cuMemAlloc_v2",
                                .functionParams = &(cuMemAlloc_v2_params){&address, bytes}});
}

// The kernel is one of the last module's. Any stream but the default one is recording a graph.
void fake_launch(const char *name, unsigned grid, unsigned block, void **arguments, CUstream stream, unsigned us) {
    cuLaunchKernel_params launch = {
        (CUfunction)((uintptr_t)last_module + 1), grid, 1, 1, block, 1, 1, 0, stream, arguments};
    uint32_t correlation = (uint32_t)ran_count + 1;
    report(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, (CUpti_CallbackData){.functionName = "cuLaunchKernel",
                                                                        .functionParams = &launch,
                                                                        .symbolName = name,
                                                                        .correlationId = correlation});
    ran[ran_count++] = (CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                               .name = strdup(name),
                                               .start = 1,
                                               .end = 1 + 1000 * (uint64_t)us,
                                               .registersPerThread = 12,
                                               .correlationId = stream ? 9999 : correlation};
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *bytes, CUdeviceptr address) {
    for (size_t i = 0; i < block_count; i++) {
        *base = blocks[i].address;
        *bytes = blocks[i].bytes;
        if (address - *base < *bytes)
            return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *bytes, CUmodule module, const char *name) {
    for (size_t i = 0; i < block_count; i++)
        if (strcmp(blocks[i].name, name) == 0)
            return cuMemGetAddressRange(address, bytes, blocks[i].address);
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    memcpy(to, (void *)from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    return stream ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    *status = stream ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function) {
    *module = (CUmodule)((uintptr_t)function - 1);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 12 : 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
    return CUDA_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc given, void *unused) {
    callback = getenv("FAKE_PROFILER") ? NULL : given;
    return callback ? CUPTI_SUCCESS : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
    *name = "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc first,
                                           CUpti_BuffersCallbackCompleteFunc second) {
    request = first;
    complete = second;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    uint8_t *buffer;
    size_t bytes;
    request(&buffer, &bytes, &(size_t){0});
    complete(NULL, 0, memcpy(buffer, ran, sizeof ran), bytes, ran_count * sizeof *ran);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t bytes, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof *ran : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + bytes ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
// NOLINTEND(performance-no-int-to-ptr, readability-non-const-parameter)
