// One step of a D3Q27 lattice Boltzmann flow in FP64 on a periodic box: it pulls the populations from the neighbours,
// and collides them by the entropic model of Karlin, Bösch and Chikatamarla (Phys. Rev. E 90, 031302).
#include "workloads/spill/heavy/shapes.h"

// Direction q moves by -1, 0 or 1 along each axis: its three digits in base 3, less 1.
static __device__ constexpr int step_of(int q, int axis) {
    return (axis == 0 ? q : axis == 1 ? q / 3 : q / 9) % 3 - 1;
}

static __device__ constexpr double weight_of(int q) {
    return (step_of(q, 0) ? 1.0 : 4.0) * (step_of(q, 1) ? 1.0 : 4.0) * (step_of(q, 2) ? 1.0 : 4.0) / 216;
}

// The populations are [direction][z][y][x], and a block takes a run of cells.
extern "C" __global__ void __launch_bounds__(LBM_BLOCK, 4)
    lbm(int side, double beta, const double *__restrict__ from, double *__restrict__ to) {
    int cells = side * side * side, cell = blockIdx.x * LBM_BLOCK + threadIdx.x;
    int at[3] = {cell % side, cell / side % side, cell / side / side}, sources[3][3];
#pragma unroll
    for (int a = 0; a < 3; a++) {
        sources[a][0] = at[a] == side - 1 ? 0 : at[a] + 1;
        sources[a][1] = at[a];
        sources[a][2] = at[a] == 0 ? side - 1 : at[a] - 1;
    }

    double f[LBM_DIRECTIONS], density = 0, u[3] = {};
#pragma unroll
    for (int q = 0; q < LBM_DIRECTIONS; q++) {
        f[q] = from[q * cells + (sources[2][q / 9] * side + sources[1][q / 3 % 3]) * side + sources[0][q % 3]];
        density += f[q];
#pragma unroll
        for (int a = 0; a < 3; a++)
            if (step_of(q, a))
                u[a] += step_of(q, a) * f[q];
    }
    double factors[3][3];
#pragma unroll
    for (int a = 0; a < 3; a++) {
        u[a] /= density;
        double pressure = 1.0 / 3 + u[a] * u[a];
        factors[a][0] = (pressure - u[a]) / 2, factors[a][1] = 1 - pressure, factors[a][2] = (pressure + u[a]) / 2;
    }

    double equilibrium[LBM_DIRECTIONS], stress[3][3] = {};
#pragma unroll
    for (int q = 0; q < LBM_DIRECTIONS; q++) {
        equilibrium[q] = density * factors[0][q % 3] * factors[1][q / 3 % 3] * factors[2][q / 9];
#pragma unroll
        for (int a = 0; a < 3; a++)
#pragma unroll
            for (int b = a; b < 3; b++)
                if (step_of(q, a) && step_of(q, b))
                    stress[a][b] += step_of(q, a) * step_of(q, b) * (f[q] - equilibrium[q]);
    }

    double shear[LBM_DIRECTIONS], higher[LBM_DIRECTIONS], mixed = 0, square = 1e-30;
    double trace = (stress[0][0] + stress[1][1] + stress[2][2]) / 3;
#pragma unroll
    for (int q = 0; q < LBM_DIRECTIONS; q++) {
        double projection = -trace;
#pragma unroll
        for (int a = 0; a < 3; a++)
#pragma unroll
            for (int b = a; b < 3; b++)
                if (step_of(q, a) && step_of(q, b))
                    projection += (a == b ? 1 : 2) * step_of(q, a) * step_of(q, b) * stress[a][b];
        shear[q] = 4.5 * weight_of(q) * projection;
        higher[q] = f[q] - equilibrium[q] - shear[q];
        double scaled = higher[q] / equilibrium[q];
        mixed += shear[q] * scaled;
        square += higher[q] * scaled;
    }

    double gamma = 1 / beta - (2 - 1 / beta) * mixed / square;
#pragma unroll
    for (int q = 0; q < LBM_DIRECTIONS; q++)
        to[q * cells + cell] = f[q] - beta * (2 * shear[q] + gamma * higher[q]);
}
