// The rules that choose a variant and set a schedule's parameters. They read statistics, and time nothing. Fit them on
// @families-fit, and never on @families-held-out.
#pragma once

#include "workloads/balance/schedules.h"

void tune_vector(const Problem *problem, Tuning *tuning);
void tune_pool(const Problem *problem, Tuning *tuning);
void tune_span(const Problem *problem, Tuning *tuning);
void tune_row_blocks(const Problem *problem, Tuning *tuning);
void tune_walk(const Problem *problem, Tuning *tuning);

// Each names a row of the registry.
const char *choose_schedule(const Problem *problem); // of the schedules that take any workload
const char *choose_auto(const Problem *problem);     // of all that read CSR as given
const char *choose_prepared(const Problem *problem);
const char *choose_heuristic(const Problem *problem);
