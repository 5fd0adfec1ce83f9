// Each block gets the same number of atoms, however many tiles they make up (Baxter's moderngpu; Dalton et al., IPDPS
// 2015). A block's atoms follow from its index, so their loads are aligned and need not wait for its tiles.
#pragma once

#include "gpuchar/schedules/rows.cuh"

namespace gpuchar {

template <class W, class T = Tuning<>> struct NonzeroSplit : StagedRows<W, T, 0> {
    typedef StagedRows<W, T, 0> Rows;

    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int blocks) {
        auto span = Rows::span_of(tiles, block, blocks);
        if constexpr (W::ignores_tile && W::reduces) {
            IndexOf<W> origin = (IndexOf<W>)block * Rows::block_share;
            Rows::run_window(work, tiles, span, origin, min(origin + Rows::block_atoms, tiles.atoms));
        } else {
            Rows::run_span(work, tiles, span);
        }
    }
};

} // namespace gpuchar
