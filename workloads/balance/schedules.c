#include "workloads/balance/schedules.h"

#include "workloads/balance/engine.h"

#include <math.h>

int sm_count_of(const Problem *problem) {
    return problem->job->gpu ? problem->job->gpu->sm_count : 132;
}

double l2_bytes_of(const Problem *problem) {
    return problem->job->gpu ? problem->job->gpu->l2_bytes : 50 << 20;
}

// The least power of two that is at least `value`, within the bounds.
static int power_of_two(double value, int low, int high) {
    while (low < high && low < value)
        low *= 2;
    return low;
}

static double gpu_threads(const Problem *problem) {
    return (double)sm_count_of(problem) * problem->job->target->threads_per_sm;
}

// Below a few, latency sets the time, and each thread should do little.
static double atoms_per_thread(const Problem *problem) {
    return (double)problem->matrix->nnz * problem->slices / gpu_threads(problem);
}

// Enough lanes for a mean tile in one batch and, while the GPU has threads to spare, for the longest.
static void tune_vector(const Problem *problem, Tuning *tuning) {
    const RowStatistics *rows = &problem->rows;
    double spare_lanes = gpu_threads(problem) / 4 / (double)MAX(problem->matrix->rows * problem->slices, 1);
    tuning->group = power_of_two(fmax(rows->mean_row / 4, fmin((double)rows->max_row / 4, spare_lanes)), 1, 32);
    tuning->items = rows->row_cv > 0.7 && rows->max_row > 4L * tuning->group ? 8 : 4;
}

static void tune_pool(const Problem *problem, Tuning *tuning) {
    tuning->group = problem->rows.row_cv > 2 ? DEFAULT_BLOCK : 32;
    tuning->items = problem->rows.mean_row > 4 ? 8 : 4;
}

static bool is_uneven(const Problem *problem) {
    return problem->rows.max_row > 128 || problem->rows.row_cv > 0.7;
}

// Far beyond one wave of threads, bandwidth sets the time.
static bool is_large(const Problem *problem) {
    return atoms_per_thread(problem) + (double)problem->matrix->rows / gpu_threads(problem) >= 16;
}

static bool has_short_rows(const Problem *problem) {
    return problem->rows.mean_row < 8;
}

// In a small, uneven matrix, one large block for each SM cuts the fewest tiles and shares the most of x in L1. In a
// large one a thread keeps as many bytes in flight as 32 registers hold. One lane for long tiles means a scan.
static void tune_span(const Problem *problem, Tuning *tuning) {
    double load = atoms_per_thread(problem);
    bool uneven = is_uneven(problem);
    if (problem->workload->traverses || (uneven && load < 0.2))
        tuning->items = 2;
    else if (is_large(problem) && problem->f64 && !uneven && !has_short_rows(problem))
        *tuning = (Tuning){.block = 128, .items = 6};
    else if (is_large(problem))
        tuning->items = !problem->f64 ? 8 : uneven ? 5 : 4;
    else if (uneven && load < 2.5 && problem->panel == 1)
        tuning->block = load < 1 ? 512 : 1024;
    else
        tuning->items = problem->f64 && uneven ? 5 : 4;
    tuning->group = uneven ? 1 : power_of_two(problem->rows.mean_row / 5 / tuning->items, 1, 32);
    tuning->fills_sm = is_large(problem) && !problem->workload->traverses && problem->panel == 1 && !problem->wide;
}

// Its tiles cost something too, so its blocks fill less of their window and can take a larger one.
static void tune_row_blocks(const Problem *problem, Tuning *tuning) {
    tune_span(problem, tuning);
    if (tuning->block == 512)
        tuning->items = 5;
    else if (tuning->fills_sm && problem->f64)
        *tuning = (Tuning){DEFAULT_BLOCK, tuning->group, tuning->block == DEFAULT_BLOCK ? 6 : 4, true};
}

// An odd count keeps the walking threads out of each other's banks.
static void tune_walk(const Problem *problem, Tuning *tuning) {
    tuning->items = problem->workload->traverses || atoms_per_thread(problem) < 2 ? 3 : 7;
}

static const char *choose_auto(const Problem *problem) {
    const Csr *matrix = problem->matrix;
    if (problem->workload->traverses)
        return "adaptive";
    if (!is_uneven(problem) && (!is_large(problem) || problem->panel > 1))
        return "vector";
    // Long tiles of like length keep a warp each busy, given enough of them.
    if (problem->rows.mean_row >= 128 && (double)problem->rows.max_row <= 2 * problem->rows.mean_row &&
        matrix->rows >= 8L * sm_count_of(problem))
        return "vector";
    // Wide values crowd shared memory, so do without it unless one tile would hold a block up.
    if (problem->panel > 1 && problem->rows.max_row < MAX(matrix->nnz / sm_count_of(problem), 4096))
        return "binned";
    // nonzero-split also loads the start of the next block's atoms, which is cheap only where all tiles are short.
    return problem->rows.max_row > 32 || is_uneven(problem) || (problem->f64 && has_short_rows(problem))
               ? "row-blocks"
               : "nonzero-split";
}

// The rule of Osama et al., section 6.2.
static const char *choose_heuristic(const Problem *problem) {
    const Csr *matrix = problem->matrix;
    return (matrix->rows < 500 || matrix->cols < 500) && matrix->nnz < 10000 ? "thread-mapped" : "merge-path";
}

extern const Variant narrow_variant;

#define TEMPLATE(file, type) "gpuchar/schedules/" file ".cuh", #type
#define SPARSE_ON_CSR(number) .kind = &cusparse_engine, .algorithm = SPARSE_CSR_ALG##number
#define SPARSE_ON(format) .kind = &cusparse_format_engine, .algorithm = SPARSE_##format

const Schedule schedules[] = {
    {"thread-mapped", "a thread per tile", TEMPLATE("thread_mapped", ThreadMapped), DEALS_BY_TILE, .standard = true},
    {"vector", "a sub-warp per tile", TEMPLATE("vector", Vector), DEALS_BY_TILE, .max_group = 32, .tune = tune_vector},
    {"group-mapped", "a group of threads pools its tiles", TEMPLATE("group_mapped", GroupMapped), DEALS_BY_POOL,
     .max_group = 1024, .tune = tune_pool, .coalesced = true},
    {"binned", "tiles sorted into thread, warp and block classes", TEMPLATE("binned", Binned), DEALS_BY_BIN,
     .standard = true},
    {"work-oriented", "equal shares of tiles plus atoms per thread", TEMPLATE("work_oriented", WorkOriented),
     DEALS_BY_PATH, .tune = tune_walk},
    {"merge-path", "the same in two levels, through shared memory", TEMPLATE("merge_path", MergePath), DEALS_BY_PATH,
     .tune = tune_walk, .coalesced = true, .standard = true},
    {"nonzero-split", "equal shares of atoms per block", TEMPLATE("nonzero_split", NonzeroSplit), DEALS_BY_ATOMS,
     .max_group = 32, .tune = tune_span, .coalesced = true},
    {"row-blocks", "runs of whole tiles per block, long tiles in pieces", TEMPLATE("row_blocks", RowBlocks),
     DEALS_BY_ATOMS, .max_group = 32, .tune = tune_row_blocks, .coalesced = true},
    {"work-queue", "resident blocks claim chunks of tiles", TEMPLATE("work_queue", WorkQueue), DEALS_BY_POOL,
     .max_group = 1024, .tune = tune_pool, .coalesced = true},
    {"work-stealing", "resident blocks steal chunks from each other", TEMPLATE("work_stealing", WorkStealing),
     DEALS_BY_POOL, .max_group = 1024, .tune = tune_pool, .coalesced = true},
    {"dtbl", "a thread per tile; long tiles are launched as blocks into the running kernel",
     TEMPLATE("dtbl", DtblTiles)},
    {"cdp", "a thread per tile; long tiles are launched as kernels from the device", TEMPLATE("cdp", Cdp),
     .device_launches = true},
    {"adaptive", "for traversals: chosen level by level on the device", .traverses = true},
    {"auto", "chosen from row statistics and the GPU's facts", .choose = choose_auto},
    {"heuristic", "the paper's rule: merge-path unless the matrix is tiny", .choose = choose_heuristic},
    {"narrow-indices", "prepared layout: auto on 16-bit column steps", .choose = choose_auto, .kind = &prepared_engine,
     .code = &narrow_variant},
    {"column-sorted", "prepared layout: a panel of rows per SM, sorted by column", .kind = &column_sorted_engine},
    {"cusparse-alg1", "cuSPARSE's first CSR algorithm, preprocessed", SPARSE_ON_CSR(1)},
    {"cusparse-alg2", "cuSPARSE's second CSR algorithm, preprocessed", SPARSE_ON_CSR(2)},
    {"cusparse-alg3", "cuSPARSE's third CSR algorithm, preprocessed", SPARSE_ON_CSR(3), .only = &spmm_workload},
    {"cusparse-coo", "cuSPARSE on coordinates", SPARSE_ON(COO)},
    {"cusparse-csc", "cuSPARSE on compressed columns", SPARSE_ON(CSC)},
    {"cusparse-sell", "cuSPARSE on sliced ELL", SPARSE_ON(SELL), .only = &spmv_workload},
    {"cusparse-bsr", "cuSPARSE on dense blocks, of the size that takes the fewest bytes", SPARSE_ON(BSR)},
    {"cusparse-blocked-ell", "cuSPARSE on blocked ELL", SPARSE_ON(BLOCKED_ELL), .only = &spmm_workload},
    {0},
};

const Schedule *schedule_named(const char *name) {
    for (const Schedule *schedule = schedules; schedule->name; schedule++)
        if (equal(schedule->name, name))
            return schedule;
    return NULL;
}

const EngineKind *schedule_kind(const Schedule *schedule) {
    return schedule->kind ? schedule->kind : &scheduled_engine;
}

bool schedule_tune(const Schedule *variant, const Problem *problem, const Schedule **schedule, Tuning *tuning,
                   Error *err) {
    *schedule = variant->choose ? schedule_named(variant->choose(problem)) : variant;
    if ((*schedule)->device_launches && problem->workload->traverses)
        return FAIL_AS(err, ERROR_SKIPPED, "a traversal's barrier between levels cannot wait for child kernels");
    if ((*schedule)->device_launches && problem->slices > 1)
        return FAIL_AS(err, ERROR_SKIPPED, "a child kernel cannot know its slice of the columns; use fewer --columns");
    Tuning tuned = {DEFAULT_BLOCK, 1, 4};
    if ((*schedule)->tune)
        (*schedule)->tune(problem, &tuned);
    if (problem->workload == &triangles_workload && problem->rows.max_row > 32) // one such atom is work enough
        tuned = (Tuning){DEFAULT_BLOCK, tuned.group, 1};
    tuning->block = tuning->block ? tuning->block : MAX(tuned.block, MIN(tuning->group, (*schedule)->max_group));
    // What a block stages must fit in its static shared memory.
    size_t staged_bytes = (size_t)problem->panel * real_bytes(problem) + sizeof(short);
    int most_items = (int)MAX(46UL * 1024 / staged_bytes / (size_t)tuning->block, 1);
    tuning->group = tuning->group ? tuning->group : MIN(tuned.group, tuning->block);
    tuning->fills_sm = tuned.fills_sm && !tuning->items;
    tuning->items = tuning->items ? tuning->items : MIN(tuned.items, most_items);
    int most_threads = MIN((*schedule)->max_group, tuning->block);
    if (most_threads && tuning->group > most_threads)
        return FAIL_AS(err, ERROR_SKIPPED, "its groups have at most %d threads at this --block", most_threads);
    return true;
}
