// The one function of the shared library that a user's baseline becomes. It is C as well as CUDA C++.
#pragma once

typedef enum {
    BASELINE_FITS, // whether `baseline` takes the types that it was compiled for
    BASELINE_ANY,  // whether it takes any
    BASELINE_SETUP,
    BASELINE_RUN,
    BASELINE_FREE,
} BaselineStep;

typedef struct {
    long long rows, cols, nnz;
    unsigned long long offsets, columns, values, x, y;
    int dense_columns, column_major, source;
    char failure[256]; // "" unless the step left an error of CUDA's, or threw
} BaselineCall;

// Gives whether the file has a function for the step.
typedef int BaselineEntry(BaselineStep step, BaselineCall *call);
