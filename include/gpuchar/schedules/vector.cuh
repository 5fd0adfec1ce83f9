// `group` lanes of a warp per tile (Bell and Garland, SC 2009), each with `items` atoms in flight.
#pragma once

#include "gpuchar/schedules/batch.cuh"

namespace gpuchar {

template <class W, class T = Tuning<256, 8, 4>> struct Vector : Schedule<W, T> {
    static_assert(T::group <= 32, "this schedule's group lies within a warp");

    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) {
        return blocks_for(tiles.count, T::block / T::group);
    }

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int) {
        long long tile = (long long)block * (T::block / T::group) + threadIdx.x / T::group;
        int rank = threadIdx.x % T::group;
        ValueOf<W> total = W::identity();
        if (tile < tiles.count)
            total = apply_tile<Vector>(work, tiles, tile, rank, T::group);
        total = combine_lanes<Vector>(total, T::group);
        if (tile < tiles.count && rank == 0)
            work.finish(tile, total);
    }
};

} // namespace gpuchar
