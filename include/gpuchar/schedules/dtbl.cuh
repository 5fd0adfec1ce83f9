// A thread per tile, which launches a long tile as blocks that join the running kernel. Its blocks must all be resident
// together, so they wait for the room that other kernels hold.
#pragma once

#include "gpuchar/dtbl.cuh"
#include "gpuchar/schedules/children.cuh"

namespace gpuchar {

template <class W, class T = Tuning<>> struct DtblTiles : Children<W, T> {
    typedef Children<W, T> Base;
    typedef typename Base::Child Child;
    static constexpr int threshold = 64;
    static constexpr unsigned long long patience_ns = 20000000000ull;

    struct TileGroup : DtblFunction {
        static constexpr unsigned threads = T::block;
        static constexpr bool ordered = false;
        typedef Child Parameters;
        static __device__ void run(const Dtbl &, DtblBlock block, Child child, const W &work, const TilesOf<W> &tiles) {
            Base::run_child(work, tiles, child, block.index, block.count);
        }
    };

    // The table holds every child that the atoms could make, so it needs no overflow area.
    GPUCHAR_HOST_DEVICE Dtbl runtime_of(const TilesOf<W> &tiles) {
        long long slots = T::longest > threshold ? tiles.atoms / threshold + tiles.atoms / Base::child_atoms : 0;
        return {tiles.scratch + Base::scratch_bytes(tiles), (unsigned)slots + 1, 0, patience_ns, tiles.error, nullptr};
    }

    GPUCHAR_HOST_DEVICE long long scratch_bytes(const TilesOf<W> &tiles) {
        return Base::scratch_bytes(tiles) + DTBL_FUNCTION_BYTES(runtime_of(tiles));
    }

    // Every block of a traversal's grid must serve.
    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) {
        long long useful = divide_up(tiles.count, T::block) + tiles.atoms / T::block + 1;
        return W::tiles_change ? tiles.resident_blocks : min(useful, (long long)tiles.resident_blocks);
    }

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int blocks) {
        const Dtbl dtbl = runtime_of(tiles);
        for (long long tile = (long long)block * T::block + threadIdx.x; tile < tiles.count;
             tile += (long long)blocks * T::block)
            Base::run_parent(work, tiles, (int)tile, threshold, [&](const Child &child) {
                dtbl_launch<TileGroup>(dtbl, Base::child_blocks(child), child);
            });
        if (T::longest > threshold)
            dtbl_serve<TileGroup>(dtbl, work, tiles);
    }
};

} // namespace gpuchar
