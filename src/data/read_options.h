// What goes into a reader besides the file, and what comes out besides the matrix.
#pragma once

#include "base/text.h"

// What the user said of the files, by the flags of these names. Each is NULL where it was not given.
typedef struct {
    const char *input_format, *edge_columns, *first_row, *vertex_ids;
} ReadOptions;

// What a reader has to tell besides the matrix.
typedef struct {
    bool renumbered;    // its vertices do not have the numbers that the file gave them
    char guesses[1016]; // how a table was understood; "" where that took no guess
} Remarks;

void list_format_names(Strings *names);
