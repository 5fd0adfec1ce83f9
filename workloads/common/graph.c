#include "workloads/common/graph.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>

bool graph_sources(const Csr *graph, uint64_t seed, int32_t *sources, int count) {
    if (graph->nnz == 0)
        return false;
    SCOPED_FREE int32_t *candidates = xcalloc((size_t)graph->rows, sizeof *candidates);
    uint64_t candidate_count = 0;
    for (int32_t vertex = 0; vertex < graph->rows; vertex++)
        if (graph->offsets[vertex + 1] > graph->offsets[vertex])
            candidates[candidate_count++] = vertex;
    Random random = random_stream(seed, 3);
    for (int i = 0; i < count; i++)
        sources[i] = candidates[random_below(&random, candidate_count)];
    return true;
}

// Rows are visited in order, so they turn up in each neighbour's row in order too.
bool graph_is_undirected(const Csr *graph) {
    SCOPED_FREE int32_t *seen = xcalloc((size_t)graph->rows, sizeof *seen);
    for (int64_t vertex = 0; vertex < graph->rows; vertex++)
        for (int64_t i = graph->offsets[vertex]; i < graph->offsets[vertex + 1]; i++) {
            int32_t other = graph->columns[i];
            int64_t reverse = graph->offsets[other] + seen[other]++;
            if (reverse == graph->offsets[other + 1] || graph->columns[reverse] != vertex)
                return false;
        }
    return true;
}

double *graph_weights(const Csr *graph, uint64_t seed) {
    double *weights = xmalloc((size_t)graph->nnz * sizeof *weights);
    Random random = random_stream(seed, 4);
    for (int64_t i = 0; i < graph->nnz; i++)
        weights[i] = graph->pattern ? (double)(1 + random_below(&random, 255)) : fabs(graph->values[i]);
    return weights;
}

void bfs_reference(const Csr *graph, int32_t source, double *depths) {
    for (int64_t vertex = 0; vertex < graph->rows; vertex++)
        depths[vertex] = UNREACHED_DEPTH;
    SCOPED_FREE int32_t *queue = xcalloc((size_t)graph->rows, sizeof *queue);
    queue[0] = source;
    depths[source] = 0;
    for (int64_t head = 0, tail = 1; head < tail; head++)
        for (int64_t i = graph->offsets[queue[head]]; i < graph->offsets[queue[head] + 1]; i++)
            if (depths[graph->columns[i]] == UNREACHED_DEPTH) {
                depths[graph->columns[i]] = depths[queue[head]] + 1;
                queue[tail++] = graph->columns[i];
            }
}

typedef struct {
    double distance;
    int32_t vertex;
} Visit;

// A binary heap, nearest first. A vertex enters again whenever its distance falls.
typedef struct {
    Visit *visits;
    size_t count, capacity;
} Heap;

static void heap_push(Heap *heap, Visit visit) {
    if (heap->count == heap->capacity) {
        heap->capacity = 2 * heap->capacity + 64;
        heap->visits = xrealloc(heap->visits, heap->capacity * sizeof visit);
    }
    size_t at = heap->count++;
    for (; at > 0 && heap->visits[(at - 1) / 2].distance > visit.distance; at = (at - 1) / 2)
        heap->visits[at] = heap->visits[(at - 1) / 2];
    heap->visits[at] = visit;
}

static Visit heap_pop(Heap *heap) {
    Visit nearest = heap->visits[0], last = heap->visits[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->visits[child + 1].distance < heap->visits[child].distance;
        if (last.distance <= heap->visits[child].distance)
            break;
        heap->visits[at] = heap->visits[child];
    }
    heap->visits[at] = last;
    return nearest;
}

bool sssp_reference(const Csr *graph, const double *weights, bool f32, int32_t source, double *distances) {
    for (int64_t vertex = 0; vertex < graph->rows; vertex++)
        distances[vertex] = INFINITY;
    distances[source] = 0;
    Heap heap = {0};
    heap_push(&heap, (Visit){0, source});
    bool finite = true;
    while (heap.count) {
        Visit visit = heap_pop(&heap);
        if (visit.distance > distances[visit.vertex])
            continue;
        for (int64_t i = graph->offsets[visit.vertex]; i < graph->offsets[visit.vertex + 1]; i++) {
            double distance = f32 ? (double)((float)visit.distance + (float)weights[i]) : visit.distance + weights[i];
            finite &= isfinite(distance) != 0;
            if (distance < distances[graph->columns[i]]) {
                distances[graph->columns[i]] = distance;
                heap_push(&heap, (Visit){distance, graph->columns[i]});
            }
        }
    }
    free(heap.visits);
    return finite;
}
