// One step of the acoustic wave equation in FP64, with a Laplacian of order 16. As in Micikevicius's "3D Finite
// Difference Computation on GPUs using CUDA", a block marches along z with the plane in shared memory and the planes
// before and behind it in registers. A thread takes four rows.
#include "workloads/spill/heavy/shapes.h"

constexpr int R = WAVE_RADIUS, ROWS = WAVE_ROWS_PER_THREAD, TILE_Y = WAVE_BLOCK_Y * ROWS;

__constant__ double weights[R + 1];

// `now` has a halo of R on every side, and the other fields have none. The sides are whole numbers of tiles.
extern "C" __global__ void __launch_bounds__(WAVE_BLOCK_X *WAVE_BLOCK_Y)
    wave(int side, const double *__restrict__ now, const double *__restrict__ before, const double *__restrict__ speeds,
         double *__restrict__ next) {
    __shared__ double tile[TILE_Y + 2 * R][WAVE_BLOCK_X + 2 * R];
    int x = threadIdx.x, y = threadIdx.y * ROWS, pitch = side + 2 * R, plane = pitch * pitch;
    int left = blockIdx.x * WAVE_BLOCK_X, top = blockIdx.y * TILE_Y, front = blockIdx.z * WAVE_PLANES;
    const double *own = now + front * plane + (top + y + R) * pitch + left + x + R;
    int cell = (front * side + top + y) * side + left + x;

    double queue[ROWS][2 * R + 1];
#pragma unroll
    for (int k = 1; k <= 2 * R; k++)
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            queue[row][k] = own[(k - 1) * plane + row * pitch];
    own += R * plane;

    for (int z = 0; z < WAVE_PLANES; z++, own += plane, cell += side * side) {
        __syncthreads();
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
#pragma unroll
            for (int k = 0; k < 2 * R; k++)
                queue[row][k] = queue[row][k + 1];
            queue[row][2 * R] = own[R * plane + row * pitch];
            tile[y + row + R][x + R] = queue[row][R];
            int halo_y = y < R ? -R : R;
            tile[y + row + R + halo_y][x + R] = own[(row + halo_y) * pitch];
            if (x < R || x >= WAVE_BLOCK_X - R) {
                int halo_x = x < R ? -R : R;
                tile[y + row + R][x + R + halo_x] = own[row * pitch + halo_x];
            }
        }
        __syncthreads();
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            double laplacian = 3 * weights[0] * queue[row][R];
#pragma unroll
            for (int k = 1; k <= R; k++)
                laplacian += weights[k] * (queue[row][R - k] + queue[row][R + k] + tile[y + row + R - k][x + R] +
                                           tile[y + row + R + k][x + R] + tile[y + row + R][x + R - k] +
                                           tile[y + row + R][x + R + k]);
            int at = cell + row * side;
            next[at] = 2 * queue[row][R] - before[at] + speeds[at] * laplacian;
        }
    }
}
