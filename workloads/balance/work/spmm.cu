// Y = A X for a dense, row-major X. Each slice of the grid (blockIdx.y) takes PANEL adjacent columns, which a thread
// gathers as one aligned piece of up to a 32-byte sector.
#include "workloads/balance/arguments.h"

#define WORK_IGNORES_TILE

typedef WorkArgument Work;

struct __align__(2 * sizeof(int)) Atom {
    Real value;
    int column;
};

struct __align__(PANEL * sizeof(Real) < 16 ? PANEL * sizeof(Real) : 16) Value {
    Real of[PANEL];
};

INLINE Value identity() {
    return {};
}

INLINE Value combine(Value a, Value b) {
#pragma unroll
    for (int i = 0; i < PANEL; i++)
        a.of[i] += b.of[i];
    return a;
}

INLINE Atom load_atom(const Work &work, int, Offset atom) {
    return {load_once(work.values + atom), load_once(work.columns + atom)};
}

INLINE Value apply_atom(const Work &work, int, Atom atom) {
    Value product = ((const Value *)(work.x + (long long)atom.column * work.spmm.stride))[blockIdx.y];
#pragma unroll
    for (int i = 0; i < PANEL; i++)
        product.of[i] *= atom.value;
    return product;
}

INLINE void finish_tile(const Work &work, int row, Value total) {
    Value *y = (Value *)(work.y + (long long)row * work.spmm.stride) + blockIdx.y;
    Real alpha = scalar_value<Real>(work.alpha), beta = scalar_value<Real>(work.beta);
    Value old = beta != 0 ? *y : identity();
#pragma unroll
    for (int i = 0; i < PANEL; i++)
        total.of[i] = alpha * total.of[i] + beta * old.of[i];
    *y = total;
}
