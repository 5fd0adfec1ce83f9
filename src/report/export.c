#include "report/export.h"

#include "base/names.h"
#include "record/record.h"

void export_line(const cJSON *record, FILE *out) {
    SCOPED_FREE char *line = record_line(record);
    fprintf(out, "%s\n", line);
}

static void export_array(Records *records, FILE *out) {
    const char *separator = "\n";
    fputc('[', out);
    for (const cJSON *record; (record = records_next_any(records)); separator = ",\n") {
        SCOPED_FREE char *line = record_line(record);
        fprintf(out, "%s%s", separator, line);
    }
    fputs("\n]\n", out);
}

// An apostrophe keeps a spreadsheet from running text as a formula.
static void csv_text(const char *text, FILE *out) {
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@\t\r\n", first), quoted = formula || strpbrk(text, "\",;\t\r\n");
    fputs(formula ? "\"'" : quoted ? "\"" : "", out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputs(quoted ? "\"" : "", out);
}

typedef struct {
    Names names;
    const cJSON **cells; // of the row being written; NULL while the names are gathered
} Columns;

static void place(Columns *columns, const char *name, const cJSON *value) {
    size_t index = names_add(&columns->names, name);
    if (columns->cells)
        columns->cells[index] = value;
}

// Objects open out one level, and an interval into its two ends. What lies deeper stays JSON.
static void spread(Columns *columns, const cJSON *record) {
    const cJSON *field, *inner;
    cJSON_ArrayForEach (field, record) {
        if (equal(field->string, "ci95")) {
            place(columns, "ci95_low", cJSON_GetArrayItem(field, 0));
            place(columns, "ci95_high", cJSON_GetArrayItem(field, 1));
        } else if (cJSON_IsObject(field)) {
            cJSON_ArrayForEach (inner, field) {
                SCOPED_FREE char *name = xformat("%s.%s", field->string, inner->string);
                place(columns, name, inner);
            }
        } else {
            place(columns, field->string, field);
        }
        if (equal(field->string, "status"))
            place(columns, "reason", json_get(record, "reason"));
    }
}

// Brings together the columns of one object, which different suites add to.
static void group_columns(Names *names) {
    Names grouped = {0};
    for (size_t i = 0; i < names->list.count; i++) {
        const char *name = names->list.items[i];
        size_t prefix = strcspn(name, ".") + 1;
        if (names_find(&grouped, name) >= 0)
            continue;
        for (size_t j = i; j < names->list.count; j++)
            if (strncmp(name, names->list.items[j], prefix) == 0)
                names_add(&grouped, names->list.items[j]);
    }
    names_free(names);
    *names = grouped;
}

static void csv_row(Columns *columns, const cJSON *record, FILE *out) {
    size_t count = columns->names.list.count;
    SCOPED_FREE const cJSON **cells = xcalloc(count, sizeof(const cJSON *));
    columns->cells = cells;
    spread(columns, record);
    columns->cells = NULL;
    for (size_t i = 0; i < count; i++) {
        SCOPED_FREE char *text = record_value_text(cells[i]);
        if (cJSON_IsNumber(cells[i]))
            fputs(text, out);
        else
            csv_text(text, out);
        fputc(i + 1 < count ? ',' : '\n', out);
    }
}

static void export_csv(Records *records, FILE *out) {
    Columns columns = {0};
    for (const cJSON *record; (record = records_next_any(records));)
        if (!record_is(record, "run"))
            spread(&columns, record);
    group_columns(&columns.names);
    for (size_t i = 0; i < columns.names.list.count; i++) {
        csv_text(columns.names.list.items[i], out);
        fputc(i + 1 < columns.names.list.count ? ',' : '\n', out);
    }
    records_rewind(records);
    for (const cJSON *record; (record = records_next_any(records));)
        if (!record_is(record, "run"))
            csv_row(&columns, record, out);
    names_free(&columns.names);
}

void export_records(Records *records, Format format, FILE *out) {
    records_rewind(records);
    if (format == FORMAT_CSV)
        export_csv(records, out);
    else if (format == FORMAT_JSON)
        export_array(records, out);
    else
        for (const cJSON *record; (record = records_next_any(records));)
            export_line(record, out);
}
