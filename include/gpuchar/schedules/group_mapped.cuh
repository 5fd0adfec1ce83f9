// Each group of threads, from 2 to a block, pools as many tiles (Osama et al.). A warp and a block are cases of it.
#pragma once

#include "gpuchar/schedules/pool.cuh"

namespace gpuchar {

template <class W, class T = Tuning<256, 32, 8>> struct GroupMapped : Schedule<W, T> {
    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) { return blocks_for(tiles.count, T::block); }

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int) {
        pool_tiles<GroupMapped>(work, tiles, (long long)block * T::block);
    }
};

} // namespace gpuchar
