#include "report/side_by_side.h"

#include "base/names.h"
#include "record/record.h"

#include <stdio.h>

typedef struct {
    char *name, *unit;
    ShortText *cells; // by section
} Row;

void section_column(Table *table, const Section *section) {
    table_column(table, ALIGN_RIGHT, "%s%s", *section->gpu ? section->gpu : section->arch,
                 *section->gpu ? "" : ", static");
}

void tabulate_side_by_side(Records *records, const Section *const *sections, size_t count, Report *report) {
    SCOPED(names_free) Names keys = {0};
    SCOPED_FREE Row *rows = NULL;
    size_t row_count = 0;
    Table *table = report_table(report, "%s", "");
    TABLE_COLUMNS(table, ALIGN_LEFT, "case", "unit");
    for (size_t i = 0; i < count; i++) {
        section_column(table, sections[i]);
        records_select(records, sections[i]);
        for (const cJSON *record; (record = records_next(records));) {
            if (record_static(record) || !(record_ok(record) || record_failed(record)))
                continue;
            SCOPED_FREE char *key = xformat("%s %s", record_case_id(record).text, record_data_hash(record));
            size_t index = names_add(&keys, key);
            if (index == row_count)
                *PUSH(rows, row_count) = (Row){record_case_name(record), xstrdup(json_text(record, "unit")),
                                               xcalloc(count, sizeof(ShortText))};
            ShortText *cell = &rows[index].cells[i];
            if (record_ok(record))
                snprintf(cell->text, sizeof cell->text, "%.2f", json_number(record, "value"));
            else
                snprintf(cell->text, sizeof cell->text, "%s", json_text(record, "status"));
        }
    }
    for (size_t row = 0; row < row_count; row++) {
        TABLE_ROW(table, rows[row].name, rows[row].unit);
        for (size_t i = 0; i < count; i++)
            table_cell(table, "%s", *rows[row].cells[i].text ? rows[row].cells[i].text : "-");
        free(rows[row].name);
        free(rows[row].unit);
        free(rows[row].cells);
    }
}
