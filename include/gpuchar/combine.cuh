// The steps that schedules share, for a schedule that is written as plain functions: see gpuchar/tiles.cuh. They are
// those of schedules/batch.cuh and schedules/lanes.cuh, where they are described, for the unit's one workload.
// It follows the workload, whose types it uses.
#pragma once

#include "gpuchar/schedules/batch.cuh"
#include "gpuchar/tiles.cuh"

namespace gpuchar::unit {

// A Work that came through GPUCHAR_WORKLOAD states its own traits.
template <class V, class I> __device__ void *base_of(const Workload<V, I> *);
__device__ char base_of(const void *);
template <class W, bool IsStruct = (sizeof(base_of((const W *)nullptr)) > 1)> struct Traits {
    static constexpr bool ignores_tile = W::ignores_tile, reduces = W::reduces, tiles_change = false;
};
template <class W> struct Traits<W, false> {
#ifdef WORK_IGNORES_TILE
    static constexpr bool ignores_tile = true;
#else
    static constexpr bool ignores_tile = false;
#endif
#ifdef WORK_TRAVERSES
    static constexpr bool reduces = false, tiles_change = true;
#else
    static constexpr bool reduces = true, tiles_change = false;
#endif
};

// The unit's functions as a workload of the library.
template <class W> struct Functions : Traits<W> {
    typedef ::Value Value;
    typedef ::Atom Atom;
    typedef Offset Index;
    W work;

    GPUCHAR_DEVICE Value identity() { return ::identity(); }
    GPUCHAR_DEVICE Value combine(Value a, Value b) { return ::combine(a, b); }
    __device__ __forceinline__ Atom load(int tile, Index atom) const { return load_atom(work, tile, atom); }
    __device__ __forceinline__ Value apply(int tile, Atom atom) const { return apply_atom(work, tile, atom); }
    __device__ __forceinline__ void finish(int tile, Value total) const { finish_tile(work, tile, total); }
};

typedef Functions<::Work> Work;

GPUCHAR_DEVICE const Work &wrapped(const ::Work &work) {
    return reinterpret_cast<const Work &>(work);
}

struct Settings {
    static constexpr int block = BLOCK, longest = LONGEST;
#if defined(GROUP) && defined(ITEMS)
    static constexpr int group = GROUP, items = ITEMS;
#endif
#ifdef STREAMING
    static constexpr bool streaming = true;
#else
    static constexpr bool streaming = false;
#endif
};

typedef Schedule<Work, Settings> Steps;

} // namespace gpuchar::unit

constexpr bool REDUCES = gpuchar::unit::Work::reduces; // else atoms act for themselves, and tiles have no total

typedef gpuchar::Words<Value> ValueWords;
constexpr int VALUE_WORDS = ValueWords::count;

template <class Shuffle> INLINE Value shuffle_value(Value value, Shuffle shuffle) {
    return gpuchar::shuffle_value<gpuchar::unit::Steps>(value, shuffle);
}

INLINE Value combine_lanes(Value value, int lanes = 32) {
    return gpuchar::combine_lanes<gpuchar::unit::Steps>(value, lanes);
}

INLINE Value from_lane_below(Value value, int by) {
    return gpuchar::from_lane_below<gpuchar::unit::Steps>(value, by);
}

INLINE Value scan_lanes(Value value, unsigned starts) {
    return gpuchar::scan_lanes<gpuchar::unit::Steps>(value, starts);
}

INLINE Value combine_block(Value value) {
    return gpuchar::combine_block<gpuchar::unit::Steps>(value);
}

template <int STRIDE> INLINE Value combine_slots(const Value *values, int slot, int end) {
    return gpuchar::combine_slots<gpuchar::unit::Steps, STRIDE>(values, slot, end);
}

template <int COUNT> struct Batch : gpuchar::Batch<gpuchar::unit::Steps, COUNT> {
    typedef gpuchar::Batch<gpuchar::unit::Steps, COUNT> Base;

    template <bool CLAMP = true>
    __device__ __forceinline__ void load(const Work &work, const Tiles &tiles, Offset first, int stride, Offset limit,
                                         int low, int high) {
        Base::template load<CLAMP>(gpuchar::unit::wrapped(work), tiles, first, stride, limit, low, high);
    }

    __device__ __forceinline__ void apply(const Work &work, Offset first, int stride, Offset limit,
                                          Value (&values)[COUNT]) {
        Base::apply(gpuchar::unit::wrapped(work), first, stride, limit, values);
    }
};

template <int COUNT>
INLINE void apply_batch(const Work &work, const Tiles &tiles, Offset first, int stride, Offset limit, int low, int high,
                        Value (&values)[COUNT]) {
    gpuchar::apply_batch<gpuchar::unit::Steps>(gpuchar::unit::wrapped(work), tiles, first, stride, limit, low, high,
                                               values);
}

template <int COUNT>
INLINE Value apply_strided(const Work &work, const Tiles &tiles, int tile, Offset first, int stride, Offset limit) {
    return gpuchar::apply_strided<gpuchar::unit::Steps, COUNT>(gpuchar::unit::wrapped(work), tiles, tile, first, stride,
                                                               limit);
}
