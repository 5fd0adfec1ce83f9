// SpMV on 16-bit column steps, which moves a quarter fewer bytes in f32. Each group of entries has two windows of 2^15
// columns, one at each end of its range, as a band and a border need.
#include "workloads/balance/work/sum.cuh"

#define WORK_SCALES

constexpr int WINDOW = 1 << 15;

INLINE Atom load_atom(const Work &work, int, Offset atom) {
    int2 bases = __ldg((const int2 *)work.narrow.bases + (unsigned)atom / NARROW_GROUP_ATOMS);
    int step = load_once(work.narrow.steps + atom);
    return {load_once(work.values + atom), (step < WINDOW ? bases.x : bases.y) + step};
}

INLINE Value apply_atom(const Work &work, int, Atom atom) {
    return atom.value * __ldg(work.x + atom.column);
}

INLINE void finish_tile(const Work &work, int row, Value total) {
    store_scaled(work.y + row, total, work.alpha, work.beta);
}

// A warp for each group. It sets `misfit` if a column lies in neither window.
extern "C" __global__ void encode(const int *columns, int count, int2 *bases, unsigned short *steps, unsigned *misfit) {
    long long group = ((long long)blockIdx.x * BLOCK + threadIdx.x) / 32,
              first = group * NARROW_GROUP_ATOMS + lane_id();
    long long limit = min((group + 1) * NARROW_GROUP_ATOMS, (long long)count);
    int low = 0x7FFFFFFF, high = 0;
    for (long long i = first; i < limit; i += 32) {
        low = min(low, columns[i]);
        high = max(high, columns[i]);
    }
    for (int flip = 16; flip > 0; flip /= 2) {
        low = min(low, __shfl_xor_sync(FULL_WARP, low, flip));
        high = max(high, __shfl_xor_sync(FULL_WARP, high, flip));
    }
    int upper_base = high - (2 * WINDOW - 1); // its steps start at WINDOW
    for (long long i = first; i < limit; i += 32) {
        bool lower = columns[i] - low < WINDOW;
        if (!lower && high - columns[i] >= WINDOW)
            *misfit = 1;
        steps[i] = (unsigned short)(lower ? columns[i] - low : columns[i] - upper_base);
    }
    if (lane_id() == 0 && first < limit)
        bases[group] = make_int2(low, upper_base);
}
