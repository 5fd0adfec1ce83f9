// What host code knows of a unit of device code. It is C as well as CUDA C++.
#pragma once

// A unit's kernels, in a list that ends with {0}.
typedef struct {
    const char *name;
    const void *function;
} KernelEntry;

// What support.cu finds of a matrix.
typedef struct {
    unsigned long long max_row, empty_rows;
    unsigned long long bad_offsets, bad_columns;
    unsigned long long descents, row_descents; // places where a column is no greater than the last; those between rows
    unsigned long long not_upper;              // rows that start on or below the diagonal
    double squared_lengths;
} MatrixSurvey;

enum { SUPPORT_THREADS = 256 };
