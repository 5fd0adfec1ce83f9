// What both drivers need: defaults for what a schedule leaves out, and the kernel that tells the host its needs.
#pragma once

#include "workloads/balance/arguments.h"

// A template of the library, in the shape of a schedule that is plain functions.
#ifdef GPUCHAR_SCHEDULE
#include "gpuchar/combine.cuh"

namespace gpuchar::unit {
typedef GPUCHAR_SCHEDULE<Work, Settings> Chosen;
}

#define SCHEDULE_SCRATCH
#define SCHEDULE_PHASES gpuchar::unit::Chosen::phases

INLINE long long schedule_blocks(const Tiles &tiles) {
    return gpuchar::unit::Chosen::blocks(tiles);
}

INLINE long long schedule_scratch_bytes(const Tiles &tiles) {
    return gpuchar::unit::Chosen::scratch_bytes(tiles);
}

INLINE void schedule_prepare(const Tiles &tiles, int phase, long long thread, long long threads) {
    gpuchar::unit::Chosen::prepare(tiles, phase, thread, threads);
}

INLINE void schedule_run(const Work &work, const Tiles &tiles, int block, int blocks) {
    gpuchar::unit::Chosen::run(gpuchar::unit::wrapped(work), tiles, block, blocks);
}
#endif

#ifndef SCHEDULE_SCRATCH
INLINE long long schedule_scratch_bytes(const Tiles &) {
    return 0;
}
#endif

#ifndef SCHEDULE_PHASES
#define SCHEDULE_PHASES 0
INLINE void schedule_prepare(const Tiles &, int, long long, long long) {}
#endif

INLINE Tiles tiles_from(const TilesArgument &given) {
    return {(const Offset *)given.offsets,
            (int)given.count,
            (Offset)given.atoms,
            given.resident_blocks,
            given.scratch + blockIdx.y * given.scratch_bytes,
            given.error};
}

extern "C" __global__ void measure(TilesArgument given, ScheduleNeeds *needs) {
    Tiles tiles = tiles_from(given);
    *needs = {schedule_blocks(tiles), schedule_scratch_bytes(tiles), SCHEDULE_PHASES};
}
