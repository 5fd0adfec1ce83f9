// A suite is one const descriptor, `const Suite NAME_suite`, registered by `suites += 'NAME'` in its meson.build.
// It never prints, parses arguments, computes statistics or exits.
//
// The parent process calls `plan`, which lists jobs and their cases without touching CUDA or its compilers. A worker
// process then calls `run` on each job. A job is whatever shares preparation, such as one dataset or one module.
#pragma once

#include "record/records.h"
#include "report/report.h"
#include "run/job.h"

typedef struct Plan Plan;
typedef struct PlannedJob PlannedJob;

typedef struct Suite {
    const char *name;
    const char *summary;
    const char *operands; // for the usage line, such as "[INPUT...]"; NULL where it takes none
    const Axis *axes;     // ends with {0}
    bool host_only;       // needs neither GPU nor toolkit

    // Cases of one benchmark and input that agree in these params do the same work, and share a `comparison`. The list
    // ends with NULL. With no list, each case stands alone.
    const char *const *work_params;

    // Its benchmarks and variants, for `gpuchar list`.
    void (*describe)(Report *report);

    // An error here ends the command before any work: ERROR_USAGE with exit code 2, anything else with 1.
    bool (*plan)(Plan *plan, const Options *options, Error *err);

    // Ends every pending case of the job. On an error, those still pending get it as their record, and the run goes on;
    // only ERROR_UNAVAILABLE ends the run.
    bool (*run)(Job *job, Error *err);

    // Optional. Called just before `run` with the job that this worker gets next, to start loading its input. Only
    // `options`, `input` and `spec` are set, and none of them outlives the call.
    void (*prefetch)(const Job *next);

    // These see the suite's result records, of this run or of saved files, and nothing else. All are optional.
    void (*tabulate)(Records *records, Report *report);  // the default output, in place of one row per record
    void (*summarise)(Records *records, Report *report); // follows it, and is `show --summary`
    void (*findings)(Records *records, Report *report);  // two to five lines for the last screen of `gpuchar all`

    // Optional. Called in the parent once the suite's own command has run to its end, to write what follows from all of
    // its records. Its report comes last, and goes to standard error where the format is for data.
    bool (*finish)(Records *records, const Options *options, Report *report, Error *err);

    // Optional. For records of several GPUs: tables with a column for each section, in place of each one's `tabulate`.
    // It selects the sections itself. With `brief`, for `show --summary`, it leaves the long tables out.
    void (*side_by_side)(Records *records, const Section *const *sections, size_t count, bool brief, Report *report);
} Suite;

// Every suite, ending with NULL.
extern const Suite *const suites[];

const Suite *suite_named(const char *name); // NULL where there is none

// Starts a job. `input` is its records' `input` (copied), or NULL. `spec` (taken; may be NULL) is the suite's own note
// to the worker. `weight` is a guess at its relative cost, the same on every machine, for shards and time estimates.
PlannedJob *plan_job(Plan *plan, const char *input, cJSON *spec, double weight);

// Declares a case and takes `params` (may be NULL). --filter may drop it, and a job left with no case is not run.
void plan_case(PlannedJob *job, const char *benchmark, const char *variant, const char *unit, cJSON *params);

// Says that the job finds more cases as it runs (job_add_case), so it must run even where --filter or --resume leaves
// it no declared one. It still declares one, which takes the record if it fails before finding any.
void plan_open_ended(PlannedJob *job);

// Says that the job compiles this file of the user's, which finds its headers in `folders` (may be NULL) as well as
// beside it. They become part of its input: see run/sources.h. The files of a PATH_SOURCE axis need no call.
void plan_source(PlannedJob *job, const char *path, const Strings *folders);

// The same for a job that knows the variants of those cases: call it for each. A --filter that matches none of them is
// then refused before any work.
void plan_may_find(PlannedJob *job, const char *variant);

// The job's estimated peak memory, for --dry-run.
void plan_memory(PlannedJob *job, double host_bytes, double device_bytes);
