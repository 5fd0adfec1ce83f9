// What host code knows of support.cu.
#pragma once

// What `survey` finds of a matrix.
typedef struct {
    unsigned long long max_row, empty_rows;
    unsigned long long bad_offsets, bad_columns;
    unsigned long long descents, row_descents; // places where a column is no greater than the last; those between rows
    unsigned long long not_upper;              // rows that start on or below the diagonal
    double squared_lengths;
} MatrixSurvey;

enum { SUPPORT_THREADS = 256 };

#define SUPPORT_KERNELS "survey", "convert_offsets", "count_columns", "share_ranks"
