// How the tables write a record's figures.
#include "microbench/forms/opcode_counts.h"
#include "microbench/report/tables.h"

#include <math.h>
#include <stdio.h>

bool is_form_record(const cJSON *record) {
    return json_get(json_get(record, "params"), "opt") != NULL;
}

bool is_absent(const cJSON *record) {
    return starts_with(json_text(record, "reason"), "needs sm_") ||
           starts_with(json_text(record, "reason"), "for this architecture");
}

bool disagrees_with_stalls(const cJSON *record) {
    const cJSON *metrics = json_get(record, "metrics");
    return record_ok(record) && json_flag(metrics, "fixed_latency") &&
           fabs(json_number(record, "value") - json_number(metrics, "stall_cycles")) > 0.25;
}

ShortText latency_text(const cJSON *record) {
    const cJSON *metrics = json_get(record, "metrics");
    ShortText cell;
    if (!record_ok(record)) {
        snprintf(cell.text, sizeof cell.text, "%s",
                 equal(json_text(record, "status"), "skipped") ? "-" : json_text(record, "status"));
        return cell;
    }
    bool is_bound = record_static(record) && !equal(json_text(metrics, "stall_bound"), "exact");
    double cycles = record_static(record) ? json_number(metrics, "stall_cycles") : json_number(record, "value");
    snprintf(cell.text, sizeof cell.text, "%s%s%s%s%.1f", opcodes_alternate(json_get(metrics, "sass")) ? "mix " : "",
             disagrees_with_stalls(record) ? "!" : "", is_bound ? ">=" : "", json_flag(metrics, "derived") ? "~" : "",
             cycles);
    return cell;
}

ShortText issue_text(const cJSON *metrics) {
    ShortText cell = {"-"};
    double cycles = json_number(metrics, "issue_cycles");
    if (!isnan(cycles))
        snprintf(cell.text, sizeof cell.text, "%s%.1f", equal(json_text(metrics, "issue_bound"), "upper") ? "<=" : "",
                 cycles);
    return cell;
}

ShortText pipe_text(const cJSON *metrics) {
    ShortText cell = {"-"};
    if (*json_text(metrics, "pipe"))
        snprintf(cell.text, sizeof cell.text, "%s%s", json_text(metrics, "pipe"),
                 equal(json_text(metrics, "pipe_source"), "named") ? "*" : "");
    return cell;
}

char *sass_text(const cJSON *record) {
    const cJSON *metrics = json_get(record, "metrics"), *opcode = NULL;
    if (!record_ok(record))
        return xstrdup(json_text(record, "reason"));
    SCOPED(strings_free) Strings parts = {0};
    if (json_flag(metrics, "never_run"))
        strings_add(&parts, "never run on hardware");
    if (disagrees_with_stalls(record))
        strings_add(&parts, "stall counts say %.1f", json_number(metrics, "stall_cycles"));
    cJSON_ArrayForEach (opcode, json_get(metrics, "sass")) {
        if (opcode->valuedouble == 1)
            strings_add(&parts, "%s", opcode->string);
        else
            strings_add(&parts, "%.2g %s", opcode->valuedouble, opcode->string);
    }
    return strings_join(&parts, ", ");
}

// Tensor forms are too long for a page with these parts, which every one of them has.
char *short_name(const char *name) {
    static const char *const constant_parts[] = {".sync.aligned", ".row.col", "::ordered_metadata", ".mma_async"};
    char *text = xstrdup(name);
    for (size_t i = 0; i < COUNT_OF(constant_parts) && !strchr(name, ' '); i++) {
        char *part = strstr(text, constant_parts[i]);
        if (part)
            memmove(part, part + strlen(constant_parts[i]), strlen(part + strlen(constant_parts[i])) + 1);
    }
    return text;
}

void name_cell(Table *table, const char *name) {
    SCOPED_FREE char *shortened = short_name(name);
    table_cell(table, "%s", name);
    table_shorten(table, shortened);
}

void clipped_cell(Table *table, const char *text, int columns) {
    table_cell(table, "%s", text);
    SCOPED_FREE char *clipped = xformat("%.*s...", columns - 3, text);
    if (strlen(text) > (size_t)columns)
        table_shorten(table, clipped);
}
