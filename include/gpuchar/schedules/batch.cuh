// Applying several atoms at once, so that their loads overlap. S is the schedule.
#pragma once

#include "gpuchar/schedules/lanes.cuh"

namespace gpuchar {

// The atoms first + i * stride that lie below a limit. All Count loads are unconditional, so that they are in flight at
// once: one past the limit repeats the last atom. There must be an atom below the limit.
template <class S, int Count> struct Batch {
    typedef IndexOf<S> Index;
    typename WorkOf<S>::Atom atoms[Count];
    int owners[Count];

    // The atoms belong to tiles in [low, high]. Without Clamp, all must be below the limit.
    template <bool Clamp = true>
    __device__ __forceinline__ void load(const WorkOf<S> &work, const TilesOf<S> &tiles, Index first, int stride,
                                         Index limit, int low, int high) {
#pragma unroll
        for (int i = 0; i < Count; i++) {
            Index atom = Clamp ? min(first + i * stride, limit - 1) : first + i * stride;
            owners[i] = S::Work::ignores_tile
                            ? low
                            : last_at_most(low, high, atom, [&](int tile) { return tiles.start(tile); });
            atoms[i] = work.load(owners[i], atom);
        }
    }

    // Past the limit, values[i] means nothing.
    __device__ __forceinline__ void apply(const WorkOf<S> &work, Index first, int stride, Index limit,
                                          ValueOf<S> (&values)[Count]) {
#pragma unroll
        for (int i = 0; i < Count; i++)
            if (S::reduces || first + i * stride < limit)
                values[i] = value_of(work, owners[i], atoms[i]);
    }
};

template <class S, int Count>
GPUCHAR_DEVICE void apply_batch(const WorkOf<S> &work, const TilesOf<S> &tiles, IndexOf<S> first, int stride,
                                IndexOf<S> limit, int low, int high, ValueOf<S> (&values)[Count]) {
    Batch<S, Count> batch;
    batch.load(work, tiles, first, stride, limit, low, high);
    batch.apply(work, first, stride, limit, values);
}

// The total of one tile's atoms first, first + stride, … below `limit`.
template <class S, int Count = S::items>
GPUCHAR_DEVICE ValueOf<S> apply_strided(const WorkOf<S> &work, const TilesOf<S> &tiles, int tile, IndexOf<S> first,
                                        int stride, IndexOf<S> limit) {
    ValueOf<S> total = S::Work::identity();
#pragma unroll 1
    for (; first < limit; first += Count * stride) {
        ValueOf<S> values[Count];
        apply_batch<S>(work, tiles, first, stride, limit, tile, tile, values);
#pragma unroll
        for (int i = 0; i < Count; i++)
            total = S::Work::combine(total, first + i * stride < limit ? values[i] : S::Work::identity());
        if (S::longest <= Count * stride)
            break;
    }
    return total;
}

// One thread's share of a tile that `threads` threads take together.
template <class S>
GPUCHAR_DEVICE ValueOf<S> apply_tile(const WorkOf<S> &work, const TilesOf<S> &tiles, int tile, int rank, int threads) {
    return apply_strided<S>(work, tiles, tile, tiles.start(tile) + rank, threads, tiles.start(tile + 1));
}

} // namespace gpuchar
