// Which cases have a record, so that neither --resume nor an input named twice doubles one.
//
// A record is known by its case id and its input hash. The hash is "" where the case has no input, or ended before its
// input was read. Twins are cases of one id in several jobs: datasets of one name, which only the hash tells apart.
#pragma once

#include "run/plan.h"

typedef struct {
    Names case_ids, input_ids;
    struct CompletedCase *cases;
    struct CompletedInput *inputs;
    size_t case_count, input_count;
    size_t planned_count; // distinct ids in the plan
} Completed;              // start from {0}

void completed_plan(Completed *completed, const Plan *plan);
bool completed_plans_input(const Completed *completed, const cJSON *record);

// Enters a result of the file being resumed.
void completed_restore(Completed *completed, const cJSON *record);

// Enters a new result, unless it has been recorded before. Tells the user of an input that has changed since.
bool completed_admit(Completed *completed, const cJSON *record);

// The records that a worker must know of to run the job: an array of done_key strings.
cJSON *completed_done(const Completed *completed, const PlannedJob *job);

typedef enum {
    JOB_UNFINISHED,
    JOB_FINISHED_IF_UNCHANGED, // only reading its input can tell
    JOB_FINISHED,
} JobProgress;

JobProgress completed_progress(const Completed *completed, const PlannedJob *job);

void completed_free(Completed *completed);

// With a hash of "", the key says that the case is done whatever its input holds. The caller frees it.
static inline char *done_key(const char *case_id, const char *input_hash) {
    return xformat("%s %s", case_id, input_hash);
}
