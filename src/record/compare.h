// Matches the cases of two sets of records, and judges each pair.
#pragma once

#include "base/names.h"
#include "record/records.h"
#include "report/speedup.h"

typedef enum {
    CHANGE_SLOWER,
    CHANGE_STOPPED, // those up to here are regressions
    CHANGE_FASTER,
    CHANGE_STARTED, // up to here, improvements
    CHANGE_WITHIN_NOISE,
    CHANGE_STATIC,
    CHANGE_NEVER_OK, // up to here, unchanged; the rest could not be compared
    CHANGE_MIXED_SOURCES,
    CHANGE_INPUT_CHANGED,
    CHANGE_ONLY_OLD,
    CHANGE_ONLY_NEW,
    CHANGE_KINDS,
} Change;

typedef struct {
    int32_t old, new; // positions for records_at, or -1
    float ratio;      // NaN where there is none
    uint8_t change;
    bool sass_changed, seed_changed;
} Pair;

typedef struct {
    Records *old, *new;
    Pair *pairs;
    size_t count;
    Names suites;
    Speedup *means; // of new over old, by suite
} Pairs;

// Fills in `pairs` from its two sides. `threshold` is a fraction. It refuses a side that has the same case from two
// GPUs, since either could be meant.
bool compare_records(Pairs *pairs, double threshold, Error *err);
void pairs_free(Pairs *pairs); // the sides too

// Records of the types `comparison` and `geomean`. The caller frees them.
cJSON *pair_record(const Pairs *pairs, const Pair *pair);
cJSON *geomean_record(const Pairs *pairs, size_t suite);
