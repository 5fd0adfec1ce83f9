#include "record/comparison.h"

#include "record/record.h"
#include "record/records.h"

#include <fnmatch.h>
#include <math.h>

bool record_timed(const cJSON *record) {
    return cJSON_IsNumber(json_get(record, "value")) && equal(json_text(record, "unit"), "us") &&
           record_is(record, "result");
}

char *comparison_name(const cJSON *identity, const char *input_hash, const char *const *work_params) {
    const cJSON *params = json_get(identity, "params");
    Text name = {0};
    text_printf(&name, "%s %s", json_text(identity, "suite"), json_text(identity, "benchmark"));
    if (*json_text(identity, "input"))
        text_printf(&name, " %s", json_text(identity, "input"));
    if (*input_hash)
        text_printf(&name, " #%.8s", input_hash);
    for (const char *const *key = work_params; key && *key; key++)
        if (json_get(params, *key)) {
            SCOPED_FREE char *value = record_value_text(json_get(params, *key));
            text_printf(&name, " %s=%s", *key, value);
        }
    if (!work_params) {
        SCOPED_FREE char *fields = record_fields_text(params);
        text_printf(&name, " %s%s%s", json_text(identity, "variant"), *fields ? " " : "", fields);
    }
    return text_take(&name);
}

// What the suites would have declared in version 0.1, whose records lack the fields. The first match counts.
static const struct {
    const char *suite, *benchmarks, *baselines, *bounds; // as extended globs
    const char *const work_params[6];
} FIRST_RELEASE[] = {
    {"sweep", "spm[vm]", "cusparse-*", "", {"precision", "columns", "sources", "offset_bits", "cache"}},
    {"sweep", "*", "@(thread-mapped|binned|merge-path)", "", {"precision", "sources", "offset_bits", "cache"}},
    {"spill", "*", "default", ""},
    {"nested", "launch-cost", "@(cdp*|host|graph)", "@(flat*|ideal)", {"children", "scale", "share"}},
    {"nested", "*", "@(flat*|cdp*)", "ideal", {"children", "scale", "share"}},
    {"pipeline", "*", "!(hybrid|online-*)", "", {"size", "width", "height"}},
};

static bool matches(const char *glob, const cJSON *record, const char *key) {
    return *glob && fnmatch(glob, json_text(record, key), FNM_EXTMATCH) == 0;
}

void record_upgrade(cJSON *record) {
    if (!record_timed(record) || (json_get(record, "role") && json_get(record, "comparison")))
        return;
    Role role = ROLE_CANDIDATE;
    const char *const *work_params = NULL;
    for (size_t i = 0; i < COUNT_OF(FIRST_RELEASE) && !work_params; i++)
        if (equal(FIRST_RELEASE[i].suite, json_text(record, "suite")) &&
            matches(FIRST_RELEASE[i].benchmarks, record, "benchmark")) {
            work_params = FIRST_RELEASE[i].work_params;
            role = matches(FIRST_RELEASE[i].baselines, record, "variant") ? ROLE_BASELINE
                   : matches(FIRST_RELEASE[i].bounds, record, "variant")  ? ROLE_BOUND
                                                                          : ROLE_CANDIDATE;
        }
    SCOPED_FREE char *name = comparison_name(record, json_text(record, "input_hash"), work_params);
    json_set_text(json_set_text(record, "role", role_names[role]), "comparison", name);
    if (matches("@(auto|heuristic)", record, "variant") || *json_text(json_get(record, "params"), "without"))
        json_set_flag(record, "secondary", true);
}

// The sweep of version 0.1 marked what it chose instead of giving `estimate_us`.
static double rank_of(const cJSON *record, double value) {
    const cJSON *metrics = json_get(record, "metrics");
    if (json_flag(record, "secondary"))
        return INFINITY;
    if (json_flag(metrics, "winner") && !json_get(metrics, "estimate_us"))
        return equal(json_text(metrics, "layout"), "prepared") ? -1 : 0;
    double estimate_us = json_number(metrics, "estimate_us");
    return isnan(estimate_us) ? value : estimate_us;
}

static int index_of(const char *name, const char *const *names, int count) {
    int index = 0;
    while (index < count && !equal(names[index], name))
        index++;
    return index;
}

Timing record_timing(const cJSON *record) {
    const cJSON *interval = json_get(record, "ci95"), *item;
    double value = json_number(record, "value"), low = value, high = value;
    cJSON_ArrayForEach (item, (cJSON_IsArray(interval) ? interval : json_get(record, "samples"))) {
        low = fmin(low, item->valuedouble);
        high = fmax(high, item->valuedouble);
    }
    Timing timing = timing_create(value, low, high, cJSON_IsArray(interval));
    timing.rank = isnan(value) ? NAN : rank_of(record, value);
    timing.role = (Role)(index_of(json_text(record, "role"), role_names, ROLE_COUNT) % ROLE_COUNT);
    timing.verdict = (Verdict)index_of(json_text(record, "verdict"), verdict_names, VERDICT_NONE);
    return timing;
}
