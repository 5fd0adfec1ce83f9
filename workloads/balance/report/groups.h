// The sweep's measured records, gathered for comparison. They are compared within a division: one workload, precision,
// extent and cache setting, with the datasets that fit in L2 apart from those that do not, since different things limit
// them.
#pragma once

#include "record/records.h"
#include "report/speedup.h"

// Entrants of our own making. Their names start with a blank, so they cannot be a variant's.
#define CUSPARSE " cuSPARSE"
#define BEST_CSR " winner, CSR as given"
#define BEST_ANY " winner, any layout"

static inline const char *entrant_label(const char *entrant) {
    return entrant + (entrant[0] == ' ');
}

typedef struct {
    League times;  // each variant at its best settings
    League marked; // those that trial samples chose
    Names prepared;
} Division;

typedef struct {
    Names titles;
    Division *divisions; // by title
} Divisions;

Divisions divisions_read(Records *records);
void divisions_free(Divisions *all);

// The marked winner of a contest or, where none finished, the fastest. NULL where no schedule did.
const char *division_winner(const Division *division, size_t contest, bool any_layout, double *us);

// cuSPARSE, or else thread-mapped, or else BEST_CSR.
const char *division_baseline(const Division *division);

// Whether it can win: cuSPARSE cannot, nor can those that repeat another schedule.
bool entrant_competes(const char *entrant);

// Appends the record's workload and its settings, as in "spmm f32, columns 8, warm".
void append_problem(Text *text, const cJSON *record);

// Two datasets of one name are told apart by the hash, which follows the name after a newline. The caller frees it.
char *dataset_key(const cJSON *record);
