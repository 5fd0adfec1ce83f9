// `gpuchar data info`: what was read from each input. It loads datasets exactly as a sweep does, so it is also the way
// to check a directory, and to fill the cache, before taking a GPU.
#include "base/sum.h"
#include "data/jobs.h"

#include <math.h>

static const Axis axes[] = {DATASET_AXES, {0}};

static void describe(Report *report) {
    Table *table = report_table(report, "data");
    table_column(table, ALIGN_LEFT, "benchmark");
    table_column(table, ALIGN_LEFT, "variants");
    table_row(table);
    table_cell(table, "info");
    SCOPED(strings_free) Strings names = {0};
    list_format_names(&names);
    SCOPED_FREE char *list = strings_join(&names, ", ");
    table_cell(table, "%s, generated", list);
}

static bool plan_info(Plan *plan, const Options *options, Error *err) {
    SCOPED(inputs_free) Inputs inputs = {0};
    if (!expand_operands(options, NULL, &inputs, err))
        return false;
    for (size_t i = 0; i < inputs.count; i++)
        plan_case(plan_input(plan, options, &inputs.items[i], NULL), "info", inputs.items[i].format, "none", NULL);
    return true;
}

static double sum_values(const Csr *csr) {
    Sum sum = {0};
    for (int64_t i = 0; i < csr->nnz; i++)
        sum_add(&sum, csr->values[i]);
    return sum_value(sum);
}

static bool run_info(Job *job, Error *err) {
    SCOPED(csr_free) Csr csr = {0};
    if (!job_dataset(job, &csr, err))
        return false;
    RowStatistics statistics = csr_row_statistics(&csr);
    cJSON *metrics = job->cases[0]->metrics;
    json_set_integer(metrics, "rows", csr.rows);
    json_set_integer(metrics, "cols", csr.cols);
    json_set_integer(metrics, "nnz", csr.nnz);
    json_set_integer(metrics, "max_row", statistics.max_row);
    json_set_integer(metrics, "empty_rows", statistics.empty_rows);
    json_set_rounded(metrics, "mean_row", statistics.mean_row, 4);
    json_set_rounded(metrics, "row_cv", statistics.row_cv, 4);
    json_set_number(metrics, "sum", csr.non_finite ? NAN : sum_values(&csr));
    json_set_flag(metrics, "pattern", csr.pattern);
    json_set_integer(metrics, "non_finite", csr.non_finite);
    case_static(job->cases[0]);
    return true;
}

static void tabulate(Records *records, Report *report) {
    static const struct {
        const char *metric, *heading;
        int decimals;
    } columns[] = {{"rows", "rows"},           {"cols", "cols"},
                   {"nnz", "entries"},         {"mean_row", "mean row", 1},
                   {"max_row", "longest row"}, {"empty_rows", "empty rows"},
                   {"row_cv", "row CV", 2}};
    Table *table = report_table(report, "Datasets");
    TABLE_COLUMNS(table, ALIGN_LEFT, "input", "format");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_column(table, ALIGN_RIGHT, "%s", columns[i].heading);
    for (const cJSON *record; (record = records_next(records));) {
        TABLE_ROW(table, json_text(record, "input"), json_text(record, record_ok(record) ? "variant" : "status"));
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            table_number(table, json_number(json_get(record, "metrics"), columns[i].metric), columns[i].decimals);
    }
}

const Suite data_suite = {
    .name = "data",
    .summary = "Show the shape and row-length statistics of matrices and graphs",
    .operands = "INPUT...",
    .axes = axes,
    .host_only = true,
    .describe = describe,
    .plan = plan_info,
    .run = run_info,
    .prefetch = prefetch_dataset,
    .tabulate = tabulate,
};
