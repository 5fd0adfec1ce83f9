// Kernel arguments of the sweep, declared once for host and device.
#pragma once

#include "gpuchar/shared.h"

// A schedule's view of the matrix. The host sizes the grid and the scratch from the answer of `measure`.
typedef struct {
    DEVICE_POINTER(const void) offsets;
    long long count, atoms;
    int resident_blocks;
    DEVICE_POINTER(char) scratch;
    long long scratch_bytes; // for each slice of the work (blockIdx.y)
    DEVICE_POINTER(unsigned) error;
} TilesArgument;

typedef struct {
    long long blocks, scratch_bytes, phases;
} ScheduleNeeds;

// A number of the type that sums have. Device code reads it with scalar_value.
typedef union {
    float f32;
    double f64;
} Scalar;

#ifdef __CUDACC__
template <class Sum> static __device__ __forceinline__ Sum scalar_value(const Scalar &scalar) {
    return sizeof(Sum) == sizeof(double) ? (Sum)scalar.f64 : (Sum)scalar.f32;
}

// Stores alpha total + beta y. As in BLAS, y is not read where beta is 0.
template <class Sum, class Stored>
static __device__ __forceinline__ void store_scaled(Stored *y, Sum total, const Scalar &alpha, const Scalar &beta) {
    total *= scalar_value<Sum>(alpha);
    if (scalar_value<Sum>(beta) != 0)
        total += scalar_value<Sum>(beta) * (Sum)*y;
    *y = (Stored)total;
}
#endif

// Workloads read the fields that they know. The first four are MatrixWork.
typedef struct {
    DEVICE_POINTER(const int) columns;
    DEVICE_POINTER(const Real) values;
    DEVICE_POINTER(const Real) x;
    DEVICE_POINTER(Real) y;
    Scalar alpha, beta; // a product is y = alpha A x + beta y; the sweep times 1 and 0
    union {
        struct {
            int x_stride, y_stride; // between their rows or, in column order, their columns
        } spmm;
        struct {
            DEVICE_POINTER(Real) next_x;
            DEVICE_POINTER(const Real) shares; // of its rank that a vertex gives each neighbour
            double base, damping;
        } pagerank;
        struct {
            DEVICE_POINTER(const unsigned short) steps; // a column, less a base of its group
            DEVICE_POINTER(const int) bases;            // two for each group
        } narrow;
        struct {
            DEVICE_POINTER(void) labels; // the result: depths or distances
            DEVICE_POINTER(void) totals; // optional: see traversal/arguments.h
            DEVICE_POINTER(void) trace;  // the same
            int source;
        } traversal;
    };
} WorkArgument;

enum { NARROW_GROUP_ATOMS = 128 };

// One array to compare with what the CPU expects.
typedef struct {
    DEVICE_POINTER(const void) actual;
    DEVICE_POINTER(const double) expected;
    DEVICE_POINTER(const double) bounds; // NULL for equality
    long long count;
    int type; // a ResultType
} Comparison;

typedef enum { ELEMENT_F32, ELEMENT_F64, ELEMENT_I32 } ResultType;
