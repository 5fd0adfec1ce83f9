// The SpMM workload: its data and its reference, under the two checks of work/products.c.
//
// On the CPU the reference would take far longer than the timing. So a plain kernel works out every element of Y with
// compensated sums, and the CPU holds it to one element of each row, in a column that goes round. Both start from A's
// values as they are stored, and from X's formula.
#include "workloads/balance/spmm/check.h"

#include "base/host.h"
#include "base/random.h"
#include "base/sum.h"
#include "data/capacity.h"
#include "workloads/balance/engine.h"

#include <float.h>

typedef struct {
    const char *name;
    int digits, least_exponent; // as float.h counts them
    double largest;
} Format;

static const Format formats[] = {
    [PRECISION_F32] = {"f32", FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX},
    [PRECISION_F64] = {"f64", DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX},
    [PRECISION_F16] = {"f16", 11, -13, 65504},
    [PRECISION_BF16] = {"bf16", 8, FLT_MIN_EXP, 0x1.FEp127},
};

static bool admit(Problem *problem, __attribute__((unused)) Error *err) {
    const Csr *matrix = problem->matrix;
    int columns = problem->extent;
    while (columns % (2 * problem->panel) == 0 && 2 * (size_t)problem->panel * real_bytes(problem) <= 32)
        problem->panel *= 2;
    problem->slices = columns / problem->panel;
    problem->bytes_moved =
        problem_matrix_bytes(problem) + (double)columns * (double)((size_t)matrix->rows * real_bytes(problem) +
                                                                   (size_t)matrix->cols * stored_bytes(problem));
    return true;
}

static bool allocate(Problem *problem, Error *err) {
    const Csr *matrix = problem->matrix;
    WorkArgument *work = &problem->work;
    size_t columns = (size_t)problem->extent, bytes = stored_bytes(problem);
    work->spmm.x_stride = problem->column_major ? (int)matrix->cols : problem->extent;
    work->spmm.y_stride = problem->column_major ? (int)matrix->rows : problem->extent;
    work->alpha = scalar_of(problem->precision, 1);
    return arena_alloc(&problem->arena, (size_t)matrix->nnz * bytes, &work->values, err) &&
           arena_alloc(&problem->arena, (size_t)matrix->cols * columns * bytes, &work->x, err) &&
           problem_alloc_result(problem, matrix->rows * problem->extent, &work->y, err);
}

// Writes the nearest stored number to its place in `to`, and gives it back. It is infinite where there is none.
static double store_value(Precision precision, double value, void *to, int64_t index) {
    if (precision == PRECISION_F64)
        return ((double *)to)[index] = value;
    const Format *format = &formats[precision];
    if (fabs(value) > format->largest)
        return INFINITY;
    if (precision == PRECISION_F32)
        return ((float *)to)[index] = (float)value;
    int exponent;
    frexp(value, &exponent);
    int unit = MAX(exponent, format->least_exponent) - format->digits;
    double stored = ldexp(rint(ldexp(value, -unit)), unit);
    float size = (float)fabs(stored) * (precision == PRECISION_F16 ? 0x1p-112F : 1); // to the type's own bias
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    ((uint16_t *)to)[index] = (uint16_t)(bits >> (24 - format->digits) | (stored < 0 ? 0x8000 : 0));
    return stored;
}

typedef struct {
    const Problem *problem;
    TestData data;
    void *values; // as stored; NULL for the exact pass
    double *anchors;
} Anchoring;

static void anchor_rows(int64_t begin, int64_t end, void *state) {
    const Anchoring *work = state;
    const Problem *problem = work->problem;
    const Csr *matrix = problem->matrix;
    for (int64_t row = begin; row < end; row++) {
        Sum sum = {0};
        double magnitude = 0;
        int k = anchor_column(row, problem->extent);
        for (int64_t i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++) {
            double value = work->values ? store_value(problem->precision, matrix->values[i], work->values, i)
                                        : test_number(&work->data, work->data.values_key, i);
            double x = test_number(&work->data, work->data.x_key, (int64_t)matrix->columns[i] * problem->extent + k);
            sum_add_product(&sum, value, x);
            magnitude += fabs(value * x);
        }
        work->anchors[2 * row] = sum_value(sum);
        work->anchors[2 * row + 1] = magnitude;
    }
}

// The CPU's part: it uploads the values of the real pass, the anchors and the list of long rows.
static bool upload_anchors(Problem *problem, Arena *arena, SpmmCheck *check, size_t *long_count, Error *err) {
    const Csr *matrix = problem->matrix;
    size_t value_bytes = check->data.exact ? 0 : (size_t)matrix->nnz * stored_bytes(problem);
    size_t anchor_bytes = 2 * (size_t)matrix->rows * sizeof(double);
    if (!host_require_bytes((double)(value_bytes + anchor_bytes), "the check", ERROR_SKIPPED, err))
        return false;
    SCOPED_FREE void *values = value_bytes ? large_array((int64_t)value_bytes, 1) : NULL;
    SCOPED_FREE double *anchors = large_array(2 * matrix->rows, sizeof(double));
    SCOPED_FREE int32_t *long_rows = NULL;
    parallel_ranges(matrix->rows, rows_per_task(problem), anchor_rows,
                    &(Anchoring){problem, check->data, values, anchors});
    for (int64_t row = 0; row < matrix->rows; row++) {
        // As 0.5 <= |x| < 1, no other column's magnitude is over twice the anchor's.
        if (anchors[2 * row + 1] > (problem->f64 ? DBL_MAX : FLT_MAX) / 2)
            return FAIL_AS(err, ERROR_SKIPPED, "its values would overflow %s", formats[problem->precision].name);
        if (matrix->offsets[row + 1] - matrix->offsets[row] > CHECK_LONG_ROW)
            *PUSH(long_rows, *long_count) = (int32_t)row;
    }
    return (!values || gpu_upload(arena->gpu, check->values, values, value_bytes, err)) &&
           arena_upload(arena, anchors, anchor_bytes, &check->anchors, err) &&
           (!long_rows || arena_upload(arena, long_rows, *long_count * sizeof *long_rows, &check->long_rows, err));
}

static bool launch(Gpu *gpu, CUmodule module, const char *kernel, Dim grid, SpmmCheck *check, Error *err) {
    Launch wanted = {NULL, grid, {CHECK_THREADS}};
    return module_kernel(gpu, module, kernel, &wanted.kernel, err) && gpu_launch(gpu, &wanted, ARGUMENTS(check), err);
}

static bool stage(Problem *problem, Pass pass, Error *err) {
    Gpu *gpu = problem->job->gpu;
    const Csr *matrix = problem->matrix;
    uint64_t seed = problem->job->options->seed;
    SpmmCheck check = {
        .data = {random_stream(seed, 2).state, random_stream(seed, 1).state,
                 MIN(formats[problem->precision].digits, FLT_MANT_DIG), pass == PASS_EXACT},
        .offsets = problem->offsets,
        .columns = problem->work.columns,
        .values = problem->work.values,
        .x = problem->work.x,
        .expected = problem->result.expected,
        .bounds = problem->bounds,
        .rows = matrix->rows,
        .cols = matrix->cols,
        .nnz = matrix->nnz,
        .dense_columns = problem->extent,
        .column_major = problem->column_major,
        .wide = problem->wide,
        .log_growth = log1p(rounding_growth(problem, 1)),
        .underflow = problem->f64 ? DBL_MIN : FLT_MIN,
    };
    SCOPED(arena_free) Arena arena = {.gpu = gpu};
    SCOPED_FREE char *stored = xformat("Stored=%s", stored_type(problem->precision));
    Source source = {{"workloads/balance/spmm/check.cu"}, {problem->f64 ? "Real=double" : "Real=float", stored}};
    Dim inputs = {(unsigned)ceil_div(MAX(matrix->cols * problem->extent, matrix->nnz), CHECK_THREADS)};
    Dim outputs = {(unsigned)ceil_div(problem->result.count, CHECK_THREADS)};
    CUmodule module;
    size_t long_count = 0;
    unsigned disagrees;
    problem->result.bounds = pass == PASS_EXACT ? 0 : problem->bounds;
    return upload_anchors(problem, &arena, &check, &long_count, err) &&
           arena_zeros(&arena, sizeof disagrees, &check.disagrees, err) &&
           arena_compile(&arena, &source, &module, err) && launch(gpu, module, "fill_inputs", inputs, &check, err) &&
           launch(gpu, module, "expect_short_rows", outputs, &check, err) &&
           launch(gpu, module, "expect_long_rows", (Dim){(unsigned)long_count, (unsigned)problem->extent}, &check,
                  err) &&
           gpu_download(gpu, &disagrees, check.disagrees, sizeof disagrees, err) &&
           (!disagrees || FAIL(err, "the device's reference disagrees with the CPU, so nothing can be checked"));
}

const Workload spmm_workload = {
    .name = "spmm",
    .summary = "sparse matrix times a dense one",
    .file = "workloads/balance/work/spmm.cu",
    .has_cusparse = true,
    .extent = "columns",
    .admit = admit,
    .allocate = allocate,
    .stage = stage,
};
