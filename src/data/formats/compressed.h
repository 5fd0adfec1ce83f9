// The entries of a matrix that a file stores by rows or by columns.
#pragma once

#include "data/assemble.h"

typedef struct {
    Shape shape;
    bool by_columns;
    const int64_t *offsets; // from 0; one more than there are rows, or columns
    const int64_t *indices; // from 0; shape.nnz of them
    const double *values;   // NULL in a pattern
    int value_stride;       // 2 where imaginary parts lie between them
} Compressed;

// Refuses offsets that do not rise from 0 to the number of entries, and an index out of range.
bool compressed_entries(const Compressed *matrix, Blocks *blocks, Error *err);

// Adds an entry to the last block, or to a new one.
void blocks_append(Blocks *blocks, Position at, const double *value);
