// The suite's records, gathered by kernel, and the rules by which a winner is chosen and believed.
#pragma once

#include "record/records.h"

typedef struct {
    char *name;         // the kernel's, with its input where that tells it from another
    cJSON *records;     // an array
    const cJSON *plain; // the default build's record if it is ok, or NULL
    bool users;         // it came from a launch file
} Standing;

typedef struct {
    Standing *kernels;
    size_t count;
} Standings;

Standings standings_read(Records *records);
void standings_free(Standings *standings);

static inline const cJSON *metrics_of(const cJSON *record) {
    return json_get(record, "metrics");
}

static inline const char *param_text(const cJSON *record, const char *key) {
    return json_text(json_get(record, "params"), key);
}

static inline int record_cap(const cJSON *record) {
    return (int)json_integer(json_get(record, "params"), "regs");
}

// Of the comma-separated variants, or of all with NULL, the one with the lowest `estimate_us`; NULL where none was
// timed. Its `value` comes from other samples, so it is not flattered by having been chosen.
const cJSON *standing_best(const Standing *standing, const char *variants);

const cJSON *standing_pick(const Standing *standing); // the predictor's, or NULL

// How many times faster `record` is than `baseline`; NaN where either is NULL or has no time.
double gain_over(const cJSON *record, const cJSON *baseline);

// Whether it is faster by at least 1%, and with no overlap of the two 95% intervals.
bool clearly_faster(const cJSON *record, const cJSON *baseline);

ShortText variant_label(const cJSON *record); // "demote cfg, 40"
