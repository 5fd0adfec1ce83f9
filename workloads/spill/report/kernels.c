#include "workloads/spill/report/kernels.h"

#include "base/names.h"

#include <math.h>
#include <stdio.h>

static bool same_case(const cJSON *a, const cJSON *b) {
    return equal(json_text(a, "variant"), json_text(b, "variant")) &&
           cJSON_Compare(json_get(a, "params"), json_get(b, "params"), true);
}

// Where files hold a case twice, the later record counts.
static void add_record(KernelRecords *kernel, const cJSON *record) {
    cJSON *old = kernel->records->child;
    while (old && !same_case(old, record))
        old = old->next;
    cJSON_Delete(old ? cJSON_DetachItemViaPointer(kernel->records, old) : NULL);
    cJSON *copy = cJSON_Duplicate(record, true);
    cJSON_AddItemToArray(kernel->records, copy);
    if (equal(json_text(record, "variant"), "default")) {
        kernel->plain = record_ok(record) ? copy : NULL;
        kernel->users = json_get(metrics_of(record), "source_file");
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

Kernels kernels_read(Records *records) {
    Kernels all = {0};
    SCOPED(names_free) Names keys = {0};
    for (const cJSON *record; (record = records_next(records));) {
        const char *kernel = json_text(record, "benchmark"), *input = json_text(record, "input");
        if (equal(json_text(record, "variant"), "skeleton"))
            continue;
        SCOPED_FREE char *key = xformat("%s\n%s\n%s", kernel, input, json_text(record, "input_hash"));
        SCOPED_FREE char *usual = xformat("%s-full", kernel), *small = xformat("%s-small", kernel);
        size_t index = names_add(&keys, key);
        if (index == all.count)
            *PUSH(all.kernels, all.count) =
                (KernelRecords){equal(input, usual) || equal(input, kernel)
                                    ? xstrdup(kernel)
                                    : xformat("%s (%s)", kernel, equal(input, small) ? "small" : input),
                                cJSON_CreateArray()};
        add_record(&all.kernels[index], record);
    }
    for (size_t i = 0; i < all.count; i++)
        sort_records(all.kernels[i].records);
    return all;
}

void kernels_free(Kernels *all) {
    for (size_t i = 0; i < all->count; i++) {
        free(all->kernels[i].name);
        cJSON_Delete(all->kernels[i].records);
    }
    free(all->kernels);
}

const cJSON *kernel_best_at(const KernelRecords *kernel, const char *variants, int cap) {
    const cJSON *best = NULL, *record;
    cJSON_ArrayForEach (record, kernel->records) {
        Timing timing = record_timing(record), held = record_timing(best);
        if (isfinite(timing.rank) && (cap == ANY_CAP || cap == record_cap(record)) &&
            (!variants || strstr(variants, json_text(record, "variant"))) && timing_preferred(&timing, &held))
            best = record;
    }
    return best;
}

const cJSON *kernel_pick(const KernelRecords *kernel) {
    const cJSON *record;
    cJSON_ArrayForEach (record, kernel->records)
        if (json_integer(metrics_of(record), "predicted_rank") == 1)
            return record;
    return NULL;
}

double gain_over(const cJSON *record, const cJSON *baseline) {
    return json_number(baseline, "value") / json_number(record, "value");
}

bool gains_clearly(const cJSON *record, const cJSON *baseline) {
    Timing own = record_timing(record), other = record_timing(baseline);
    return clearly_faster(&own, &other);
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
