// Each thread walks `items` steps of the merge path of a span's tile ends and atoms. What it holds of an unfinished
// tile reaches the thread that finishes it through one segmented scan, with no atomics.
#pragma once

#include "gpuchar/schedules/cuts.cuh"

namespace gpuchar {

template <class W, class T, Keeps Kept> struct PathWalk : Cuts<W, T, 1, -1, Kept> {
    typedef Cuts<W, T, 1, -1, Kept> Base;
    typedef ValueOf<W> Value;

    // The total of the earlier threads' carries, back to the last thread that has `finished` a tile. The block's last
    // thread also gets that total with its own carry, in `through`.
    GPUCHAR_DEVICE Value carried_in(Value carry, bool finished, Value &through) {
        __shared__ Value warp_carry[T::block / 32];
        __shared__ bool warp_finished[T::block / 32];
        int lane = lane_id(), warp = threadIdx.x / 32;
        unsigned starts = __ballot_sync(FULL_WARP, finished), up_to_mine = starts & (FULL_WARP >> (31 - lane));
        carry = scan_lanes<Base>(carry, starts);
        if (lane == 31) {
            warp_carry[warp] = carry;
            warp_finished[warp] = starts != 0;
        }
        __syncthreads();
        Value before_warp = W::identity();
        for (int earlier = 0; earlier < warp; earlier++)
            before_warp = W::combine(warp_finished[earlier] ? W::identity() : before_warp, warp_carry[earlier]);
        through = up_to_mine ? carry : W::combine(before_warp, carry);
        Value previous = from_lane_below<Base>(through, 1);
        return lane ? previous : before_warp;
    }

    // Tiles and atoms count from the span's start: tile_end(t) is where tile t ends, and value(t, a) that of atom a.
    template <class End, class Apply>
    GPUCHAR_DEVICE void walk_span(const W &work, const TilesOf<W> &tiles, const typename Base::Span &span, End tile_end,
                                  Apply value) {
        __shared__ Value inherited_part;
        int count = span.to.tile - span.from.tile, steps = count + (int)(span.to.atom - span.from.atom);
        int step = min((int)threadIdx.x * T::items, steps);
        int first = last_at_most(0, count, step, [&](int t) { return tile_end(t - 1) + t; });
        int tile = first, atom = step - first, end = tile < count ? tile_end(tile) : Base::block_atoms;

        Value total = W::identity(), first_part = W::identity();
#pragma unroll
        for (int i = 0; i < T::items; i++) {
            if (step + i >= steps)
                break;
            if (atom < end) {
                total = W::combine(total, value(tile, atom++));
                continue;
            }
            if (tile == first)
                first_part = total;
            else
                work.finish(span.from.tile + tile, total);
            total = W::identity();
            end = ++tile < count ? tile_end(tile) : Base::block_atoms;
        }
        if (!W::reduces)
            return;

        first_part = W::combine(carried_in(total, tile > first, total), first_part);
        if (threadIdx.x == T::block - 1 && span.continues())
            Base::pass_piece_on(tiles, span, total);
        if (tile > first && first == 0 && span.inherits())
            inherited_part = first_part;
        else if (tile > first)
            work.finish(span.from.tile + first, first_part);
        if (span.inherits()) {
            __syncthreads();
            Base::inherit(work, tiles, span, inherited_part);
        }
    }
};

} // namespace gpuchar
