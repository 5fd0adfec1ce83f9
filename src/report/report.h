// Text and tables for people. A suite fills a Report; the command renders it as a plain table, Markdown or LaTeX, and
// escapes every string for that format.
#pragma once

#include "report/export.h"

typedef struct Report Report;
typedef struct Table Table;

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } Align;

void report_text(Report *report, const char *format, ...) PRINTF_LIKE(2); // a paragraph, wrapped at 100 columns
void report_listing(Report *report, const char *text);                    // code, kept as it is

// Add the columns, then table_row and the cells of each row; a short row is padded. A table with no row is left out.
Table *report_table(Report *report, const char *title_format, ...) PRINTF_LIKE(2);
void table_column(Table *table, Align align, const char *format, ...) PRINTF_LIKE(3);
void table_row(Table *table);
void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2);
void table_number(Table *table, double value, int decimals); // "-" for NaN

// A shorter text for the last cell, which only the plain table for a terminal uses.
void table_shorten(Table *table, const char *text);

// Several columns of one alignment, and a new row that starts with these cells. Lists end at the first NULL.
#define TABLE_COLUMNS(table, align, ...) table_columns(table, align, (const char *const[]){__VA_ARGS__, NULL})
#define TABLE_ROW(table, ...) table_row_of(table, (const char *const[]){__VA_ARGS__, NULL})
void table_columns(Table *table, Align align, const char *const *headers);
void table_row_of(Table *table, const char *const *cells);

// The rest is for the commands, and for tests.

Report *report_create(void);
void report_release(Report **address);
#define SCOPED_REPORT SCOPED(report_release)

void report_heading(Report *report, const char *format, ...) PRINTF_LIKE(2);

// The paragraphs that follow are set close together beside this short label, until the next; NULL is none.
void report_label(Report *report, const char *label);

// Whether a paragraph has been added under the present label.
bool report_label_used(const Report *report);

// In a data format, each row of a table is an object with the field `table`, and each paragraph one with `text`.
bool report_write(const Report *report, Format format, FILE *out, Error *err);

// The report in a format for people. The caller frees it.
char *report_render(const Report *report, Format format);
