// A stream of result records, read one at a time so that memory stays flat.
#pragma once

#include "base/json.h"

typedef struct Records Records;

// The next result record, valid until the next call, or NULL at the end. A suite's callback gets the stream rewound.
//
// Every timed record comes with its role, comparison and verdict. Where a comparison has not exactly one best, as in
// older records or those of several runs, its verdicts are decided anew.
const cJSON *records_next(Records *records);
void records_rewind(Records *records);

// The run record of the result last returned.
const cJSON *records_run(const Records *records);

static inline bool record_ok(const cJSON *record) {
    return equal(json_text(record, "status"), "ok");
}

static inline bool record_static(const cJSON *record) {
    return equal(json_text(record, "source"), "static");
}

// Skips do not count: nothing went wrong.
static inline bool record_failed(const cJSON *record) {
    return !record_ok(record) && !equal(json_text(record, "status"), "skipped");
}

// The rest is for the commands, and for tests that make records of their own.

// An empty store, kept in a temporary file. Returns NULL on an error.
Records *records_create(Error *err);
void records_release(Records **address);
#define SCOPED_RECORDS SCOPED(records_release)

// Copies in a record of any type.
bool records_add(Records *records, const cJSON *record, Error *err);

// Adds a saved file. A torn last line gets a notice, and a result that is already there is passed over.
bool records_load(Records *records, const char *path, Error *err);

// A section is one suite's results on one GPU model, or in static mode for one architecture. Figures of different
// sections are never pooled.
typedef struct {
    char *suite, *gpu, *arch; // "" where the records have none
    size_t count;
} Section;

size_t records_section_count(const Records *records);
const Section *records_section(const Records *records, size_t index);

// Narrows records_next to one section, in which each input's results come together, or with NULL widens it to all.
void records_select(Records *records, const Section *section);

// As records_next, but records of every type, in the order added. records_rewind restarts it.
const cJSON *records_next_any(Records *records);

// Where the record last returned by records_next lies while all are selected, and the record that lies there.
size_t records_position(const Records *records);
const cJSON *records_at(Records *records, size_t position);

// The run records: an array.
const cJSON *records_runs(const Records *records);

// How many results the run has here.
size_t records_of_run(const Records *records, const char *run_id);
