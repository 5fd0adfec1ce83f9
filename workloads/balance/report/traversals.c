#include "workloads/balance/report/traversals.h"

#include "workloads/balance/report/groups.h"

#include <math.h>

enum { MAX_LISTED_DATASETS = 40 };

static double metric(const cJSON *record, const char *name) {
    return json_number(json_get(record, "metrics"), name);
}

static double examined_share(const cJSON *record) {
    return metric(record, "edges_examined") / metric(record, "edges_reached");
}

static double level_us(const cJSON *record) {
    return json_number(record, "value") / metric(record, "levels");
}

void traversal_columns(Table *table) {
    table_column(table, ALIGN_LEFT, "algorithm");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "GTEPS", "examined", "levels", "µs a level");
}

void traversal_cells(Table *table, const cJSON *record) {
    table_cell(table, "%s", json_text(json_get(record, "metrics"), "algorithm"));
    table_number(table, metric(record, "teps") / 1e9, 2);
    table_number(table, examined_share(record), 2);
    table_number(table, metric(record, "levels"), 0);
    table_number(table, level_us(record), 2);
}

// Under each problem's title, its fastest record on each dataset.
static cJSON *fastest_traversals(Records *records) {
    cJSON *problems = cJSON_CreateObject();
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        if (!record_ok(record) || isnan(metric(record, "teps")))
            continue;
        SCOPED(text_free) Text title = {0};
        append_problem(&title, record);
        SCOPED_FREE char *dataset = dataset_key(record);
        cJSON *fastest = json_get(problems, title.data);
        fastest = fastest ? fastest : cJSON_AddObjectToObject(problems, title.data);
        Timing timing = record_timing(record), held = record_timing(json_get(fastest, dataset));
        if (!timing_preferred(&timing, &held))
            continue;
        cJSON *copy = cJSON_Duplicate(record, true);
        cJSON_DeleteItemFromObject(json_get(copy, "metrics"), "trace"); // thousands of them would fill the memory
        json_set(fastest, dataset, copy);
    }
    return problems;
}

void traversals_summarise(Records *records, Report *report) {
    SCOPED_JSON cJSON *problems = fastest_traversals(records);
    const cJSON *problem, *record;
    cJSON_ArrayForEach (problem, problems) {
        if (cJSON_GetArraySize(problem) > MAX_LISTED_DATASETS)
            continue;
        Table *table = report_table(report, "The fastest traversals: %s", problem->string);
        TABLE_COLUMNS(table, ALIGN_LEFT, "dataset", "variant");
        TABLE_COLUMNS(table, ALIGN_RIGHT, "ms", "set-up ms");
        traversal_columns(table);
        cJSON_ArrayForEach (record, problem) {
            TABLE_ROW(table, json_text(record, "input"), json_text(record, "variant"));
            table_number(table, json_number(record, "value") / 1e3, 3);
            table_number(table, metric(record, "setup_us") / 1e3, 3);
            traversal_cells(table, record);
        }
    }
}

void traversals_findings(Records *records, Report *report) {
    SCOPED_JSON cJSON *problems = fastest_traversals(records);
    const cJSON *problem, *record;
    cJSON_ArrayForEach (problem, problems) {
        const cJSON *best = problem->child, *deepest = best;
        cJSON_ArrayForEach (record, problem) {
            best = metric(record, "teps") > metric(best, "teps") ? record : best;
            deepest = metric(record, "levels") > metric(deepest, "levels") ? record : deepest;
        }
        SCOPED_FREE char *where = deepest == best ? xstrdup("") : xformat(" on %s", json_text(deepest, "input"));
        report_text(report, "%s: %.3g GTEPS on %s, examining %.0f%% of the edges. A level takes %.3g µs%s.",
                    problem->string, metric(best, "teps") / 1e9, json_text(best, "input"), 100 * examined_share(best),
                    level_us(deepest), where);
    }
}
