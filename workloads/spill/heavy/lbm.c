#include "workloads/spill/heavy/shapes.h"
#include "workloads/spill/kernels.h"

enum { FROM, TO };
static const double BETA = 0.95;

// Sets the direction's step along each axis, and gives its weight.
static double direction(int q, int steps[3]) {
    double weight = 1;
    for (int axis = 0; axis < 3; axis++, q /= 3) {
        steps[axis] = q % 3 - 1;
        weight *= steps[axis] ? 1.0 / 6 : 2.0 / 3;
    }
    return weight;
}

// A fluid near rest, with each population off by up to 5%.
static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int side = small ? 8 : 128;
    size_t cells = (size_t)side * side * side;
    double beta = BETA, *from = xcalloc(LBM_DIRECTIONS * cells, sizeof *from);
    for (int q = 0; q < LBM_DIRECTIONS; q++) {
        double weight = direction(q, (int[3]){0});
        element_fill_random(TYPE_F64, from + q * cells, cells, 0.95 * weight, 1.05 * weight, seed + q);
    }
    invocation->grid.x = (unsigned)(cells / LBM_BLOCK);
    INVOCATION_SCALAR(invocation, side);
    INVOCATION_SCALAR(invocation, beta);
    invocation_input(invocation, "from", TYPE_F64, LBM_DIRECTIONS * cells, from);
    invocation_output(invocation, "to", TYPE_F64, LBM_DIRECTIONS * cells);
}

static void find_equilibrium(const double *f, double *equilibrium) {
    double density = 0, momentum[3] = {0};
    for (int q = 0, c[3]; q < LBM_DIRECTIONS; q++) {
        direction(q, c);
        density += f[q];
        for (int axis = 0; axis < 3; axis++)
            momentum[axis] += c[axis] * f[q];
    }
    for (int q = 0, c[3]; q < LBM_DIRECTIONS; q++) {
        equilibrium[q] = density * direction(q, c);
        for (int axis = 0; axis < 3; axis++) {
            double u = momentum[axis] / density;
            equilibrium[q] *= 1 + 3 * c[axis] * u + 1.5 * (3 * c[axis] * c[axis] - 1) * u * u;
        }
    }
}

// The part of f - equilibrium that the second Hermite polynomials carry.
static double shear_part(int q, const double *f, const double *equilibrium) {
    int c[3], other[3];
    double weight = direction(q, c), sum = 0;
    for (int p = 0; p < LBM_DIRECTIONS; p++) {
        direction(p, other);
        int dot = c[0] * other[0] + c[1] * other[1] + c[2] * other[2];
        sum += (dot * dot - (abs(other[0]) + abs(other[1]) + abs(other[2])) / 3.0) * (f[p] - equilibrium[p]);
    }
    return 4.5 * weight * sum;
}

static bool population_is_right(const Invocation *invocation, size_t item, Error *err) {
    const double *from = invocation->buffers[FROM].initial, *to = invocation->buffers[TO].result;
    int side = argument_int(invocation, 0), cells = side * side * side;
    double f[LBM_DIRECTIONS], equilibrium[LBM_DIRECTIONS], shear[LBM_DIRECTIONS], mixed = 0, square = 0;
    for (int q = 0, c[3]; q < LBM_DIRECTIONS; q++) {
        direction(q, c);
        int source = q * cells;
        for (int axis = 0, stride = 1; axis < 3; axis++, stride *= side)
            source += ((int)item / stride + side - c[axis]) % side * stride;
        f[q] = from[source];
    }
    find_equilibrium(f, equilibrium);
    for (int q = 0; q < LBM_DIRECTIONS; q++) {
        shear[q] = shear_part(q, f, equilibrium);
        double higher = f[q] - equilibrium[q] - shear[q];
        mixed += shear[q] * higher / equilibrium[q];
        square += higher * higher / equilibrium[q];
    }
    size_t q = item / (size_t)cells;
    double gamma = 1 / BETA - (2 - 1 / BETA) * mixed / square;
    return expect_near("the population", to[item],
                       f[q] - BETA * (2 * shear[q] + gamma * (f[q] - equilibrium[q] - shear[q])), 1e-13, err);
}

const SpillKernel lbm_kernel = {
    .name = "lbm",
    .summary = "A step of entropic D3Q27 lattice Boltzmann in FP64, on 128 x 128 x 128 cells",
    .heavy = true,
    .block = {LBM_BLOCK},
    .device_bytes = 2.3e9,
    .generate = generate,
    .item_is_right = population_is_right,
    .item_bytes = sizeof(double),
    .sample_items = 1 << 15,
};
