// A kernel that you already have, timed beside the schedules. Only the function at the end is there for gpuchar.
//
//     gpuchar sweep --baseline examples/sweep/my_spmv.cu

// A warp for each row.
__global__ void my_spmv(int rows, const int *offsets, const int *columns, const float *values, const float *x,
                        float *y) {
    int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (int i = offsets[row] + threadIdx.x % 32; i < offsets[row + 1]; i += 32)
        sum += values[i] * x[columns[i]];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(0xFFFFFFFF, sum, step);
    if (threadIdx.x % 32 == 0)
        y[row] = sum;
}

#include <gpuchar/baseline.cuh>

void baseline(const gpuchar::Operands<float> &a) {
    my_spmv<<<a.rows / 8 + 1, 256>>>(a.rows, a.offsets, a.columns, a.values, a.x, a.y);
}
