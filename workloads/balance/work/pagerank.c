// PageRank: a fixed number of pull iterations from equal ranks, so that every schedule does the same work.
#include "base/host.h"
#include "base/sum.h"
#include "workloads/balance/engine.h"

#include <math.h>

enum { ITERATIONS = 10 };
static const double DAMPING = 0.85;

static bool admit(Problem *problem, Error *err) {
    const Csr *graph = problem->dataset;
    double host_bytes = 12.0 * (double)graph->nnz + 64.0 * (double)graph->rows;
    if (!host_require_bytes(host_bytes, "the transpose", ERROR_SKIPPED, err))
        return false;
    problem->transposed = csr_transpose(graph);
    problem->matrix = &problem->transposed;
    problem->edges = (double)ITERATIONS * (double)graph->nnz;
    problem->bytes_moved =
        ITERATIONS *
        (4.0 * (double)graph->nnz + (double)graph->rows * (double)(offset_bytes(problem) + 4 * real_bytes(problem)));
    return true;
}

static bool allocate(Problem *problem, Error *err) {
    int64_t vertices = problem->matrix->rows;
    WorkArgument *work = &problem->work;
    return problem_alloc_reals(problem, vertices, &work->x, err) &&
           problem_alloc_reals(problem, vertices, &work->pagerank.shares, err) &&
           problem_alloc_reals(problem, vertices, &problem->spare[0], err) &&
           problem_alloc_reals(problem, vertices, &problem->spare[1], err) &&
           problem_alloc_result(problem, vertices, &work->y, err);
}

static int iterations(const Problem *problem) {
    return problem->pass == PASS_EXACT ? 1 : ITERATIONS;
}

typedef struct {
    const Problem *problem;
    const double *given, *given_error;
    double *ranks, *bounds;
} Iteration;

// Every term is positive, so an iteration's bound follows from the last one's and its own rounding.
static void pull(int64_t begin, int64_t end, void *state) {
    const Iteration *step = state;
    const Csr *into = step->problem->matrix;
    double base = step->problem->work.pagerank.base, damping = step->problem->work.pagerank.damping;
    for (int64_t vertex = begin; vertex < end; vertex++) {
        Sum sum = {0};
        double error = 0;
        for (int64_t i = into->offsets[vertex]; i < into->offsets[vertex + 1]; i++) {
            sum_add(&sum, step->given[into->columns[i]]);
            error += step->given_error[into->columns[i]];
        }
        double growth =
            rounding_growth(step->problem, (double)(into->offsets[vertex + 1] - into->offsets[vertex]) + 12);
        step->ranks[vertex] = fma(damping, sum_value(sum), base);
        step->bounds[vertex] = damping * error * (1 + growth) + growth * step->ranks[vertex];
    }
}

// The exact pass is one iteration that adds up small integers, with no damping.
static bool stage(Problem *problem, Pass pass, Error *err) {
    const Csr *graph = problem->dataset;
    size_t vertices = (size_t)graph->rows;
    WorkArgument *work = &problem->work;
    work->pagerank.damping = pass == PASS_EXACT ? 1 : DAMPING;
    work->pagerank.base = (1 - work->pagerank.damping) / (double)MAX(vertices, 1);
    SCOPED_FREE double *given = random_reals(graph->rows, PASS_EXACT, problem->job->options->seed, 2);
    SCOPED_FREE double *errors = xcalloc(vertices, sizeof(double)), *shares = xcalloc(vertices, sizeof(double));
    SCOPED_FREE double *ranks = xcalloc(vertices, sizeof(double)), *bounds = xcalloc(vertices, sizeof(double));
    for (size_t v = 0; v < vertices; v++) {
        shares[v] = 1 / (double)MAX(graph->offsets[v + 1] - graph->offsets[v], 1);
        if (pass == PASS_REAL)
            given[v] = shares[v] / (double)vertices;
    }
    if (!problem_upload_reals(problem, work->x, given, graph->rows, err) ||
        !problem_upload_reals(problem, work->pagerank.shares, shares, graph->rows, err))
        return false;
    for (int i = 0; i < iterations(problem); i++) {
        parallel_ranges(graph->rows, 4096, pull, &(Iteration){problem, given, errors, ranks, bounds});
        for (size_t v = 0; v < vertices; v++) {
            given[v] = ranks[v] * shares[v];
            errors[v] = bounds[v] * shares[v];
        }
    }
    return problem_expect(problem, ranks, pass == PASS_EXACT ? NULL : bounds, err);
}

static bool repeat(Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    WorkArgument work = problem->work;
    for (int i = 0; i < iterations(problem); i++) {
        work.pagerank.next_x = problem->spare[i % 2];
        if (!engine_launch(engine, &work, err))
            return false;
        work.x = work.pagerank.next_x;
    }
    return true;
}

const Workload pagerank_workload = {
    .name = "pagerank",
    .summary = "ten pull iterations of PageRank",
    .file = "workloads/balance/work/pagerank.cu",
    .graph = true,
    .admit = admit,
    .allocate = allocate,
    .stage = stage,
    .repeat = repeat,
};
