// Runs the cases of one problem against each other.
#pragma once

#include "workloads/balance/problem.h"

// `cases` share the problem's workload, precision and extent. Each is ended, statically where there is no GPU.
// `files` maps the names of a user's schedules to their paths.
void sweep_measure(Problem *problem, Case **cases, size_t count, const cJSON *files);
