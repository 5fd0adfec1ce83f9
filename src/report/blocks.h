// A Report from the inside, for its renderers. Every string is valid UTF-8, and only a listing has control characters.
#pragma once

#include "report/report.h"

struct Table {
    Strings headers;
    Align *aligns;
    size_t column_count;
    Strings *rows;
    size_t row_count;
    struct ShortCell *short_cells; // in the order of the cells
    size_t short_count;
};

typedef struct ShortCell {
    size_t row, column;
    char *text;
} ShortCell;

typedef enum { BLOCK_HEADING, BLOCK_TEXT, BLOCK_LISTING, BLOCK_TABLE } BlockKind;

typedef struct {
    BlockKind kind;
    char *text; // a table's title
    Table *table;
    char *label;  // of a paragraph, or NULL
    bool follows; // another paragraph with that label
} Block;

static inline const char *row_cell(const Strings *row, size_t column) {
    return column < row->count ? row->items[column] : "";
}

void render_plain(const Block *block, Text *out);
void render_markdown(const Block *block, Text *out);
void render_latex(const Block *block, Text *out);
