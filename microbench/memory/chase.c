#include "microbench/memory/chase.h"

#include "measure/timer.h"
#include "microbench/layout.h"

#include <stdio.h>

static const struct {
    const char *form, *kernel;
    unsigned threads;
    unsigned unit_bytes; // of the offsets that link_ring writes; 0 for pointers
    bool links_itself;
} loads[LOAD_KINDS] = {
    [LOAD_CACHED] = {"ld.global.ca.u64", "chase_cached", 1024},
    [LOAD_L2] = {"ld.global.cg.u64", "chase_l2", 1024},
    [LOAD_READ_ONLY] = {"ld.global.nc.u64", "chase_read_only", 1024},
    [LOAD_HOST] = {"ld.volatile.global.u64", "chase_volatile", 1},
    [LOAD_TEXTURE] = {"tex.1d.v4.u32.s32", "chase_texture", 1, sizeof(unsigned)},
    [LOAD_CONSTANT] = {"ld.const.u32", "chase_constant", 1, 1},
    [LOAD_LOCAL] = {"ld.local.u32", "chase_local", 1, .links_itself = true},
    [LOAD_SHARED] = {"ld.shared.u32", "chase_shared", WARP_THREADS, .links_itself = true},
    [LOAD_CLUSTER] = {"ld.u64", "chase_cluster", 1, .links_itself = true},
};

enum {
    LOADS_PER_REPEAT = CHASE_STEPS * (1 + LONG_TO_SHORT),
    REPEATS = 32,
    WARM_PASSES = 3,      // one is enough for LRU; other policies settle more slowly
    LAP_MAX_NODES = 4096, // a ring this small is also warmed by a true lap
    LINK_THREADS = 256,
};

const char *load_form(Load load) {
    return loads[load].form;
}

bool chaser_open(Chaser *chaser, Error *err) {
    Job *job = chaser->job;
    chaser->arena.gpu = job->gpu;
    if (!build_unit(job->target,
                    &(Unit){.source.files = {"microbench/memory/chase.cu", "microbench/memory/atomics.cu"}},
                    &chaser->binary, err) ||
        !sass_of_binary(&chaser->binary, &chaser->sass, err))
        return false;
    return !job->gpu || (arena_module(&chaser->arena, &chaser->binary, &chaser->module, err) &&
                         arena_alloc(&chaser->arena, sizeof(ChaseResult), &chaser->result, err));
}

void chaser_close(Chaser *chaser) {
    if (chaser->arena.gpu)
        arena_free(&chaser->arena);
    sass_free(&chaser->sass);
    binary_free(&chaser->binary);
}

bool chaser_check(const Chaser *chaser, Load load, cJSON *metrics, Error *err) {
    return chaser_check_kernel(chaser, loads[load].kernel, metrics, err);
}

bool chaser_check_kernel(const Chaser *chaser, const char *name, cJSON *metrics, Error *err) {
    const SassKernel *kernel = sass_kernel(&chaser->sass, name);
    if (!kernel) // only the cluster's is conditional
        return FAIL_AS(err, ERROR_SKIPPED, "needs sm_90 or later");
    ChainSpec spec = {.steps = CHASE_STEPS};
    SCOPED(chain_free) Chain chain = chain_check(kernel, &spec);
    if (metrics)
        chain_describe(&chain, metrics);
    if (metrics && json_flag(chaser->job->options->axes, "show-sass"))
        chain_describe_listing(kernel, &spec, metrics);
    return chain.verified || FAIL_AS(err, ERROR_SKIPPED, "%s", chain.reason);
}

bool chaser_reserve(Chaser *chaser, int64_t bytes, Error *err) {
    if (bytes <= chaser->buffer_bytes)
        return true;
    bytes = MAX(bytes, dram_footprint_bytes(chaser->job->gpu->l2_bytes));
    if (!arena_alloc(&chaser->arena, (size_t)bytes, &chaser->buffer, err))
        return false;
    chaser->buffer_bytes = bytes;
    return true;
}

static bool link_ring(Chaser *chaser, Load load, Chase *chase, Error *err) {
    Gpu *gpu = chaser->job->gpu;
    Launch launch = {.grid = {(unsigned)ceil_div(chase->ring.nodes, LINK_THREADS)}, .block = {LINK_THREADS}};
    unsigned unit_bytes = loads[load].unit_bytes;
    CUdeviceptr buffer = load == LOAD_CONSTANT ? chaser->buffer : chase->buffer;
    if (!module_kernel(gpu, chaser->module, "link_ring", &launch.kernel, err) ||
        !gpu_launch(gpu, &launch, ARGUMENTS(&chase->ring, &buffer, &unit_bytes), err))
        return false;
    if (load != LOAD_CONSTANT)
        return true;
    size_t bytes = 0;
    return CU(err, cuModuleGetGlobal, &chase->buffer, &bytes, chaser->module, "constant_ring") &&
           gpu_copy(gpu, chase->buffer, buffer, bytes, err);
}

// Leaves L2 with no more of each node than the bytes that are written to it.
static bool overwrite_ring(Chaser *chaser, int written_bytes, Chase *chase, Error *err) {
    Gpu *gpu = chaser->job->gpu;
    uint64_t ring_bytes = (uint64_t)chase->ring.nodes * chase->ring.stride_bytes;
    uint64_t other_bytes = (uint64_t)dram_footprint_bytes(gpu->l2_bytes) - ring_bytes;
    CUdeviceptr others = chase->buffer + ring_bytes;
    Launch evict = {.grid = {(unsigned)gpu->sm_count * 8}, .block = {LINK_THREADS}};
    Launch write = {.grid = {chase->ring.nodes}, .block = {(unsigned)written_bytes / sizeof(CUdeviceptr)}};
    return module_kernel(gpu, chaser->module, "evict_l2", &evict.kernel, err) &&
           module_kernel(gpu, chaser->module, "overwrite_ring", &write.kernel, err) &&
           gpu_launch(gpu, &evict, ARGUMENTS(chase, &others, &other_bytes), err) &&
           gpu_launch(gpu, &write, ARGUMENTS(&chase->ring, &chase->buffer), err);
}

static bool check_last_pointer(const Chase *chase, const ChaseResult *result, unsigned lanes, Error *err) {
    unsigned followed = chase->warm_loads + chase->rounds * chase->repeats * LOADS_PER_REPEAT;
    unsigned long long expected = ring_offset(&chase->ring, followed % chase->ring.nodes);
    for (unsigned lane = 0; lane < lanes; lane++)
        if (result->last_offset[lane] != expected)
            return FAIL_AS(err, ERROR_WRONG, "the chase ended at offset %llu and not at %llu",
                           result->last_offset[lane], expected);
    return true;
}

// One launch, whose first round only warms the instruction caches.
static bool run_chase(Chaser *chaser, const Walk *walk, Chase *chase, double *samples, Error *err) {
    Load load = walk->load;
    Gpu *gpu = chaser->job->gpu;
    Launch launch = {.grid = {load == LOAD_CLUSTER ? 2 : 1}, .block = {loads[load].threads}};
    ChaseResult result;
    if (!module_kernel(gpu, chaser->module, loads[load].kernel, &launch.kernel, err) ||
        !CU(err, cuFuncSetAttribute, launch.kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
            CU_SHAREDMEM_CARVEOUT_MAX_L1) ||
        !(loads[load].links_itself || link_ring(chaser, load, chase, err)) ||
        (walk->written_bytes && !overwrite_ring(chaser, walk->written_bytes, chase, err)) ||
        !gpu_fill(gpu, chaser->result, POISON_BYTE, sizeof result, err) ||
        !gpu_launch(gpu, &launch, ARGUMENTS(chase), err) ||
        !gpu_download(gpu, &result, chaser->result, sizeof result, err))
        return false;
    for (unsigned round = 1; round < chase->rounds; round++)
        samples[round - 1] =
            clock_growth(&result.readings[round]) / (chase->repeats * CHASE_STEPS * (LONG_TO_SHORT - 1));
    chaser->sm = (int)result.sm;
    return check_last_pointer(chase, &result, load == LOAD_SHARED ? WARP_THREADS : 1, err);
}

static bool run_texture_chase(Chaser *chaser, const Walk *walk, Chase *chase, double *samples, Error *err) {
    CUDA_RESOURCE_DESC resource = {
        .resType = CU_RESOURCE_TYPE_LINEAR,
        .res.linear = {chase->buffer, CU_AD_FORMAT_UNSIGNED_INT32, 1,
                       (size_t)chase->ring.nodes * chase->ring.stride_bytes},
    };
    CUDA_TEXTURE_DESC texture = {.flags = CU_TRSF_READ_AS_INTEGER};
    if (!CU(err, cuTexObjectCreate, &chase->texture, &resource, &texture, NULL))
        return false;
    bool ok = run_chase(chaser, walk, chase, samples, err);
    DRIVER(cuTexObjectDestroy)(chase->texture);
    return ok;
}

static unsigned walk_repeats(const Walk *walk) {
    unsigned repeats = walk->written_bytes       ? REPEATS / 2
                       : walk->cold              ? 1
                       : walk->load == LOAD_HOST ? REPEATS / 8
                                                 : REPEATS;
    return repeats << walk->twice;
}

double walk_tick_cycles(const Walk *walk) {
    return 1.0 / (walk_repeats(walk) * CHASE_STEPS * (LONG_TO_SHORT - 1));
}

bool chaser_sample(Chaser *chaser, const Walk *walk, double *samples, int count, Error *err) {
    const Pattern *pattern = &walk->pattern;
    if (!chaser_reserve(chaser, pattern->footprint_bytes, err))
        return false;
    unsigned nodes = (unsigned)(pattern->footprint_bytes / pattern->stride_bytes);
    bool warms = !walk->cold && walk->load != LOAD_HOST;
    Chase chase = {
        .ring = {nodes << walk->twice, (unsigned)pattern->stride_bytes, (unsigned)chaser->job->options->seed,
                 pattern->sequential, walk->twice},
        .buffer = chaser->buffer,
        .result = chaser->result,
        .warm_passes = warms ? WARM_PASSES : 0,
        .warm_loads = ((warms && nodes <= LAP_MAX_NODES ? nodes : 0) + 1)
                      << walk->twice, // so that it does not end where it began
        .rounds = walk->cold ? 2 : (unsigned)count + 1,
        .repeats = walk_repeats(walk),
        .conflict_ways = (unsigned)walk->conflict_ways,
    };
    void *on_host = NULL;
    if (walk->load == LOAD_HOST &&
        !arena_pinned(&chaser->arena, (size_t)pattern->footprint_bytes, &on_host, &chase.buffer, err))
        return false;
    if (walk->load == LOAD_TEXTURE)
        return run_texture_chase(chaser, walk, &chase, samples, err);
    for (int done = 0; done < count; done += (int)chase.rounds - 1)
        if (!run_chase(chaser, walk, &chase, &samples[done], err))
            return false;
    return true;
}

bool describe_time(Case *c, double cycles, Error *err) {
    double sm_mhz;
    if (!measure_sm_mhz(c->job->gpu, &sm_mhz, err))
        return false;
    json_set_rounded(c->metrics, "ns", cycles * 1000 / sm_mhz, 4);
    json_set_rounded(c->metrics, "sm_mhz", sm_mhz, 4);
    return true;
}
