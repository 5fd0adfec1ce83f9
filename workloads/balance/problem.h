// One workload on one dataset in one precision: its data on the device, and what the CPU expects of it.
#pragma once

#include "data/csr.h"
#include "gpu/arena.h"
#include "run/job.h"
#include "workloads/balance/portable/variant.h"

typedef struct Problem Problem;
typedef struct Engine Engine;

// No one tolerance both passes right sums and catches a dropped entry, so every variant is checked on two sets of data.
typedef enum {
    PASS_EXACT, // small integers, so that every partial sum is exact
    PASS_REAL,  // the dataset's own values; these are also timed
} Pass;

typedef struct {
    const char *name, *summary;
    const char *file;          // its device code
    bool graph;                // it needs a square matrix
    bool traverses;            // its tiles are a frontier. Its result is exact, so there is no PASS_EXACT.
    bool one_pass;             // it has no PASS_EXACT for another reason
    bool no_precision;         // it computes with no real numbers
    bool has_cusparse;         // cuSPARSE does the same work
    const char *extent;        // the axis that gives Problem.extent, if any
    const char *algorithms[2]; // those of --algorithm that are its own, if any
    const Variant *code;       // its host side under every schedule; NULL for scheduled_variant

    // Optional, with no GPU: refuses a dataset, or changes `matrix`, `panel` and `slices`.
    bool (*admit)(Problem *problem, Error *err);
    // Optional: adds to the unit of a portable engine.
    void (*design)(Engine *engine);
    // Allocates the arrays of `work` other than the columns, and the result.
    bool (*allocate)(Problem *problem, Error *err);
    // Uploads the inputs of a pass and calls problem_expect.
    bool (*stage)(Problem *problem, Pass pass, Error *err);
    // Optional: one repetition, where that is more than one engine_launch.
    bool (*repeat)(Engine *engine, Error *err);
    // Optional, for outputs other than `result`: as a Contender's.
    bool (*poison)(Problem *problem, Error *err);
    bool (*reset)(Problem *problem, Error *err);
    // Optional: checks more of the repetition that has just passed, or adds metrics from it. Not for a baseline's kind.
    bool (*inspect)(const Engine *engine, Error *err);
    void (*release)(Problem *problem); // optional: frees what `own` points to
} Workload;

extern const Workload *const workloads[]; // ends with NULL
extern const Workload spmv_workload, spmm_workload, users_workload, described_workload, pagerank_workload, bfs_workload,
    sssp_workload, triangles_workload;

// One of ours, or users_workload for a path.
const Workload *workload_named(const char *name);

struct Problem {
    Job *job;
    const Workload *workload;
    const char *file;
    const Csr *dataset, *matrix; // the rows of the latter are the tiles
    Csr transposed;              // or whatever else a workload makes of the dataset, to be its `matrix`
    RowStatistics rows;
    Precision precision;
    bool column_major; // of SpMM's dense matrices
    bool f64, wide;    // wide: offsets have 64 bits
    int extent;        // the columns of SpMM, or the sources of a traversal
    int panel;         // the reals in a Value
    int slices;        // the grid's height
    int steps;         // the kernels of a user's workload, which run in turn; 0 for one
    Pass pass;
    void *own; // the workload's

    Arena arena;
    CUdeviceptr offsets, error_word, first_wrong;
    CUfunction compare;
    WorkArgument work;
    Comparison result;
    CUdeviceptr bounds, spare[2]; // the latter are the workload's own
    int32_t *sources;
    double bytes_moved;    // the least that one repetition must move; 0 where that is not known
    double edges;          // that one repetition goes over, for a graph workload
    double graph500_edges; // the same for a traversal, with an undirected edge counted once
    int64_t levels;        // of all the searches of BFS
};

Precision precision_named(const char *name);  // PRECISION_NONE for any other name
const char *stored_type(Precision precision); // device code's name for the numbers of A and X

// Of a sum or a result, which is f32 for the 16-bit types.
static inline size_t real_bytes(const Problem *problem) {
    return problem->f64 ? sizeof(double) : sizeof(float);
}

static inline size_t stored_bytes(const Problem *problem) {
    return precision_bytes(problem->precision);
}

static inline size_t offset_bytes(const Problem *problem) {
    return problem->wide ? sizeof(int64_t) : sizeof(int32_t);
}

// A grain for parallel_ranges over the rows.
static inline int64_t rows_per_task(const Problem *problem) {
    return (int64_t)(0x1p16 / (problem->rows.mean_row + 1)) + 1;
}

// The bytes of the matrix's offsets, columns and values.
double problem_matrix_bytes(const Problem *problem);

bool problem_admit(Problem *problem, Error *err); // needs no GPU
bool problem_upload(Problem *problem, Error *err);
bool problem_stage(Problem *problem, Pass pass, Error *err);
bool problem_poison(Problem *problem, Error *err);
bool problem_verify(Problem *problem, Error *err);
void problem_free(Problem *problem);

// For workloads.
bool problem_alloc_reals(Problem *problem, int64_t count, CUdeviceptr *buffer, Error *err);
bool problem_upload_reals(Problem *problem, CUdeviceptr to, const double *from, int64_t count, Error *err);
bool problem_alloc_result(Problem *problem, int64_t count, CUdeviceptr *buffer, Error *err);
// The result must be within `bounds` of `expected`, or equal to it where `bounds` is NULL.
bool problem_expect(Problem *problem, const double *expected, const double *bounds, Error *err);

// Seeded test data: integers from ±1 to ±7 for PASS_EXACT, else 0.5 <= |x| <= 1, exact in f32.
double *random_reals(int64_t count, Pass pass, uint64_t seed, uint64_t stream);

// (1 + u)^operations - 1, for the problem's unit round-off u.
double rounding_growth(const Problem *problem, double operations);
