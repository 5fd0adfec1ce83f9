// How fast can the whole GPU read, write and copy in shared memory, L1, L2 and DRAM?
//
// Every SM is filled with threads that make coalesced 16-byte accesses over a footprint that fits the level. The time
// is the whole kernel's, so its launch costs about one part in a hundred. A write to DRAM may end with as much as L2
// holds still unwritten, which is at most one part in 32.
#include "compile/sass.h"
#include "gpu/arena.h"
#include "measure/measure.h"
#include "microbench/layout.h"
#include "microbench/part.h"

typedef struct {
    const char *benchmark, *name, *kernel;
    const char *load, *store; // their opcodes, or NULL
    double l2_sizes;          // a footprint is the power of two just below this many; 0 for ON_CHIP_BYTES
    unsigned batches;         // 0 to pass over the footprint once
} Level;

static const Level levels[] = {
    {"bandwidth", "shared", "read_shared", "LDS", NULL, 0, 1024},
    {"bandwidth", "l1", "read_cached", "LDG", NULL, 0, 1024},
    {"bandwidth", "l2", "read_l2", "LDG", NULL, 0.25, 256},
    {"bandwidth", "dram", "read_l2", "LDG", NULL, 64},
    {"store", "write-shared", "write_shared", NULL, "STS", 0, 1024},
    {"store", "write-l2", "write_l2", NULL, "STG", 0.25, 128},
    {"store", "write-dram", "write_l2", NULL, "STG", 64},
    {"store", "copy-shared", "copy_shared", "LDS", "STS", 0, 512},
    {"store", "copy-l2", "copy_l2", "LDG", "STG", 0.125, 128},
    {"store", "copy-dram", "copy_l2", "LDG", "STG", 64},
    {"store", "read-shared-distributed", "read_distributed", "LD", NULL, 0, 1024},
    {"store", "write-shared-distributed", "write_distributed", NULL, "ST", 0, 1024},
};

static bool is_distributed(const Level *level) {
    return ends_with(level->name, "-distributed");
}

static bool writes_global(const Level *level) {
    return level->store && level->l2_sizes;
}

typedef struct {
    Case *c;
    const Level *level;
    Launch launch, sum_target;
    Stream stream;
} Mover;

static uint64_t vectors_moved(const Mover *mover) {
    return (uint64_t)mover->launch.grid.x * STREAM_THREADS * STREAM_BATCH * mover->stream.batches;
}

static bool poison(void *state, Error *err) {
    const Mover *mover = state;
    return !mover->stream.target || gpu_fill(mover->c->job->gpu, mover->stream.target, POISON_BYTE,
                                             ((size_t)mover->stream.index_mask + 1) * VECTOR_BYTES, err);
}

static bool reset(void *state, Error *err) {
    const Mover *mover = state;
    return gpu_fill(mover->c->job->gpu, mover->stream.sums, 0, mover->launch.grid.x * sizeof(unsigned), err);
}

static bool launch(void *state, Error *err) {
    Mover *mover = state;
    return gpu_launch(mover->c->job->gpu, &mover->launch, ARGUMENTS(&mover->stream), err);
}

static bool verify(void *state, Error *err) {
    Mover *mover = state;
    Gpu *gpu = mover->c->job->gpu;
    unsigned blocks = mover->launch.grid.x, sum = 0;
    uint64_t lap = (uint64_t)mover->stream.index_mask + 1;
    uint64_t count = writes_global(mover->level) ? MIN(lap, vectors_moved(mover))
                     : mover->level->store       ? lap * blocks
                                                 : vectors_moved(mover);
    SCOPED_FREE unsigned *sums = xcalloc(blocks, sizeof *sums);
    if ((writes_global(mover->level) &&
         !(reset(mover, err) &&
           gpu_launch(gpu, &mover->sum_target, ARGUMENTS(&mover->stream, &(unsigned){(unsigned)count}), err))) ||
        !gpu_download(gpu, sums, mover->stream.sums, blocks * sizeof *sums, err))
        return false;
    for (unsigned block = 0; block < blocks; block++)
        sum += sums[block];
    uint64_t rest = count % lap;
    unsigned expected = (unsigned)(count / lap * (lap * (lap - 1) / 2) + rest * (rest - 1) / 2 + count * (1 + 2 + 3));
    return sum == expected || FAIL_AS(err, ERROR_WRONG, "the vectors add up to %u and not to %u", sum, expected);
}

static void describe_rate(const Mover *mover, double median_us, double sm_mhz) {
    cJSON *metrics = mover->c->metrics;
    const Gpu *gpu = mover->c->job->gpu;
    double each_way = (double)vectors_moved(mover) * VECTOR_BYTES,
           bytes = each_way * (!!mover->level->load + !!mover->level->store);
    if (mover->level->load)
        json_set_number(metrics, "read_bytes", each_way);
    if (mover->level->store)
        json_set_number(metrics, "written_bytes", each_way);
    json_set_rounded(metrics, "gbps", bytes / median_us / 1e3, 4);
    json_set_rounded(
        metrics, "bytes_per_sm_cycle",
        bytes / (median_us * sm_mhz * mover->launch.grid.x) * ceil_div(mover->launch.grid.x, gpu->sm_count), 4);
    if (!mover->level->batches && gpu->memory_mhz && gpu->memory_bus_bits) // two transfers in each cycle
        json_set_rounded(metrics, "driver_gbps", 2e-3 * gpu->memory_mhz * gpu->memory_bus_bits / 8, 4);
}

static int64_t footprint_bytes(Gpu *gpu, const Level *level) {
    int64_t bytes = ON_CHIP_BYTES, buffers = !!level->load + !!level->store;
    while (2.0 * (double)bytes <= level->l2_sizes * gpu->l2_bytes && 4 * bytes * buffers <= gpu_free_bytes(gpu))
        bytes *= 2;
    return bytes;
}

static bool choose_grid(Mover *mover, CUmodule module, Error *err) {
    Gpu *gpu = mover->c->job->gpu;
    int resident = 1;
    // With over half of the shared memory each, the two blocks of a cluster are on different SMs.
    mover->launch.shared_bytes = is_distributed(mover->level) ? (unsigned)gpu->target.shared_per_sm_bytes / 2 : 0;
    if (!module_kernel(gpu, module, mover->level->kernel, &mover->launch.kernel, err) ||
        !module_kernel(gpu, module, "sum_target", &mover->sum_target.kernel, err) ||
        !(is_distributed(mover->level) || gpu_resident_blocks(mover->launch.kernel, STREAM_THREADS, 0, &resident, err)))
        return false;
    mover->sum_target.grid.x = mover->launch.grid.x =
        (unsigned)(is_distributed(mover->level) ? gpu->sm_count / 2 * 2 : resident * gpu->sm_count);
    if (!mover->level->batches)
        mover->stream.batches = (mover->stream.index_mask + 1) / (mover->launch.grid.x * STREAM_THREADS * STREAM_BATCH);
    return true;
}

static bool measure_level(CUmodule module, const Level *level, Case *c, Error *err) {
    Gpu *gpu = c->job->gpu;
    SCOPED(arena_free) Arena arena = {.gpu = gpu};
    int64_t bytes = footprint_bytes(gpu, level);
    if (!level->batches && bytes < (level->store ? 32L : 8L) * gpu->l2_bytes)
        return FAIL_AS(err, ERROR_SKIPPED, "too little device memory is free to go far beyond L2");
    unsigned vectors = (unsigned)(bytes / VECTOR_BYTES);
    Mover mover = {c,
                   level,
                   {.block = {STREAM_THREADS}},
                   {.block = {STREAM_THREADS}},
                   {.index_mask = vectors - 1, .batches = level->batches}};
    Launch fill = {.grid = {vectors / STREAM_THREADS}, .block = {STREAM_THREADS}};
    case_enter(c);
    if (!choose_grid(&mover, module, err) ||
        !arena_alloc(&arena, mover.launch.grid.x * sizeof(unsigned), &mover.stream.sums, err) ||
        (writes_global(level) && !arena_alloc(&arena, (size_t)bytes, &mover.stream.target, err)) ||
        (level->load && !(arena_alloc(&arena, (size_t)bytes, &mover.stream.source, err) &&
                          module_kernel(gpu, module, "fill_vectors", &fill.kernel, err) &&
                          gpu_launch(gpu, &fill, ARGUMENTS(&mover.stream.source), err))))
        return false;
    json_set_integer(c->metrics, "footprint_bytes", bytes);
    Contender contender = {c, &mover, .poison = poison, .reset = reset, .launch = launch, .verify = verify};
    measure_contenders(c->job, &contender, 1);
    describe_rate(&mover, contender.timing.us, json_number(c->metrics, "sm_mhz"));
    record_contenders(&contender, 1);
    return true;
}

static int count_wide(const SassInstruction *begin, const SassInstruction *end, const char *stem, cJSON *opcodes) {
    int count = 0;
    for (const SassInstruction *in = begin; stem && in < end; in++)
        if (sass_is(in, stem) && sass_has(in, "128"))
            json_set_integer(opcodes, in->opcode, ++count);
    return count;
}

// A store that is overwritten leaves no trace in the sum, so some loop must be seen to hold a whole batch.
static bool check_code(const Sass *sass, const Level *level, cJSON *metrics, Error *err) {
    const SassKernel *kernel = sass_kernel(sass, level->kernel);
    if (!kernel)
        return FAIL_AS(err, ERROR_SKIPPED, "needs sm_90 or later");
    for (const SassInstruction *in = kernel->instructions; in < kernel->instructions + kernel->count; in++) {
        if (in->flow != FLOW_BRANCH || in->target < 0)
            continue;
        cJSON *opcodes = cJSON_CreateObject();
        json_set(metrics, "sass", opcodes);
        if (count_wide(kernel->instructions + in->target, in, level->load, opcodes) ==
                (level->load ? STREAM_BATCH : 0) &&
            count_wide(kernel->instructions + in->target, in, level->store, opcodes) ==
                (level->store ? STREAM_BATCH : 0))
            return true;
    }
    return FAIL_AS(err, ERROR_SKIPPED, "no loop has %d accesses of 16 bytes", STREAM_BATCH);
}

static bool build(const Target *target, Binary *binary, Sass *sass, Error *err) {
    return build_unit(target, &(Unit){.source.files = {"microbench/memory/bandwidth.cu"}}, binary, err) &&
           sass_of_binary(binary, sass, err);
}

static void precompile(const Target *target) {
    SCOPED(binary_free) Binary binary = {0};
    SCOPED(sass_free) Sass sass = {0};
    build(target, &binary, &sass, &(Error){0});
}

static bool run(Job *job, Error *err) {
    SCOPED(binary_free) Binary binary = {0};
    SCOPED(sass_free) Sass sass = {0};
    SCOPED(arena_free) Arena arena = {.gpu = job->gpu};
    CUmodule module = NULL;
    if (!build(job->target, &binary, &sass, err) || (job->gpu && !arena_module(&arena, &binary, &module, err)))
        return false;
    for (const Level *level = levels; level < levels + COUNT_OF(levels); level++) {
        Case *c = pending_case(job, level->name);
        Error failure;
        if (c && !(check_code(&sass, level, c->metrics, &failure) &&
                   (!job->gpu || measure_level(module, level, c, &failure))))
            case_fail(c, &failure);
        else if (c && !job->gpu)
            case_static(c);
    }
    return true;
}

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    (void)err;
    PlannedJob *job = NULL;
    for (const Level *level = levels; level < levels + COUNT_OF(levels); level++) {
        if (!class_selected(options, level->benchmark))
            continue;
        job = job ? job : plan_job(plan, NULL, part_spec(&bandwidth_part), 100);
        plan_memory(job, 0, level->store ? 0x1p32 : 0x1p31);
        plan_case(job, level->benchmark, level->name, "us", NULL);
    }
    return true;
}

static void list(Listing *listing) {
    for (const Level *level = levels; level < levels + COUNT_OF(levels); level++)
        listing_add(listing, level->benchmark, level->name, is_distributed(level) ? "sm_90" : NULL);
}

const Part bandwidth_part = {"bandwidth", list, plan_jobs, run, precompile};
