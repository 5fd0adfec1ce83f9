// The fake driver's queued work: streams, events, copies and launches. Nothing runs until the host waits for it.
#include "tests/simt/fake.h"

typedef enum { LAUNCH, COPY, FILL, RECORD, WAIT } OperationKind;

typedef struct Operation {
    OperationKind kind;
    Grid grid;
    void *to;
    const void *from;
    size_t bytes;
    unsigned pattern;
    CUevent event;
    unsigned long long ticket;
    bool started, finished;
    struct Operation *next;
} Operation;

struct CUstream_st {
    Operation *first, *last;
};

struct CUevent_st {
    unsigned long long asked, reached, ns;
};

static struct CUstream_st streams[256];
static size_t stream_count = 1; // the null stream is the first
static struct CUevent_st events[1 << 16];
static size_t event_count;

static CUresult status(void) {
    return machine_faulted() ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

static CUresult enqueue(CUstream stream, Operation operation) {
    stream = stream ? stream : streams;
    Operation *queued = memcpy(xmalloc(sizeof operation), &operation, sizeof operation);
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    return status();
}

static bool attempt(Operation *operation) {
    switch (operation->kind) {
    case LAUNCH:
        operation->grid.finished = &operation->finished;
        if (!operation->started)
            machine_launch(operation->grid);
        operation->started = true;
        return operation->finished;
    case COPY:
        memcpy(operation->to, operation->from, operation->bytes);
        return true;
    case FILL:
        for (size_t i = 0; i < operation->bytes; i++)
            ((unsigned char *)operation->to)[i] = (unsigned char)(operation->pattern >> i % 4 * 8);
        return true;
    case RECORD:
        operation->event->reached = operation->ticket;
        operation->event->ns = machine_ns();
        return true;
    default:
        return operation->event->reached >= operation->ticket;
    }
}

// False once nothing more can happen.
static bool advance(void) {
    bool progress = false;
    for (CUstream stream = streams; stream < streams + stream_count; stream++)
        for (Operation *done; (done = stream->first) && attempt(done); progress = true) {
            stream->first = done->next;
            free(done);
        }
    return machine_step() || progress;
}

CUresult fake_drain(void) {
    while (advance())
        ;
    return status();
}

CUresult cuStreamCreate(CUstream *stream, IGNORED unsigned flags) {
    *stream = &streams[1 + (stream_count - 1) % (COUNT_OF(streams) - 1)];
    stream_count = MIN(stream_count + 1, COUNT_OF(streams));
    return status();
}

CUresult cuStreamSynchronize(CUstream stream) {
    while ((stream ? stream : streams)->first && advance())
        ;
    return status();
}

CUresult cuStreamDestroy(CUstream stream) {
    CUresult result = cuStreamSynchronize(stream);
    stream_count -= stream == &streams[stream_count - 1];
    return result;
}

CUresult cuCtxSynchronize(void) {
    return fake_drain();
}

CUresult cuEventCreate(CUevent *event, IGNORED unsigned flags) {
    *event = &events[event_count++ % COUNT_OF(events)];
    return status();
}

CUresult cuEventDestroy(IGNORED CUevent event) {
    return status();
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    return enqueue(stream, (Operation){RECORD, .event = event, .ticket = ++event->asked});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, IGNORED unsigned flags) {
    return enqueue(stream, (Operation){WAIT, .event = event, .ticket = event->asked});
}

CUresult cuEventSynchronize(CUevent event) {
    while (event->reached < event->asked && advance())
        ;
    return status();
}

// Everything takes over 400 ms, so that the harness stops after one sample.
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent stop) {
    *ms = 400 + (float)(stop->ns - start->ns) / 1e6F;
    return status();
}

static void *address(CUdeviceptr pointer) {
    void *result;
    memcpy(&result, &pointer, sizeof result);
    return result;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return enqueue(stream, (Operation){COPY, .to = address(to), .from = address(from), .bytes = bytes});
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return cuMemcpyDtoDAsync((uintptr_t)to, from, bytes, stream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    return cuMemcpyDtoDAsync(to, (uintptr_t)from, bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t count, CUstream stream) {
    return enqueue(stream, (Operation){FILL, .to = address(to), .pattern = 0x01010101U * byte, .bytes = count});
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count, CUstream stream) {
    return enqueue(stream, (Operation){FILL, .to = address(to), .pattern = word, .bytes = 4 * count});
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared_bytes, CUstream stream, void **arguments, void **extra) {
    if (extra || !gx || !gy || !gz || !(bx && by && bz) || bx * by * bz > 1024 ||
        shared_bytes + (unsigned)kernel->resources.shared_bytes > SIMT_SHARED_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    if (bx * by * bz * (unsigned)kernel->resources.registers > 65536)
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    Grid grid = {kernel->bind(arguments), kernel->module, {gx, gy, gz}, {bx, by, bz}, shared_bytes};
    return enqueue(stream, (Operation){LAUNCH, grid});
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction kernel, void **arguments, void **extra) {
    return cuLaunchKernel(kernel, config->gridDimX, config->gridDimY, config->gridDimZ, config->blockDimX,
                          config->blockDimY, config->blockDimZ, config->sharedMemBytes, config->hStream, arguments,
                          extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                   unsigned bz, unsigned shared_bytes, CUstream stream, void **arguments) {
    if ((int)(gx * gy * gz) > SIMT_SMS * fake_resident_blocks((int)(bx * by * bz)))
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return cuLaunchKernel(kernel, gx, gy, gz, bx, by, bz, shared_bytes, stream, arguments, NULL);
}
