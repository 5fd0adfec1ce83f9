// How fast can the whole GPU read from shared memory, L1, L2 and DRAM?
//
// Every SM is filled with threads that make coalesced 16-byte loads over a footprint that fits the level. The time is
// the whole kernel's, so its launch costs about one part in a hundred.
#include "microbench/bandwidth.h"

#include "gpu/arena.h"
#include "measure/measure.h"
#include "measure/timer.h"
#include "microbench/instructions.h"
#include "microbench/layout.h"

typedef struct {
    const char *name, *kernel;
    double l2_sizes;  // the footprint is the power of two just below this many; 0 for READ_ON_CHIP_BYTES
    unsigned batches; // 0 to read the footprint once
} Level;

static const Level levels[] = {
    {"shared", "read_shared", 0, 1024},
    {"l1", "read_cached", 0, 1024},
    {"l2", "read_l2", 0.25, 256},
    {"dram", "read_l2", 64},
};

void bandwidth_describe(Table *table) {
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        TABLE_ROW(table, "bandwidth", levels[i].name);
}

void bandwidth_plan(Plan *plan, const Options *options) {
    if (!class_selected(options, "bandwidth"))
        return;
    PlannedJob *job = plan_job(plan, NULL, json_set_text(cJSON_CreateObject(), "part", "bandwidth"), 50);
    plan_memory(job, 0, 0x1p31);
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        plan_case(job, "bandwidth", levels[i].name, "us", NULL);
}

typedef struct {
    Case *c;
    Launch launch;
    Reading reading;
    double sm_mhz;
} Reader;

static uint64_t vectors_read(const Reader *reader) {
    return (uint64_t)reader->launch.grid.x * READ_THREADS * READ_BATCH * reader->reading.batches;
}

static bool reset(void *state, Error *err) {
    const Reader *reader = state;
    return gpu_fill(reader->c->job->gpu, reader->reading.sums, 0, reader->launch.grid.x * sizeof(unsigned), err);
}

static bool launch(void *state, Error *err) {
    Reader *reader = state;
    return gpu_launch(reader->c->job->gpu, &reader->launch, ARGUMENTS(&reader->reading), err);
}

static bool verify(void *state, Error *err) {
    const Reader *reader = state;
    SCOPED_FREE unsigned *sums = xcalloc(reader->launch.grid.x, sizeof *sums);
    if (!gpu_download(reader->c->job->gpu, sums, reader->reading.sums, reader->launch.grid.x * sizeof *sums, err))
        return false;
    unsigned sum = 0;
    for (unsigned block = 0; block < reader->launch.grid.x; block++)
        sum += sums[block];
    uint64_t count = vectors_read(reader), lap = (uint64_t)reader->reading.index_mask + 1, rest = count % lap;
    unsigned expected = (unsigned)(count / lap * (lap * (lap - 1) / 2) + rest * (rest - 1) / 2 + count * (1 + 2 + 3));
    return sum == expected || FAIL_AS(err, ERROR_WRONG, "the loads add up to %u and not to %u", sum, expected);
}

static void conclude(const Reader *reader, double median_us) {
    double bytes = (double)vectors_read(reader) * READ_VECTOR_BYTES;
    json_set_number(reader->c->metrics, "read_bytes", bytes);
    json_set_rounded(reader->c->metrics, "gbps", bytes / median_us / 1e3, 4);
    json_set_rounded(reader->c->metrics, "bytes_per_sm_cycle",
                     bytes / (median_us * reader->sm_mhz * reader->c->job->gpu->sm_count), 3);
}

static int64_t footprint_bytes(Gpu *gpu, const Level *level) {
    int64_t bytes = READ_ON_CHIP_BYTES;
    while (2.0 * (double)bytes <= level->l2_sizes * gpu->l2_bytes && 4 * bytes <= gpu_free_bytes(gpu))
        bytes *= 2;
    return bytes;
}

static bool measure_level(CUmodule module, const Level *level, Case *c, Error *err) {
    Gpu *gpu = c->job->gpu;
    SCOPED(arena_free) Arena arena = {.gpu = gpu};
    int64_t bytes = footprint_bytes(gpu, level);
    if (!level->batches && bytes < 8L * gpu->l2_bytes)
        return FAIL_AS(err, ERROR_SKIPPED, "too little device memory is free to read far beyond L2");
    unsigned vectors = (unsigned)(bytes / READ_VECTOR_BYTES);
    Reader reader = {c, {.block = {READ_THREADS}}, {.index_mask = vectors - 1, .batches = level->batches}};
    Launch fill = {.grid = {vectors / READ_THREADS}, .block = {READ_THREADS}};
    int resident = 0;
    case_enter(c);
    if (!module_kernel(gpu, module, level->kernel, &reader.launch.kernel, err) ||
        !gpu_resident_blocks(reader.launch.kernel, READ_THREADS, 0, &resident, err))
        return false;
    reader.launch.grid.x = (unsigned)(resident * gpu->sm_count);
    if (!level->batches)
        reader.reading.batches = vectors / (reader.launch.grid.x * READ_THREADS * READ_BATCH);
    if (!arena_alloc(&arena, (size_t)bytes, &reader.reading.vectors, err) ||
        !arena_alloc(&arena, reader.launch.grid.x * sizeof(unsigned), &reader.reading.sums, err) ||
        !module_kernel(gpu, module, "fill_vectors", &fill.kernel, err) ||
        !gpu_launch(gpu, &fill, ARGUMENTS(&reader.reading.vectors), err) || !measure_sm_mhz(gpu, &reader.sm_mhz, err))
        return false;
    json_set_integer(c->metrics, "footprint_bytes", bytes);
    if (!level->batches && gpu->memory_mhz && gpu->memory_bus_bits) // two transfers in each cycle
        json_set_rounded(c->metrics, "driver_gbps", 2e-3 * gpu->memory_mhz * gpu->memory_bus_bits / 8, 4);
    Contender contender = {c, &reader, .reset = reset, .launch = launch, .verify = verify};
    measure_contenders(c->job, &contender, 1);
    conclude(&reader, contender.timing.us);
    record_contenders(&contender, 1);
    return true;
}

bool bandwidth_run(Job *job, Error *err) {
    SCOPED(binary_free) Binary binary = {0};
    if (!build_unit(job->target, &(Unit){.source.files = {"microbench/bandwidth.cu"}}, &binary, err))
        return false;
    if (!job->gpu)
        return FAIL_AS(err, ERROR_SKIPPED, "bandwidth needs a GPU");
    SCOPED(arena_free) Arena arena = {.gpu = job->gpu};
    CUmodule module = NULL;
    if (!arena_module(&arena, &binary, &module, err))
        return false;
    for (size_t i = 0; i < job->case_count; i++) {
        for (const Level *level = levels; level < levels + COUNT_OF(levels); level++) {
            Case *c = job->cases[i];
            Error failure;
            if (c->pending && equal(c->variant, level->name) && !measure_level(module, level, c, &failure))
                case_fail(c, &failure);
        }
    }
    return true;
}
