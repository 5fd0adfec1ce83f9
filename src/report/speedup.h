// A geomean of ratios that counts its ties, its losses and what it leaves out.
#pragma once

#include "measure/verdict.h"

#include <math.h>

typedef struct {
    double geomean, lowest, highest; // above 1 is faster; NaN with nothing counted
    size_t counted, wins, losses;    // the rest of those counted are ties
    size_t left_out;
    double log_sum;
} Speedup;

#define NO_SPEEDUP ((Speedup){.geomean = NAN, .lowest = NAN, .highest = NAN})

// Counts a ratio in, or leaves it out where it is not finite and positive.
void speedup_add(Speedup *speedup, double ratio);
void speedup_compare(Speedup *speedup, const Timing *timing, const Timing *baseline);

// For a speed-up that counted any. The caller frees these.
char *speedup_basis(Speedup speedup); // " (geomean of 6, with 1 left out: 4 wins, 1 tie, 1 loss)"; less for a lone one
char *speedup_text(Speedup speedup, const char *name, const char *baseline); // "A is 1.38× as fast as B", and that
