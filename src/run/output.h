// Where a run's records go: the file of -o, standard output for JSON Lines, and the store behind the final table.
#pragma once

#include "record/writer.h"
#include "run/completed.h"
#include "run/settings.h"

typedef struct {
    const Settings *settings;
    Records *records; // those of a resumed file too
    Completed completed;
    Writer writer;
    cJSON *choices; // the run record's `settings`
    HashText plan_id;
    bool begun;
    size_t restored_count, failed_count;
    char *last_reason;

    // Of the file being resumed.
    int64_t whole_bytes;
    bool array, torn;
    size_t retry_count;
} Output;

// Claims the output file and, under --resume, reads it. Close the output whether or not this succeeds.
bool output_open(Output *output, const Settings *settings, const SuiteChoice *choices, size_t choice_count,
                 const Plan *plan, HashText plan_id, Error *err);

// Writes the run record for a worker with these facts, and gives it; the output keeps it.
bool output_begin(Output *output, const cJSON *facts, const cJSON **run, Error *err);

// Writes a case's record, unless it has one. A failure is also told on standard error.
bool output_result(Output *output, const cJSON *run, const cJSON *identity, const char *input_hash,
                   const cJSON *outcome, Error *err);

// Closes the file; `records` lasts until output_free.
bool output_close(Output *output, Error *err);
void output_free(Output *output);
