// C = A B in FP32, row-major. A block makes a tile of 128 x 128 and a thread 8 x 16 of it, and the next slices of A and
// B are fetched into registers while the present ones are multiplied. The bounds ask for three blocks on an SM.
#include "workloads/spill/heavy/shapes.h"

constexpr int ROWS = 8, COLUMNS = 16, FETCHES = SGEMM_TILE * SGEMM_DEPTH / 4 / SGEMM_BLOCK;

// The matrices are whole numbers of tiles.
extern "C" __global__ void __launch_bounds__(SGEMM_BLOCK, 3)
    sgemm(int width, int depth, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
    __shared__ __align__(16) float a_tile[SGEMM_DEPTH][SGEMM_TILE + 4];
    __shared__ __align__(16) float b_tile[SGEMM_DEPTH][SGEMM_TILE];
    int thread = threadIdx.x, row = thread / 8 * 4, column = thread % 8 * 4;
    a += (blockIdx.y * SGEMM_TILE + thread / 4) * depth + thread % 4 * 4;
    b += thread / 32 * width + blockIdx.x * SGEMM_TILE + thread % 32 * 4;

    float sums[ROWS][COLUMNS] = {};
    float4 a_next[FETCHES], b_next[FETCHES];
#pragma unroll
    for (int i = 0; i < FETCHES; i++) {
        a_next[i] = *(const float4 *)(a + 32 * i * depth);
        b_next[i] = *(const float4 *)(b + 4 * i * width);
    }
    for (int done = SGEMM_DEPTH; done <= depth; done += SGEMM_DEPTH) {
#pragma unroll
        for (int i = 0; i < FETCHES; i++) {
            a_tile[thread % 4 * 4][thread / 4 + 32 * i] = a_next[i].x;
            a_tile[thread % 4 * 4 + 1][thread / 4 + 32 * i] = a_next[i].y;
            a_tile[thread % 4 * 4 + 2][thread / 4 + 32 * i] = a_next[i].z;
            a_tile[thread % 4 * 4 + 3][thread / 4 + 32 * i] = a_next[i].w;
            *(float4 *)&b_tile[thread / 32 + 4 * i][thread % 32 * 4] = b_next[i];
        }
        __syncthreads();
        if (done < depth) {
#pragma unroll
            for (int i = 0; i < FETCHES; i++) {
                a_next[i] = *(const float4 *)(a + 32 * i * depth + done);
                b_next[i] = *(const float4 *)(b + (4 * i + done) * width);
            }
        }
#pragma unroll
        for (int k = 0; k < SGEMM_DEPTH; k++) {
            float left[ROWS], right[COLUMNS];
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                left[i] = a_tile[k][row + i / 4 * 64 + i % 4];
#pragma unroll
            for (int j = 0; j < COLUMNS; j++)
                right[j] = b_tile[k][column + j / 4 * 32 + j % 4];
#pragma unroll
            for (int i = 0; i < ROWS; i++)
#pragma unroll
                for (int j = 0; j < COLUMNS; j++)
                    sums[i][j] += left[i] * right[j];
        }
        __syncthreads();
    }

    c += (blockIdx.y * SGEMM_TILE + row) * width + blockIdx.x * SGEMM_TILE + column;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
#pragma unroll
        for (int j = 0; j < COLUMNS; j += 4)
            *(float4 *)(c + (i / 4 * 64 + i % 4) * width + j * 8) =
                make_float4(sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]);
}
