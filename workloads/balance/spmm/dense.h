// The dense matrices as SpMM's own kernels take them, for host and device. See dense.cuh.
#pragma once

#include "gpuchar/shared.h"
#include "workloads/balance/arguments.h"

enum { TRANSPOSED_CELLS = 4096 };

// Both are in row order.
typedef struct {
    DEVICE_POINTER(const int) columns;
    DEVICE_POINTER(const void) values;
    DEVICE_POINTER(const void) x;
    DEVICE_POINTER(Real) y;
    int width, x_stride, y_stride;
    Scalar alpha, beta;
} Operands;

#ifndef __CUDACC__
#include "workloads/balance/products/setup.h"

// Copies in row order, of those of the user's matrices that the kernels cannot take as they are.
typedef struct {
    DevicePointer x, y;
} DenseCopies;

// The numbers that a lane loads at once: 16 bytes of them, or fewer where a row of X has fewer.
int dense_piece(const Task *task);

// Sets PIECE, and RAGGED_Y where Y's rows are not made of whole pieces.
void dense_choose(const Task *task, int piece, Choice *choice);

int dense_stride(const Device *device); // the width, in whole pieces
bool dense_plan(Device *device, DenseCopies *copies, Error *err);

// A product is dense_before, kernels on the operands that it gives, and dense_after.
bool dense_before(Device *device, const DenseCopies *copies, const WorkArgument *work, Operands *operands, Error *err);
bool dense_after(Device *device, const DenseCopies *copies, const WorkArgument *work, Error *err);
#endif
