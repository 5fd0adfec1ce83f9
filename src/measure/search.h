// Samples that decide something and are not reported: for a tuner, and for choosing a comparison's winner.
#pragma once

#include "measure/contender.h"

typedef struct {
    int rounds;
    double give_up_us; // a sample over this is a contender's last; 0 for no limit
    double stop_at;    // by host_seconds(), after which no further round starts; 0 for never
    bool bare;         // with no poison and no untimed launch before each sample
} Budget;

// Gives each a sample in turn, and sets its `estimate_us` to their median. It ends no case. Where one fails, its
// estimate is infinite, the others go on, and the result is false.
bool search_estimate(Contender *contenders, size_t count, Budget budget, Error *err);

// The index of the lowest estimate. The first keeps its place unless another is `least_gain` times as fast.
size_t search_fastest(const Contender *contenders, size_t count, double least_gain);

bool launch_untimed(const Contender *contender, Error *err); // with its reset

// For measure.c.
bool take_sample(Contender *contender, int launches, bool bare, Error *err); // adds to its series
