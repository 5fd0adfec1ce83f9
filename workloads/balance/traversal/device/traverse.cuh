// A whole BFS or SSSP in one cooperative launch. It is a series of steps with a barrier over the GPU between them, and
// plan.cuh chooses each, so the host plays no part.
#pragma once

#include "workloads/balance/traversal/device/pull.cuh"
#include "workloads/balance/traversal/device/split.cuh"

namespace traversal {

constexpr unsigned long long BARRIER_DEADLINE_NS = 20000000000ull;

__shared__ unsigned awaited;            // arrivals at the barrier, up to the last
__shared__ Progress progress;           // in one block alone
__shared__ unsigned long long start_ns; // the same

INLINE void start_step(const TraversalArgument &t) {
    for (long long vertex = grid_thread(); vertex < t.graph.vertices; vertex += grid_threads()) {
        *label_of(t, (int)vertex) = vertex == t.source ? 0 : UNREACHED;
        if (REVISITS)
            t.stamps[vertex] = 0;
    }
    if (grid_thread() == 0) {
        Tile tile = tile_for(t.graph, t.source);
        write_tile(t, tile, 0);
        block_tally.queued = tile.size();
    }
}

INLINE void publish_tally(Tally *tally) {
    if (block_tally.queued)
        atomicAdd(&tally->queued, block_tally.queued);
    if (block_tally.examined) {
        atomicAdd(&tally->examined, block_tally.examined);
        atomicMax(&tally->levels, block_tally.levels);
    }
    if (block_tally.left)
        atomicAdd(&tally->left, block_tally.left);
    if (PILES && block_repeats)
        atomicAdd(&tally->repeats, (Count)block_repeats);
    if (block_nearest != ~0u)
        atomicMax(&tally->nearest, ~((Count)block_nearest << LOW_LABEL_BITS));
    block_tally = {};
    block_nearest = ~0u;
    block_repeats = 0;
}

// One thread of each block calls this. False where the wait passed its deadline.
INLINE bool await_blocks(const TraversalArgument &t) {
    unsigned *arrivals = &t.state->arrivals, target = awaited += gridDim.x;
    if (add_acquire_release(arrivals, 1) + 1 == target)
        return true;
    for (unsigned long long deadline = global_ns() + BARRIER_DEADLINE_NS; (int)(load_acquire(arrivals) - target) < 0;)
        if (past(deadline)) {
            *t.error = 1;
            return false;
        }
    return true;
}

INLINE void record_step(const TraversalArgument &t, const Tally &tally) {
    progress = {progress.steps + 1, progress.levels + tally.levels, progress.examined + tally.examined,
                global_ns() - start_ns};
    if (t.totals)
        *t.totals = progress;
    if (t.trace)
        t.trace[min(plan.step, TRACE_CAPACITY - 1)] = {progress, (unsigned)plan.vertices, (unsigned short)plan.kind,
                                                       plan.local};
}

// Waits for all blocks, and plans the next step.
INLINE void end_step(const TraversalArgument &t) {
    __syncthreads();
    flush_buffers(t);
    if (threadIdx.x == 0) {
        Tally *tally = step_tally(t);
        publish_tally(tally);
        if (blockIdx.x == 0)
            t.state->tallies[(plan.step + 1u) % 3] = {}; // last read before the barrier that began this step
        if (await_blocks(t)) {
            Tally total = *tally;
            Plan next = plan;
            plan_next(next, t, total);
            if (!WEIGHTED && plan.local && next.kind != STEP_DONE) // a block may go through a depth twice
                total.levels = next.depth - plan.depth;
            if (blockIdx.x == gridDim.x - 1) // the block that is the least likely to have work
                record_step(t, total);
            plan = next;
        } else {
            plan.kind = STEP_DONE;
        }
    }
    __syncthreads();
}

template <class Push> INLINE void traverse(const TraversalArgument &t, Push push) {
    if (threadIdx.x == 0) {
        plan = first_plan(t);
        block_tally = {};
        block_nearest = ~0u;
        block_repeats = for_queue.count = 0;
        if (PILES)
            for_pile.count = 0;
        awaited = 0;
        progress = {};
        start_ns = global_ns();
    }
    __syncthreads();
    start_step(t);
    for (end_step(t); plan.kind != STEP_DONE; end_step(t)) {
        StepKind kind = plan.kind;
        if (kind == STEP_PUSH || plan.local)
            push();
        else if (PILES && kind == STEP_SPLIT)
            split_step(t);
        else if (PULLS && kind == STEP_MARK)
            mark_step(t);
        else if (PULLS && kind == STEP_PULL)
            pull_step(t);
        else if (PULLS)
            gather_step(t);
    }
}

} // namespace traversal
