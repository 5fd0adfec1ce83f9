// The fields `role`, `comparison` and `verdict` of a timed record, and what stands in for them in older ones.
#pragma once

#include "base/json.h"
#include "measure/verdict.h"

// Whether it has those fields once it is read: it is measured, ok and in µs.
bool record_timed(const cJSON *record);

// Names the work of a case: its suite, benchmark and input, and those of its params that `work_params` lists. With
// NULL for that list the case has no rival, and is named whole. The caller frees it.
char *comparison_name(const cJSON *identity, const char *input_hash, const char *const *work_params);

// Gives a timed record the role and the comparison that it lacks. Its verdict depends on its rivals: see records.h.
void record_upgrade(cJSON *record);

// All NaN where it has no value. The rank of one that only repeats another is infinite.
Timing record_timing(const cJSON *record);
