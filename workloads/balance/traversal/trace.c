#include "workloads/balance/traversal/trace.h"

#include "base/memory.h"

#include <math.h>

static const char *schedule_of(const TraceRow *row, const char *schedule) {
    if (row->local)
        return "block-local";
    if (row->kind == STEP_PUSH)
        return schedule ? schedule : "nonzero-split";
    return row->kind == STEP_PULL ? "binned" : "thread-mapped";
}

static void append(cJSON *trace, const char *name, cJSON *value) {
    if (!json_get(trace, name))
        cJSON_AddArrayToObject(trace, name);
    cJSON_AddItemToArray(json_get(trace, name), value);
}

static void append_count(cJSON *trace, const char *name, unsigned long long count) {
    append(trace, name, cJSON_CreateNumber((double)count));
}

// A run goes by the kind, the schedule and the frontier of its longest step.
cJSON *trace_describe(const TraceRow *rows, size_t count, const char *schedule) {
    static const char *const kinds[] = {"start", "push", "split", "mark", "pull", "gather"};
    cJSON *trace = cJSON_CreateObject();
    size_t run = (count + TRACE_RECORD_ROWS - 1) / TRACE_RECORD_ROWS;
    Progress before = {0};
    for (size_t first = 0; first < count; first += run) {
        const TraceRow *longest = &rows[first], *last = &rows[MIN(first + run, count) - 1];
        unsigned long long longest_ns = longest->after.ns - before.ns;
        for (const TraceRow *row = longest + 1; row <= last; row++)
            if (row->after.ns - row[-1].after.ns > longest_ns) {
                longest_ns = row->after.ns - row[-1].after.ns;
                longest = row;
            }
        append(trace, "kind", cJSON_CreateString(kinds[longest->kind]));
        append(trace, "schedule", cJSON_CreateString(schedule_of(longest, schedule)));
        append_count(trace, "frontier", longest->vertices);
        append_count(trace, "steps", last->after.steps - before.steps);
        append_count(trace, "levels", last->after.levels - before.levels);
        append_count(trace, "edges_examined", last->after.examined - before.examined);
        append(trace, "us", cJSON_CreateNumber(round((double)(last->after.ns - before.ns) / 10) / 100));
        before = last->after;
    }
    return trace;
}
