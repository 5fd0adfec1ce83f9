// Each resident block has its own queue of adjacent chunks and, once that is empty, steals from the next 32 blocks.
// Queues only shrink, so a counter each is enough, and a chunk that nobody steals is still done by its owner.
#pragma once

#include "gpuchar/schedules/claims.cuh"

namespace gpuchar {

template <class W, class T = Tuning<256, 32, 8>> struct WorkStealing : Claims<W, T> {
    typedef Claims<W, T> Base;

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int blocks) {
        unsigned *taken = Base::counters(tiles);
        int share = Base::chunk_count(tiles) / blocks, extra = Base::chunk_count(tiles) % blocks, victim = block;
        // A queue's first chunk is its owner's without a claim.
        auto front = [&](int queue) { return queue * share + min(queue, extra); };
        auto claimable = [&](int queue) { return share + (queue < extra) - 1; };
        Base::drain(work, tiles, front(block), blocks, blocks, [&] {
            for (;;) {
                int ticket = __shfl_sync(FULL_WARP, lane_id() == 0 ? atomicAdd(taken + victim, 1u) : 0, 0);
                if (ticket < claimable(victim))
                    return front(victim) + 1 + ticket;
                int neighbour = (block + 1 + lane_id()) % blocks;
                unsigned stocked =
                    __ballot_sync(FULL_WARP, (int)load_relaxed(taken + neighbour) < claimable(neighbour));
                if (!stocked)
                    return -1;
                victim = __shfl_sync(FULL_WARP, neighbour, __ffs(stocked) - 1);
            }
        });
    }
};

} // namespace gpuchar
