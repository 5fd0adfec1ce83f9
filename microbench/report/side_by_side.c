// Records of several GPUs: a table for each class, with a column for each GPU.
#include "report/side_by_side.h"
#include "base/names.h"
#include "microbench/report/tables.h"

#include <math.h>
#include <stdio.h>

// Each of a record's figures goes to the table of this title, after the name of its class.
static const struct {
    const char *title, *key;
} figures[] = {
    {"cycles"},
    {"issue interval in cycles", "issue_cycles"},
    {"pipe", "pipe"},
    {"GB/s", "gbps"},
    {"10^12 operations a second", "tflops"},
    {"capacity", "capacity_bytes"},
    {"reach", "reach_bytes"},
};

typedef struct {
    size_t table;
    char *name;
    int opt;          // -1 for what is not a form
    ShortText *cells; // by section
} Row;

typedef struct {
    Names tables, keys;
    Row *rows;
    size_t count;
    unsigned opts; // a bit for each level met
} Grid;

static void grid_free(Grid *grid) {
    for (size_t i = 0; i < grid->count; i++) {
        free(grid->rows[i].name);
        free(grid->rows[i].cells);
    }
    free(grid->rows);
    names_free(&grid->tables);
    names_free(&grid->keys);
}

// Empty where the record has no such figure.
static ShortText figure_text(const cJSON *record, const char *key) {
    const cJSON *metrics = json_get(record, "metrics");
    bool has_cycles = equal(json_text(record, "unit"), "cycles") && (!record_static(record) || is_form_record(record) ||
                                                                     equal(json_text(record, "benchmark"), "opcode"));
    ShortText text = {""};
    if (!key)
        return has_cycles ? latency_text(record) : text;
    if (!json_get(metrics, key) || !record_ok(record))
        return text;
    if (equal(key, "issue_cycles"))
        return issue_text(metrics);
    if (equal(key, "pipe"))
        return pipe_text(metrics);
    if (ends_with(key, "_bytes"))
        return human_bytes(json_number(metrics, key));
    snprintf(text.text, sizeof text.text, "%.*f", equal(key, "tflops"), json_number(metrics, key));
    return text;
}

static void grid_add(Grid *grid, const cJSON *record, size_t section, size_t section_count) {
    int64_t opt = is_form_record(record) ? json_integer(json_get(record, "params"), "opt") : -1;
    for (size_t i = 0; i < COUNT_OF(figures) && opt >= -1 && opt < OPT_LEVELS; i++) {
        ShortText text = figure_text(record, figures[i].key);
        if (!*text.text || is_absent(record))
            continue;
        SCOPED_FREE char *title =
            xformat("%s%s: %s", json_text(record, "benchmark"), opt < 0 ? "" : " forms", figures[i].title);
        SCOPED_FREE char *key = xformat("%s\n%d\n%s", title, (int)opt, json_text(record, "variant"));
        size_t index = names_add(&grid->keys, key);
        if (index == grid->count)
            *PUSH(grid->rows, grid->count) =
                (Row){names_add(&grid->tables, title), xstrdup(json_text(record, "variant")), (int)opt,
                      xcalloc(section_count, sizeof(ShortText))};
        grid->rows[index].cells[section] = text;
        grid->opts |= opt >= 0 ? 1U << opt : 0;
    }
}

static void tabulate(const Grid *grid, size_t index, const Section *const *sections, size_t count, Report *report) {
    Table *table = report_table(report, "%s", grid->tables.list.items[index]);
    bool has_columns = false;
    for (const Row *row = grid->rows; row < grid->rows + grid->count; row++) {
        if (row->table != index)
            continue;
        bool shows_opt = grid->opts & (grid->opts - 1) && row->opt >= 0;
        if (!has_columns) {
            TABLE_COLUMNS(table, ALIGN_LEFT, "name", shows_opt ? "level" : NULL);
            for (size_t i = 0; i < count; i++)
                section_column(table, sections[i]);
        }
        has_columns = true;
        table_row(table);
        name_cell(table, row->name);
        if (shows_opt)
            table_cell(table, "-O%d", row->opt);
        for (size_t i = 0; i < count; i++)
            table_cell(table, "%s", *row->cells[i].text ? row->cells[i].text : "-");
    }
}

void latency_side_by_side(Records *records, const Section *const *sections, size_t count, bool brief, Report *report) {
    SCOPED(grid_free) Grid grid = {0};
    for (size_t i = 0; i < count; i++) {
        records_select(records, sections[i]);
        for (const cJSON *record; (record = records_next(records));)
            if (!equal(json_text(record, "benchmark"), "memory-curve") && !(brief && is_form_record(record)))
                grid_add(&grid, record, i, count);
    }
    if (grid.count)
        report_text(report, "A static column holds the compiler's stall counts. " MARKS_LEGEND);
    for (size_t i = 0; i < grid.tables.list.count; i++)
        tabulate(&grid, i, sections, count, report);
}
