// The two-level merge path of Merrill and Garland (SC 2016). Blocks get equal shares of tiles plus atoms and stage them
// in shared memory with coalesced loads; there the threads search and walk their own shares.
#pragma once

#include "gpuchar/schedules/walk.cuh"

namespace gpuchar {

template <class W, class T = Tuning<256, 1, 7>> struct MergePath : PathWalk<W, T, Keeps::cuts> {
    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int blocks) {
        auto span = MergePath::span_of(tiles, block, blocks);
        ValueOf<W> values[T::items];
        if (span.from.atom < span.to.atom)
            apply_batch<MergePath>(work, tiles, span.from.atom + threadIdx.x, T::block, span.to.atom, span.from.tile,
                                   span.from.tile + span.tile_count() - 1, values);
        if constexpr (W::reduces) {
            __shared__ ValueOf<W> staged[T::block * T::items];
            __shared__ unsigned short ends[T::block * T::items];
#pragma unroll 4
            for (int tile = threadIdx.x; tile < span.to.tile - span.from.tile; tile += T::block)
                ends[tile] = tiles.start(span.from.tile + tile + 1) - span.from.atom;
#pragma unroll
            for (int i = 0; i < T::items; i++)
                staged[i * T::block + threadIdx.x] = values[i];
            __syncthreads();
            MergePath::walk_span(
                work, tiles, span, [&](int tile) { return (int)ends[tile]; },
                [&](int, int atom) { return staged[atom]; });
        }
    }
};

} // namespace gpuchar
