// What the dynamic schedules share: resident blocks claim chunks of tiles, one for each thread, from counters, and pool
// each chunk.
#pragma once

#include "gpuchar/schedules/pool.cuh"

namespace gpuchar {

template <class W, class T> struct Claims : Schedule<W, T> {
    GPUCHAR_HOST_DEVICE int chunk_count(const TilesOf<W> &tiles) { return (int)divide_up(tiles.count, T::block); }

    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) {
        return max(min(chunk_count(tiles), tiles.resident_blocks), 1);
    }

    GPUCHAR_HOST_DEVICE long long scratch_bytes(const TilesOf<W> &tiles) {
        return sizeof(unsigned) * (1ll + tiles.resident_blocks);
    }

    // One counter for each queue, after the count of finished blocks.
    GPUCHAR_DEVICE unsigned *counters(const TilesOf<W> &tiles) { return (unsigned *)tiles.scratch + 1; }

    // Pools chunk `first`, then whichever `claim` gives, until that is -1. The first warp claims a chunk before the
    // block works on the one in hand, so the atomic's latency is hidden. The last block to finish clears the counters.
    template <class Claim>
    GPUCHAR_DEVICE void drain(const W &work, const TilesOf<W> &tiles, int first, int blocks, int queues, Claim claim) {
        __shared__ int next[2];
        for (int chunk = first, turn = 0; chunk >= 0; turn ^= 1) {
            int claimed = threadIdx.x < 32 ? claim() : 0;
            pool_tiles<Claims>(work, tiles, (long long)chunk * T::block);
            if (threadIdx.x == 0)
                next[turn] = claimed;
            __syncthreads();
            chunk = next[turn];
        }
        unsigned *finished = (unsigned *)tiles.scratch;
        if (__syncthreads_or(threadIdx.x == 0 && add_acquire_release(finished, 1) == blocks - 1u))
            for (int i = threadIdx.x; i <= queues; i += T::block)
                finished[i] = 0;
    }
};

} // namespace gpuchar
