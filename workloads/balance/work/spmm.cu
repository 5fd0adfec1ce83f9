// Y = A X for a dense X, under any schedule. Each slice of the grid (blockIdx.y) takes PANEL adjacent columns. In row
// order a thread gathers them as one aligned piece of up to a 32-byte sector.
#include "workloads/balance/arguments.h"
#include "workloads/balance/products/numbers.cuh"

#define WORK_IGNORES_TILE

typedef WorkArgument Work;
typedef Vector<Real, PANEL> Value;

struct __align__(2 * sizeof(int)) Atom {
    Real value;
    int column;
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

template <class T> INLINE T load_stored(const T *address) {
    if constexpr (sizeof(T) == 2)
        return {load_once(&address->bits)};
    else
        return load_once(address);
}

INLINE Atom load_atom(const Work &work, int, Offset atom) {
    return {load_stored((const Stored *)work.values + atom), load_once(work.columns + atom)};
}

INLINE Value apply_atom(const Work &work, int, Atom atom) {
    const Stored *x = (const Stored *)work.x;
    Vector<Stored, PANEL> panel;
#ifdef COLUMN_MAJOR
#pragma unroll
    for (int i = 0; i < PANEL; i++)
        panel.of[i] = x[(long long)(blockIdx.y * PANEL + i) * work.spmm.x_stride + atom.column];
#else
    panel = ((const Vector<Stored, PANEL> *)(x + (long long)atom.column * work.spmm.x_stride))[blockIdx.y];
#endif
    Value product;
#pragma unroll
    for (int i = 0; i < PANEL; i++)
        product.of[i] = atom.value * panel.of[i];
    return product;
}

INLINE void finish_tile(const Work &work, int row, Value total) {
#ifdef COLUMN_MAJOR
#pragma unroll
    for (int i = 0; i < PANEL; i++)
        store_scaled(work.y + (long long)(blockIdx.y * PANEL + i) * work.spmm.y_stride + row, total.of[i], work.alpha,
                     work.beta);
#else
    Value *y = (Value *)(work.y + (long long)row * work.spmm.y_stride) + blockIdx.y;
    Real alpha = scalar_value<Real>(work.alpha), beta = scalar_value<Real>(work.beta);
    Value old = beta != 0 ? *y : identity();
#pragma unroll
    for (int i = 0; i < PANEL; i++)
        total.of[i] = alpha * total.of[i] + beta * old.of[i];
    *y = total;
#endif
}
