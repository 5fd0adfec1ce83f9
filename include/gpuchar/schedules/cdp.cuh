// A thread per tile, which launches a long tile as a kernel of its own. It needs relocatable code (nvcc -rdc=true).
#pragma once

#include "gpuchar/launch_turns.cuh"
#include "gpuchar/schedules/children.cuh"

namespace gpuchar {

template <class S>
__global__ void __launch_bounds__(S::block) long_tile(WorkOf<S> work, TilesOf<S> tiles, LongTile<IndexOf<S>> child) {
    S::run_child(work, tiles, child, blockIdx.x, gridDim.x);
}

template <class W, class T = Tuning<>> struct Cdp : Children<W, T> {
    // Launches cost so much that a thread had better keep all but the longest tiles. This also keeps their number
    // within the driver's default limit on pending launches.
    static constexpr long long least_threshold = 512, most_launches = 2000;

    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) { return blocks_for(tiles.count, T::block); }

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int) {
        long long tile = (long long)block * T::block + threadIdx.x;
        long long threshold = max(tiles.atoms / most_launches, least_threshold);
        launch_turns_open();
        if (tile < tiles.count)
            Cdp::run_parent(work, tiles, (int)tile, threshold, [&](const LongTile<IndexOf<W>> &child) {
                auto launch = [&] {
                    return LAUNCH_DETACHED(long_tile<Cdp>, Cdp::child_blocks(child), T::block, 0, work, tiles, child);
                };
                if (!launch_in_turn(launch))
                    *tiles.error = 1;
            });
    }
};

} // namespace gpuchar
