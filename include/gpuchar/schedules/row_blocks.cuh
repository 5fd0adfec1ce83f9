// Each block gets a run of whole tiles that fills its shared memory, and long tiles are cut into pieces, all in one
// launch (after CSR-Adaptive: Greathouse and Daga, SC 2014). Tiles have a cost too, so empty ones spread out.
#pragma once

#include "gpuchar/schedules/rows.cuh"

namespace gpuchar {

template <class W, class T = Tuning<>> struct RowBlocks : StagedRows<W, T, 8> {
    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int blocks) {
        RowBlocks::run_span(work, tiles, RowBlocks::span_of(tiles, block, blocks));
    }
};

} // namespace gpuchar
