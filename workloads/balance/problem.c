#include "workloads/balance/problem.h"

#include "base/host.h"
#include "base/random.h"
#include "data/capacity.h"

#include <float.h>
#include <math.h>

enum { GRAIN = 1 << 16 };

const Workload *const workloads[] = {&spmv_workload,     &spmm_workload,      &bfs_workload, &sssp_workload,
                                     &pagerank_workload, &triangles_workload, NULL};

const Workload *workload_named(const char *name) {
    for (const Workload *const *workload = workloads; *workload; workload++)
        if (equal((*workload)->name, name))
            return *workload;
    return &users_workload;
}

Precision precision_named(const char *name) {
    static const char *const names[] = {"none", "f32", "f64", "f16", "bf16"};
    Precision precision = PRECISION_BF16;
    while (precision > PRECISION_NONE && !equal(names[precision], name))
        precision--;
    return precision;
}

const char *stored_type(Precision precision) {
    return (const char *const[]){"float", "float", "double", "F16", "BF16"}[precision];
}

double problem_matrix_bytes(const Problem *problem) {
    return (double)problem->matrix->nnz * (double)(sizeof(int32_t) + stored_bytes(problem)) +
           (double)(problem->matrix->rows + 1) * (double)offset_bytes(problem);
}

bool problem_admit(Problem *problem, Error *err) {
    const Csr *dataset = problem->matrix = problem->dataset;
    problem->panel = problem->slices = 1;
    // Kernels step a few blocks' worth past an offset before they compare it.
    problem->wide |= dataset->nnz > INT32_MAX - (1 << 20);
    if (problem->workload->graph && dataset->rows != dataset->cols)
        return FAIL_AS(err, ERROR_SKIPPED, "a graph workload needs a square matrix");
    if (stored_bytes(problem) == 2 && problem->workload != &spmm_workload)
        return FAIL_AS(err, ERROR_SKIPPED, "only spmm takes f16 and bf16");
    if (problem->workload->admit && !problem->workload->admit(problem, err))
        return false;
    problem->rows = csr_row_statistics(problem->matrix);
    return true;
}

typedef struct {
    const void *from;
    void *to;
} Conversion;

static void narrow_reals(int64_t begin, int64_t end, void *state) {
    const Conversion *conversion = state;
    for (int64_t i = begin; i < end; i++)
        ((float *)conversion->to)[i] = (float)((const double *)conversion->from)[i];
}

static void narrow_offsets(int64_t begin, int64_t end, void *state) {
    const Conversion *conversion = state;
    for (int64_t i = begin; i < end; i++)
        ((int32_t *)conversion->to)[i] = (int32_t)((const int64_t *)conversion->from)[i];
}

// Uploads 8-byte elements as they are or, given `narrow`, as 4-byte ones, through a buffer of bounded size.
static bool upload(Gpu *gpu, CUdeviceptr to, const void *from, int64_t count, void (*narrow)(int64_t, int64_t, void *),
                   Error *err) {
    enum { CHUNK = 1 << 23 };
    if (!narrow)
        return gpu_upload(gpu, to, from, 8 * (size_t)count, err);
    SCOPED_FREE void *buffer = xmalloc(4 * (size_t)MIN(count, CHUNK));
    for (int64_t done = 0; done < count; done += CHUNK) {
        int64_t part = MIN(count - done, CHUNK);
        parallel_ranges(part, 8L * GRAIN, narrow, &(Conversion){(const char *)from + 8 * done, buffer});
        if (!gpu_upload(gpu, to + 4 * (size_t)done, buffer, 4 * (size_t)part, err))
            return false;
    }
    return true;
}

bool problem_upload_reals(Problem *problem, CUdeviceptr to, const double *from, int64_t count, Error *err) {
    return upload(problem->job->gpu, to, from, count, problem->f64 ? NULL : narrow_reals, err);
}

bool problem_alloc_reals(Problem *problem, int64_t count, CUdeviceptr *buffer, Error *err) {
    return arena_alloc(&problem->arena, (size_t)count * real_bytes(problem), buffer, err);
}

bool problem_alloc_result(Problem *problem, int64_t count, CUdeviceptr *buffer, Error *err) {
    // With the expected values and their bounds, on both sides.
    if (!host_require_bytes(2 * (double)count * sizeof(double), "the check", ERROR_SKIPPED, err))
        return false;
    Comparison *result = &problem->result;
    *result = (Comparison){.count = count,
                           .type = problem->workload->no_precision ? ELEMENT_I32
                                   : problem->f64                  ? ELEMENT_F64
                                                                   : ELEMENT_F32};
    bool ok = problem_alloc_reals(problem, count, buffer, err) &&
              arena_alloc(&problem->arena, (size_t)count * sizeof(double), &result->expected, err) &&
              arena_alloc(&problem->arena, (size_t)count * sizeof(double), &problem->bounds, err);
    result->actual = *buffer;
    return ok;
}

bool problem_upload(Problem *problem, Error *err) {
    Gpu *gpu = problem->job->gpu;
    Arena *arena = &problem->arena;
    const Csr *matrix = problem->matrix;
    arena->gpu = gpu;
    double needed = problem_matrix_bytes(problem);
    if (needed > (double)gpu_free_bytes(gpu))
        return FAIL_AS(err, ERROR_SKIPPED, "the matrix needs %.0f bytes of GPU memory, and %lld are free", needed,
                       (long long)gpu_free_bytes(gpu));
    CUmodule module;
    return arena_compile(arena, &(Source){.files = {"workloads/balance/check.cu"}}, &module, err) &&
           module_kernel(gpu, module, "compare", &problem->compare, err) &&
           arena_alloc(arena, sizeof(uint64_t), &problem->first_wrong, err) &&
           arena_zeros(arena, sizeof(unsigned), &problem->error_word, err) &&
           arena_alloc(arena, (size_t)(matrix->rows + 1) * offset_bytes(problem), &problem->offsets, err) &&
           upload(gpu, problem->offsets, matrix->offsets, matrix->rows + 1, problem->wide ? NULL : narrow_offsets,
                  err) &&
           arena_upload(arena, matrix->columns, (size_t)matrix->nnz * sizeof(int32_t), &problem->work.columns, err) &&
           problem->workload->allocate(problem, err);
}

bool problem_stage(Problem *problem, Pass pass, Error *err) {
    problem->pass = pass;
    return problem->workload->stage(problem, pass, err);
}

bool problem_expect(Problem *problem, const double *expected, const double *bounds, Error *err) {
    Gpu *gpu = problem->job->gpu;
    size_t bytes = (size_t)problem->result.count * sizeof(double);
    problem->result.bounds = bounds ? problem->bounds : 0;
    return gpu_upload(gpu, problem->result.expected, expected, bytes, err) &&
           (!bounds || gpu_upload(gpu, problem->bounds, bounds, bytes, err));
}

bool problem_poison(Problem *problem, Error *err) {
    if (problem->workload->poison)
        return problem->workload->poison(problem, err);
    return gpu_fill(problem->job->gpu, problem->result.actual, POISON_BYTE,
                    (size_t)problem->result.count * real_bytes(problem), err);
}

static bool describe_mismatch(Problem *problem, uint64_t index, Error *err) {
    Gpu *gpu = problem->job->gpu;
    const Comparison *result = &problem->result;
    union {
        float f32;
        double f64;
        int32_t i32;
    } actual;
    double expected;
    if (!gpu_download(gpu, &actual, result->actual + index * real_bytes(problem), real_bytes(problem), err) ||
        !gpu_download(gpu, &expected, result->expected + index * sizeof expected, sizeof expected, err))
        return false;
    double value = result->type == ELEMENT_I32 ? actual.i32 : problem->f64 ? actual.f64 : actual.f32;
    return FAIL_AS(err, ERROR_WRONG, "%s check: element %llu is %.17g, not %.17g", result->bounds ? "rounded" : "exact",
                   (unsigned long long)index, value, expected);
}

bool problem_verify(Problem *problem, Error *err) {
    Gpu *gpu = problem->job->gpu;
    uint64_t first_wrong;
    unsigned late;
    Launch launch = {problem->compare, {(unsigned)ceil_div(problem->result.count, 256)}, {256}};
    if (!gpu_fill(gpu, problem->first_wrong, 0xFF, sizeof first_wrong, err) ||
        !gpu_launch(gpu, &launch, ARGUMENTS(&problem->result, &problem->first_wrong), err) ||
        !gpu_download(gpu, &first_wrong, problem->first_wrong, sizeof first_wrong, err) ||
        !gpu_download(gpu, &late, problem->error_word, sizeof late, err))
        return false;
    if (late)
        return gpu_fill(gpu, problem->error_word, 0, sizeof late, err) &&
               FAIL(err, "the kernel gave up: a wait passed its deadline, or a launch was refused");
    return first_wrong == UINT64_MAX || describe_mismatch(problem, first_wrong, err);
}

void problem_free(Problem *problem) {
    if (problem->own && problem->workload->release)
        problem->workload->release(problem);
    free(problem->own);
    arena_free(&problem->arena);
    csr_free(&problem->transposed);
    free(problem->sources);
}

typedef struct {
    double *reals;
    Pass pass;
    uint64_t seed;
} Filling;

static void fill_reals(int64_t begin, int64_t end, void *state) {
    const Filling *filling = state;
    Random random = random_stream(filling->seed, (uint64_t)begin);
    for (int64_t i = begin; i < end; i++) {
        uint64_t bits = random_bits(&random);
        double size =
            filling->pass == PASS_EXACT ? (double)(1 + ((bits >> 32) * 7 >> 32)) : 0.5 + (double)(bits >> 41) * 0x1p-24;
        filling->reals[i] = size * (double)((int)(bits & 2) - 1);
    }
}

double *random_reals(int64_t count, Pass pass, uint64_t seed, uint64_t stream) {
    Filling filling = {large_array(count, sizeof(double)), pass, random_stream(seed, stream).state};
    parallel_ranges(count, GRAIN, fill_reals, &filling);
    return filling.reals;
}

double rounding_growth(const Problem *problem, double operations) {
    return expm1(operations * log1p((problem->f64 ? DBL_EPSILON : FLT_EPSILON) / 2));
}
