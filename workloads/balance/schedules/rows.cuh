// Does a span in two steps. The block stages the values of all its atoms in shared memory, with coalesced loads. Then
// GROUP lanes add up each tile or, where tiles may be too long for that, a segmented scan does, whose cost is the same
// for any mix of lengths.
//
// The including schedule defines TILE_COST for cuts.cuh.
#pragma once

// Rejoining a tile costs a trip to L2 and back, so a cut moves past a tile's end where that is near. The trip matters
// most where there is little else to wait for. Multiples of 32 keep windows aligned.
#ifdef STREAMING
constexpr int SLACK_ATOMS = BLOCK * ITEMS / 16;
#else
constexpr int SLACK_ATOMS = BLOCK * ITEMS / 6;
#endif
constexpr int CUT_SLACK =
    BLOCK * ITEMS < 128 ? 0 : ((LONGEST <= BLOCK * ITEMS / 4 ? LONGEST : SLACK_ATOMS) + 31) / 32 * 32;

#define CUTS_TABLED
#define CUTS_INDEX_TILES
#include "workloads/balance/schedules/cuts.cuh"

constexpr bool SCANS = REDUCES && GROUP < 32 && LONGEST > 32 * GROUP;
constexpr int WARP_ATOMS = 32 * ITEMS;

// A thread's ITEMS adjacent slots, aligned so that it moves them in few accesses.
template <class T> struct __align__(ITEMS * sizeof(T) % 16 ? ITEMS * sizeof(T) & -(ITEMS * sizeof(T)) : 16) Slots {
    T of[ITEMS];
};

// Turns each slot into the total from the start of its tile, or of its warp's WARP_ATOMS slots.
INLINE void scan_slots(Slots<Value> &staged, Slots<bool> starts) {
    Slots<Value> totals = staged;
#pragma unroll
    for (int i = 1; i < ITEMS; i++) {
        totals.of[i] = starts.of[i] ? totals.of[i] : combine(totals.of[i - 1], totals.of[i]);
        starts.of[i] |= starts.of[i - 1];
    }
    Value before = from_lane_below(scan_lanes(totals.of[ITEMS - 1], __ballot_sync(FULL_WARP, starts.of[ITEMS - 1])), 1);
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        totals.of[i] = starts.of[i] || threadIdx.x % 32 == 0 ? totals.of[i] : combine(before, totals.of[i]);
    staged = totals;
}

INLINE Value scanned_total(const Value *scanned, int begin, int end) {
    Value total = begin < end ? scanned[end - 1] : identity();
#pragma unroll 1
    for (int edge = ((unsigned)begin / WARP_ATOMS + 1) * WARP_ATOMS; edge < end; edge += WARP_ATOMS)
        total = combine(total, scanned[edge - 1]);
    return total;
}

// The window is the atoms [origin, limit) that are loaded. It covers the span, and for a workload with no total, or
// one that needs its tile, it is the span.
INLINE void run_span(const Work &work, const Tiles &tiles, const Span &span, Offset origin, Offset limit) {
    __shared__ Slots<Value> staging[REDUCES ? BLOCK : 1];
    __shared__ Slots<bool> starts[SCANS ? BLOCK + 1 : 1];
    Value *staged = (Value *)staging;
    constexpr int LANES = SCANS ? 1 : GROUP, STEP = BLOCK / LANES;
    int count = span.tile_count(), last = span.from.tile + count - 1;
    Offset first = origin + threadIdx.x;
    Batch<ITEMS> batch;
    if (limit - origin == BLOCK_ATOMS)
        batch.load<false>(work, tiles, first, BLOCK, limit, span.from.tile, last);
    else if (origin < limit)
        batch.load(work, tiles, first, BLOCK, limit, span.from.tile, last);
    if (SCANS) {
        starts[threadIdx.x] = {};
        __syncthreads();
    }

    if (!REDUCES) {
        Value nothing[ITEMS];
        if (origin < limit)
            batch.apply(work, first, BLOCK, limit, nothing);
        return;
    }

    // The slot at which a tile of the span starts. Asked for now, the first ones arrive while the atoms do.
    int place = threadIdx.x / LANES;
    TileIndex index = index_of(tiles, span.blocks);
    const unsigned short *short_starts = index.short_starts + span.from.tile;
    auto bound = [&](int of_place) { return __ldg(short_starts + min(of_place, count)); };
    auto slot = [&](int of_place, unsigned start) {
        return ANY_CUT && of_place >= count ? (int)(span.to.atom - origin)
               : ANY_CUT && of_place == 0   ? (int)(span.from.atom - origin)
                                            : (int)((start - (unsigned)origin) & 0xFFFF);
    };
    bool scans = SCANS && (__ldg(index.uneven + span.block) || span.from.first_block < span.block);
    unsigned begin = bound(place), end = bound(place + 1);
    if (STEP + 16 * (int)threadIdx.x <= count)
        prefetch(short_starts + STEP + 16 * threadIdx.x);

    if (origin < limit) {
        Value values[ITEMS];
        batch.apply(work, first, BLOCK, limit, values);
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
            staged[threadIdx.x + i * BLOCK] = values[i];
    }
    if (scans) {
        // Empty tiles share their start with the next, and leave the marking to it.
        auto mark = [&](int from, int to) {
            if (from < to)
                ((bool *)starts)[from] = true;
        };
        mark(slot(place, begin), slot(place + 1, end));
#pragma unroll 2
        for (int later = place + STEP; later < count; later += STEP)
            mark(slot(later, bound(later)), slot(later + 1, bound(later + 1)));
        __syncthreads();
        scan_slots(staging[threadIdx.x], starts[threadIdx.x]);
    }
    __syncthreads();

    Value first_part = identity();
#pragma unroll 1
    for (int warp_place = threadIdx.x / 32 * (32 / LANES); warp_place < count; warp_place += STEP, place += STEP) {
        int from = slot(place, begin), to = slot(place + 1, end);
        begin = bound(place + STEP);
        end = bound(place + STEP + 1);
        Value total = scans ? scanned_total(staged, from, to)
                            : combine_lanes(combine_slots<LANES>(staged, from + threadIdx.x % LANES, to), LANES);
        if (place < count && threadIdx.x % LANES == 0) {
            if (ANY_CUT && span.from.tile + place == span.to.tile)
                pass_piece_on(tiles, span, total);
            else if (place == 0 && span.inherits())
                first_part = total;
            else
                finish_tile(work, span.from.tile + place, total);
        }
    }
    if (span.inherits())
        inherit(work, tiles, span, first_part);
}
