// A group of threads pools the atoms of as many tiles. The threads apply them evenly, a round at a time, and each then
// adds up its own tile's values from shared memory, so no atomics are needed. S is the schedule.
#pragma once

#include "gpuchar/schedules/batch.cuh"

namespace gpuchar {

// A barrier for the group, and for those that share its warp or block. True if any of them says `more`.
template <class S> GPUCHAR_DEVICE bool pool_barrier(bool more) {
    if (S::group > 32)
        return __syncthreads_or(more);
    __syncwarp();
    return __any_sync(FULL_WARP, more);
}

// The total of each lane's own range of values. A long range is taken by the whole warp, all of which calls this.
template <class S> GPUCHAR_DEVICE ValueOf<S> combine_range(const ValueOf<S> *values, int begin, int end) {
    bool is_long = S::longest > 32 && end - begin > 32;
    ValueOf<S> total = combine_slots<S, 1>(values, begin, is_long ? begin : end);
    for (unsigned waiting = S::longest > 32 ? __ballot_sync(FULL_WARP, is_long) : 0; waiting; waiting &= waiting - 1) {
        int owner = __ffs(waiting) - 1, first = __shfl_sync(FULL_WARP, begin, owner) + lane_id();
        ValueOf<S> part = combine_lanes<S>(combine_slots<S, 32>(values, first, __shfl_sync(FULL_WARP, end, owner)));
        total = (int)lane_id() == owner ? part : total;
    }
    return total;
}

// Does a block's worth of tiles from `first` on. With groups of up to a warp, warps are independent of each other.
template <class S> GPUCHAR_DEVICE void pool_tiles(const WorkOf<S> &work, const TilesOf<S> &tiles, long long first) {
    typedef IndexOf<S> Index;
    constexpr int group = S::group, round_atoms = group * S::items;
    int rank = threadIdx.x % group, base = threadIdx.x / group * round_atoms;
    long long tile = first + threadIdx.x;
    auto start = [&](long long of) { return tiles.start((int)min(of, (long long)tiles.count)); };
    int low = (int)min(tile - rank, (long long)tiles.count),
        high = (int)min(tile - rank + group, (long long)tiles.count) - 1;
    Index begin = start(tile), end = start(tile + 1), round = start(tile - rank), limit = start(tile - rank + group);

    ValueOf<S> total = S::Work::identity();
    for (; pool_barrier<S>(round < limit); round = min(round + round_atoms, limit)) {
        ValueOf<S> values[S::items];
        if (round < limit)
            apply_batch<S>(work, tiles, round + rank, group, limit, low, high, values);
        if constexpr (S::reduces) {
            __shared__ ValueOf<S> staged[S::block * S::items];
#pragma unroll
            for (int i = 0; i < S::items; i++)
                staged[base + i * group + rank] = values[i];
            pool_barrier<S>(false);
            auto slot = [&](Index atom) { return base + (int)min(max(atom - round, (Index)0), (Index)round_atoms); };
            total = S::Work::combine(total, combine_range<S>(staged, slot(begin), slot(end)));
        }
    }
    if (tile < tiles.count)
        work.finish(tile, total);
}

} // namespace gpuchar
