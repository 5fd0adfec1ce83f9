// What people read of the latency suite's records.
#pragma once

#include "run/suite.h"

void latency_tabulate(Records *records, Report *report);
void latency_summarise(Records *records, Report *report);
void latency_findings(Records *records, Report *report);

void latency_side_by_side(Records *records, const Section *const *sections, size_t count, bool brief, Report *report);

void tabulate_opcodes(Records *records, bool measured, Report *report);
void tabulate_machine(Records *records, bool measured, Report *report); // all else but the forms and the curve

enum { OPT_LEVELS = 4 };

#define MARKS_LEGEND                                                                                                   \
    "mix: ptxas alternates opcodes, so the figure is that of none of them, and the class opcode has each alone; ~ "    \
    "derived, by subtracting a helper instruction; <= and >= bounds; ! a fixed latency that differs from the "         \
    "compiler's stall counts; - skipped."

bool is_form_record(const cJSON *record); // of a PTX form
bool is_absent(const cJSON *record);      // it is of something that this architecture lacks

// Whether a measured, fixed-latency form differs from the sum of its stall counts.
bool disagrees_with_stalls(const cJSON *record);

ShortText latency_text(const cJSON *record); // its cycles with their marks, or its status
ShortText issue_text(const cJSON *metrics);
ShortText pipe_text(const cJSON *metrics);
char *sass_text(const cJSON *record); // its opcodes per step, or why it has no result; the caller frees it

// The terminal gets a name without the parts that all tensor forms have, and a text cut to its columns.
char *short_name(const char *name); // the caller frees it
void name_cell(Table *table, const char *name);
void clipped_cell(Table *table, const char *text, int columns);
