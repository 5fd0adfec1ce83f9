// Records of several GPUs, for a suite that has no such tables of its own.
#pragma once

#include "record/records.h"
#include "report/report.h"

// One table, with a row for each case that was measured anywhere and a column for each section.
void tabulate_side_by_side(Records *records, const Section *const *sections, size_t count, Report *report);

// A column headed by the section's GPU or, where it is static, its architecture.
void section_column(Table *table, const Section *section);
