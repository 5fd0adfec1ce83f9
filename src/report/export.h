// Records for other programs.
#pragma once

#include "record/records.h"

#include <stdio.h>

typedef enum { FORMAT_TABLE, FORMAT_MARKDOWN, FORMAT_LATEX, FORMAT_JSONL, FORMAT_JSON, FORMAT_CSV } Format;
#define FORMAT_NAMES "table,markdown,latex,jsonl,json,csv" // in that order

static inline bool format_is_data(Format format) {
    return format >= FORMAT_JSONL;
}

// Writes all the records in a data format. CSV leaves out the run records, and has a column for each field of the
// others, such as `params.block`.
void export_records(Records *records, Format format, FILE *out);

// One line of JSON Lines.
void export_line(const cJSON *record, FILE *out);
