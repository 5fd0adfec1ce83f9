// SpMV by segmented sums over chunks of entries, for host and device. See segmented.cuh.
#pragma once

#include "gpuchar/shared.h"

// The buffers of an SM's warps stay under 32 KiB, since L1 loses what shared memory takes.
enum { CHUNK_ENTRIES = 256, WARP_BUFFER_BYTES = 768 };

typedef struct {
    int chunk, rank; // the latter of the row that it starts in
} WarpStart;

// A row's rank counts the rows before it that have entries.
typedef struct {
    DEVICE_POINTER(const int) offsets;
    int rows, nnz, chunks, warps;
    int ranked_rows;
    int kept;                                   // see kept_parts
    DEVICE_POINTER(unsigned) ends;              // a bit for each entry: it is its row's last
    DEVICE_POINTER(int) row_list;               // the rows by rank, and then the empty ones; NULL where none is empty
    DEVICE_POINTER(WarpStart) starts;           // and the end
    DEVICE_POINTER(int) first_blocks;           // the first with a part of the row in which each block starts
    DEVICE_POINTER(unsigned long long) carries; // each block's part of a row that a later one ends, or all ones
    DEVICE_POINTER(unsigned) error;
} Segments;

#ifndef __CUDACC__
#include "workloads/balance/products/setup.h"

typedef struct {
    Segments segments;
    KernelLaunch launch;
} Segmented;

extern const Variant segmented_variant;

bool segmented_plan(Device *device, Segmented *own, Error *err); // all but `kept`
#endif
