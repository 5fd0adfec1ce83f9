// Each thread walks ITEMS steps of the merge path of a span's tile ends and atoms. What it holds of an unfinished tile
// reaches the thread that finishes it through one segmented scan, with no atomics.
#pragma once

#define TILE_COST(tiles) (tiles)
#define CUT_SLACK (-1)
#include "workloads/balance/schedules/cuts.cuh"

// The total of the earlier threads' carries, back to the last thread that has `finished` a tile. Thread BLOCK - 1 also
// gets that total with its own carry, in `through`.
INLINE Value carried_in(Value carry, bool finished, Value &through) {
    __shared__ Value warp_carry[BLOCK / 32];
    __shared__ bool warp_finished[BLOCK / 32];
    int lane = lane_id(), warp = threadIdx.x / 32;
    unsigned starts = __ballot_sync(FULL_WARP, finished), up_to_mine = starts & (FULL_WARP >> (31 - lane));
    carry = scan_lanes(carry, starts);
    if (lane == 31) {
        warp_carry[warp] = carry;
        warp_finished[warp] = starts != 0;
    }
    __syncthreads();
    Value before_warp = identity();
    for (int earlier = 0; earlier < warp; earlier++)
        before_warp = combine(warp_finished[earlier] ? identity() : before_warp, warp_carry[earlier]);
    through = up_to_mine ? carry : combine(before_warp, carry);
    Value previous = from_lane_below(through, 1);
    return lane ? previous : before_warp;
}

// Tiles and atoms count from the span's start: tile_end(t) is where tile t ends, and value(t, a) that of atom a.
template <class End, class Apply>
INLINE void walk_span(const Work &work, const Tiles &tiles, const Span &span, End tile_end, Apply value) {
    __shared__ Value inherited_part;
    int count = span.to.tile - span.from.tile, steps = count + (int)(span.to.atom - span.from.atom);
    int step = min((int)threadIdx.x * ITEMS, steps);
    int first = last_at_most(0, count, step, [&](int t) { return tile_end(t - 1) + t; });
    int tile = first, atom = step - first, end = tile < count ? tile_end(tile) : BLOCK_ATOMS;

    Value total = identity(), first_part = identity();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        if (step + i >= steps)
            break;
        if (atom < end) {
            total = combine(total, value(tile, atom++));
            continue;
        }
        if (tile == first)
            first_part = total;
        else
            finish_tile(work, span.from.tile + tile, total);
        total = identity();
        end = ++tile < count ? tile_end(tile) : BLOCK_ATOMS;
    }
    if (!REDUCES)
        return;

    first_part = combine(carried_in(total, tile > first, total), first_part);
    if (threadIdx.x == BLOCK - 1 && span.continues())
        pass_piece_on(tiles, span, total);
    if (tile > first && first == 0 && span.inherits())
        inherited_part = first_part;
    else if (tile > first)
        finish_tile(work, span.from.tile + first, first_part);
    if (span.inherits()) {
        __syncthreads();
        inherit(work, tiles, span, inherited_part);
    }
}
