// SpMV and a user's workload: their data and their CPU reference.
//
// In the exact pass the signs are random, so a partial sum of n products stays near 20 sqrt(n), far inside the 2^24
// that f32 holds exactly. In the real pass a row of n entries may be off by ((1 + u)^(n + 2) - 1) times the sum of its
// products' magnitudes, in any order of addition (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1).
#include "base/host.h"
#include "base/sum.h"
#include "data/capacity.h"
#include "workloads/balance/users/users.h"

#include <float.h>
#include <math.h>

static bool admit(Problem *problem, Error *err) {
    const Csr *matrix = problem->matrix;
    problem->bytes_moved =
        problem_matrix_bytes(problem) + (double)(matrix->rows + matrix->cols) * (double)real_bytes(problem);
    double host_bytes = 8.0 * (double)(matrix->nnz + 2 * matrix->rows + matrix->cols);
    return !problem->job->gpu || host_require_bytes(host_bytes, "the check", ERROR_SKIPPED, err);
}

static bool allocate(Problem *problem, Error *err) {
    const Csr *matrix = problem->matrix;
    WorkArgument *work = &problem->work;
    work->alpha = scalar_of(problem->precision, 1);
    return problem_alloc_reals(problem, matrix->nnz, &work->values, err) &&
           problem_alloc_reals(problem, matrix->cols, &work->x, err) &&
           problem_alloc_result(problem, matrix->rows, &work->y, err);
}

typedef struct {
    const Problem *problem;
    double *integers, *x, *y, *magnitudes;
    const double *values;
} Product;

static void product_free(Product *product) {
    free(product->integers);
    free(product->x);
    free(product->y);
    free(product->magnitudes);
}

// The sums are kept in extended precision, so that their own error is small beside that allowed for f64.
static void multiply_rows(int64_t begin, int64_t end, void *state) {
    const Product *product = state;
    const Csr *matrix = product->problem->matrix;
    for (int64_t row = begin; row < end; row++) {
        Sum sum = {0};
        double magnitude = 0;
        for (int64_t i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++) {
            double value = product->values[i], x = product->x[matrix->columns[i]];
            sum_add_product(&sum, value, x);
            magnitude += fabs(value * x);
        }
        product->y[row] = sum_value(sum);
        product->magnitudes[row] = magnitude;
    }
}

// Uploads a pass's inputs and multiplies them.
static bool multiply(Problem *problem, Pass pass, Product *product, Error *err) {
    const Csr *matrix = problem->matrix;
    uint64_t seed = problem->job->options->seed;
    int64_t rows = problem->result.count;
    *product = (Product){problem, pass == PASS_EXACT ? random_reals(matrix->nnz, pass, seed, 1) : NULL,
                         random_reals(matrix->cols, pass, seed, 2), large_array(rows, sizeof(double)),
                         large_array(rows, sizeof(double))};
    product->values = product->integers ? product->integers : matrix->values;
    parallel_ranges(matrix->rows, rows_per_task(problem), multiply_rows, product);
    // |x| is at least a half, so this also finds a value that is itself too large.
    double largest = (problem->f64 ? DBL_MAX : FLT_MAX) / 2;
    for (int64_t i = 0; i < problem->result.count; i++)
        if (product->magnitudes[i] > largest)
            return FAIL_AS(err, ERROR_SKIPPED, "its values would overflow %s", problem->f64 ? "f64" : "f32");
    return problem_upload_reals(problem, problem->work.values, product->values, matrix->nnz, err) &&
           problem_upload_reals(problem, problem->work.x, product->x, matrix->cols, err);
}

// Turns magnitudes into bounds. Each operation may also lose a subnormal number.
static void bound_rows(int64_t begin, int64_t end, void *state) {
    const Product *product = state;
    const Problem *problem = product->problem;
    for (int64_t row = begin; row < end; row++) {
        double operations = (double)(problem->matrix->offsets[row + 1] - problem->matrix->offsets[row]) + 2;
        double growth = rounding_growth(problem, operations),
               underflow = operations * (problem->f64 ? DBL_MIN : FLT_MIN);
        product->magnitudes[row] = growth * product->magnitudes[row] + underflow;
    }
}

static bool expect(Problem *problem, Product *product, bool exact, Error *err) {
    if (!exact)
        parallel_ranges(problem->matrix->rows, 4096, bound_rows, product);
    return problem_expect(problem, product->y, exact ? NULL : product->magnitudes, err);
}

static bool stage(Problem *problem, Pass pass, Error *err) {
    SCOPED(product_free) Product product = {0};
    return multiply(problem, pass, &product, err) && expect(problem, &product, pass == PASS_EXACT, err);
}

// What a user's workload computes is unknown, so thread-mapped is its reference. Where that gives integers from
// integers, all must give the same; otherwise each of the two may be off by what a product may be.
static bool stage_users(Problem *problem, Pass pass, Error *err) {
    SCOPED(product_free) Product product = {0};
    size_t count = (size_t)problem->result.count;
    SCOPED_FREE void *result = xcalloc(count, real_bytes(problem));
    if (!multiply(problem, pass, &product, err) || !engine_run_reference(problem, err) ||
        !gpu_download(problem->job->gpu, result, problem->work.y, count * real_bytes(problem), err))
        return false;
    bool exact = pass == PASS_EXACT;
    for (size_t i = 0; i < count; i++) {
        double value = product.y[i] = problem->f64 ? ((double *)result)[i] : ((float *)result)[i];
        if (isnan(value))
            return FAIL_AS(err, ERROR_WRONG, "under thread-mapped, y[%zu] is NaN or was never written", i);
        if (isinf(value))
            continue;
        exact &= value == rint(value) && fabs(value) < 0x1p22;
        product.magnitudes[i] = 2 * fmax(product.magnitudes[i], fabs(value));
    }
    return expect(problem, &product, exact, err);
}

const Workload spmv_workload = {
    .name = "spmv",
    .summary = "sparse matrix times vector",
    .file = "workloads/balance/work/spmv.cu",
    .has_cusparse = true,
    .admit = admit,
    .allocate = allocate,
    .stage = stage,
};

const Workload users_workload = {.name = "",
                                 .admit = admit,
                                 .allocate = allocate,
                                 .stage = stage_users,
                                 .design = users_design,
                                 .inspect = users_inspect};
