// The way in. The driver calls InitializeInjection in the library that CUDA_INJECTION64_PATH names. CUPTI then reports
// the driver calls that load code, allocate and launch, and each kernel's time on the GPU.
#include "capture/library/library.h"

#include <cupti.h>
#include <dlfcn.h>
#include <unistd.h>

enum { ACTIVITY_BUFFER_BYTES = 1 << 20 };

static void *cupti;
static pid_t owner;

static AnyFunction cupti_symbol(const char *name) {
    void *address = dlsym(cupti, name);
    AnyFunction function;
    memcpy(&function, &address, sizeof function);
    return function;
}

#define CUPTI(function) ((__typeof__(&(function)))cupti_symbol(#function))
#define CALL(function) CUPTI_DRIVER_TRACE_CBID_##function
#define PARAMETERS(function) ((const function##_params *)call->functionParams)

static SeenLaunch configured_launch(const cuLaunchKernelEx_params *call) {
    const CUlaunchConfig *config = call->config;
    SeenLaunch launch = {NULL,
                         call->f,
                         {config->gridDimX, config->gridDimY, config->gridDimZ},
                         {config->blockDimX, config->blockDimY, config->blockDimZ},
                         config->sharedMemBytes,
                         config->hStream,
                         call->kernelParams,
                         call->extra};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value->cooperative)
            launch.unsupported = "its launch is cooperative, so its grid depends on its registers";
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION &&
            value->clusterDim.x * value->clusterDim.y * value->clusterDim.z > 1)
            launch.unsupported = "its launch sets the size of its clusters, which a launch file cannot";
    }
    return launch;
}

// A cooperative launch's parameters are these, less the last.
static SeenLaunch plain_launch(const cuLaunchKernel_params *call, bool cooperative) {
    return (SeenLaunch){NULL,
                        call->f,
                        {call->gridDimX, call->gridDimY, call->gridDimZ},
                        {call->blockDimX, call->blockDimY, call->blockDimZ},
                        call->sharedMemBytes,
                        call->hStream,
                        call->kernelParams,
                        cooperative ? NULL : call->extra,
                        cooperative ? "its launch is cooperative, so its grid depends on its registers" : NULL};
}

static void see_launch(const CUpti_CallbackData *call) {
    SeenLaunch launch = strstr(call->functionName, "Ex")
                            ? configured_launch(call->functionParams)
                            : plain_launch(call->functionParams, strstr(call->functionName, "Cooperative"));
    launch.entry = call->symbolName;
    if (!launch.stream && ends_with(call->functionName, "_ptsz"))
        launch.stream = CU_STREAM_PER_THREAD; // NOLINT(performance-no-int-to-ptr): the driver's own constant
    if (launch.entry)
        kernels_launching(&launch, call->correlationId);
}

// Those that are listed together start with the same parameters.
static void see_success(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    switch (id) {
    case CALL(cuModuleLoadData):
    case CALL(cuModuleLoadDataEx):
    case CALL(cuModuleLoadFatBinary):
    case CALL(cuLibraryLoadData):
        modules_add(*PARAMETERS(cuModuleLoadData)->module, PARAMETERS(cuModuleLoadData)->image);
        break;
    case CALL(cuModuleLoad):
    case CALL(cuLibraryLoadFromFile):
        modules_add_file(*PARAMETERS(cuModuleLoad)->module, PARAMETERS(cuModuleLoad)->fname);
        break;
    case CALL(cuLibraryGetModule):
    case CALL(cuLibraryGetKernel):
    case CALL(cuModuleGetFunction):
        modules_alias(*PARAMETERS(cuLibraryGetModule)->pMod, PARAMETERS(cuLibraryGetModule)->library);
        break;
    case CALL(cuKernelGetFunction):
        modules_alias(*PARAMETERS(cuKernelGetFunction)->pFunc, PARAMETERS(cuKernelGetFunction)->kernel);
        break;
    case CALL(cuMemMap):
        memory_note_allocation(PARAMETERS(cuMemMap)->ptr, PARAMETERS(cuMemMap)->size);
        break;
    case CALL(cuMemAllocPitch_v2):
        memory_note_allocation(*PARAMETERS(cuMemAllocPitch_v2)->dptr,
                               *PARAMETERS(cuMemAllocPitch_v2)->pPitch * PARAMETERS(cuMemAllocPitch_v2)->Height);
        break;
    default:
        memory_note_allocation(*PARAMETERS(cuMemAlloc_v2)->dptr, PARAMETERS(cuMemAlloc_v2)->bytesize);
    }
}

static const CUpti_CallbackId watched[] = {
    CALL(cuLaunchKernel),
    CALL(cuLaunchKernel_ptsz),
    CALL(cuLaunchKernelEx),
    CALL(cuLaunchKernelEx_ptsz),
    CALL(cuLaunchCooperativeKernel),
    CALL(cuLaunchCooperativeKernel_ptsz),
    CALL(cuModuleLoadData),
    CALL(cuModuleLoadDataEx),
    CALL(cuModuleLoadFatBinary),
    CALL(cuLibraryLoadData),
    CALL(cuModuleLoad),
    CALL(cuLibraryLoadFromFile),
    CALL(cuLibraryGetModule),
    CALL(cuLibraryGetKernel),
    CALL(cuModuleGetFunction),
    CALL(cuKernelGetFunction),
    CALL(cuMemMap),
    CALL(cuMemAllocPitch_v2),
    CALL(cuMemAlloc_v2),
    CALL(cuMemAllocManaged),
    CALL(cuMemAllocAsync),
    CALL(cuMemAllocAsync_ptsz),
    CALL(cuMemAllocFromPoolAsync),
    CALL(cuMemAllocFromPoolAsync_ptsz),
};

static void CUPTIAPI see_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    static _Thread_local bool ours; // our own calls of the driver come here too
    const CUpti_CallbackData *call = data;
    (void)unused;
    if (ours || domain != CUPTI_CB_DOMAIN_DRIVER_API)
        return;
    ours = true;
    bool launches = starts_with(call->functionName, "cuLaunch");
    if (launches && call->callbackSite == CUPTI_API_ENTER)
        see_launch(call);
    else if (!launches && call->callbackSite == CUPTI_API_EXIT &&
             *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS)
        see_success(id, call);
    ours = false;
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = xmalloc(*bytes = ACTIVITY_BUFFER_BYTES);
    *most_records = 0;
}

// Later versions of the record only add to its end.
static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes, size_t used_bytes) {
    (void)context, (void)stream, (void)bytes;
    for (CUpti_Activity *record = NULL;
         CUPTI(cuptiActivityGetNextRecord)(buffer, used_bytes, &record) == CUPTI_SUCCESS;) {
        const CUpti_ActivityKernel9 *kernel = (const void *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kernel->name && kernel->start &&
            kernel->end >= kernel->start)
            kernels_ran(kernel->name, kernel->correlationId, (double)(kernel->end - kernel->start) / 1e3,
                        kernel->registersPerThread, (int)kernel->localMemoryPerThread);
    }
    free(buffer);
    kernels_write(NULL);
}

static void finish(void) {
    if (getpid() != owner) // a child that was forked has none of CUPTI's threads
        return;
    CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    kernels_write(NULL);
}

static bool subscribe(const char *path, Error *err) {
    // PyTorch brings a CUPTI of its own, and a process should have one.
    if (!(cupti = dlopen(strrchr(path, '/') ? strrchr(path, '/') + 1 : path, RTLD_NOW | RTLD_NOLOAD)) &&
        !(cupti = dlopen(path, RTLD_NOW)))
        return FAIL(err, "%s", dlerror());
    if (!CUPTI(cuptiSubscribe))
        return FAIL(err, "%s is not CUPTI", path);
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = CUPTI(cuptiSubscribe)(&subscriber, see_call, NULL);
    for (size_t i = 0; i < COUNT_OF(watched) && !result; i++)
        result = CUPTI(cuptiEnableCallback)(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, watched[i]);
    result = result ? result : CUPTI(cuptiActivityRegisterCallbacks)(give_buffer, take_buffer);
    result = result ? result : CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (!result)
        return true;
    const char *name = "an unknown error";
    CUPTI(cuptiGetResultString)(result, &name);
    return FAIL(err, "%s gives %s; it must be as new as the driver, and no other profiler may be attached", path, name);
}

__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void) {
    static const cJSON *settings;
    const char *text = getenv(CAPTURE_VARIABLE);
    if (settings || !text || !(settings = cJSON_Parse(text)))
        return 1;
    owner = getpid();
    kernels_start(settings);
    Error err;
    if (subscribe(json_text(settings, "cupti"), &err))
        atexit(finish);
    else
        kernels_write(err.message);
    return 1;
}
