// What one warp does with a kernel's SASS, in cycles, with each instruction weighted by how often it is taken to run.
#pragma once

#include "compile/sass.h"
#include "regdem/predictor/predict.h"

typedef struct {
    double warp_cycles; // stall counts and waits on scoreboards, with the SM to itself
    double busy_cycles; // for which it holds the busiest of the SM's own units
    double global_words, local_load_words, local_store_words; // that each thread moves
    double work; // instructions of the kinds that spilling neither adds nor removes; at least 1
} Timeline;

Timeline timeline_of(const SassKernel *kernel, const Target *target, const Latencies *latencies);

// Cycles between one warp's finishing and the next, with this many resident.
double occupancy_curve(double warp_cycles, double busy_cycles, double warps, double exponent);
