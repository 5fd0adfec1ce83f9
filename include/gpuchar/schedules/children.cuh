// For schedules that launch their long tiles from the device. A thread does a short tile itself. A long one becomes a
// child with a block for each `child_atoms`, and the last of those to finish combines their totals.
#pragma once

#include "gpuchar/schedules/batch.cuh"

namespace gpuchar {

template <class Index> struct LongTile {
    Index first, limit;
    int tile;
};

template <class W, class T> struct Children : Schedule<W, T> {
    typedef LongTile<IndexOf<W>> Child;
    static constexpr int child_atoms = T::block * T::items;

    struct Part {
        Words<ValueOf<W>> total;
        unsigned arrivals; // in a child's first part
    };

    // A tile of n > 1 blocks spans n - 1 multiples of child_atoms or more, so two parts for each multiple are enough.
    GPUCHAR_HOST_DEVICE long long scratch_bytes(const TilesOf<W> &tiles) {
        return W::reduces ? divide_up(sizeof(Part) * 2 * (tiles.atoms / child_atoms + 1), 128) * 128 : 0;
    }

    GPUCHAR_DEVICE unsigned child_blocks(const Child &child) {
        return (unsigned)divide_up(child.limit - child.first, child_atoms);
    }

    GPUCHAR_DEVICE void run_child(const W &work, const TilesOf<W> &tiles, const Child &child, unsigned block,
                                  unsigned blocks) {
        IndexOf<W> first = child.first + (IndexOf<W>)block * child_atoms;
        IndexOf<W> limit = first + min(child.limit - first, (IndexOf<W>)child_atoms);
        ValueOf<W> total = combine_block<Children>(
            apply_strided<Children>(work, tiles, child.tile, first + threadIdx.x, T::block, limit));
        if (W::reduces && blocks > 1) {
            Part *parts = (Part *)tiles.scratch + 2 * (child.first / child_atoms);
            if (threadIdx.x == 0)
                parts[block].total.value = total;
            if (!__syncthreads_or(threadIdx.x == 0 && add_acquire_release(&parts->arrivals, 1) + 1 == blocks))
                return;
            total = W::identity();
            for (unsigned i = threadIdx.x; i < blocks; i += T::block)
                total = W::combine(total, parts[i].total.value);
            total = combine_block<Children>(total);
            if (threadIdx.x == 0)
                parts->arrivals = 0;
        }
        if (W::reduces && threadIdx.x == 0)
            work.finish(child.tile, total);
    }

    template <class Launch>
    GPUCHAR_DEVICE void run_parent(const W &work, const TilesOf<W> &tiles, int tile, long long threshold,
                                   Launch launch) {
        IndexOf<W> first = tiles.start(tile), limit = tiles.start(tile + 1);
        if (T::longest > threshold && limit - first > threshold)
            launch(Child{first, limit, tile});
        else
            work.finish(tile, apply_strided<Children>(work, tiles, tile, first, 1, limit));
    }
};

} // namespace gpuchar
