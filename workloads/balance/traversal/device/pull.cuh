// Bottom-up steps of BFS (Beamer, Asanovic and Patterson, SC 2012): each unreached vertex looks among the edges into it
// for a parent in the frontier, and stops at the first. The frontier and the unreached vertices are bitmaps.
#pragma once

#include "workloads/balance/traversal/device/frontier.cuh"

namespace traversal {

constexpr int PULL_ITEMS = 4;
// A lane tries so many of a vertex's edges, then its warp, and then its block.
constexpr int LANE_EDGES = 32, WARP_EDGES = 1024;
constexpr int HUB_SLOTS = 32;
constexpr int RUN_WORDS = 4; // of a bitmap, that a warp takes at once

// The vertices that are left to the block.
__shared__ Buffer<HUB_SLOTS> hubs;

INLINE int bitmap_words(const TraversalArgument &t) {
    return (int)((t.graph.vertices + 31u) / 32);
}

INLINE unsigned *frontier_bits(const TraversalArgument &t, int step) {
    return t.bitmaps + (step & 1) * bitmap_words(t);
}

INLINE unsigned *unreached_bits(const TraversalArgument &t) {
    return t.bitmaps + 2 * bitmap_words(t);
}

INLINE bool has_bit(const unsigned *bitmap, int vertex) {
    return bitmap[vertex >> 5] >> (vertex & 31) & 1;
}

struct Range {
    Offset begin, end;
};

INLINE Range edges_into(const TraversalArgument &t, int vertex) {
    return {__ldg((const Offset *)t.in.begins + vertex), __ldg((const Offset *)t.in.ends + vertex)};
}

// Calls visit(word) with the first word of each of this warp's runs.
template <class Visit> INLINE void for_runs(const TraversalArgument &t, Visit visit) {
    int warp = threadIdx.x / 32 * gridDim.x + blockIdx.x;
    for (int word = warp * RUN_WORDS; word < bitmap_words(t); word += gridDim.x * (BLOCK / 32 * RUN_WORDS))
        visit(word);
}

// Labels beyond the frontier, from blocks that ran ahead, are taken back.
INLINE void mark_step(const TraversalArgument &t) {
    for_runs(t, [&](int word) {
        Label labels[RUN_WORDS];
        Range ranges[RUN_WORDS];
#pragma unroll
        for (int i = 0; i < RUN_WORDS; i++) {
            int vertex = (int)min((word + i) * 32u + lane_id(), t.graph.vertices - 1u);
            labels[i] = *label_of(t, vertex);
            ranges[i] = edges_into(t, vertex);
        }
#pragma unroll
        for (int i = 0; i < RUN_WORDS; i++) {
            unsigned vertex = (word + i) * 32u + lane_id();
            bool there = vertex < t.graph.vertices, beyond = there && labels[i] > plan.depth;
            if (beyond && labels[i] != UNREACHED)
                *label_of(t, vertex) = UNREACHED;
            unsigned frontier = __ballot_sync(FULL_WARP, there && labels[i] == plan.depth),
                     unreached = __ballot_sync(FULL_WARP, beyond && ranges[i].begin < ranges[i].end);
            if (lane_id() == 0 && there) {
                frontier_bits(t, plan.step + 1)[word + i] = frontier;
                unreached_bits(t)[word + i] = unreached;
            }
        }
    });
}

// Whether a thread finds an edge from the frontier among `first` and the next few, `stride` apart.
INLINE bool has_parent(const TraversalArgument &t, const unsigned *frontier, Offset first, int stride, Offset end) {
    int parents[PULL_ITEMS];
    bool found = false;
#pragma unroll
    for (int i = 0; i < PULL_ITEMS; i++)
        parents[i] = __ldg(t.in.columns + min(first + i * stride, end - 1));
#pragma unroll
    for (int i = 0; i < PULL_ITEMS; i++)
        found |= has_bit(frontier, parents[i]);
    return found;
}

// Looks for a parent of each lane's vertex, unless that is left to the block. The whole warp calls it.
INLINE bool find_parent(const TraversalArgument &t, const unsigned *frontier, int vertex, Range range,
                        Count &examined) {
    bool found = false;
    Offset edge = range.begin;
    for (Offset end = min(range.end, edge + LANE_EDGES); edge < end && !found; edge += PULL_ITEMS)
        found = has_parent(t, frontier, edge, 1, end);
    for (unsigned rest = __ballot_sync(FULL_WARP, !found && edge < range.end); rest; rest &= rest - 1) {
        int owner = __ffs(rest) - 1;
        bool owns = lane_id() == owner, any = false;
        Offset first = __shfl_sync(FULL_WARP, edge, owner), end = __shfl_sync(FULL_WARP, range.end, owner);
        for (Offset last_try = first + WARP_EDGES; first < end && !any; first += 32 * PULL_ITEMS) {
            if (first == last_try && __any_sync(FULL_WARP, owns && hubs.add(vertex)))
                break;
            any = __any_sync(FULL_WARP, has_parent(t, frontier, first + (int)lane_id(), 32, end));
        }
        found = owns ? any : found;
        edge = owns ? first : edge;
    }
    examined += min(edge, range.end) - range.begin;
    return found;
}

// The warps have tallied these as unreached, and have written their words of the bitmaps.
INLINE void pull_hubs(const TraversalArgument &t, const unsigned *frontier) {
    __syncthreads();
    for (int i = 0; i < min(hubs.count, HUB_SLOTS); i++) {
        int vertex = hubs.vertices[i];
        Range range = edges_into(t, vertex);
        Offset begin = range.begin + LANE_EDGES + WARP_EDGES, edge = begin;
        bool found = false;
        for (; edge < range.end && !found; edge += BLOCK * PULL_ITEMS)
            found = __syncthreads_or(has_parent(t, frontier, edge + (int)threadIdx.x, BLOCK, range.end));
        if (threadIdx.x)
            continue;
        block_tally.examined += min(edge, range.end) - begin;
        if (found) {
            *label_of(t, vertex) = plan.depth + 1;
            frontier_bits(t, plan.step + 1)[vertex / 32] |= 1u << vertex % 32;
            unreached_bits(t)[vertex / 32] &= ~(1u << vertex % 32);
            block_tally.queued += Tile{vertex, range.begin, range.end - range.begin}.size();
            block_tally.left -= range.end - range.begin;
        }
    }
}

// A warp lists a run's unreached vertices, so that its lanes are busy however few are left. The new frontier's edges
// are tallied by its in-degrees, which are at hand.
INLINE void pull_step(const TraversalArgument &t) {
    const unsigned *frontier = frontier_bits(t, plan.step);
    // The buffer is idle, and has a part for each warp: a byte for each vertex of a run, and then the run's new bits.
    int *part = for_queue.vertices + threadIdx.x / 32 * (BUFFER_SLOTS / (BLOCK / 32));
    unsigned char *list = (unsigned char *)part;
    unsigned *reached = (unsigned *)part + 8 * RUN_WORDS, lane = lane_id();
    if (threadIdx.x == 0)
        hubs.count = 0;
    __syncthreads();
    Count examined = 0, size = 0, unreached_edges = 0;
    for_runs(t, [&](int word) {
        bool holds_word = lane < RUN_WORDS && word + lane < bitmap_words(t);
        unsigned unreached = holds_word ? unreached_bits(t)[word + lane] : 0, count = 0;
        if (holds_word)
            reached[lane] = 0;
#pragma unroll
        for (int i = 0; i < RUN_WORDS; i++) {
            unsigned bits = __shfl_sync(FULL_WARP, unreached, i);
            if (bits >> lane & 1)
                list[count + __popc(bits & ~(FULL_WARP << lane))] = 32 * i + lane;
            count += __popc(bits);
        }
        __syncwarp();
        for (unsigned first = 0; first < count; first += 32) {
            int place = first + lane < count ? list[first + lane] : -1, vertex = 32 * word + place;
            Range range = place < 0 ? Range{} : edges_into(t, vertex);
            if (find_parent(t, frontier, vertex, range, examined)) {
                *label_of(t, vertex) = plan.depth + 1;
                atomicOr(reached + place / 32, 1u << place % 32);
                size += Tile{vertex, range.begin, range.end - range.begin}.size();
            } else {
                unreached_edges += range.end - range.begin;
            }
        }
        __syncwarp();
        if (holds_word) {
            frontier_bits(t, plan.step + 1)[word + lane] = reached[lane];
            unreached_bits(t)[word + lane] = unreached & ~reached[lane];
        }
    });
    warp_add(&block_tally.examined, examined);
    warp_add(&block_tally.queued, size);
    warp_add(&block_tally.left, unreached_edges);
    pull_hubs(t, frontier);
    if (threadIdx.x == 0)
        block_tally.levels = 1;
}

INLINE void gather_step(const TraversalArgument &t) {
    for (long long word = grid_thread(); word < bitmap_words(t); word += grid_threads())
        for (unsigned bits = frontier_bits(t, plan.step)[word]; bits; bits &= bits - 1)
            enqueue(t, 32 * (int)word + __ffs(bits) - 1, plan.depth);
}

} // namespace traversal
