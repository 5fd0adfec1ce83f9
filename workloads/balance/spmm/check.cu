// Makes SpMM's inputs and its reference on the device: see check.c.
#include "workloads/balance/products/numbers.cuh"
#include "workloads/balance/spmm/check.h"

// Test numbers are normal and exact in every type.
template <class T> __device__ void put(T *to, float number) {
    *to = number;
}
__device__ void put(BF16 *to, float number) {
    to->bits = __float_as_uint(number) >> 16;
}
__device__ void put(F16 *to, float number) {
    to->bits = (number < 0) << 15 | __float_as_uint(fabsf(number) * 0x1p-112f) >> 13;
}

extern "C" __global__ void fill_inputs(SpmmCheck check) {
    long long i = (long long)blockIdx.x * CHECK_THREADS + threadIdx.x;
    if (i < check.cols * check.dense_columns) {
        long long index = check.column_major ? i % check.cols * check.dense_columns + i / check.cols : i;
        put((Stored *)check.x + i, test_number(&check.data, check.data.x_key, index));
    }
    if (check.data.exact && i < check.nnz)
        put((Stored *)check.values + i, test_number(&check.data, check.data.values_key, i));
}

// A sum with its rounding errors kept beside it, as good as one in twice the precision (Ogita, Rump and Oishi, 2005).
struct Total {
    double sum, error, magnitude;

    __device__ void add(double term) {
        double next = __dadd_rn(sum, term), taken = next - sum;
        error += (sum - (next - taken)) + (term - taken);
        sum = next;
    }
};

__device__ long long row_start(const SpmmCheck &check, long long row) {
    return check.wide ? ((const long long *)check.offsets)[row] : ((const int *)check.offsets)[row];
}

__device__ Total add_products(const SpmmCheck &check, long long row, int k, int first, int step) {
    Total total = {};
#pragma unroll 4
    for (long long i = row_start(check, row) + first, end = row_start(check, row + 1); i < end; i += step) {
        double value = (Real)((const Stored *)check.values)[i];
        double x = test_number(&check.data, check.data.x_key, (long long)check.columns[i] * check.dense_columns + k);
        double term = __dmul_rn(value, x);
        total.add(term);
        total.error += fma(value, x, -term);
        total.magnitude += fabs(term);
    }
    return total;
}

__device__ void expect(const SpmmCheck &check, long long row, int k, Total total) {
    double sum = total.sum + total.error, operations = row_start(check, row + 1) - row_start(check, row) + 2;
    double growth = operations * check.log_growth; // of which exp(x) - 1 is wanted, and loses nothing below 1e-4
    growth = growth < 1e-4 ? growth * (1 + growth / 2) : exp(growth) - 1;
    long long place = check.column_major ? k * check.rows + row : row * check.dense_columns + k;
    check.expected[place] = sum;
    check.bounds[place] = growth * total.magnitude + operations * check.underflow;
    if (k != anchor_column(row, check.dense_columns))
        return;
    // The CPU's sums have at least 64 bits, and each side rounds once to 53.
    double magnitude = check.anchors[2 * row + 1], lost = operations * 0x1p-1022;
    if (!(fabs(sum - check.anchors[2 * row]) <= (0x1p-51 + operations * 0x1p-63) * magnitude + lost &&
          fabs(total.magnitude - magnitude) <= operations * 0x1p-51 * magnitude + lost))
        *check.disagrees = 1;
}

extern "C" __global__ void expect_short_rows(SpmmCheck check) {
    long long i = (long long)blockIdx.x * CHECK_THREADS + threadIdx.x, row = i / check.dense_columns;
    int k = (int)(i % check.dense_columns);
    if (row < check.rows && row_start(check, row + 1) - row_start(check, row) <= CHECK_LONG_ROW)
        expect(check, row, k, add_products(check, row, k, 0, 1));
}

// A block for each column of each long row.
extern "C" __global__ void expect_long_rows(SpmmCheck check) {
    __shared__ Total parts[CHECK_THREADS];
    int row = check.long_rows[blockIdx.x];
    Total total = add_products(check, row, blockIdx.y, threadIdx.x, CHECK_THREADS);
    for (int half = CHECK_THREADS / 2; half > 0; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half)
            parts[threadIdx.x] = total;
        __syncthreads();
        if (threadIdx.x < half) {
            Total other = parts[threadIdx.x + half];
            total.add(other.sum);
            total.error += other.error;
            total.magnitude += other.magnitude;
        }
    }
    if (threadIdx.x == 0)
        expect(check, row, blockIdx.y, total);
}
