// --baseline: a user's own host function and kernels, as include/gpuchar/baseline.cuh describes them.
#pragma once

#include "workloads/balance/engine.h"

// Its schedule's `file` is the user's.
extern const EngineKind users_baseline_engine;

static inline bool is_users_baseline(const char *variant) {
    return ends_with(variant, ".cu");
}

// Refuses, before any work, files and workloads that cannot go together.
bool baselines_check(const Options *options, Error *err);

// Existing code launches on the default stream, where events of another stream would miss it. So with --baseline every
// contender runs there.
bool baselines_take_default_stream(Job *job, Error *err);
