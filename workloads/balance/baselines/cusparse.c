// The baseline: cuSPARSE on the same device arrays, with its preprocessing done and counted as set-up.
#include "base/host.h"
#include "compile/toolkit.h"
#include "workloads/balance/engine.h"

#include <cusparse.h>

#define SPARSE(err, function, ...)                                                                                     \
    check(TOOLKIT(PART_CUSPARSE, function) ? TOOLKIT(PART_CUSPARSE, function)(__VA_ARGS__)                             \
                                           : CUSPARSE_STATUS_NOT_SUPPORTED,                                            \
          #function, err)

typedef struct {
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t x, y;
    cusparseDnMatDescr_t xs, ys;
    CUdeviceptr buffer;
    __typeof__(&cusparseSpMV) spmv;
    __typeof__(&cusparseSpMM) spmm;
} Sparse;

typedef enum { STEP_SIZE, STEP_PREPROCESS, STEP_MULTIPLY } Step;

static cusparseHandle_t handle; // lives as long as the worker

static bool check(cusparseStatus_t status, const char *function, Error *err) {
    return status == CUSPARSE_STATUS_SUCCESS ||
           FAIL_AS(err, status == CUSPARSE_STATUS_NOT_SUPPORTED ? ERROR_SKIPPED : ERROR_FAILED, "%s: %s", function,
                   TOOLKIT(PART_CUSPARSE, cusparseGetErrorString)(status));
}

static void *pointer(CUdeviceptr address) {
    void *result;
    memcpy(&result, &address, sizeof result);
    return result;
}

static cudaDataType real_type(const Problem *problem) {
    return problem->f64 ? CUDA_R_64F : CUDA_R_32F;
}

static bool call(Engine *engine, Step step, size_t *size, Error *err) {
    static const double doubles[] = {1, 0};
    static const float floats[] = {1, 0};
    const Sparse *s = engine->own;
    const void *one = engine->problem->f64 ? (const void *)doubles : floats;
    const void *zero = (const char *)one + real_bytes(engine->problem);
    cudaDataType type = real_type(engine->problem);
    cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
    int number = engine->variant->algorithm;
    if (s->x) {
        cusparseSpMVAlg_t algorithm = number == 1 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2;
#define SPMV_ARGUMENTS handle, plain, one, s->matrix, s->x, zero, s->y, type, algorithm
        return step == STEP_SIZE         ? SPARSE(err, cusparseSpMV_bufferSize, SPMV_ARGUMENTS, size)
               : step == STEP_PREPROCESS ? SPARSE(err, cusparseSpMV_preprocess, SPMV_ARGUMENTS, pointer(s->buffer))
                                         : check(s->spmv(SPMV_ARGUMENTS, pointer(s->buffer)), "cusparseSpMV", err);
    }
    cusparseSpMMAlg_t algorithm =
        (cusparseSpMMAlg_t[]){CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}[number - 1];
#define SPMM_ARGUMENTS handle, plain, plain, one, s->matrix, s->xs, zero, s->ys, type, algorithm
    return step == STEP_SIZE         ? SPARSE(err, cusparseSpMM_bufferSize, SPMM_ARGUMENTS, size)
           : step == STEP_PREPROCESS ? SPARSE(err, cusparseSpMM_preprocess, SPMM_ARGUMENTS, pointer(s->buffer))
                                     : check(s->spmm(SPMM_ARGUMENTS, pointer(s->buffer)), "cusparseSpMM", err);
}

static bool describe_operands(Engine *engine, Error *err) {
    Sparse *s = engine->own;
    const Problem *problem = engine->problem;
    const Csr *matrix = problem->matrix;
    const WorkArgument *work = &problem->work;
    cudaDataType type = real_type(problem);
    int stride = work->spmm.stride;
    if (!SPARSE(err, cusparseCreateCsr, &s->matrix, matrix->rows, matrix->cols, matrix->nnz, pointer(problem->offsets),
                pointer(work->columns), pointer(work->values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                CUSPARSE_INDEX_BASE_ZERO, type))
        return false;
    if (problem->workload == &spmv_workload)
        return SPARSE(err, cusparseCreateDnVec, &s->x, matrix->cols, pointer(work->x), type) &&
               SPARSE(err, cusparseCreateDnVec, &s->y, matrix->rows, pointer(work->y), type);
    return SPARSE(err, cusparseCreateDnMat, &s->xs, matrix->cols, stride, stride, pointer(work->x), type,
                  CUSPARSE_ORDER_ROW) &&
           SPARSE(err, cusparseCreateDnMat, &s->ys, matrix->rows, stride, stride, pointer(work->y), type,
                  CUSPARSE_ORDER_ROW);
}

static void close_sparse(Engine *engine) {
    Sparse *s = engine->own;
    if (s->matrix)
        TOOLKIT(PART_CUSPARSE, cusparseDestroySpMat)(s->matrix);
    for (int i = 0; i < 2; i++) {
        if (i ? s->x : s->y)
            TOOLKIT(PART_CUSPARSE, cusparseDestroyDnVec)(i ? s->x : s->y);
        if (i ? s->xs : s->ys)
            TOOLKIT(PART_CUSPARSE, cusparseDestroyDnMat)(i ? s->xs : s->ys);
    }
    *s = (Sparse){.buffer = s->buffer, .spmv = s->spmv, .spmm = s->spmm};
}

static bool design(Engine *engine, Error *err) {
    if (!engine->problem->job->gpu)
        return FAIL_AS(err, ERROR_SKIPPED, "cuSPARSE has no static figures");
    if (engine->problem->wide)
        return FAIL_AS(err, ERROR_SKIPPED, "cuSPARSE does not take 64-bit offsets with 32-bit columns");
    if (engine->problem->matrix->nnz == 0)
        return FAIL_AS(err, ERROR_SKIPPED, "cuSPARSE is not run on a matrix with no entries");
    if (toolkit_require(PART_CUSPARSE, err))
        return true;
    err->kind = ERROR_SKIPPED;
    return false;
}

static bool open_sparse(Engine *engine, Error *err) {
    Gpu *gpu = engine->arena.gpu;
    Sparse *s = engine->own = xcalloc(1, sizeof *s);
    s->spmv = TOOLKIT(PART_CUSPARSE, cusparseSpMV);
    s->spmm = TOOLKIT(PART_CUSPARSE, cusparseSpMM);
    size_t size = 0;
    if ((!handle && !SPARSE(err, cusparseCreate, &handle)) || !SPARSE(err, cusparseSetStream, handle, gpu->stream) ||
        !describe_operands(engine, err) || !call(engine, STEP_SIZE, &size, err) ||
        !arena_alloc(&engine->arena, size, &s->buffer, err) || !call(engine, STEP_PREPROCESS, NULL, err))
        return false;
    // That loaded its kernels. Time the set-up on fresh descriptors.
    close_sparse(engine);
    if (!gpu_wait(gpu, err))
        return false;
    double start = host_seconds();
    bool ok = describe_operands(engine, err) && call(engine, STEP_SIZE, &size, err) &&
              call(engine, STEP_PREPROCESS, NULL, err) && gpu_wait(gpu, err);
    engine->setup_us = 1e6 * (host_seconds() - start);
    return ok;
}

static bool launch_sparse(Engine *engine, __attribute__((unused)) const WorkArgument *work, Error *err) {
    return call(engine, STEP_MULTIPLY, NULL, err);
}

const EngineKind cusparse_engine = {
    .baseline = true, .design = design, .open = open_sparse, .launch = launch_sparse, .close = close_sparse};
