#include "workloads/common/graph.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/capacity.h"

#include <math.h>
#include <string.h>

enum { PREFETCHED_VISITS = 16 };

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

typedef struct {
    const Csr *graph;
    _Atomic uint64_t sum;
} Asymmetry;

static void add_asymmetry(int64_t begin, int64_t end, void *state) {
    Asymmetry *asymmetry = state;
    const Csr *graph = asymmetry->graph;
    uint64_t sum = 0;
    for (uint64_t from = (uint64_t)begin; from < (uint64_t)end; from++)
        for (int64_t i = graph->offsets[from]; i < graph->offsets[from + 1]; i++) {
            uint64_t to = (uint64_t)graph->columns[i];
            sum += mix64(from << 32 | to) - mix64(to << 32 | from);
        }
    asymmetry->sum += sum;
}

bool graph_is_undirected(const Csr *graph) {
    Asymmetry asymmetry = {graph};
    parallel_ranges(graph->rows, 4096, add_asymmetry, &asymmetry);
    return asymmetry.sum == 0;
}

double *graph_weights(const Csr *graph, uint64_t seed) {
    double *weights = large_array(graph->nnz, sizeof *weights);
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

// A radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990), which goes through memory in order as a binary heap does not.
// A visit's bucket is the highest bit in which its distance differs from the last one taken. A vertex enters again
// whenever its distance falls.
typedef struct {
    struct Bucket {
        Visit *visits;
        size_t count, capacity;
    } buckets[64];
    uint64_t filled; // a bit for each bucket
    double last;
} Heap;

static uint64_t bits_of(double distance) {
    uint64_t bits;
    memcpy(&bits, &distance, sizeof bits);
    return bits;
}

static void heap_push(Heap *heap, Visit visit) {
    int index = 63 - __builtin_clzll((bits_of(visit.distance) ^ bits_of(heap->last)) << 1 | 1);
    struct Bucket *bucket = &heap->buckets[index];
    if (bucket->count == bucket->capacity) {
        bucket->capacity = 2 * bucket->capacity + 64;
        bucket->visits = xrealloc(bucket->visits, bucket->capacity * sizeof visit);
    }
    bucket->visits[bucket->count++] = visit;
    heap->filled |= UINT64_C(1) << index;
}

// The rows of the few visits that come next are fetched meanwhile.
static Visit heap_pop(Heap *heap, const Csr *graph, const double *weights, const double *distances) {
    struct Bucket *bucket = &heap->buckets[__builtin_ctzll(heap->filled)];
    if (bucket != heap->buckets) {
        heap->filled &= heap->filled - 1;
        heap->last = INFINITY;
        for (size_t i = 0; i < bucket->count; i++)
            heap->last = MIN(heap->last, bucket->visits[i].distance);
        for (size_t i = 0; i < bucket->count; i++) {
            int32_t vertex = bucket->visits[i].vertex;
            heap_push(heap, bucket->visits[i]);
            if (bucket->count <= PREFETCHED_VISITS) {
                __builtin_prefetch(distances + vertex);
                __builtin_prefetch(graph->columns + graph->offsets[vertex]);
                __builtin_prefetch(weights + graph->offsets[vertex]);
            }
        }
        bucket->count = 0;
    }
    bucket = heap->buckets;
    heap->filled -= bucket->count == 1;
    return bucket->visits[--bucket->count];
}

bool sssp_reference(const Csr *graph, const double *weights, bool f32, int32_t source, double *distances) {
    for (int64_t vertex = 0; vertex < graph->rows; vertex++)
        distances[vertex] = INFINITY;
    distances[source] = 0;
    Heap heap = {0};
    heap_push(&heap, (Visit){0, source});
    bool finite = true;
    while (heap.filled) {
        Visit visit = heap_pop(&heap, graph, weights, distances);
        if (visit.distance > distances[visit.vertex])
            continue;
        for (int64_t i = graph->offsets[visit.vertex]; i < graph->offsets[visit.vertex + 1]; i++)
            __builtin_prefetch(distances + graph->columns[i]);
        for (int64_t i = graph->offsets[visit.vertex]; i < graph->offsets[visit.vertex + 1]; i++) {
            double distance = f32 ? (double)((float)visit.distance + (float)weights[i]) : visit.distance + weights[i];
            finite &= isfinite(distance) != 0;
            if (distance < distances[graph->columns[i]]) {
                distances[graph->columns[i]] = distance;
                heap_push(&heap, (Visit){distance, graph->columns[i]});
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(heap.buckets); i++)
        free(heap.buckets[i].visits);
    return finite;
}
