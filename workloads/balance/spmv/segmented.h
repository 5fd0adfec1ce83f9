// SpMV by segmented sums over chunks of entries, for host and device. See segmented.cuh.
#pragma once

#include "gpuchar/shared.h"

enum { CHUNK_ENTRIES = 256, KEPT_PERIOD = 64 };

// A row's rank counts the rows before it that have entries.
typedef struct {
    DEVICE_POINTER(const int) offsets;
    int rows, nnz, chunks, warps;
    unsigned long long warp_chunks; // times 2^32, rounded up
    int ranked_rows;
    int kept;                         // of each KEPT_PERIOD chunks, so many are to stay in L2 until the next product
    DEVICE_POINTER(unsigned) ends;    // a bit for each entry: it is its row's last
    DEVICE_POINTER(int) row_list;     // the rows by rank, and then the empty ones; NULL where none is empty
    DEVICE_POINTER(int) first_ranks;  // of the row in which each warp starts
    DEVICE_POINTER(int) first_blocks; // the first with a part of the row in which each block starts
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
int kept_chunks(const Device *device, int64_t matrix_bytes);
#endif
