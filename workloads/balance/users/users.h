// What a user's workload adds to an engine, with or without a description of its own fields.
#pragma once

#include "workloads/balance/engine.h"

// A Workload.design: adds checks.cu to the unit.
void users_design(Engine *engine);

// Runs the workload's own check, if it has one, on the result of a repetition. `work` is its Work, and `ran` may be
// NULL.
bool users_own_check(const Engine *engine, const void *work, bool *ran, Error *err);

// A Workload.inspect for a MatrixWork.
bool users_inspect(const Engine *engine, Error *err);

// described_workload where the file has a description beside it, else users_workload.
const Workload *users_workload_of(const char *file);

// Refuses, before any work, a description that fits no matrix.
bool users_check_descriptions(const Options *options, Error *err);
