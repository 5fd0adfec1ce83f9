// Every thread gets an equal share of tiles plus atoms, finds it by its own search and walks it straight from global
// memory (Osama et al.). It needs no set-up, but neighbouring lanes' loads lie `items` apart.
#pragma once

#include "gpuchar/schedules/walk.cuh"

namespace gpuchar {

template <class W, class T = Tuning<256, 1, 7>> struct WorkOriented : PathWalk<W, T, Keeps::nothing> {
    GPUCHAR_DEVICE void run(const W &work, const TilesOf<W> &tiles, int block, int blocks) {
        auto span = WorkOriented::span_of(tiles, block, blocks);
        WorkOriented::walk_span(
            work, tiles, span, [&](int tile) { return (int)(tiles.start(span.from.tile + tile + 1) - span.from.atom); },
            [&](int tile, int atom) {
                return value_of(work, span.from.tile + tile, work.load(span.from.tile + tile, span.from.atom + atom));
            });
    }
};

} // namespace gpuchar
