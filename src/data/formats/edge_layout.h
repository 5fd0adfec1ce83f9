// Which columns of an edge list hold what, and how its rows divide into them.
#pragma once

#include "data/formats/formats.h"

enum { MAX_COLUMNS = 32, NO_COLUMN = -1 };

typedef struct {
    char separator;        // a comma, semicolon or tab; a space stands for any run of blanks
    bool from_spreadsheet; // so a weight may have a decimal comma
    int source, target, weight;
    int label;    // where a weight would be, the first row has a word. No later row may have a number there.
    int columns;  // the most that a row may have
    int64_t line; // the row that set that number
} EdgeLayout;

// Splits a row into at most `most` cells, without their quotes and blanks. Empty cells at the end do not count.
int split_row(Span line, char separator, Span *cells, int most);

// Whether a cell is text that could not be a weight, however spelled.
bool is_word(Span cell);

// Reads any title and header rows, and leaves the scanner at the first edge.
bool find_edge_layout(Scanner *scanner, Preview *preview, EdgeLayout *layout, Error *err);
