// Resident blocks claim chunks of tiles from one shared queue (Cederman and Tsigas, Graphics Hardware 2008). It needs
// no set-up, but a tile is never split between blocks.
#pragma once

#include "gpuchar/schedules/claims.cuh"

namespace gpuchar {

template <class W, class T = Tuning<256, 32, 8>> struct WorkQueue : Claims<W, T> {
    typedef Claims<W, T> Base;

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int blocks) {
        Base::drain(work, tiles, block, blocks, 1, [&] {
            int chunk = lane_id() == 0 ? blocks + atomicAdd(Base::counters(tiles), 1u) : 0;
            return chunk < Base::chunk_count(tiles) ? chunk : -1;
        });
    }
};

} // namespace gpuchar
