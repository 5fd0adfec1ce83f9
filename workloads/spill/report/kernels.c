#include "workloads/spill/report/kernels.h"

#include "base/names.h"

#include <math.h>
#include <stdio.h>

static const double LEAST_GAIN = 1.01;

static bool same_case(const cJSON *a, const cJSON *b) {
    return equal(json_text(a, "variant"), json_text(b, "variant")) &&
           cJSON_Compare(json_get(a, "params"), json_get(b, "params"), true);
}

// Where files hold a case twice, the later record counts.
static void add_record(Standing *standing, const cJSON *record) {
    cJSON *old = standing->records->child;
    while (old && !same_case(old, record))
        old = old->next;
    cJSON_Delete(old ? cJSON_DetachItemViaPointer(standing->records, old) : NULL);
    cJSON *copy = cJSON_Duplicate(record, true);
    cJSON_AddItemToArray(standing->records, copy);
    if (equal(json_text(record, "variant"), "default")) {
        standing->plain = record_ok(record) ? copy : NULL;
        standing->users = json_get(metrics_of(record), "source_file");
    }
}

static int by_cap(const void *left, const void *right) {
    static const char order[] = "default local pragma demote static cfg conflict loads stores hoisting";
    const cJSON *a = *(cJSON *const *)left, *b = *(cJSON *const *)right;
    if (record_cap(a) != record_cap(b))
        return !record_cap(a) ? -1 : !record_cap(b) ? 1 : record_cap(a) < record_cap(b) ? 1 : -1;
    const char *keys[][2] = {{json_text(a, "variant"), json_text(b, "variant")},
                             {param_text(a, "strategy"), param_text(b, "strategy")},
                             {param_text(a, "without"), param_text(b, "without")}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        uintptr_t first = (uintptr_t)strstr(order, keys[i][0]), second = (uintptr_t)strstr(order, keys[i][1]);
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

// Records arrive in the order in which their timing ended.
static void sort_records(cJSON *records) {
    size_t count = (size_t)cJSON_GetArraySize(records);
    SCOPED_FREE cJSON **sorted = xcalloc(count, sizeof(cJSON *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = cJSON_DetachItemFromArray(records, 0);
    qsort(sorted, count, sizeof(cJSON *), by_cap);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(records, sorted[i]);
}

Standings standings_read(Records *records) {
    Standings standings = {0};
    SCOPED(names_free) Names keys = {0};
    for (const cJSON *record; (record = records_next(records));) {
        const char *kernel = json_text(record, "benchmark"), *input = json_text(record, "input");
        if (equal(json_text(record, "variant"), "skeleton"))
            continue;
        SCOPED_FREE char *key = xformat("%s\n%s\n%s", kernel, input, json_text(record, "input_hash"));
        SCOPED_FREE char *usual = xformat("%s-full", kernel), *small = xformat("%s-small", kernel);
        size_t index = names_add(&keys, key);
        if (index == standings.count)
            *PUSH(standings.kernels, standings.count) =
                (Standing){equal(input, usual) || equal(input, kernel)
                               ? xstrdup(kernel)
                               : xformat("%s (%s)", kernel, equal(input, small) ? "small" : input),
                           cJSON_CreateArray()};
        add_record(&standings.kernels[index], record);
    }
    for (size_t i = 0; i < standings.count; i++)
        sort_records(standings.kernels[i].records);
    return standings;
}

void standings_free(Standings *standings) {
    for (size_t i = 0; i < standings->count; i++) {
        free(standings->kernels[i].name);
        cJSON_Delete(standings->kernels[i].records);
    }
    free(standings->kernels);
}

const cJSON *standing_best(const Standing *standing, const char *variants) {
    const cJSON *best = NULL, *record;
    double lowest_us = INFINITY;
    cJSON_ArrayForEach (record, standing->records) {
        double estimate_us = json_number(metrics_of(record), "estimate_us");
        if (record_ok(record) && !*param_text(record, "without") && estimate_us < lowest_us &&
            (!variants || strstr(variants, json_text(record, "variant")))) {
            lowest_us = estimate_us;
            best = record;
        }
    }
    return best;
}

const cJSON *standing_pick(const Standing *standing) {
    const cJSON *record;
    cJSON_ArrayForEach (record, standing->records)
        if (json_integer(metrics_of(record), "predicted_rank") == 1)
            return record;
    return NULL;
}

double gain_over(const cJSON *record, const cJSON *baseline) {
    return json_number(baseline, "value") / json_number(record, "value");
}

static double interval_end(const cJSON *record, int end) {
    return cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(record, "ci95"), end));
}

bool clearly_faster(const cJSON *record, const cJSON *baseline) {
    return gain_over(record, baseline) >= LEAST_GAIN && interval_end(record, 1) < interval_end(baseline, 0);
}

ShortText variant_label(const cJSON *record) {
    ShortText label = {"-"};
    const char *variant = json_text(record, "variant"), *strategy = param_text(record, "strategy");
    bool demoted = equal(variant, "demote");
    if (record_cap(record))
        snprintf(label.text, sizeof label.text, "%.8s%s%.8s, %d", variant, demoted ? " " : "", demoted ? strategy : "",
                 record_cap(record));
    else if (record)
        snprintf(label.text, sizeof label.text, "%s", variant);
    return label;
}
