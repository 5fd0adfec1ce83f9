#include "report/report.h"

#include "record/record.h"
#include "record/utf8.h"
#include "report/blocks.h"

#include <math.h>
#include <stdarg.h>

struct Report {
    Block *blocks;
    size_t count;
    char *label;
    bool label_used;
};

Report *report_create(void) {
    return xcalloc(1, sizeof(Report));
}

static void table_free(Table *table) {
    for (size_t i = 0; i < table->row_count; i++)
        strings_free(&table->rows[i]);
    for (size_t i = 0; i < table->short_count; i++)
        free(table->short_cells[i].text);
    free(table->short_cells);
    strings_free(&table->headers);
    free(table->aligns);
    free(table->rows);
    free(table);
}

void report_release(Report **address) {
    Report *report = *address;
    if (!report)
        return;
    for (size_t i = 0; i < report->count; i++) {
        free(report->blocks[i].text);
        free(report->blocks[i].label);
        if (report->blocks[i].table)
            table_free(report->blocks[i].table);
    }
    free(report->blocks);
    free(report->label);
    free(report);
    *address = NULL;
}

static char *format_line(const char *format, va_list args) {
    SCOPED_FREE char *raw = NULL;
    if (vasprintf(&raw, format, args) < 0)
        abort();
    return utf8_one_line(raw);
}

// Declares `line`: the calling function's `format` and the arguments after it, as one clean line.
#define FORMAT_LINE()                                                                                                  \
    va_list args;                                                                                                      \
    va_start(args, format);                                                                                            \
    char *line = format_line(format, args);                                                                            \
    va_end(args)

void report_heading(Report *report, const char *format, ...) {
    FORMAT_LINE();
    *PUSH(report->blocks, report->count) = (Block){BLOCK_HEADING, line};
}

void report_text(Report *report, const char *format, ...) {
    FORMAT_LINE();
    Block block = {BLOCK_TEXT, line};
    if (report->label) {
        block.label = xstrdup(report->label);
        block.follows = report->label_used;
        report->label_used = true;
    }
    *PUSH(report->blocks, report->count) = block;
}

bool report_label_used(const Report *report) {
    return report->label_used;
}

void report_label(Report *report, const char *label) {
    free(report->label);
    report->label = label ? utf8_one_line(label) : NULL;
    report->label_used = false;
}

void report_listing(Report *report, const char *text) {
    SCOPED_FREE char *lines = utf8_lines(text);
    char *listing = xformat("%s%s", lines, ends_with(lines, "\n") ? "" : "\n");
    *PUSH(report->blocks, report->count) = (Block){BLOCK_LISTING, listing};
}

Table *report_table(Report *report, const char *format, ...) {
    FORMAT_LINE();
    Table *table = xcalloc(1, sizeof *table);
    *PUSH(report->blocks, report->count) = (Block){BLOCK_TABLE, line, table};
    return table;
}

void table_column(Table *table, Align align, const char *format, ...) {
    FORMAT_LINE();
    *PUSH(table->headers.items, table->headers.count) = line;
    *PUSH(table->aligns, table->column_count) = align;
}

void table_row(Table *table) {
    *PUSH(table->rows, table->row_count) = (Strings){0};
}

void table_cell(Table *table, const char *format, ...) {
    FORMAT_LINE();
    Strings *row = &table->rows[table->row_count - 1];
    *PUSH(row->items, row->count) = line;
}

void table_shorten(Table *table, const char *text) {
    size_t row = table->row_count - 1;
    *PUSH(table->short_cells, table->short_count) = (ShortCell){row, table->rows[row].count - 1, utf8_one_line(text)};
}

void table_number(Table *table, double value, int decimals) {
    if (isnan(value))
        table_cell(table, "-");
    else
        table_cell(table, "%.*f", decimals, value);
}

void table_columns(Table *table, Align align, const char *const *headers) {
    for (; *headers; headers++)
        table_column(table, align, "%s", *headers);
}

void table_row_of(Table *table, const char *const *cells) {
    table_row(table);
    for (; *cells; cells++)
        table_cell(table, "%s", *cells);
}

char *report_render(const Report *report, Format format) {
    Text out = {0};
    for (size_t i = 0; i < report->count; i++) {
        const Block *block = &report->blocks[i];
        if (block->table && block->table->row_count == 0)
            continue;
        text_append(&out, out.length && !block->follows ? "\n" : "");
        if (format == FORMAT_MARKDOWN)
            render_markdown(block, &out);
        else if (format == FORMAT_LATEX)
            render_latex(block, &out);
        else
            render_plain(block, &out);
    }
    return text_take(&out);
}

// Figures are right-aligned, so a dataset named 1138 stays a name.
static cJSON *cell_value(const char *cell, Align align) {
    double number;
    if (align == ALIGN_RIGHT && parse_number(cell, &number))
        return cJSON_CreateNumber(number);
    return !*cell || equal(cell, "-") ? cJSON_CreateNull() : cJSON_CreateString(cell);
}

static bool block_records(const Block *block, Records *records, Error *err) {
    const Table *table = block->table;
    if (!table) {
        SCOPED_JSON cJSON *record = json_set_text(cJSON_CreateObject(), "text", block->text);
        if (block->label)
            json_set_text(record, "label", block->label);
        return records_add(records, record, err);
    }
    for (size_t i = 0; i < table->row_count; i++) {
        SCOPED_JSON cJSON *record = json_set_text(cJSON_CreateObject(), "table", block->text);
        for (size_t column = 0; column < table->column_count; column++) {
            const char *header = table->headers.items[column];
            SCOPED_FREE char *key =
                json_get(record, header) ? xformat("%s (%zu)", header, column + 1) : xstrdup(header);
            json_set(record, key, cell_value(row_cell(&table->rows[i], column), table->aligns[column]));
        }
        if (!records_add(records, record, err))
            return false;
    }
    return true;
}

bool report_write(const Report *report, Format format, FILE *out, Error *err) {
    if (!format_is_data(format)) {
        SCOPED_FREE char *text = report_render(report, format);
        fputs(text, out);
        return true;
    }
    SCOPED_RECORDS Records *records = records_create(err);
    if (!records)
        return false;
    for (size_t i = 0; i < report->count; i++)
        if (!block_records(&report->blocks[i], records, err))
            return false;
    export_records(records, format, out);
    return true;
}
