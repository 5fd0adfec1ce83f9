// A thread per tile. It costs nothing to set up, and a warp waits for its longest tile.
#pragma once

#include "gpuchar/schedules/batch.cuh"

namespace gpuchar {

template <class W, class T = Tuning<>> struct ThreadMapped : Schedule<W, T> {
    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) { return blocks_for(tiles.count, T::block); }

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int) {
        long long tile = (long long)block * T::block + threadIdx.x;
        if (tile < tiles.count)
            work.finish(tile, apply_tile<ThreadMapped>(work, tiles, tile, 0, 1));
    }
};

} // namespace gpuchar
