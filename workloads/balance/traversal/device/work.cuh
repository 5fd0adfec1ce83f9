// A push as a workload, for any schedule: a tile is a vertex of the frontier, and an atom an edge out of it.
#pragma once

#include "workloads/balance/traversal/device/frontier.cuh"

struct Work {
    traversal::TraversalArgument argument;
    traversal::Queue queue;
    traversal::Label depth;
};

typedef traversal::Offer Atom;

struct Value {};

INLINE Value identity() {
    return {};
}

INLINE Value combine(Value, Value) {
    return {};
}

INLINE void finish_tile(const Work &, int, Value) {}

INLINE Atom load_atom(const Work &work, int tile, Offset atom) {
    return offer_along(work.argument, atom + work.queue.shifts[tile],
                       WEIGHTED ? *label_of(work.argument, work.queue.vertices[tile]) : work.depth);
}

INLINE Value apply_atom(const Work &work, int, Atom offer) {
    traversal::Label *label = label_of(work.argument, offer.vertex), old = __ldcg(label);
    if (offer.label < old && offer.label < (old = atomicMin(label, offer.label)))
        postpone(work.argument, offer, old);
    return {};
}
