// What does an atomic cost when other threads want the same word?
//
// Every thread makes the same number of dependent atomic additions to one word. The figure is the time until the last
// has finished, over that number, so it is a thread's mean wait however unfairly they are served. The hardware may
// combine a warp's atomics, but ptxas cannot. The word's home in L2 may be near or far, which moves one thread's
// figure.
#include "microbench/memory/contention.h"

#include "measure/statistics.h"
#include "microbench/layout.h"

#include <math.h>

enum { SAMPLES = 7, EVERY_SM = 0, FULL_BLOCK = 1024, LEAST_ATOMICS = 2048 };

typedef struct {
    const char *name;
    bool shared;
    int blocks, threads;
} Crowd;

static const Crowd crowds[] = {
    {"atomic-shared/1-thread", true, 1, 1},
    {"atomic-shared/32-threads", true, 1, WARP_THREADS},
    {"atomic-shared/1024-threads", true, 1, FULL_BLOCK},
    {"atomic-global/1-thread", false, 1, 1},
    {"atomic-global/32-threads", false, 1, WARP_THREADS},
    {"atomic-global/1024-threads", false, 1, FULL_BLOCK},
    {"atomic-global/1-thread-on-each-sm", false, EVERY_SM, 1},
    {"atomic-global/32-threads-on-each-sm", false, EVERY_SM, WARP_THREADS},
};

void contention_list(Listing *listing) {
    for (size_t i = 0; i < COUNT_OF(crowds); i++)
        listing_add(listing, "memory", crowds[i].name, NULL);
}

void contention_plan(PlannedJob *job) {
    for (size_t i = 0; i < COUNT_OF(crowds); i++)
        plan_case(job, "memory", crowds[i].name, "cycles",
                  json_set_text(cJSON_CreateObject(), "load",
                                crowds[i].shared ? "atom.shared.add.u32" : "atom.global.add.u64"));
}

bool is_contention(const Case *c) {
    return starts_with(c->variant, "atomic-");
}

static bool sample(Gpu *gpu, const Launch *launch, Contention *contention, double *cycles, Error *err) {
    size_t count = (size_t)launch->grid.x * launch->block.x;
    SCOPED_FREE ClockReadings *readings = xcalloc(count, sizeof *readings);
    if (!gpu_fill(gpu, contention->readings, 0, count * sizeof *readings, err) ||
        !gpu_launch(gpu, launch, ARGUMENTS(contention), err) ||
        !gpu_download(gpu, readings, contention->readings, count * sizeof *readings, err))
        return false;
    *cycles = 0;
    for (size_t i = 0; i < count; i++) {
        if (!readings[i].long_end)
            return FAIL_AS(err, ERROR_WRONG, "thread %zu did not end at the word's address", i);
        *cycles = fmax(*cycles, (double)(readings[i].long_end - readings[i].short_start));
    }
    *cycles /= (double)contention->repeats * CHASE_STEPS * (1 + LONG_TO_SHORT);
    return true;
}

bool contention_run(Chaser *chaser, Case *c, Error *err) {
    const Crowd *crowd = crowds;
    while (!equal(crowd->name, c->variant))
        crowd++;
    Gpu *gpu = chaser->job->gpu;
    const char *kernel = crowd->shared ? "contend_shared" : "contend_global";
    if (!chaser_check_kernel(chaser, kernel, c->metrics, err))
        return false;
    if (!gpu) {
        case_static(c);
        return true;
    }
    SCOPED(arena_free) Arena arena = {.gpu = gpu};
    // With over half of the shared memory each, no two blocks are on one SM.
    Launch launch = {.grid = {(unsigned)(crowd->blocks == EVERY_SM ? gpu->sm_count : crowd->blocks)},
                     .block = {(unsigned)crowd->threads},
                     .shared_bytes = (unsigned)gpu->target.shared_per_sm_bytes / 2};
    unsigned threads = launch.grid.x * launch.block.x;
    Contention contention = {
        .rounds = 1, .repeats = LEAST_ATOMICS / (CHASE_STEPS * (1 + LONG_TO_SHORT)) / (threads >= FULL_BLOCK ? 8 : 1)};
    double samples[SAMPLES];
    case_enter(c);
    // The chases' buffer keeps the word in one place for all cases.
    if (!module_kernel(gpu, chaser->module, kernel, &launch.kernel, err) ||
        !chaser_reserve(chaser, sizeof(uint64_t), err) ||
        !arena_alloc(&arena, FULL_BLOCK * sizeof(uint64_t), &contention.scratch, err) ||
        !arena_alloc(&arena, threads * sizeof(ClockReadings), &contention.readings, err))
        return false;
    contention.word = chaser->buffer;
    for (int i = 0; i < SAMPLES; i++)
        if (!sample(gpu, &launch, &contention, &samples[i], err))
            return false;
    double cycles = estimate_median(samples, SAMPLES, 0).median;
    json_set_integer(c->metrics, "threads", threads);
    json_set_rounded(c->metrics, "cycles_per_atomic", cycles / threads, 5);
    if (!describe_time(c, cycles, err))
        return false;
    case_measured(c, samples, SAMPLES, 1.0 / LEAST_ATOMICS);
    return true;
}
