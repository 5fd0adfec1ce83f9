// Stiff mass-action kinetics in FP64, a cell to a thread, by the Rosenbrock method ROS2 of Verwer et al. (SIAM J. Sci.
// Comput. 20, 1456). As in generated solvers, everything is unrolled, and the Jacobian is factored in registers with no
// pivoting. The mechanism is made up, on the pattern of the NOx and HOx cycles.
#include "workloads/spill/heavy/shapes.h"

static __device__ constexpr int species_of(int reaction, int place) {
    constexpr int mechanism[REACTIONS][4] = MECHANISM;
    return mechanism[reaction][place];
}

static __device__ __forceinline__ void find_rates(const double *k, const double *y, double *rates) {
#pragma unroll
    for (int i = 0; i <= SPECIES; i++)
        rates[i] = 0;
#pragma unroll
    for (int r = 0; r < REACTIONS; r++) {
        double rate = k[r] * y[species_of(r, 0)] * y[species_of(r, 1)];
#pragma unroll
        for (int place = 0; place < 4; place++)
            rates[species_of(r, place)] += place < 2 ? -rate : rate;
    }
}

// The LU factors of I - scale J, with the diagonal inverted.
static __device__ __forceinline__ void factor(const double *k, const double *y, double scale,
                                              double (*lu)[SPECIES + 1]) {
#pragma unroll
    for (int i = 0; i <= SPECIES; i++)
#pragma unroll
        for (int j = 0; j <= SPECIES; j++)
            lu[i][j] = i == j;
#pragma unroll
    for (int r = 0; r < REACTIONS; r++) {
#pragma unroll
        for (int by = 0; by < 2; by++) {
            double slope = scale * k[r] * y[species_of(r, 1 - by)];
#pragma unroll
            for (int place = 0; place < 4; place++)
                lu[species_of(r, place)][species_of(r, by)] += place < 2 ? slope : -slope;
        }
    }
#pragma unroll
    for (int p = 0; p < SPECIES; p++) {
        lu[p][p] = 1 / lu[p][p];
#pragma unroll
        for (int i = p + 1; i < SPECIES; i++) {
            lu[i][p] *= lu[p][p];
#pragma unroll
            for (int j = p + 1; j < SPECIES; j++)
                lu[i][j] -= lu[i][p] * lu[p][j];
        }
    }
}

static __device__ __forceinline__ void solve(const double (*lu)[SPECIES + 1], double *x) {
#pragma unroll
    for (int i = 0; i < SPECIES; i++)
#pragma unroll
        for (int j = 0; j < i; j++)
            x[i] -= lu[i][j] * x[j];
#pragma unroll
    for (int i = SPECIES - 1; i >= 0; i--) {
#pragma unroll
        for (int j = i + 1; j < SPECIES; j++)
            x[i] -= lu[i][j] * x[j];
        x[i] *= lu[i][i];
    }
}

// The arrays are [reaction][cell] and [species][cell].
extern "C" __global__ void chemistry(int cells, int steps, double dt, const double *__restrict__ constants,
                                     const double *__restrict__ before, double *__restrict__ after) {
    int cell = blockIdx.x * blockDim.x + threadIdx.x;
    if (cell >= cells)
        return;
    double k[REACTIONS], y[SPECIES + 1];
#pragma unroll
    for (int r = 0; r < REACTIONS; r++)
        k[r] = constants[r * cells + cell];
#pragma unroll
    for (int i = 0; i <= SPECIES; i++)
        y[i] = i < SPECIES ? before[i * cells + cell] : 1;

    for (int step = 0; step < steps; step++) {
        double lu[SPECIES + 1][SPECIES + 1], first[SPECIES + 1], second[SPECIES + 1], midway[SPECIES + 1];
        factor(k, y, 1.7071067811865475 * dt, lu);
        find_rates(k, y, first);
        solve(lu, first);
#pragma unroll
        for (int i = 0; i <= SPECIES; i++)
            midway[i] = i < SPECIES ? y[i] + dt * first[i] : 1;
        find_rates(k, midway, second);
#pragma unroll
        for (int i = 0; i < SPECIES; i++)
            second[i] -= 2 * first[i];
        solve(lu, second);
#pragma unroll
        for (int i = 0; i < SPECIES; i++)
            y[i] += dt * (1.5 * first[i] + 0.5 * second[i]);
    }
#pragma unroll
    for (int i = 0; i < SPECIES; i++)
        after[i * cells + cell] = y[i];
}
