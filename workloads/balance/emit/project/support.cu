// The kernels of planning that every variant needs.
#include "workloads/balance/emit/project/support.h"

#define FOR_EACH(i, count)                                                                                             \
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < (count);                                  \
         i += (long long)gridDim.x * blockDim.x)

static __device__ long long offset_at(const void *offsets, int wide, long long i) {
    return wide ? ((const long long *)offsets)[i] : ((const int *)offsets)[i];
}

template <class T> static __device__ void add_up(T *total, T value) {
    for (int flip = 16; flip > 0; flip /= 2)
        value += __shfl_xor_sync(~0u, value, flip);
    if (threadIdx.x % 32 == 0 && value != 0)
        atomicAdd(total, value);
}

extern "C" __global__ void survey(const void *offsets, int wide, const int *columns, long long rows, long long cols,
                                  long long nnz, MatrixSurvey *found) {
    MatrixSurvey own = {};
    own.bad_offsets = offset_at(offsets, wide, 0) != 0 || offset_at(offsets, wide, rows) != nnz;
    FOR_EACH(row, rows) {
        long long begin = offset_at(offsets, wide, row), end = offset_at(offsets, wide, row + 1);
        if (begin < 0 || begin > end || end > nnz) {
            own.bad_offsets++;
            continue;
        }
        own.max_row = max(own.max_row, (unsigned long long)(end - begin));
        own.empty_rows += begin == end;
        own.squared_lengths += (double)(end - begin) * (double)(end - begin);
        own.not_upper += begin < end && columns[begin] <= row;
        own.row_descents += 0 < begin && begin < end && columns[begin] <= columns[begin - 1];
    }
    FOR_EACH(i, nnz) {
        own.bad_columns += columns[i] < 0 || columns[i] >= cols;
        own.descents += i > 0 && columns[i] <= columns[i - 1];
    }
    if (own.max_row > found->max_row)
        atomicMax(&found->max_row, own.max_row);
    add_up(&found->empty_rows, own.empty_rows);
    add_up(&found->bad_offsets, own.bad_offsets);
    add_up(&found->bad_columns, own.bad_columns);
    add_up(&found->descents, own.descents);
    add_up(&found->row_descents, own.row_descents);
    add_up(&found->not_upper, own.not_upper);
    add_up(&found->squared_lengths, own.squared_lengths);
}

// To the other width.
extern "C" __global__ void convert_offsets(const void *from, int wide, void *to, long long count) {
    FOR_EACH(i, count) {
        if (wide)
            ((int *)to)[i] = (int)offset_at(from, wide, i);
        else
            ((long long *)to)[i] = offset_at(from, wide, i);
    }
}

extern "C" __global__ void count_columns(const int *columns, long long nnz, unsigned *counts) {
    FOR_EACH(i, nnz) atomicAdd(counts + columns[i], 1u);
}

// The share of its rank that each vertex gives a neighbour, and what that is at the start.
extern "C" __global__ void share_ranks(const unsigned *degrees, long long vertices, int f64, void *shares,
                                       void *given) {
    FOR_EACH(vertex, vertices) {
        double share = 1.0 / max(degrees[vertex], 1u), first = share / (double)vertices;
        if (f64) {
            ((double *)shares)[vertex] = share;
            ((double *)given)[vertex] = first;
        } else {
            ((float *)shares)[vertex] = (float)share;
            ((float *)given)[vertex] = (float)first;
        }
    }
}
