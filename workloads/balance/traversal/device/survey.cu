// A traversal's set-up: sums over the graph, and the edges into each vertex where pulls need them.
#include "workloads/balance/traversal/device/common.cuh"

using namespace traversal;

// Calls visit(from, edge) for each edge. A warp takes a run of them, and searches only among that run's vertices.
template <class Visit> INLINE void for_edges(const GraphArgument &graph, Visit visit) {
    constexpr int RUN = 512;
    const Offset *offsets = (const Offset *)graph.offsets;
    for (long long first = grid_thread() / 32 * RUN; first < graph.edges; first += grid_threads() / 32 * RUN) {
        long long end = min(first + RUN, graph.edges);
        int bound = last_start_at_most(offsets, graph.vertices, (Offset)(lane_id() ? end - 1 : first));
        int low = __shfl_sync(FULL_WARP, bound, 0), count = __shfl_sync(FULL_WARP, bound, 1) - low + 1;
        for (long long edge = first + lane_id(); edge < end; edge += 32)
            visit(low + last_start_at_most(offsets + low, count, (Offset)edge), edge);
    }
}

// The finaliser of SplitMix64.
INLINE Count hash_edge(Count from, Count to) {
    Count x = from << 32 | to;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ull;
    x = (x ^ x >> 27) * 0x94D049BB133111EBull;
    return x ^ x >> 31;
}

extern "C" __global__ void survey_symmetry(GraphArgument graph, Survey *survey) {
    Count sum = 0;
    for_edges(graph, [&](int from, long long edge) {
        sum += hash_edge(from, graph.columns[edge]) - hash_edge(graph.columns[edge], from);
    });
    warp_add(&survey->asymmetry, sum);
}

extern "C" __global__ void survey_weights(GraphArgument graph, Survey *survey) {
    Count squares = 0, positive = 0, exponents = 0, invalid = 0, least = 0;
    for (long long vertex = grid_thread(); vertex < graph.vertices; vertex += grid_threads()) {
        Count degree = first_edge_of(graph, (int)vertex + 1) - first_edge_of(graph, (int)vertex);
        squares += degree * degree;
    }
    for (long long edge = grid_thread(); edge < graph.edges; edge += grid_threads()) {
        double weight = ((const Real *)graph.weights)[edge];
        positive += weight > 0;
        exponents += weight > 0 ? __double_as_longlong(weight) >> 44 : 0; // its logarithm, nearly
        least = max(least, ~(Count)__double_as_longlong(fabs(weight)));
        invalid += !(weight >= 0);
    }
    warp_add(&survey->squared_degrees, squares);
    warp_add(&survey->positive_weights, positive);
    warp_add(&survey->weight_exponents, exponents);
    warp_add(&survey->invalid_weights, invalid);
    atomicMax(&survey->least_weight, least);
}

INLINE int take_slot(int *counter) {
    return atomicAdd(counter, 1);
}

INLINE long long take_slot(long long *counter) {
    return (long long)atomicAdd((Count *)counter, 1ull);
}

// The transpose takes these three in turn, with `in.ends` zeroed. Its rows lie in any order, so there is no scan.
extern "C" __global__ void count_in_edges(GraphArgument graph, InEdges in) {
    for (long long edge = grid_thread(); edge < graph.edges; edge += grid_threads())
        take_slot((Offset *)in.ends + graph.columns[edge]);
}

extern "C" __global__ void place_in_edges(GraphArgument graph, InEdges in, Survey *survey) {
    for (long long vertex = grid_thread(); vertex - threadIdx.x < graph.vertices; vertex += grid_threads()) {
        bool there = vertex < graph.vertices;
        Offset begin = (Offset)block_reserve(&survey->placed, there ? (Count)((Offset *)in.ends)[vertex] : 0);
        if (there)
            ((Offset *)in.begins)[vertex] = ((Offset *)in.ends)[vertex] = begin;
    }
}

extern "C" __global__ void fill_in_edges(GraphArgument graph, InEdges in) {
    for_edges(graph,
              [&](int from, long long edge) { in.columns[take_slot((Offset *)in.ends + graph.columns[edge])] = from; });
}
