// Runs the modes of one scenario against each other.
#pragma once

#include "measure/timing.h"
#include "workloads/nested/scenario.h"

// Ends each of `cases`, whose variants are modes. The scenario needs its fields down to `children`.
void nested_contest(Scenario *scenario, Case **cases, size_t count);
