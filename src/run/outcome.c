#include "run/outcome.h"

#include "measure/statistics.h"

#include <math.h>

static const double NS_PER_US = 1e3;
static const double STEPS_PER_OTHER_UNIT = 1e6;

static cJSON *outcome_create(const char *source, const char *status, const char *reason) {
    cJSON *outcome = json_set_text(json_set_text(cJSON_CreateObject(), "source", source), "status", status);
    if (reason)
        json_set_text(outcome, "reason", reason);
    json_set(outcome, "value", cJSON_CreateNull());
    json_set(outcome, "ci95", cJSON_CreateNull());
    json_set(outcome, "samples", cJSON_CreateArray());
    return json_set(outcome, "metrics", cJSON_CreateObject());
}

cJSON *outcome_static(void) {
    return outcome_create("static", "ok", NULL);
}

cJSON *outcome_failed(const Error *err, bool on_gpu) {
    const char *status = err->kind == ERROR_WRONG     ? "wrong"
                         : err->kind == ERROR_SKIPPED ? "skipped"
                         : err->kind == ERROR_TIMEOUT ? "timeout"
                                                      : "failed";
    return outcome_create(on_gpu ? "measured" : "static", status, err->message);
}

cJSON *outcome_measured(const double *samples, size_t count, double tick, const char *unit) {
    double steps = equal(unit, "us") ? NS_PER_US : STEPS_PER_OTHER_UNIT;
    SCOPED_FREE double *rounded = xcalloc(count, sizeof *rounded);
    bool finite = count > 0;
    for (size_t i = 0; i < count; i++) {
        rounded[i] = round(samples[i] * steps) / steps;
        finite = finite && isfinite(rounded[i]);
    }
    if (!finite)
        return outcome_failed(&(Error){ERROR_FAILED, "its samples are missing or not finite"}, true);

    Estimate estimate = estimate_median(rounded, count, tick);
    cJSON *outcome = outcome_create("measured", "ok", NULL);
    json_set_number(outcome, "value", round(estimate.median * steps) / steps);
    if (estimate.has_interval) {
        // Outwards, but not for the error in a number that is already round.
        double ends[] = {floor(estimate.low * steps + 1e-3) / steps, ceil(estimate.high * steps - 1e-3) / steps};
        json_set(outcome, "ci95", cJSON_CreateDoubleArray(ends, 2));
    }
    return json_set(outcome, "samples", cJSON_CreateDoubleArray(rounded, (int)count));
}

void outcome_set_metrics(cJSON *outcome, const cJSON *metrics) {
    cJSON *copy = cJSON_Duplicate(metrics, true), *metric;
    cJSON_ArrayForEach (metric, copy) {
        if (cJSON_IsNumber(metric) && ends_with(metric->string, "_us"))
            cJSON_SetNumberHelper(metric, round(metric->valuedouble * NS_PER_US) / NS_PER_US);
    }
    json_set(outcome, "metrics", copy);
}
