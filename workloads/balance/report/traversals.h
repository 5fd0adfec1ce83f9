// What the records of BFS and SSSP say, in the terms of that field.
#pragma once

#include "record/records.h"
#include "report/report.h"

// The columns that a traversal has in a table of cases, and a record's cells in them.
void traversal_columns(Table *table);
void traversal_cells(Table *table, const cJSON *record);

// Both are about the fastest case of each workload on each dataset.
void traversals_summarise(Records *records, Report *report);
void traversals_findings(Records *records, Report *report);
