// Chooses each step of a traversal from the tally of the last. One thread of every block does so, from the same
// numbers, so all blocks agree and need no further barrier.
#pragma once

#include "workloads/balance/traversal/device/labels.cuh"

namespace traversal {

// Blocks go on by themselves for up to this many levels, from a frontier with at most so many edges for each thread.
constexpr int LOCAL_LEVELS = 64;
constexpr float LOCAL_EDGES_PER_THREAD = 1;
// The fewest edges that are worth a block.
constexpr int LEAST_SHARE = 16;
// A block hands its frontier back past this many edges for each of its threads or, if no other has work, in all.
constexpr int SPILL_EDGES_PER_THREAD = 8;
constexpr int LONE_SPILL_EDGES = 256;
// A pull pays where the frontier has this share of the unreached vertices' edges. In a frontier that grows fast most of
// them find a parent at once, so less is enough (Beamer, Asanovic and Patterson, SC 2012).
constexpr float PULL_SHARE = 0.33f;
constexpr float GROWING_PULL_SHARE = 0.15f;
// What a bucket of near-far costs, in edges: for each thread of the GPU, and for each vertex in the pile.
constexpr float BUCKET_EDGES_PER_THREAD = 1;
constexpr float BUCKET_EDGES_PER_PILED = 0.25f;
constexpr float MOST_DELTA_GROWTH = 3;
// A bucket with no more levels than this hardly feeds itself.
constexpr int SHALLOW_LEVELS = 2;
// With over this share of the vertices in the pile, it is quicker to go through all the labels.
constexpr float DENSE_SHARE = 0.06f;

struct Plan {
    StepKind kind;
    int step;
    int vertices; // of the frontier, or of the pile that is to be split
    Count edges;
    bool local;  // blocks keep the vertices that they reach, and go on with no barrier over the GPU
    Label limit; // a vertex with a greater label waits for a later step

    // BFS
    Label depth;   // the frontier's least
    int span;      // the levels of a local step
    Label deepest; // that a block may have reached
    bool uneven;   // the frontier may hold labels beyond the limit
    Count unreached_edges;

    // Near-far
    Label settled; // the last bucket's limit
    Label nearest; // the least label that has waited in the pile
    int pile;      // which of the two is being filled
    int piled;     // its size at the start of this step
    int waiting;   // no fewer than its vertices that are still far
    bool dense;    // the split goes through the labels, and leaves the pile as it is
    int earlier_waiting, bucket_levels;
    Count bucket_repeats;
    Real delta;
};

INLINE Plan first_plan(const TraversalArgument &t) {
    Plan plan = {STEP_START};
    plan.delta = (Real)t.first_delta;
    plan.limit = PILES ? (Label)bits_of(plan.delta) : UNREACHED;
    plan.nearest = UNREACHED;
    plan.span = LOCAL_LEVELS;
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
    if (plan.local) // a block that hands its frontier back early holds the others up
        plan.span = plan.depth <= plan.limit ? max(plan.span / 4, 4) : min(2 * plan.span, LOCAL_LEVELS);
    plan.unreached_edges = pulled ? last.left : plan.unreached_edges - min(last.examined, plan.unreached_edges);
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
    plan.limit = plan.depth + (plan.local ? plan.span - 1 : 0);
    plan.uneven = plan.deepest > plan.limit;
    plan.deepest = pull ? 0 : max(plan.deepest, plan.limit + 1);
}

// A wider bucket saves steps and repeats work, so its width is steered to where the two cost the same. The repeats grow
// with a high power of the width.
INLINE void adapt_delta(Plan &plan) {
    float cost = BUCKET_EDGES_PER_THREAD * (float)grid_threads() + BUCKET_EDGES_PER_PILED * (float)plan.waiting;
    float factor = sqrtf(sqrtf(cost / (float)(plan.bucket_repeats + 1)));
    // Where the pile explodes, paths have yet to meet, and the last bucket's repeats say nothing of the next one's.
    bool explodes =
        plan.waiting - plan.earlier_waiting > plan.earlier_waiting / 2 && plan.bucket_levels > SHALLOW_LEVELS;
    factor = min(max(factor, 0.5f), explodes || plan.bucket_levels > LOCAL_LEVELS ? 1.0f : MOST_DELTA_GROWTH);
    plan.delta = factor * max(plan.delta, (Real)real_of(plan.nearest) / (1 << 20));
}

// Starts the next bucket (Davidson, Baxter, Garland and Owens, IPDPS 2014).
INLINE void plan_split(Plan &plan, const TraversalArgument &t) {
    adapt_delta(plan);
    plan.kind = STEP_SPLIT;
    plan.settled = plan.limit;
    plan.limit = (Label)bits_of((Real)real_of(plan.nearest) + plan.delta);
    plan.local = !SCHEDULED && is_small((float)plan.waiting);
    plan.dense = !is_small((float)plan.waiting) && (float)plan.waiting > DENSE_SHARE * (float)t.graph.vertices;
    plan.vertices = plan.dense ? t.graph.vertices : plan.piled;
    if (!plan.dense) {
        plan.pile ^= 1;
        plan.piled = 0;
    }
    plan.earlier_waiting = plan.waiting;
    plan.waiting = plan.bucket_levels = 0;
    plan.bucket_repeats = 0;
    plan.nearest = UNREACHED;
}

INLINE void plan_sssp(Plan &plan, const TraversalArgument &t, const Tally &last) {
    plan.piled += last.piled;
    plan.waiting += last.piled + (int)last.left;
    plan.nearest = min(plan.nearest, (Label)~last.nearest);
    plan.bucket_repeats += last.repeats;
    plan.bucket_levels += last.levels;
    plan.kind = plan.vertices ? STEP_PUSH : STEP_DONE;
    plan.local = !SCHEDULED && is_small((float)plan.edges);
    if (PILES && plan.vertices == 0 && plan.waiting)
        plan_split(plan, t);
}

INLINE void plan_next(Plan &plan, const TraversalArgument &t, const Tally &last) {
    plan.step++;
    if (PULLS && plan.kind == STEP_MARK) {
        plan.kind = STEP_PULL;
        return;
    }
    Count earlier_edges = plan.edges;
    plan.vertices = (int)(last.queued >> FRONTIER_EDGE_BITS);
    plan.edges = last.queued & ((1ull << FRONTIER_EDGE_BITS) - 1);
    if (WEIGHTED)
        plan_sssp(plan, t, last);
    else
        plan_bfs(plan, last, earlier_edges);
}

} // namespace traversal
