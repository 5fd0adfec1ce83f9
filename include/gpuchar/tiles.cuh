// What a workload or a schedule starts from where `gpuchar sweep` compiles it. A kernel is this header, one workload,
// one schedule and a driver, as one unit, so each of the two may be plain functions. A program takes the templates of
// gpuchar/schedules.cuh instead, and either may be written as one of those too: see the end of this file.
//
// A workload says what to do, and knows nothing of the mapping:
//     struct Work, Atom, Value
//     Atom  load_atom(const Work &, int tile, Offset atom)     only reads
//     Value apply_atom(const Work &, int tile, Atom)           only reads, unless WORK_TRAVERSES
//     Value identity(), Value combine(Value, Value)            associative and commutative
//     void  finish_tile(const Work &, int tile, Value total)   called once for each tile, empty ones too
//
// A schedule maps atoms to threads, and knows nothing of the work:
//     long long schedule_blocks(const Tiles &)                 at least 1
//     void schedule_run(const Work &, const Tiles &, int block, int blocks)
// If it defines SCHEDULE_SCRATCH it gets zeroed memory, which each run must leave fit for the next, and supplies
//     long long schedule_scratch_bytes(const Tiles &)
// If it defines SCHEDULE_PHASES as N, this runs first for each phase, with a barrier over the GPU after each:
//     void schedule_prepare(const Tiles &, int phase, long long thread, long long threads)
// All BLOCK threads of a block call these together.
//
// The host defines BLOCK, the types Real and Offset, the tuning constants GROUP and ITEMS, and LONGEST, a length that
// no tile exceeds.
#pragma once

#include "gpuchar/model.cuh"

#define INLINE static __device__ __forceinline__

typedef long long Offset64; // what Offset stands for where int is too small

#ifdef WORK_TRAVERSES
typedef gpuchar::Tiles<Offset, true> Tiles; // this kernel writes the frontier
#else
typedef gpuchar::Tiles<Offset> Tiles;
#endif

using gpuchar::divide_up;
using gpuchar::last_at_most;

// The first atom of a tile; that of tile `count` is `atoms`.
INLINE Offset tile_start(const Tiles &tiles, int tile) {
    return tiles.start(tile);
}

// The tile that holds `atom`, known to be in [low, high]. It costs nothing for a workload that ignores its tile.
INLINE int tile_of(const Tiles &tiles, Offset atom, int low, int high) {
    return last_at_most(low, high, atom, [&](int tile) { return tile_start(tiles, tile); });
}

// For data that is read once, such as a matrix's entries. Where they overflow L2, the schedule is told to keep them
// from evicting what is read again.
template <class T> INLINE T load_once(const T *address) {
#ifdef STREAMING
    return __ldcs(address);
#else
    return __ldg(address);
#endif
}

// The argument of a workload that maps x to y through a matrix in CSR, as a user's workload does by default.
struct MatrixWork {
    const int *columns;
    const Real *values, *x;
    Real *y;
};

namespace gpuchar::unit {

template <int Place, class First, class... Rest> struct Nth : Nth<Place - 1, Rest...> {};
template <class First, class... Rest> struct Nth<0, First, Rest...> { typedef First Type; };
template <class... All> constexpr int count = sizeof...(All);

} // namespace gpuchar::unit

// The host sets these for a workload that has a description: each of its steps is a unit.
#ifndef WORK_STEP
#define WORK_STEP 0
#define WORK_STEPS 1
#endif

// Ends a file whose workload is a struct of gpuchar/model.cuh, as in GPUCHAR_WORKLOAD(Spmv<Real, Offset>). Several are
// the steps of one repetition.
#define GPUCHAR_WORKLOAD(...)                                                                                          \
    static_assert(gpuchar::unit::count<__VA_ARGS__> == WORK_STEPS, "`steps` in the .work.json file must count these"); \
    typedef gpuchar::unit::Nth<WORK_STEP, __VA_ARGS__>::Type Work;                                                     \
    typedef Work::Atom Atom;                                                                                           \
    typedef Work::Value Value;                                                                                         \
    static_assert(sizeof(Work::Index) == sizeof(Offset), "a workload's Index must be the sweep's Offset");             \
    INLINE Value identity() {                                                                                          \
        return Work::identity();                                                                                       \
    }                                                                                                                  \
    INLINE Value combine(Value a, Value b) {                                                                           \
        return Work::combine(a, b);                                                                                    \
    }                                                                                                                  \
    INLINE Atom load_atom(const Work &work, int tile, Offset atom) {                                                   \
        return work.load(tile, atom);                                                                                  \
    }                                                                                                                  \
    INLINE Value apply_atom(const Work &work, int tile, Atom atom) {                                                   \
        return gpuchar::value_of(work, tile, atom);                                                                    \
    }                                                                                                                  \
    INLINE void finish_tile(const Work &work, int tile, Value total) {                                                 \
        work.finish(tile, total);                                                                                      \
    }

// A file whose schedule is a template of gpuchar/model.cuh names it: #define GPUCHAR_SCHEDULE WarpStrided
