// Runs a plan's jobs in worker processes, one for each GPU asked for, and writes their records to the output.
#pragma once

#include "run/output.h"

typedef struct {
    int signal;       // that stopped the run, or 0
    bool lost_errors; // something went wrong that no record tells of
} Ending;

// No worker is left when this returns. A case that fails is a record, not an error.
bool supervise(const Plan *plan, Output *output, bool host_only, Ending *ending, Error *err);
