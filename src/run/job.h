// What a suite sees in the worker process: one job, its cases, and the ways to end a case. Ending a case sends its
// record at once. Call these from the thread that called `run`.
#pragma once

#include "gpu/gpu.h"
#include "measure/verdict.h"
#include "run/options.h"

typedef struct Job Job;

typedef struct {
    Job *job;
    const char *benchmark, *variant, *unit;
    char *comparison;    // shared with its rivals; see Suite.work_params
    const cJSON *params; // what was chosen; an object
    cJSON *metrics;      // what was found; an object for the suite to fill before the case ends
    bool pending;        // false once it has a record: from this worker, one that crashed, or the run being resumed
} Case;

struct Job {
    const Options *options;
    const char *input; // NULL where there is none
    const cJSON *spec;
    Gpu *gpu;             // NULL in static mode
    const Target *target; // what to compile for; NULL only for a host_only suite
    const struct Clock *clock;
    Case **cases; // in the order declared
    size_t case_count;
    struct JobLink *link; // the worker's own
};

// Sets `input_hash` for the job's records. Call it before reading `pending`, which depends on it under --resume.
// In a job with a user's sources they are mixed into it, and `hash` itself becomes the metric `data_hash`.
void job_set_input_hash(Job *job, const char *hash);

// Adds a case that only the worker could know of, and takes `params`. The case is not pending if it already has a
// record or --filter drops it.
Case *job_add_case(Job *job, const char *benchmark, const char *variant, const char *unit, cJSON *params);

// The pending cases that have the benchmark of `like` and agree with it in `params`, which ends with NULL. The caller
// frees the array.
Case **job_rivals(const Job *job, const Case *like, const char *const *params, size_t *count);

// Names the case that the GPU now works for: a crash is charged to it, and time counts against its --timeout, summed
// over its turns. Call it before any launch. It holds until the next call, the end of that case, or job_preparing.
void case_enter(Case *c);

// What follows belongs to no case and has no time limit. This is the state in which `run` starts.
void job_preparing(Job *job);

// Ends a case as ok with the median of `samples`. `tick` is the timer's resolution in the case's unit.
void case_measured(Case *c, const double *samples, size_t count, double tick);

// The same for a time in µs, with its role and verdict. Suites leave this to `measure`.
void case_timed(Case *c, const double *samples, size_t count, double tick, const Timing *timing);

// Ends a case as ok with "source":"static" and no value.
void case_static(Case *c);

// Ends a case with the status that the error's kind names, and its message as the reason. If the error has poisoned
// the CUDA context, this does not return: a new worker runs the job again with the remaining cases pending.
// All these do nothing to a case that is not pending.
void case_fail(Case *c, const Error *err);
