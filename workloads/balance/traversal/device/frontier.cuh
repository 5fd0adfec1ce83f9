// Where reached vertices wait for a later step: the next frontier's queue, and near-far's far pile.
//
// A queue is a set of tiles: a vertex is a tile and an edge out of it is an atom. One 64-bit addition gives new
// vertices both their slots and the start of their atoms, so the starts are sorted as they are written and no scan over
// the GPU is needed. A block collects vertices in shared memory, so that hundreds share that addition.
#pragma once

#include "workloads/balance/traversal/device/plan.cuh"

namespace traversal {

// Otherwise a vertex is reached once, and needs no stamp to keep it from being queued twice.
constexpr bool REVISITS = WEIGHTED || !SCHEDULED;
constexpr int BUFFER_SLOTS = (PILES ? 2 : 4) * BLOCK;

template <int SLOTS> struct Buffer {
    int count; // may pass SLOTS
    int vertices[SLOTS];

    __device__ __forceinline__ bool add(int vertex) {
        int slot = atomicAdd(&count, 1);
        if (slot < SLOTS)
            vertices[slot] = vertex;
        return slot < SLOTS;
    }
};

__shared__ Plan plan;
__shared__ Buffer<BUFFER_SLOTS> for_queue;
__shared__ Buffer<PILES ? BUFFER_SLOTS : 1> for_pile;
__shared__ unsigned block_nearest; // a label's high word, or all ones
__shared__ Tally block_tally;
__shared__ unsigned block_repeats; // apart from that, since a 64-bit addition in shared memory is slow

struct Queue {
    int *vertices;
    Offset *starts, *shifts;
};

INLINE Queue queue_at(const TraversalArgument &t, int step) {
    long long first = step & 1 ? t.graph.vertices + 1ll : 0;
    return {t.queues + first, (Offset *)t.starts + first, (Offset *)t.shifts + first};
}

INLINE int *pile_at(const TraversalArgument &t, int which) {
    return t.piles + (which ? t.graph.vertices : 0);
}

INLINE Tally *step_tally(const TraversalArgument &t) {
    return t.state->tallies + (unsigned)plan.step % 3;
}

struct Tile {
    int vertex;
    Offset first_edge, degree; // the latter is 0 for a vertex that is not to be queued

    __device__ Count size() const { return degree ? (1ull << FRONTIER_EDGE_BITS) + degree : 0; }
};

INLINE Tile tile_for(const GraphArgument &graph, int vertex) {
    Offset first_edge = first_edge_of(graph, vertex);
    return {vertex, first_edge, first_edge_of(graph, vertex + 1) - first_edge};
}

INLINE Tile claim_tile(const TraversalArgument &t, int vertex) {
    Tile tile = tile_for(t.graph, vertex);
    int stamp = REVISITS ? atomicExch(t.stamps + vertex, plan.step) : 0;
    if (stamp == plan.step)
        tile.degree = 0;
    else if (PILES && stamp)
        atomicAdd(&block_repeats, (unsigned)tile.degree);
    return tile;
}

// `before` is the size that the queue had without it.
INLINE void write_tile(const TraversalArgument &t, Tile tile, Count before) {
    if (tile.degree == 0)
        return;
    Queue next = queue_at(t, plan.step + 1);
    int slot = (int)(before >> FRONTIER_EDGE_BITS);
    Offset first_atom = (Offset)(before & ((1ull << FRONTIER_EDGE_BITS) - 1));
    next.vertices[slot] = tile.vertex;
    next.shifts[slot] = tile.first_edge - first_atom;
    next.starts[slot + 1] = first_atom + tile.degree; // start 0 is always 0
}

// For a buffer that is full: lanes that arrive together share one atomic.
static __device__ __noinline__ Count lanes_reserve(Count *counter, Count amount) {
    unsigned together = __activemask(), lane = lane_id(), leader = __ffs(together) - 1;
    Count before = 0, total = 0;
    for (unsigned rest = together; rest; rest &= rest - 1) {
        unsigned other = __ffs(rest) - 1;
        before = other == lane ? total : before;
        total += __shfl_sync(together, amount, other);
    }
    return __shfl_sync(together, lane == leader ? atomicAdd(counter, total) : 0, leader) + before;
}

// Shared memory has no 64-bit minimum. Rounding up only widens the next bucket a little.
constexpr int LOW_LABEL_BITS = 8 * sizeof(Label) - 32;

INLINE void note_waiting(Label label) {
    atomicMin(&block_nearest, (unsigned)((label + (((Label)1 << LOW_LABEL_BITS) - 1)) >> LOW_LABEL_BITS));
}

INLINE void enqueue(const TraversalArgument &t, int vertex, Label label) {
    if (!WEIGHTED && !SCHEDULED)
        note_waiting(label);
    if (for_queue.add(vertex))
        return;
    Tile tile = claim_tile(t, vertex);
    write_tile(t, tile, lanes_reserve(&step_tally(t)->queued, tile.size()));
}

INLINE void add_to_pile(const TraversalArgument &t, int vertex) {
    if (!for_pile.add(vertex))
        pile_at(t, plan.pile)[plan.piled + atomicAdd(&step_tally(t)->piled, 1u)] = vertex;
}

// Leaves a vertex whose label has fallen from `old` to a later step. One that had a far label is in the pile already.
INLINE void postpone(const TraversalArgument &t, Offer offer, Label old) {
    if (!PILES || offer.label <= plan.limit)
        return enqueue(t, offer.vertex, offer.label);
    note_waiting(offer.label);
    if (old == UNREACHED)
        add_to_pile(t, offer.vertex);
}

// Empties the block's buffers. All threads call it, after a barrier.
INLINE void flush_buffers(const TraversalArgument &t) {
    __shared__ unsigned pile_start;
    int queued = min(for_queue.count, BUFFER_SLOTS), piled = PILES ? min(for_pile.count, BUFFER_SLOTS) : 0;
    if (queued == 0 && piled == 0)
        return;
    if (piled && threadIdx.x == BLOCK - 1)
        pile_start = plan.piled + atomicAdd(&step_tally(t)->piled, (unsigned)piled);
    if (queued) {
        constexpr int EACH = BUFFER_SLOTS / BLOCK;
        Tile tiles[EACH] = {};
        Count size = 0;
#pragma unroll
        for (int i = 0; i < EACH; i++)
            if (threadIdx.x + i * BLOCK < queued)
                tiles[i] = claim_tile(t, for_queue.vertices[threadIdx.x + i * BLOCK]);
#pragma unroll
        for (int i = 0; i < EACH; i++)
            size += tiles[i].size();
        Count before = block_reserve(&step_tally(t)->queued, size);
#pragma unroll
        for (int i = 0; i < EACH; before += tiles[i++].size())
            write_tile(t, tiles[i], before);
    } else {
        __syncthreads();
    }
    for (int i = threadIdx.x; i < piled; i += BLOCK)
        pile_at(t, plan.pile)[pile_start + i] = for_pile.vertices[i];
    if (threadIdx.x == 0) {
        for_queue.count = 0;
        if (PILES)
            for_pile.count = 0;
    }
    __syncthreads();
}

// A barrier for the block, which leaves its buffers room for more.
INLINE void make_room(const TraversalArgument &t) {
    __syncthreads();
    if (__syncthreads_or(max(for_queue.count, PILES ? for_pile.count : 0) > BUFFER_SLOTS / 4))
        flush_buffers(t);
}

} // namespace traversal
