// The default output: a table for each class, with the optimisation levels side by side.
#include "base/names.h"
#include "microbench/report/tables.h"

enum { PAGE_COLUMNS = 100, GAP_COLUMNS = 2, MIN_SASS_COLUMNS = 16 };

typedef struct {
    char *class_name, *name;
    ShortText latency[OPT_LEVELS];
    int shown_opt; // the highest level met, which the fields below describe
    ShortText issue;
    char *sass;
} Row;

typedef struct {
    Names keys, classes;
    Row *rows;
    size_t count;
    bool has_opt[OPT_LEVELS], measured;
} Sheet;

static void sheet_free(Sheet *sheet) {
    for (size_t i = 0; i < sheet->count; i++) {
        free(sheet->rows[i].class_name);
        free(sheet->rows[i].name);
        free(sheet->rows[i].sass);
    }
    free(sheet->rows);
    names_free(&sheet->keys);
    names_free(&sheet->classes);
}

static void sheet_add(Sheet *sheet, const cJSON *record) {
    int64_t opt = json_integer(json_get(record, "params"), "opt");
    if (opt < 0 || opt >= OPT_LEVELS)
        return;
    const char *class_name = json_text(record, "benchmark"), *name = json_text(record, "variant");
    SCOPED_FREE char *key = xformat("%s %s", class_name, name);
    size_t index = names_add(&sheet->keys, key);
    if (index == sheet->count)
        *PUSH(sheet->rows, sheet->count) = (Row){xstrdup(class_name), xstrdup(name)};
    names_add(&sheet->classes, class_name);
    sheet->has_opt[opt] = true;
    sheet->measured |= record_ok(record) && !record_static(record);
    Row *row = &sheet->rows[index];
    row->latency[opt] = latency_text(record);
    if (opt >= row->shown_opt) {
        free(row->sass);
        row->shown_opt = (int)opt;
        row->issue = issue_text(json_get(record, "metrics"));
        row->sass = sass_text(record);
    }
}

// The columns that the page leaves for the SASS of a class.
static int sass_columns(const Sheet *sheet, const char *class_name) {
    size_t name = strlen("form"), issue = strlen("issue"), latency[OPT_LEVELS] = {0};
    for (const Row *row = sheet->rows; row < sheet->rows + sheet->count; row++) {
        if (!equal(row->class_name, class_name))
            continue;
        SCOPED_FREE char *shown = short_name(row->name);
        name = MAX(name, strlen(shown));
        issue = MAX(issue, strlen(row->issue.text));
        for (int opt = 0; opt < OPT_LEVELS; opt++)
            latency[opt] = MAX(latency[opt], MAX(strlen("-O3"), strlen(row->latency[opt].text)));
    }
    size_t used = name + GAP_COLUMNS + (sheet->measured ? issue + GAP_COLUMNS : 0);
    for (int opt = 0; opt < OPT_LEVELS; opt++)
        used += sheet->has_opt[opt] ? latency[opt] + GAP_COLUMNS : 0;
    return MAX(MIN_SASS_COLUMNS, PAGE_COLUMNS - (int)used);
}

static void tabulate_class(const Sheet *sheet, const char *class_name, Report *report) {
    Table *table = report_table(report, "%s", class_name);
    table_column(table, ALIGN_LEFT, "form");
    for (int opt = 0; opt < OPT_LEVELS; opt++)
        if (sheet->has_opt[opt])
            table_column(table, ALIGN_RIGHT, "-O%d", opt);
    if (sheet->measured)
        table_column(table, ALIGN_RIGHT, "issue");
    table_column(table, ALIGN_LEFT, "SASS per step");
    int room = sass_columns(sheet, class_name);
    for (const Row *row = sheet->rows; row < sheet->rows + sheet->count; row++) {
        if (!equal(row->class_name, class_name))
            continue;
        table_row(table);
        name_cell(table, row->name);
        for (int opt = 0; opt < OPT_LEVELS; opt++)
            if (sheet->has_opt[opt])
                table_cell(table, "%s", row->latency[opt].text);
        if (sheet->measured)
            table_cell(table, "%s", row->issue.text);
        clipped_cell(table, row->sass, room);
    }
}

static void report_legend(const Sheet *sheet, Report *report) {
    if (sheet->measured)
        report_text(report, "Cycles from one dependent step to the next, at each optimisation level. \"issue\" is the "
                            "interval between independent steps on one scheduler; it and the SASS are for the highest "
                            "level. " MARKS_LEGEND);
    else
        report_text(report, "The compiler's stall counts from one dependent step to the next, in cycles, at each "
                            "optimisation level. They are exact unless marked. " MARKS_LEGEND);
}

static void report_code(Records *records, Report *report) {
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        const cJSON *metrics = json_get(record, "metrics");
        if (!json_get(metrics, "listing"))
            continue;
        if (is_form_record(record))
            report_text(report, "%s at -O%d, as a %s chain of: %s", json_text(record, "variant"),
                        (int)json_integer(json_get(record, "params"), "opt"), json_text(metrics, "chain"),
                        json_text(metrics, "ptx"));
        else
            report_text(report, "%s %s:", json_text(record, "benchmark"), json_text(record, "variant"));
        report_listing(report, json_text(metrics, "listing"));
    }
}

typedef struct {
    size_t load; // numbered in order of arrival
    uint64_t bytes;
    ShortText cycles;
    double ns;
} Point;

static int by_load_and_footprint(const void *left, const void *right) {
    const Point *a = left, *b = right;
    return a->load != b->load ? (a->load > b->load) - (a->load < b->load)
                              : (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static void tabulate_curves(Records *records, Report *report) {
    SCOPED(names_free) Names loads = {0};
    SCOPED_FREE Point *points = NULL;
    size_t count = 0;
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        const cJSON *params = json_get(record, "params");
        uint64_t bytes = (uint64_t)json_integer(params, "footprint_bytes");
        if (equal(json_text(params, "order"), "random") && !record_static(record) && !(bytes & (bytes - 1)))
            *PUSH(points, count) = (Point){names_add(&loads, json_text(record, "variant")), bytes, latency_text(record),
                                           json_number(json_get(record, "metrics"), "ns")};
    }
    if (count > 1)
        qsort(points, count, sizeof *points, by_load_and_footprint);
    Table *table = report_table(report, "memory-curve, at powers of two; the records have every point");
    TABLE_COLUMNS(table, ALIGN_LEFT, "load");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "footprint", "cycles", "ns");
    for (size_t i = 0; i < count; i++) {
        TABLE_ROW(table, loads.list.items[points[i].load], human_bytes((double)points[i].bytes).text,
                  points[i].cycles.text);
        table_number(table, points[i].ns, 1);
    }
}

void latency_tabulate(Records *records, Report *report) {
    SCOPED(sheet_free) Sheet sheet = {0};
    for (const cJSON *record; (record = records_next(records));)
        if (is_form_record(record))
            sheet_add(&sheet, record);
    report_code(records, report);
    if (sheet.count)
        report_legend(&sheet, report);
    for (size_t i = 0; i < sheet.classes.list.count; i++)
        tabulate_class(&sheet, sheet.classes.list.items[i], report);
    tabulate_curves(records, report);
}
