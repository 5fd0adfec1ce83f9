// BFS and SSSP. One repetition is a whole traversal from each source, with the setting up of its labels.
#include "base/host.h"
#include "workloads/balance/engine.h"
#include "workloads/common/graph.h"

#include <math.h>
#include <stdatomic.h>

static bool weighted(const Problem *problem) {
    return !problem->workload->no_precision;
}

static bool admit(Problem *problem, Error *err) {
    if (problem->matrix->nnz >> FRONTIER_EDGE_BITS)
        return FAIL_AS(err, ERROR_SKIPPED, "a traversal takes fewer than 2^%d edges", FRONTIER_EDGE_BITS);
    problem->sources = xcalloc((size_t)problem->extent, sizeof *problem->sources);
    return graph_sources(problem->matrix, problem->job->options->seed, problem->sources, problem->extent) ||
           FAIL_AS(err, ERROR_SKIPPED, "the graph has no edges");
}

static bool allocate(Problem *problem, Error *err) {
    Arena *arena = &problem->arena;
    WorkArgument *work = &problem->work;
    size_t vertices = (size_t)problem->matrix->rows, slots = 2 * (vertices + 1);
    return (!weighted(problem) || (problem_alloc_reals(problem, problem->matrix->nnz, &work->values, err) &&
                                   arena_alloc(arena, vertices * sizeof(int32_t), &work->traversal.stamps, err))) &&
           arena_alloc(arena, slots * sizeof(int32_t), &work->traversal.vertices, err) &&
           arena_zeros(arena, slots * offset_bytes(problem), &work->traversal.offsets, err) &&
           arena_alloc(arena, slots * offset_bytes(problem), &work->traversal.shifts, err) &&
           arena_alloc(arena, (size_t)problem->extent * sizeof(struct FrontierState), &work->traversal.state, err) &&
           problem_alloc_result(problem, problem->extent * problem->matrix->rows, &work->traversal.labels, err);
}

typedef struct {
    const Problem *problem;
    const double *weights;
    double *labels;
    atomic_llong edges;
    atomic_bool overflowed;
} References;

static void traverse(size_t index, void *state) {
    References *references = state;
    const Problem *problem = references->problem;
    const Csr *graph = problem->matrix;
    double *labels = references->labels + index * (size_t)graph->rows, unreached = INFINITY;
    if (!weighted(problem)) {
        unreached = UNREACHED_DEPTH;
        bfs_reference(graph, problem->sources[index], labels);
    } else if (!sssp_reference(graph, references->weights, !problem->f64, problem->sources[index], labels)) {
        references->overflowed = true;
    }
    // As in Graph500, the edges that count are those of the vertices reached, however often a kernel goes over them.
    int64_t edges = 0;
    for (int64_t vertex = 0; vertex < graph->rows; vertex++)
        edges += labels[vertex] < unreached ? graph->offsets[vertex + 1] - graph->offsets[vertex] : 0;
    references->edges += edges;
}

static bool stage(Problem *problem, __attribute__((unused)) Pass pass, Error *err) {
    SCOPED_FREE double *weights =
        weighted(problem) ? graph_weights(problem->matrix, problem->job->options->seed) : NULL;
    SCOPED_FREE double *labels = xcalloc((size_t)problem->result.count, sizeof *labels);
    References references = {problem, weights, labels};
    parallel_for((size_t)problem->extent, traverse, &references);
    if (references.overflowed)
        return FAIL_AS(err, ERROR_SKIPPED, "its distances would overflow %s", problem->f64 ? "f64" : "f32");
    problem->edges = (double)references.edges;
    return (!weights || problem_upload_reals(problem, problem->work.values, weights, problem->matrix->nnz, err)) &&
           problem_expect(problem, labels, NULL, err);
}

static bool repeat(Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    WorkArgument work = problem->work;
    bool ok = gpu_fill(problem->job->gpu, work.traversal.state, 0,
                       (size_t)problem->extent * sizeof(struct FrontierState), err);
    for (int i = 0; ok && i < problem->extent; i++) {
        work.traversal.source = problem->sources[i];
        ok = engine_launch(engine, &work, err);
        work.traversal.labels += (size_t)problem->matrix->rows * real_bytes(problem);
        work.traversal.state += sizeof(struct FrontierState);
    }
    return ok;
}

const Workload bfs_workload = {
    .name = "bfs",
    .summary = "breadth-first search, balanced over each frontier",
    .file = "workloads/balance/work/bfs.cu",
    .graph = true,
    .traverses = true,
    .no_precision = true,
    .extent = "sources",
    .admit = admit,
    .allocate = allocate,
    .stage = stage,
    .repeat = repeat,
};

const Workload sssp_workload = {
    .name = "sssp",
    .summary = "shortest paths by Bellman-Ford, balanced over each frontier",
    .file = "workloads/balance/work/sssp.cu",
    .graph = true,
    .traverses = true,
    .extent = "sources",
    .admit = admit,
    .allocate = allocate,
    .stage = stage,
    .repeat = repeat,
};
