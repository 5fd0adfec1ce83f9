// A label is a vertex's depth, or the bits of its distance: reals that are not negative sort as their bits do. Labels
// only fall, and rounded addition is monotonic, so any order of relaxations ends at Dijkstra's result.
#pragma once

#include "workloads/balance/traversal/device/common.cuh"

namespace traversal {

INLINE unsigned bits_of(float real) {
    return __float_as_uint(real);
}

INLINE Count bits_of(double real) {
    return __double_as_longlong(real);
}

INLINE float real_of(unsigned bits) {
    return __uint_as_float(bits);
}

INLINE double real_of(Count bits) {
    return __longlong_as_double(bits);
}

#if WEIGHTED
typedef decltype(bits_of(Real())) Label;
constexpr Label UNREACHED = (Label)(sizeof(Label) == 4 ? 0x7F800000ull : 0x7FF0000000000000ull);
#else
typedef unsigned Label;
constexpr Label UNREACHED = 0x7FFFFFFF;
#endif

INLINE Label *label_of(const TraversalArgument &t, int vertex) {
    return (Label *)t.labels + vertex;
}

// An edge, and the label that it offers its end.
struct Offer {
    Label label;
    int vertex;
};

template <class T> INLINE T load_edge(const T *address) {
#ifdef STREAMING
    return __ldcs(address); // edges that overflow L2 must not evict the labels
#else
    return __ldg(address);
#endif
}

INLINE Offer offer_along(const TraversalArgument &t, Offset edge, Label from) {
    int vertex = load_edge(t.graph.columns + edge);
#if WEIGHTED
    return {bits_of(real_of(from) + load_edge((const Real *)t.graph.weights + edge)), vertex};
#else
    return {from + 1, vertex};
#endif
}

} // namespace traversal
