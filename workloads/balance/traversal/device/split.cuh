// Near-far's split, which starts a bucket: it finds the waiting vertices whose labels are now near. A label within an
// earlier bucket has been pushed, and its vertex is dropped from the pile.
#pragma once

#include "workloads/balance/traversal/device/frontier.cuh"

namespace traversal {

// Calls near(offer) for those of this block's share of the pile, and moves the far ones to the other pile.
template <class Near> INLINE void split_pile(const TraversalArgument &t, Near near) {
    const int *pile = pile_at(t, plan.pile ^ 1);
    unsigned share = (plan.vertices + gridDim.x - 1) / gridDim.x, first = blockIdx.x * share;
    for (unsigned end = min(first + share, (unsigned)plan.vertices); first < end; first += BLOCK) {
        if (first + threadIdx.x < end) {
            int vertex = pile[first + threadIdx.x];
            Label label = __ldcg(label_of(t, vertex));
            if (label > plan.limit)
                postpone(t, {label, vertex}, UNREACHED);
            else if (label > plan.settled)
                near(Offer{label, vertex});
        }
        if (first + BLOCK < end)
            make_room(t);
    }
}

// This reads in order, and queues the vertices nearly so.
INLINE void split_labels(const TraversalArgument &t) {
    constexpr int EACH = 4;
    unsigned far = 0;
    for (long long first = blockIdx.x * (EACH * BLOCK); first < t.graph.vertices; first += EACH * grid_threads()) {
        Label labels[EACH];
        auto vertex = [&](int i) { return first + i * BLOCK + threadIdx.x; };
#pragma unroll
        for (int i = 0; i < EACH; i++)
            labels[i] = vertex(i) < t.graph.vertices ? *label_of(t, (int)vertex(i)) : UNREACHED;
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            if (labels[i] == UNREACHED || labels[i] <= plan.settled)
                continue;
            far += labels[i] > plan.limit;
            postpone(t, {labels[i], (int)vertex(i)}, labels[i]);
        }
        make_room(t);
    }
    warp_add(&block_tally.left, far);
}

INLINE void split_step(const TraversalArgument &t) {
    if (plan.dense)
        split_labels(t);
    else
        split_pile(t, [&](Offer near) { enqueue(t, near.vertex, near.label); });
}

} // namespace traversal
