// The suite's records, gathered by kernel.
#pragma once

#include "record/records.h"
#include "report/times.h"

typedef struct {
    char *name;         // the kernel's, with its input where that tells it from another
    cJSON *records;     // an array
    const cJSON *plain; // the default build's record if it is ok, or NULL
    bool users;         // it came from a launch file
} KernelRecords;

typedef struct {
    KernelRecords *kernels;
    size_t count;
} Kernels;

Kernels kernels_read(Records *records);
void kernels_free(Kernels *all);

static inline const cJSON *metrics_of(const cJSON *record) {
    return json_get(record, "metrics");
}

static inline const char *param_text(const cJSON *record, const char *key) {
    return json_text(json_get(record, "params"), key);
}

static inline int record_cap(const cJSON *record) {
    return (int)json_integer(json_get(record, "params"), "regs");
}

// The best of the comma-separated variants, or with NULL of all; NULL where none was timed.
enum { ANY_CAP = -1 };
const cJSON *kernel_best_at(const KernelRecords *kernel, const char *variants, int cap);

static inline const cJSON *kernel_best(const KernelRecords *kernel, const char *variants) {
    return kernel_best_at(kernel, variants, ANY_CAP);
}

const cJSON *kernel_pick(const KernelRecords *kernel); // the predictor's, or NULL

// How many times faster `record` is than `baseline`; NaN where either is NULL or has no time.
double gain_over(const cJSON *record, const cJSON *baseline);

bool gains_clearly(const cJSON *record, const cJSON *baseline); // beyond the noise

ShortText variant_label(const cJSON *record); // "demote cfg, 40"
