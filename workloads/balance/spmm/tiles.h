// SpMM through tiles of X in shared memory, for host and device. See tiles.cu and tensor.cu.
#pragma once

#include "workloads/balance/spmm/dense.h"

enum { DENSE_TILE_COLUMNS = 128 }; // of A, in tensor.cu

// A's columns are split into `splits` ranges, each of a few tiles.
typedef struct {
    DEVICE_POINTER(const int) offsets;
    int rows, cols, slices, splits, split_columns, tile_rows;
    DEVICE_POINTER(int) starts; // by split and row: the first entry in that range
    DEVICE_POINTER(Real) parts; // by split, where there are several: its Y
} XTiles;
