// y = A x. A row is a tile and an entry is an atom.
#include "workloads/balance/work/sum.cuh"

#define WORK_SCALES

INLINE Atom load_atom(const Work &work, int, Offset atom) {
    return {load_once(work.values + atom), load_once(work.columns + atom)};
}

INLINE Value apply_atom(const Work &work, int, Atom atom) {
    return atom.value * __ldg(work.x + atom.column);
}

INLINE void finish_tile(const Work &work, int row, Value total) {
    store_scaled(work.y + row, total, work.alpha, work.beta);
}
