// The generated sources of an emitted project. The caller frees each text.
#pragma once

#include "workloads/balance/emit/pick.h"

// A build is named after its kernel and its place there, as in spmv_f32_0.
char *unit_name(const Pick *pick, int place);

// The device code of one build: its macros and its files.
char *unit_source(const cJSON *build);

char *table_source(const Picks *picks);   // what project/table.h declares
char *records_source(const Picks *picks); // what project/check/trials.h declares
