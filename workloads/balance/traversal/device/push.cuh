// Push steps whose schedule is chosen on the device.
//
// Every block takes an equal share of the frontier's edges, as in `nonzero-split`. Where the frontier is small, it then
// keeps the vertices that it reaches in shared memory and goes on with them, so that a level costs three trips to L2
// and no barrier over the GPU. Blocks drift apart and may reach a vertex by a longer way first; the shorter way lowers
// its label again. This is the bucket fusion of Zhang et al. (CGO 2020), applied to BFS as well.
#pragma once

#include "workloads/balance/traversal/device/split.cuh"

namespace traversal {

constexpr int WINDOW_TILES = sizeof(Offset) == 4 ? BLOCK : BLOCK / 2;
// A block leaves a longer tile to the whole GPU.
constexpr int LOCAL_DEGREE = 500;
// A window's size is packed like a queue's. There is room for every thread to add one tile to a full one.
constexpr int WINDOW_EDGE_BITS = 20;

// Tiles in shared memory: a part of the queue, or a block's own frontier.
struct Window {
    int vertices[WINDOW_TILES];
    Offset starts[WINDOW_TILES], shifts[WINDOW_TILES];
};

__shared__ Window windows[2];
__shared__ unsigned window_sizes[3]; // in rotation, so that a level takes one barrier

// The frontier that a block is making for itself. It is `spilt` once a thread has left a vertex to the whole GPU.
struct LocalFrontier {
    Window &window;
    unsigned &size;
    bool spilt;

    __device__ __forceinline__ void add(const TraversalArgument &t, Tile tile, Label label) {
        constexpr unsigned FULL = WINDOW_TILES << WINDOW_EDGE_BITS;
        if (tile.degree == 0)
            return;
        unsigned before = tile.degree <= LOCAL_DEGREE && !spilt
                              ? atomicAdd(&size, (1u << WINDOW_EDGE_BITS) + (unsigned)tile.degree)
                              : FULL;
        if (before >= FULL) {
            spilt = true;
            return enqueue(t, tile.vertex, label);
        }
        unsigned slot = before >> WINDOW_EDGE_BITS, first_atom = before % (1u << WINDOW_EDGE_BITS);
        window.vertices[slot] = tile.vertex;
        window.starts[slot] = first_atom;
        window.shifts[slot] = tile.first_edge - (Offset)first_atom;
    }
};

// A vertex that BFS reached ahead of the others is queued again, and offers nothing until they have caught up.
INLINE Offer offer_of(const TraversalArgument &t, const Window &window, int slot, Offset atom) {
    Label from = __ldcg(label_of(t, window.vertices[slot]));
    Offer offer = offer_along(t, atom + window.shifts[slot], from);
    if (!WEIGHTED && from > plan.limit)
        offer.label = UNREACHED;
    return offer;
}

// For throughput: most offers fail, and a cached label is enough to tell.
INLINE void relax_batch(const TraversalArgument &t, int tiles, Offset first, Offset end) {
    int slots[ITEMS] = {};
    Offer offers[ITEMS];
    Label old[ITEMS];
    auto atom = [&](int i) { return min(first + 32 * i, end - 1); };
    for (int left = tiles; left > 1; left -= left / 2)
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
            slots[i] += windows[0].starts[slots[i] + left / 2] <= atom(i) ? left / 2 : 0;
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        offers[i] = offer_of(t, windows[0], slots[i], atom(i));
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        old[i] = first + 32 * i < end ? *label_of(t, offers[i].vertex) : 0;
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        if (offers[i].label < old[i])
            old[i] = atomicMin(label_of(t, offers[i].vertex), offers[i].label);
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        if (offers[i].label < old[i])
            postpone(t, offers[i], old[i]);
}

INLINE void relax_for_queue(const TraversalArgument &t, int tiles, Offset begin, Offset end) {
    for (; begin < end; begin += ITEMS * BLOCK) {
        // A warp has adjacent atoms, so that idle warps can sit out. Past the end, its lanes repeat the last.
        Offset first = begin + threadIdx.x / 32 * (32 * ITEMS);
        if (first < end)
            relax_batch(t, tiles, first + lane_id(), end);
        make_room(t);
    }
}

// For latency: the atomic is not tested first.
INLINE void relax_for_block(const TraversalArgument &t, const Window &window, int tiles, Offset begin, Offset end,
                            LocalFrontier &next) {
#pragma unroll 1
    for (Offset atom = begin + threadIdx.x; atom < end; atom += BLOCK) {
        Offer offer = offer_of(t, window, last_start_at_most(window.starts, tiles, atom), atom);
        Label old = atomicMin(label_of(t, offer.vertex), offer.label);
        if (offer.label >= old)
            continue;
        if (offer.label > plan.limit) {
            postpone(t, offer, old);
            continue;
        }
        Tile tile = tile_for(t.graph, offer.vertex);
        next.add(t, tile, offer.label);
        if (PILES && old <= plan.limit)
            atomicAdd(&block_repeats, (unsigned)tile.degree);
    }
}

// The queue's last tile that starts at or before `atom`, by a search with a probe for each thread.
INLINE int find_tile(const Queue &queue, Offset atom) {
    int first = 0;
    for (unsigned left = plan.vertices; left > 1 && atom > 0;) {
        unsigned stride = (left + BLOCK - 1) / BLOCK, probe = threadIdx.x * stride;
        unsigned passed = (__syncthreads_count(probe < left && queue.starts[first + probe] <= atom) - 1) * stride;
        first += passed;
        left = min(stride, left - passed);
    }
    return first;
}

// Calls relax(tiles, begin, end), which ends with a barrier, on each window of this block's share of the queue.
template <class Relax> INLINE void for_share(const TraversalArgument &t, Relax relax) {
    Count share = max((plan.edges + gridDim.x - 1) / gridDim.x, (Count)LEAST_SHARE);
    if (blockIdx.x * share >= plan.edges)
        return;
    Offset begin = (Offset)(blockIdx.x * share), end = (Offset)min(begin + share, plan.edges);
    if (threadIdx.x == 0)
        block_tally.examined += end - begin, block_tally.levels = 1;
    Queue queue = queue_at(t, plan.step);
    for (int first = find_tile(queue, begin); begin < end; first += WINDOW_TILES) {
        int most = min(plan.vertices - first, WINDOW_TILES), slot = threadIdx.x;
        Offset start = end, window_end = min(queue.starts[first + most], end);
        if (slot < most) {
            windows[0].starts[slot] = start = queue.starts[first + slot];
            windows[0].shifts[slot] = queue.shifts[first + slot];
            windows[0].vertices[slot] = queue.vertices[first + slot];
        }
        int tiles = __syncthreads_count(start < end);
        if (!WEIGHTED && plan.uneven && begin <= start && start < end) {
            Label label = __ldcg(label_of(t, windows[0].vertices[slot]));
            if (label > plan.limit)
                enqueue(t, windows[0].vertices[slot], label);
        }
        relax(tiles, begin, window_end);
        begin = window_end;
    }
}

// Goes on from the frontier in windows[1] until it is empty or too large, and queues what is left of it.
INLINE void run_local_levels(const TraversalArgument &t, bool spilt) {
    unsigned level = 1, examined = 0, turn = 1;
    bool alone = plan.kind == STEP_PUSH && plan.edges <= LEAST_SHARE;
    unsigned most_edges = alone ? LONE_SPILL_EDGES : SPILL_EDGES_PER_THREAD * BLOCK;
    for (;; level++) {
        spilt = __syncthreads_or(spilt);
        const Window &window = windows[level & 1];
        unsigned tiles = window_sizes[turn] >> WINDOW_EDGE_BITS, edges = window_sizes[turn] % (1u << WINDOW_EDGE_BITS);
        if (tiles == 0)
            break;
        if (spilt || edges > most_edges || (WEIGHTED && level == LOCAL_LEVELS)) {
            if (threadIdx.x < min(tiles, WINDOW_TILES))
                enqueue(t, window.vertices[threadIdx.x], __ldcg(label_of(t, window.vertices[threadIdx.x])));
            break;
        }
        turn = turn == 2 ? 0 : turn + 1;
        if (threadIdx.x == BLOCK - 1)
            window_sizes[turn == 2 ? 0 : turn + 1] = 0;
        LocalFrontier next = {windows[~level & 1], window_sizes[turn]};
        relax_for_block(t, window, tiles, 0, edges, next);
        spilt = next.spilt;
        examined += edges;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        block_tally.examined += examined;
        block_tally.levels += level - 1;
        window_sizes[0] = window_sizes[1] = window_sizes[2] = 0;
    }
}

INLINE void local_step(const TraversalArgument &t) {
    LocalFrontier next = {windows[1], window_sizes[1]};
    if (PILES && plan.kind == STEP_SPLIT)
        split_pile(t, [&](Offer near) { next.add(t, tile_for(t.graph, near.vertex), near.label); });
    else
        for_share(t, [&](int tiles, Offset begin, Offset end) {
            relax_for_block(t, windows[0], tiles, begin, end, next);
            __syncthreads();
        });
    run_local_levels(t, next.spilt);
}

INLINE void push_step(const TraversalArgument &t) {
    for_share(t, [&](int tiles, Offset begin, Offset end) { relax_for_queue(t, tiles, begin, end); });
}

} // namespace traversal
