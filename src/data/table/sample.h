// The first rows of a table, from which its layout is judged.
#pragma once

#include "data/table/cells.h"

enum {
    SAMPLE_ROWS = 256,
    CONVINCING_ROWS = 5, // fewer may fit a pattern by chance
};

typedef struct {
    Span text; // trimmed
    int64_t line;
    bool after_tab; // it began with one, as under an empty first name
} Row;

typedef struct {
    Row rows[SAMPLE_ROWS]; // without comments and empty rows
    int count;
    char separator; // that of most rows
    int first;      // the first row that is an edge. The questions about columns are about the rows from it on.
} Sample;

// `lines` starts after line `line`.
void sample_table(Span lines, int64_t line, Sample *sample);

// `cells` has room for MAX_COLUMNS + 1.
int sample_cells(const Sample *sample, int row, Span *cells);
int sample_width(const Sample *sample, int row);

// The share of the edges whose cell in this column passes the test.
double column_share(const Sample *sample, int column, bool (*test)(Span cell));

// Whether it holds 0, 1, 2… or 1, 2, 3…
bool column_counts_up(const Sample *sample, int column);

// Whether a cell of one column is in the other on another row, as the vertices of a graph are.
bool columns_meet(const Sample *sample, int one, int other);

static inline bool column_repeats(const Sample *sample, int column) {
    return columns_meet(sample, column, column);
}

// Whether the first column has the row numbers of a headerless table, as far as its values can say.
bool looks_numbered(const Sample *sample);

// Whether any cell of the rows from `from` on is `cell`.
bool sample_holds(const Sample *sample, int from, Span cell);
