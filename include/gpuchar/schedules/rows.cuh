// Does a span in two steps. The block stages the values of all its atoms in shared memory, with coalesced loads. Then
// `group` lanes add up each tile or, where tiles may be too long for that, a segmented scan does, whose cost is the
// same for any mix of lengths.
#pragma once

#include "gpuchar/schedules/cuts.cuh"

namespace gpuchar {

// Rejoining a tile costs a trip to L2 and back, so a cut moves past a tile's end where that is near. The trip matters
// most where there is little else to wait for. Multiples of 32 keep windows aligned.
template <class T> struct RowSlack {
    static constexpr int window = T::block * T::items, near = window / (T::streaming ? 16 : 6);
    static constexpr int atoms = window < 128 ? 0 : ((T::longest <= window / 4 ? T::longest : near) + 31) / 32 * 32;
};

// A thread's adjacent slots, aligned so that it moves them in few accesses.
template <class E, int Count>
struct __align__(Count * sizeof(E) % 16 ? Count * sizeof(E) & -(Count * sizeof(E)) : 16) Slots {
    E of[Count];
};

template <class W, class T, int TilesPerAtom>
struct StagedRows : Cuts<W, T, TilesPerAtom, RowSlack<T>::atoms, Keeps::cuts_and_index> {
    typedef Cuts<W, T, TilesPerAtom, RowSlack<T>::atoms, Keeps::cuts_and_index> Base;
    typedef typename Base::Span Span;
    typedef IndexOf<W> Index;
    typedef ValueOf<W> Value;
    static_assert(T::group <= 32, "this schedule's group lies within a warp");
    static constexpr int items = T::items, warp_atoms = 32 * items;
    static constexpr bool may_scan = T::group < 32 && T::longest > 32 * T::group;

    // Turns each slot into the total from the start of its tile, or of its warp's slots.
    GPUCHAR_DEVICE void scan_slots(Slots<Value, items> &staged, Slots<bool, items> starts) {
        Slots<Value, items> totals = staged;
#pragma unroll
        for (int i = 1; i < items; i++) {
            totals.of[i] = starts.of[i] ? totals.of[i] : W::combine(totals.of[i - 1], totals.of[i]);
            starts.of[i] |= starts.of[i - 1];
        }
        Value before = from_lane_below<Base>(
            scan_lanes<Base>(totals.of[items - 1], __ballot_sync(FULL_WARP, starts.of[items - 1])), 1);
#pragma unroll
        for (int i = 0; i < items; i++)
            totals.of[i] = starts.of[i] || threadIdx.x % 32 == 0 ? totals.of[i] : W::combine(before, totals.of[i]);
        staged = totals;
    }

    GPUCHAR_DEVICE Value scanned_total(const Value *scanned, int begin, int end) {
        Value total = begin < end ? scanned[end - 1] : W::identity();
#pragma unroll 1
        for (int edge = ((unsigned)begin / warp_atoms + 1) * warp_atoms; edge < end; edge += warp_atoms)
            total = W::combine(total, scanned[edge - 1]);
        return total;
    }

    GPUCHAR_DEVICE void run_span(const W &work, const TilesOf<W> &tiles, const Span &span) {
        [[maybe_unused]] Value nothing[items];
        if constexpr (W::reduces)
            run_window(work, tiles, span, span.from.atom, span.to.atom);
        else if (span.from.atom < span.to.atom)
            apply_batch<Base>(work, tiles, span.from.atom + threadIdx.x, T::block, span.to.atom, span.from.tile,
                              span.from.tile + span.tile_count() - 1, nothing);
    }

    // The window is the atoms [origin, limit) that are loaded. It covers the span, and for a workload that needs its
    // tile it is the span.
    GPUCHAR_DEVICE void run_window(const W &work, const TilesOf<W> &tiles, const Span &span, Index origin,
                                   Index limit) {
        __shared__ Slots<Value, items> staging[T::block];
        __shared__ Slots<bool, items> starts[may_scan ? T::block + 1 : 1];
        Value *staged = (Value *)staging;
        constexpr int lanes = may_scan ? 1 : T::group, step = T::block / lanes;
        int count = span.tile_count(), last = span.from.tile + count - 1;
        Index first = origin + threadIdx.x;
        Batch<Base, items> batch;
        if (limit - origin == Base::block_atoms)
            batch.template load<false>(work, tiles, first, T::block, limit, span.from.tile, last);
        else if (origin < limit)
            batch.load(work, tiles, first, T::block, limit, span.from.tile, last);
        if (may_scan) {
            starts[threadIdx.x] = {};
            __syncthreads();
        }

        // The slot at which a tile of the span starts. Asked for now, the first ones arrive while the atoms do.
        int place = threadIdx.x / lanes;
        typename Base::TileIndex index = Base::index_of(tiles, span.blocks);
        const unsigned short *short_starts = index.short_starts + span.from.tile;
        auto bound = [&](int of_place) { return __ldg(short_starts + min(of_place, count)); };
        auto slot = [&](int of_place, unsigned start) {
            return Base::any_cut && of_place >= count ? (int)(span.to.atom - origin)
                   : Base::any_cut && of_place == 0   ? (int)(span.from.atom - origin)
                                                      : (int)((start - (unsigned)origin) & 0xFFFF);
        };
        bool scans = may_scan && (__ldg(index.uneven + span.block) || span.from.first_block < span.block);
        unsigned begin = bound(place), end = bound(place + 1);
        if (step + 16 * (int)threadIdx.x <= count)
            prefetch(short_starts + step + 16 * threadIdx.x);

        if (origin < limit) {
            Value values[items];
            batch.apply(work, first, T::block, limit, values);
#pragma unroll
            for (int i = 0; i < items; i++)
                staged[threadIdx.x + i * T::block] = values[i];
        }
        if (scans) {
            // Empty tiles share their start with the next, and leave the marking to it.
            auto mark = [&](int from, int to) {
                if (from < to)
                    ((bool *)starts)[from] = true;
            };
            mark(slot(place, begin), slot(place + 1, end));
#pragma unroll 2
            for (int later = place + step; later < count; later += step)
                mark(slot(later, bound(later)), slot(later + 1, bound(later + 1)));
            __syncthreads();
            scan_slots(staging[threadIdx.x], starts[threadIdx.x]);
        }
        __syncthreads();

        Value first_part = W::identity();
#pragma unroll 1
        for (int warp_place = threadIdx.x / 32 * (32 / lanes); warp_place < count; warp_place += step, place += step) {
            int from = slot(place, begin), to = slot(place + 1, end);
            begin = bound(place + step);
            end = bound(place + step + 1);
            Value total =
                scans ? scanned_total(staged, from, to)
                      : combine_lanes<Base>(combine_slots<Base, lanes>(staged, from + threadIdx.x % lanes, to), lanes);
            if (place < count && threadIdx.x % lanes == 0) {
                if (Base::any_cut && span.from.tile + place == span.to.tile)
                    Base::pass_piece_on(tiles, span, total);
                else if (place == 0 && span.inherits())
                    first_part = total;
                else
                    work.finish(span.from.tile + place, total);
            }
        }
        if (span.inherits())
            Base::inherit(work, tiles, span, first_part);
    }
};

} // namespace gpuchar
