// SpMM with lanes across the columns, for host and device. See spans.cu.
#pragma once

#include "workloads/balance/spmm/dense.h"

enum { JOIN_THREADS = 512, MOST_WARP_PARTS = 32, BATCH_ENTRIES = 4 };

// The most entries that a span's start moves back.
#define SPAN_SLACK(items) ((items) > 1 ? 63 : 31)

typedef struct {
    int entry, row;
} SpanStart;

// The spans from `first` up to `last` have left parts of the row in which `last` starts.
typedef struct {
    int first, last;
} CutRow;

typedef struct {
    DEVICE_POINTER(const int) offsets;
    int rows, nnz, count;
    int cut_counts[2];                // of rows with few parts and with many
    DEVICE_POINTER(SpanStart) starts; // and the end
    DEVICE_POINTER(CutRow) cut_rows;  // the former from the front of `count` places, the latter from the back
    DEVICE_POINTER(Real) parts;
} Spans;
