// Chooses each step of a traversal from the tally of the last. One thread of every block does so, from the same
// numbers, so all blocks agree and need no further barrier.
#pragma once

#include "workloads/balance/traversal/device/labels.cuh"

namespace traversal {

// Blocks go on by themselves for this many levels, from a frontier with at most so many edges for each of the threads.
constexpr int LOCAL_LEVELS = 32;
constexpr float LOCAL_EDGES_PER_THREAD = 1;
// The fewest edges that are worth a block.
constexpr int LEAST_SHARE = 32;
// A pull pays where the frontier has this share of the unreached vertices' edges. In a frontier that grows fast most of
// them find a parent at once, so less is enough (Beamer, Asanovic and Patterson, SC 2012).
constexpr float PULL_SHARE = 0.33f;
constexpr float GROWING_PULL_SHARE = 0.05f;
// Near-far's step doubles or halves where a bucket's steps averaged fewer or more edges for each thread than these.
constexpr float FEW_EDGES_PER_THREAD = 2;
constexpr float MANY_EDGES_PER_THREAD = 16;

struct Plan {
    StepKind kind;
    int step;
    int vertices; // of the frontier, or of the pile that is to be split
    Count edges;
    bool local;  // blocks keep the vertices that they reach, and go on with no barrier over the GPU
    Label limit; // a vertex with a greater label waits for a later step

    // BFS
    Label depth;   // the frontier's least
    Label deepest; // that a block may have reached
    bool uneven;   // the frontier may hold labels beyond the limit
    Count unreached_edges;

    // Near-far
    Label settled; // the last bucket's limit
    Label nearest; // no greater than any label that waits in the pile
    int pile;      // which of the two is being filled
    int piled;     // its size at the start of this step
    int last_split, bucket_steps;
    Count bucket_edges;
    Real delta;
};

INLINE Plan first_plan(const TraversalArgument &t) {
    Plan plan = {STEP_START};
    plan.delta = (Real)t.first_delta;
    plan.limit = PILES ? (Label)bits_of(plan.delta) : UNREACHED;
    plan.nearest = UNREACHED;
    plan.unreached_edges = t.graph.edges;
    return plan;
}

INLINE bool is_small(float edges) {
    return edges <= LOCAL_EDGES_PER_THREAD * (float)grid_threads();
}

INLINE void plan_bfs(Plan &plan, const Tally &last, Count earlier_edges) {
    StepKind done = plan.kind;
    bool pulled = done == STEP_PULL;
    if (done == STEP_PUSH || pulled)
        plan.depth = pulled || SCHEDULED ? plan.depth + 1 : (Label)~last.nearest;
    plan.unreached_edges =
        pulled ? last.unreached_edges : plan.unreached_edges - min(last.examined, plan.unreached_edges);
    float edges = (float)plan.edges;
    bool growing = last.levels < 4 && edges > 3 * (float)earlier_edges;
    bool pull = PULLS && done != STEP_GATHER && (pulled || !is_small(edges)) &&
                edges > (growing ? GROWING_PULL_SHARE : PULL_SHARE) * (float)plan.unreached_edges;
    plan.kind = plan.vertices == 0 ? STEP_DONE
                : pull             ? (pulled ? STEP_PULL : STEP_MARK)
                : pulled           ? STEP_GATHER
                                   : STEP_PUSH;
    // Blocks that run ahead in a frontier that explodes would soon overflow, at different depths.
    plan.local = !SCHEDULED && plan.kind == STEP_PUSH && is_small(edges) && (!growing || plan.edges <= LEAST_SHARE);
    plan.limit = plan.depth + (plan.local ? LOCAL_LEVELS - 1 : 0);
    plan.uneven = plan.deepest > plan.limit;
    plan.deepest = pull ? 0 : max(plan.deepest, plan.limit + 1);
}

// Starts the next bucket (Davidson, Baxter, Garland and Owens, IPDPS 2014). A wider one saves steps and repeats work.
INLINE void plan_split(Plan &plan) {
    float load = (float)plan.bucket_edges / ((float)plan.bucket_steps * (float)grid_threads());
    // In a pile that grows fast, the next bucket is far larger than the last as it is.
    bool steady = plan.piled - plan.last_split <= plan.last_split / 2;
    if (load > MANY_EDGES_PER_THREAD)
        plan.delta /= 2;
    else if (load < FEW_EDGES_PER_THREAD && steady && plan.bucket_steps <= (SCHEDULED ? LOCAL_LEVELS : 1))
        plan.delta = 2 * max(plan.delta, (Real)real_of(plan.nearest) / (1 << 20));
    plan.kind = STEP_SPLIT;
    plan.settled = plan.limit;
    plan.limit = (Label)bits_of((Real)real_of(plan.nearest) + plan.delta);
    plan.vertices = plan.last_split = plan.piled;
    plan.local = !SCHEDULED && is_small((float)plan.vertices);
    plan.pile ^= 1;
    plan.piled = plan.bucket_steps = 0;
    plan.bucket_edges = 0;
    plan.nearest = UNREACHED;
}

INLINE void plan_sssp(Plan &plan, const Tally &last) {
    plan.piled += last.piled;
    plan.nearest = min(plan.nearest, (Label)~last.nearest);
    plan.bucket_edges += last.examined;
    plan.bucket_steps++;
    plan.kind = plan.vertices ? STEP_PUSH : STEP_DONE;
    plan.local = !SCHEDULED && is_small((float)plan.edges);
    if (PILES && plan.vertices == 0 && plan.piled)
        plan_split(plan);
}

INLINE void plan_next(Plan &plan, const Tally &last) {
    plan.step++;
    if (PULLS && plan.kind == STEP_MARK) {
        plan.kind = STEP_PULL;
        return;
    }
    Count earlier_edges = plan.edges;
    plan.vertices = (int)(last.queued >> FRONTIER_EDGE_BITS);
    plan.edges = last.queued & ((1ull << FRONTIER_EDGE_BITS) - 1);
    if (WEIGHTED)
        plan_sssp(plan, last);
    else
        plan_bfs(plan, last, earlier_edges);
}

} // namespace traversal
