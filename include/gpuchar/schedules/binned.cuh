// Tiles are sorted by length into those for a block, a warp and a thread (after Merrill et al., PPoPP 2012). One launch
// does all three classes, the longest first.
#pragma once

#include "gpuchar/schedules/batch.cuh"
#include "gpuchar/schedules/bins.h"

namespace gpuchar {

template <class W, class T = Tuning<>> struct Binned : Schedule<W, T> {
    static constexpr int phases = 2, warps = T::block / 32;
    static constexpr bool blocks_follow_setup = true;

    // Tiles for a block fill `list` from its start and tiles for a warp from its end. The rest stay where they are,
    // which keeps their loads and stores coalesced.
    struct Bins {
        int *sizes, *list;
    };

    GPUCHAR_DEVICE Bins bins_of(const TilesOf<W> &tiles) { return {(int *)tiles.scratch, (int *)tiles.scratch + 2}; }

    GPUCHAR_HOST_DEVICE long long scratch_bytes(const TilesOf<W> &tiles) { return sizeof(int) * (2ll + tiles.count); }

    GPUCHAR_DEVICE void prepare(const TilesOf<W> &tiles, int phase, long long thread, long long threads) {
        Bins bins = bins_of(tiles);
        if (phase == 0 && thread < 2)
            bins.sizes[thread] = 0;
        for (long long tile = thread; phase == 1 && tile < tiles.count; tile += threads) {
            IndexOf<W> length = tiles.start(tile + 1) - tiles.start(tile);
            if (length > GPUCHAR_WARP_TILE_ATOMS)
                bins.list[atomicAdd(bins.sizes, 1)] = tile;
            else if (length > GPUCHAR_THREAD_TILE_ATOMS)
                bins.list[tiles.count - 1 - atomicAdd(bins.sizes + 1, 1)] = tile;
        }
    }

    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) {
        const int *sizes = (const int *)tiles.scratch;
        return max((sizes ? sizes[0] + divide_up(sizes[1], warps) : 0) + divide_up(tiles.count, T::block), 1ll);
    }

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int) {
        Bins bins = bins_of(tiles);
        int for_blocks = bins.sizes[0], for_warps = bins.sizes[1], warp_blocks = (int)divide_up(for_warps, warps);
        if (block < for_blocks) {
            ValueOf<W> part = apply_tile<Binned>(work, tiles, bins.list[block], threadIdx.x, T::block);
            ValueOf<W> total = combine_block<Binned>(part);
            if (threadIdx.x == 0)
                work.finish(bins.list[block], total);
        } else if (block < for_blocks + warp_blocks) {
            int place = (block - for_blocks) * warps + threadIdx.x / 32;
            if (place >= for_warps)
                return;
            int tile = bins.list[tiles.count - 1 - place];
            ValueOf<W> total = combine_lanes<Binned>(apply_tile<Binned>(work, tiles, tile, lane_id(), 32));
            if (lane_id() == 0)
                work.finish(tile, total);
        } else {
            long long tile = (long long)(block - for_blocks - warp_blocks) * T::block + threadIdx.x;
            if (tile < tiles.count && tiles.start(tile + 1) - tiles.start(tile) <= GPUCHAR_THREAD_TILE_ATOMS)
                work.finish(tile, apply_tile<Binned>(work, tiles, tile, 0, 1));
        }
    }
};

} // namespace gpuchar
