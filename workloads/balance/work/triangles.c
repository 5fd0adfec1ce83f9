// Triangle counting, as the GAP benchmark defines it (arXiv 1508.03619): directions and self-loops do not count. The
// host numbers the vertices by degree and keeps each edge from its lower end, which is not timed.
#include "base/host.h"
#include "workloads/balance/engine.h"

enum { MOST_HIGHER_NEIGHBOURS = 1 << 16 }; // so that their pairs fit in an int

// Each vertex's place in a stable order by degree.
static int32_t *rank_by_degree(const Csr *graph) {
    SCOPED_FREE int32_t *starts = xcalloc((size_t)graph->rows + 2, sizeof *starts);
    int32_t *ranks = xcalloc((size_t)graph->rows, sizeof *ranks);
    for (int64_t v = 0; v < graph->rows; v++)
        starts[graph->offsets[v + 1] - graph->offsets[v] + 1]++;
    for (int64_t degree = 0; degree < graph->rows; degree++)
        starts[degree + 1] += starts[degree];
    for (int64_t v = 0; v < graph->rows; v++)
        ranks[v] = starts[graph->offsets[v + 1] - graph->offsets[v]]++;
    return ranks;
}

// Transposing the downward edges sorts the upward ones.
static Csr orient(const Csr *dataset) {
    SCOPED(csr_free) Csr graph = csr_symmetrize(dataset);
    SCOPED_FREE int32_t *ranks = rank_by_degree(&graph);
    SCOPED(csr_free) Csr down = {graph.rows, graph.rows, .offsets = xcalloc((size_t)graph.rows + 1, sizeof(int64_t))};
    for (int64_t v = 0; v < graph.rows; v++) {
        int64_t lower = 0;
        for (int64_t i = graph.offsets[v]; i < graph.offsets[v + 1]; i++)
            lower += ranks[graph.columns[i]] < ranks[v];
        down.offsets[ranks[v] + 1] = lower;
    }
    csr_allocate_entries(&down);
    for (int64_t v = 0; v < graph.rows; v++)
        for (int64_t i = graph.offsets[v], to = down.offsets[ranks[v]]; i < graph.offsets[v + 1]; i++)
            if (ranks[graph.columns[i]] < ranks[v]) {
                down.columns[to] = ranks[graph.columns[i]];
                down.values[to++] = 1;
            }
    return csr_transpose(&down);
}

static bool admit(Problem *problem, Error *err) {
    double host_bytes = 72.0 * (double)problem->dataset->nnz + 40.0 * (double)problem->dataset->rows;
    if (!host_require_bytes(host_bytes, "ordering the edges", ERROR_SKIPPED, err))
        return false;
    problem->transposed = orient(problem->dataset);
    problem->matrix = &problem->transposed;
    problem->edges = (double)problem->matrix->nnz;
    return csr_row_statistics(problem->matrix).max_row <= MOST_HIGHER_NEIGHBOURS ||
           FAIL_AS(err, ERROR_SKIPPED, "a vertex's triangles might number over 2^31");
}

static bool allocate(Problem *problem, Error *err) {
    problem->work.x = problem->offsets;
    return problem_alloc_result(problem, problem->matrix->rows, &problem->work.y, err);
}

typedef struct {
    const Csr *graph;
    double *counts;
} Reference;

// Marks a vertex's neighbours, and looks theirs up: the kernel's method has no part in it.
static void count_triangles(int64_t begin, int64_t end, void *state) {
    const Reference *reference = state;
    const int64_t *offsets = reference->graph->offsets;
    const int32_t *columns = reference->graph->columns;
    SCOPED_FREE bool *marked = xcalloc((size_t)reference->graph->rows, sizeof *marked);
    for (int64_t v = begin; v < end; v++) {
        int64_t count = 0;
        for (int64_t i = offsets[v]; i < offsets[v + 1]; i++)
            marked[columns[i]] = true;
        for (int64_t i = offsets[v]; i < offsets[v + 1]; i++)
            for (int64_t j = offsets[columns[i]]; j < offsets[columns[i] + 1]; j++)
                count += marked[columns[j]];
        for (int64_t i = offsets[v]; i < offsets[v + 1]; i++)
            marked[columns[i]] = false;
        reference->counts[v] = (double)count;
    }
}

// The count is exact, so the first pass's serves both.
static bool stage(Problem *problem, Pass pass, Error *err) {
    if (pass != PASS_EXACT)
        return true;
    int64_t vertices = problem->matrix->rows;
    SCOPED_FREE double *counts = xcalloc((size_t)vertices, sizeof *counts);
    parallel_ranges(vertices, MAX(vertices / 1024, 256), count_triangles, &(Reference){problem->matrix, counts});
    return problem_expect(problem, counts, NULL, err);
}

static bool inspect(const Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    if (json_get(engine->c->metrics, "triangles"))
        return true;
    size_t vertices = (size_t)problem->matrix->rows;
    SCOPED_FREE int32_t *counts = xcalloc(vertices, sizeof *counts);
    if (!gpu_download(problem->job->gpu, counts, problem->work.y, vertices * sizeof *counts, err))
        return false;
    int64_t total = 0;
    for (size_t v = 0; v < vertices; v++)
        total += counts[v];
    json_set_integer(engine->c->metrics, "triangles", total);
    return true;
}

const Workload triangles_workload = {
    .name = "triangles",
    .summary = "triangle counting, whose atoms differ in cost",
    .file = "workloads/balance/work/triangles.cu",
    .graph = true,
    .no_precision = true,
    .admit = admit,
    .allocate = allocate,
    .stage = stage,
    .inspect = inspect,
};
