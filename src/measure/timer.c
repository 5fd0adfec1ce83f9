#include "measure/timer.h"

#include "gpu/arena.h"
#include "measure/timer_shared.h"

#include <math.h>

// It lives as long as the worker's context.
typedef struct Timer {
    Arena arena;
    CUfunction gate, read_clock, read_all;
    CUevent start, stop;
    volatile TimerMail *mail;
    CUdeviceptr mail_on_device, flush_buffer;
    unsigned ticket;
    double tick_us, dram_gbps;
} Timer;

static bool open_timer(Gpu *gpu, Timer *timer, Error *err) {
    CUmodule module;
    void *mail;
    if (!arena_compile(&timer->arena, &(Source){.files = {"measure/timer.cu"}}, &module, err) ||
        !module_kernel(gpu, module, "gate", &timer->gate, err) ||
        !module_kernel(gpu, module, "read_clock", &timer->read_clock, err) ||
        !module_kernel(gpu, module, "read_all", &timer->read_all, err) ||
        !arena_pinned(&timer->arena, sizeof(TimerMail), &mail, &timer->mail_on_device, err) ||
        !CU(err, cuEventCreate, &timer->start, CU_EVENT_DEFAULT) ||
        !CU(err, cuEventCreate, &timer->stop, CU_EVENT_DEFAULT))
        return false;
    timer->mail = mail;
    return true;
}

static Timer *timer_of(Gpu *gpu, Error *err) {
    if (!gpu->timer) {
        Timer timer = {.arena.gpu = gpu};
        if (!open_timer(gpu, &timer, err)) {
            arena_free(&timer.arena);
            return NULL;
        }
        gpu->timer = memcpy(xmalloc(sizeof timer), &timer, sizeof timer);
    }
    return gpu->timer;
}

static bool read_buffer(Gpu *gpu, CUdeviceptr buffer, size_t bytes, Error *err) {
    enum { THREADS = 512, BYTES_PER_THREAD = 64 };
    unsigned long long vectors = bytes / 16;
    Launch launch = {
        gpu->timer->read_all, {(unsigned)ceil_div((int64_t)bytes, 1L * THREADS * BYTES_PER_THREAD)}, {THREADS}};
    return gpu_launch(gpu, &launch, ARGUMENTS(&buffer, &vectors, &gpu->timer->mail_on_device), err);
}

static bool readable_buffer(Arena *arena, size_t bytes, CUdeviceptr *buffer, Error *err) {
    return arena_alloc(arena, bytes, buffer, err) && gpu_fill(arena->gpu, *buffer, 0x5A, bytes, err);
}

// Reading leaves clean lines, so the sample pays for no write-backs of ours.
static bool flush_l2(Gpu *gpu, Error *err) {
    Timer *timer = gpu->timer;
    size_t bytes = 4 * (size_t)gpu->l2_bytes;
    return (timer->flush_buffer || readable_buffer(&timer->arena, bytes, &timer->flush_buffer, err)) &&
           read_buffer(gpu, timer->flush_buffer, bytes, err);
}

static bool time_launch(Gpu *gpu, const Trial *trial, Sample *sample, Error *err) {
    Timer *timer = gpu->timer;
    unsigned ticket = ++timer->ticket;
    bool ok = (trial->host_driven ? gpu_wait(gpu, err)
                                  : gpu_launch(gpu, &(Launch){timer->gate, {1}, {1}},
                                               ARGUMENTS(&timer->mail_on_device, &ticket), err)) &&
              CU(err, cuEventRecord, timer->start, gpu->stream) && trial->launch(trial->state, err) &&
              CU(err, cuEventRecord, timer->stop, gpu->stream);
    timer->mail->released = ticket;
    float ms;
    if (!ok || !CU(err, cuEventSynchronize, timer->stop) ||
        !CU(err, cuEventElapsedTime, &ms, timer->start, timer->stop))
        return false;
    *sample = (Sample){.us = round(1e6 * ms) / 1e3, .host_bound = timer->mail->expired == ticket};
    return true;
}

bool timer_sample(const Trial *trial, Sample *sample, Error *err) {
    Gpu *gpu = trial->c->job->gpu;
    return timer_of(gpu, err) && (!trial->reset || trial->reset(trial->state, err)) &&
           (!trial->cold || flush_l2(gpu, err)) && time_launch(gpu, trial, sample, err);
}

bool measure_sm_mhz(Gpu *gpu, double *mhz, Error *err) {
    Timer *timer = timer_of(gpu, err);
    if (!timer || !gpu_launch(gpu, &(Launch){timer->read_clock, {1}, {1}}, ARGUMENTS(&timer->mail_on_device), err) ||
        !gpu_wait(gpu, err))
        return false;
    *mhz = 1e3 * (double)timer->mail->cycles / (double)timer->mail->ns;
    timer->tick_us = (double)timer->mail->tick_ns / 1e3;
    return true;
}

bool timer_tick_us(Gpu *gpu, double *tick_us, Error *err) {
    double mhz;
    if (!(gpu->timer && gpu->timer->tick_us > 0) && !measure_sm_mhz(gpu, &mhz, err))
        return false;
    *tick_us = gpu->timer->tick_us;
    return true;
}

typedef struct {
    Gpu *gpu;
    CUdeviceptr buffer;
    size_t bytes;
} Reading;

static bool launch_reading(void *state, Error *err) {
    const Reading *reading = state;
    return read_buffer(reading->gpu, reading->buffer, reading->bytes, err);
}

bool measure_dram_gbps(Gpu *gpu, double *gbps, Error *err) {
    Timer *timer = timer_of(gpu, err);
    if (!timer)
        return false;
    if (timer->dram_gbps == 0) {
        // At 32 times L2, what the cache keeps between passes cannot show.
        SCOPED(arena_free) Arena arena = {.gpu = gpu};
        Reading reading = {gpu, 0, (size_t)MIN(32L * gpu->l2_bytes, gpu_free_bytes(gpu) / 2) / 16 * 16};
        if (!readable_buffer(&arena, reading.bytes, &reading.buffer, err))
            return false;
        Sample sample = {0};
        for (int pass = 0; pass < 5 && sample.us < 1e5; pass++) { // a tool such as compute-sanitizer makes it crawl
            if (!time_launch(gpu, &(Trial){.state = &reading, .launch = launch_reading}, &sample, err))
                return false;
            timer->dram_gbps = fmax(timer->dram_gbps, (double)reading.bytes / sample.us / 1e3);
        }
    }
    *gbps = timer->dram_gbps;
    return true;
}
