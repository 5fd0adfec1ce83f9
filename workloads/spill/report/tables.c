#include "workloads/spill/report/tables.h"

#include "workloads/spill/report/totals.h"

#include <math.h>

void metric_cell(Table *table, const cJSON *record, const char *key) {
    table_number(table, json_number(metrics_of(record), key), 0);
}

void occupancy_cell(Table *table, const cJSON *record) {
    table_number(table, 100 * json_number(metrics_of(record), "occupancy"), 0);
}

static void tabulate_kernel(const KernelRecords *kernel, Report *report) {
    bool timed = !record_static(kernel->records->child);
    Table *table = report_table(report, "%s", kernel->name);
    table_column(table, ALIGN_LEFT, "variant");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "cap", "registers", "local B", "spill B", "shared B", "occupancy %",
                  "predicted rank");
    if (timed)
        TABLE_COLUMNS(table, ALIGN_RIGHT, "us", "speed-up");
    const cJSON *record;
    cJSON_ArrayForEach (record, kernel->records) {
        const char *without = param_text(record, "without");
        ShortText label = variant_label(record);
        if (starts_with(json_text(record, "reason"), SEARCH_STOPPED))
            continue;
        table_row(table);
        table_cell(table, "%.*s%s%s", (int)strcspn(label.text, ","), label.text, *without ? " without " : "", without);
        table_number(table, record_cap(record) ? (double)record_cap(record) : NAN, 0);
        if (!record_ok(record)) {
            table_cell(table, "%s", json_text(record, "status"));
            continue;
        }
        metric_cell(table, record, "registers");
        metric_cell(table, record, "local_bytes");
        metric_cell(table, record, "spill_bytes");
        metric_cell(table, record, "shared_bytes");
        occupancy_cell(table, record);
        metric_cell(table, record, "predicted_rank");
        if (timed) {
            table_number(table, json_number(record, "value"), 2);
            table_number(table, gain_over(record, kernel->plain), 3);
        }
    }
}

void spill_tabulate(Records *records, Report *report) {
    SCOPED(kernels_free) Kernels all = kernels_read(records);
    for (size_t i = 0; i < all.count; i++)
        if (all.kernels[i].plain || cJSON_GetArraySize(all.kernels[i].records) > 1)
            tabulate_kernel(&all.kernels[i], report);
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));)
        if (record_ok(record) && json_get(metrics_of(record), "written"))
            report_text(report, "Wrote %s for the kernel %s. Set its sizes and values, then give it to gpuchar spill.",
                        json_text(metrics_of(record), "written"), json_text(metrics_of(record), "entry"));
}
