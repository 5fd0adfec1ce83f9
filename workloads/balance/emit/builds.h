// The worker's part of --emit: it notes in a record what was compiled, so that the project follows from records alone.
#pragma once

#include "workloads/balance/engine.h"

// Adds the metric `emit` where --emit was given and a project can hold this engine, which has been built. `fresh` is
// the same engine before its design. It compiles, and may run on any thread.
//
// The metric has the task (`precision`, `dense_columns`, `column_major`, `cols`, `sources`) and the builds `timed`,
// `long_rows` and `wide`. The last two are what the variant would choose for longer rows, and for 64-bit offsets.
void emit_describe(const Engine *engine, const Engine *fresh);

// The PTX of such a build. A project assembles that, since nvcc's code for the same source was up to 5% slower.
bool emit_find_ptx(const cJSON *build, Text *ptx, Error *err);
