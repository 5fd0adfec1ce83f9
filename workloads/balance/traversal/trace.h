// Turns a traversal's steps into the `trace` of a record.
#pragma once

#include "base/json.h"
#include "workloads/balance/traversal/arguments.h"

enum { TRACE_RECORD_ROWS = 128 };

// An object of lists, with an entry for each step or, past TRACE_RECORD_ROWS of them, for a run of steps. `schedule`
// names what balanced the pushes, and is NULL where that was chosen on the device.
cJSON *trace_describe(const TraceRow *rows, size_t count, const char *schedule);
