#include "workloads/balance/emit/pick.h"

#include "report/times.h"
#include "workloads/balance/report/groups.h"

static const cJSON *emit_metric(const cJSON *record) {
    return json_get(json_get(record, "metrics"), "emit");
}

static char *kernel_name(const cJSON *record) {
    const cJSON *params = json_get(record, "params");
    Text name = {0};
    text_append(&name, json_text(record, "benchmark"));
    if (!equal(json_text(params, "precision"), "none"))
        text_printf(&name, "_%s", json_text(params, "precision"));
    if (json_get(params, "columns"))
        text_printf(&name, "_%g", json_number(params, "columns"));
    if (json_get(params, "dense_order"))
        text_printf(&name, "_%s", json_text(params, "dense_order"));
    return text_take(&name);
}

// One piece of work: an input, under one cache setting and count of sources.
static char *case_name(const cJSON *record) {
    SCOPED_FREE char *dataset = dataset_key(record);
    Text name = {0};
    append_problem(&name, record);
    text_printf(&name, " %s", dataset);
    return text_take(&name);
}

// A variant, with the settings that the user chose for it.
static char *candidate_name(const cJSON *record) {
    SCOPED_JSON cJSON *params = cJSON_Duplicate(json_get(record, "params"), true);
    cJSON_DeleteItemFromObject(params, "cache");
    cJSON_DeleteItemFromObject(params, "sources");
    SCOPED_FREE char *settings = cJSON_PrintUnformatted(params);
    return xformat("%s %s", json_text(record, "variant"), settings);
}

static const cJSON *next_of_kernel(Records *records, const char *kernel) {
    for (const cJSON *record; (record = records_next(records));) {
        SCOPED_FREE char *name = kernel_name(record);
        if (record_ok(record) && equal(name, kernel))
            return record;
    }
    return NULL;
}

static Times times_of(Records *records, const char *kernel) {
    Times times = {0};
    records_rewind(records);
    for (const cJSON *record; (record = next_of_kernel(records, kernel));) {
        SCOPED_FREE char *row = case_name(record), *column = candidate_name(record);
        Timing timing = record_timing(record);
        times_add(&times, row, BEST_BASELINE, timing.role == ROLE_BASELINE ? timing.us : NAN);
        if (emit_metric(record))
            times_add(&times, row, column,
                      !record_static(record)                        ? timing.us
                      : equal(json_text(record, "variant"), "auto") ? 1
                                                                    : 2);
    }
    return times;
}

static const char *best_column(const Times *times) {
    const char *best = NULL;
    Speedup best_rate = NO_SPEEDUP;
    for (size_t i = 0; i < times->columns.list.count; i++) {
        const char *column = times->columns.list.items[i];
        Speedup rate = NO_SPEEDUP;
        for (size_t row = 0; row < times->rows.list.count && !equal(column, BEST_BASELINE); row++)
            speedup_add(&rate, 1 / times_value(times, row, column));
        if (rate.counted > best_rate.counted ||
            (rate.counted == best_rate.counted && rate.geomean > best_rate.geomean)) {
            best = column;
            best_rate = rate;
        }
    }
    return best;
}

static int place_of(const cJSON *builds, const cJSON *build) {
    int place = 0;
    for (const cJSON *other = builds->child; other && !cJSON_Compare(other, build, true); other = other->next)
        place++;
    return place;
}

int pick_build_of(const Pick *pick, const cJSON *record) {
    return place_of(pick->builds, json_get(emit_metric(record), "timed"));
}

static void add_build(Pick *pick, const cJSON *build) {
    if (build && place_of(pick->builds, build) == cJSON_GetArraySize(pick->builds))
        cJSON_AddItemToArray(pick->builds, cJSON_Duplicate(build, true));
}

// The fallbacks are those of the largest input.
static void gather_builds(Pick *pick) {
    const cJSON *record, *largest = pick->records->child;
    bool all_limited = true;
    cJSON_ArrayForEach (record, pick->records) {
        const cJSON *build = json_get(emit_metric(record), "timed");
        add_build(pick, build);
        all_limited &= json_flag(build, "limits_rows");
        if (json_number(json_get(record, "metrics"), "nnz") > json_number(json_get(largest, "metrics"), "nnz"))
            largest = record;
    }
    if (all_limited)
        add_build(pick, json_get(emit_metric(largest), "long_rows"));
    add_build(pick, json_get(emit_metric(largest), "wide"));
}

static void pick_kernel(Records *records, const char *kernel, Picks *picks) {
    SCOPED(times_free) Times times = times_of(records, kernel);
    const char *best = best_column(&times);
    if (!best) {
        strings_add(&picks->left_out, "%s", kernel);
        return;
    }
    Pick *pick = PUSH(picks->items, picks->count);
    *pick = (Pick){xstrdup(kernel), cJSON_CreateArray(), cJSON_CreateArray(), times.rows.list.count,
                   times_speedup(&times, best, BEST_BASELINE)};
    records_rewind(records);
    for (const cJSON *record; (record = next_of_kernel(records, kernel));) {
        SCOPED_FREE char *column = candidate_name(record);
        if (emit_metric(record) && equal(column, best))
            cJSON_AddItemToArray(pick->records, cJSON_Duplicate(record, true));
    }
    gather_builds(pick);
}

Picks picks_read(Records *records) {
    SCOPED(names_free) Names kernels = {0};
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        SCOPED_FREE char *name = kernel_name(record);
        names_add(&kernels, name);
    }
    Picks picks = {0};
    for (size_t i = 0; i < kernels.list.count; i++)
        pick_kernel(records, kernels.list.items[i], &picks);
    return picks;
}

void picks_free(Picks *picks) {
    for (size_t i = 0; i < picks->count; i++) {
        free(picks->items[i].name);
        cJSON_Delete(picks->items[i].records);
        cJSON_Delete(picks->items[i].builds);
    }
    free(picks->items);
    strings_free(&picks->left_out);
}
