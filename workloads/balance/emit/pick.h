// Which variant an emitted project gets for each kernel: a workload in one precision, width and order.
#pragma once

#include "record/records.h"
#include "report/speedup.h"

typedef struct {
    char *name;      // as the project's API takes it, such as spmm_f32_8
    cJSON *records;  // an array: the chosen variant's, with its settings, on each input that it finished
    cJSON *builds;   // an array of what emit/builds.h describes, each once; the fallbacks are last
    size_t cases;    // that any variant finished
    Speedup speedup; // over the best baseline
} Pick;

typedef struct {
    Pick *items;
    size_t count;
    Strings left_out; // kernels that ran, but in no variant that a project can hold
} Picks;

// Of the variants that finished the most cases, it takes the one with the least geomean of times. Static records have
// no times, so there it is `auto` or else the first.
Picks picks_read(Records *records);
void picks_free(Picks *picks);

// The place in `builds` of the one that a record timed.
int pick_build_of(const Pick *pick, const cJSON *record);
