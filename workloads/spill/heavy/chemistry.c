#include "workloads/spill/heavy/shapes.h"
#include "workloads/spill/kernels.h"

#include <math.h>

enum { CONSTANTS, BEFORE, AFTER };
static const double DT = 0.05;
static const int mechanism[REACTIONS][4] = MECHANISM;

// The radicals' decays are up to 10,000 times as fast as the rest, which makes it stiff.
static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int cells = small ? 200 : 1 << 18, steps = 16;
    double dt = DT;
    invocation->grid.x = (unsigned)ceil_div(cells, CHEMISTRY_BLOCK);
    INVOCATION_SCALAR(invocation, cells);
    INVOCATION_SCALAR(invocation, steps);
    INVOCATION_SCALAR(invocation, dt);
    double *constants = random_input(invocation, "constants", TYPE_F64, (size_t)REACTIONS * cells, 0.5, 1, seed);
    for (int cell = 0; cell < cells; cell++) {
        constants[cells + cell] *= 1e4;
        constants[5 * cells + cell] *= 1e2;
    }
    random_input(invocation, "before", TYPE_F64, (size_t)SPECIES * cells, 0.1, 1, seed);
    invocation_output(invocation, "after", TYPE_F64, (size_t)SPECIES * cells);
}

static void add_rates(const double *k, const double *y, double *rates) {
    for (int r = 0; r < REACTIONS; r++)
        for (int place = 0; place < 4; place++)
            rates[mechanism[r][place]] += (place < 2 ? -1 : 1) * k[r] * y[mechanism[r][0]] * y[mechanism[r][1]];
}

// Solves (I - gamma dt J) x = x by Gauss-Jordan elimination. The rates are quadratic, so a central difference gives J.
static void solve(const double *k, const double *y, double *x) {
    double matrix[SPECIES][SPECIES];
    for (int j = 0; j < SPECIES; j++) {
        double moved[SPECIES + 1], up[SPECIES + 1] = {0}, down[SPECIES + 1] = {0};
        memcpy(moved, y, sizeof moved);
        moved[j] = y[j] + 0.5;
        add_rates(k, moved, up);
        moved[j] = y[j] - 0.5;
        add_rates(k, moved, down);
        for (int i = 0; i < SPECIES; i++)
            matrix[i][j] = (i == j) - (1 + M_SQRT1_2) * DT * (up[i] - down[i]);
    }
    for (int p = 0; p < SPECIES; p++) {
        for (int i = 0; i < SPECIES; i++) {
            double share = i == p ? 1 - 1 / matrix[p][p] : matrix[i][p] / matrix[p][p];
            for (int j = 0; j < SPECIES; j++)
                matrix[i][j] -= share * matrix[p][j];
            x[i] -= share * x[p];
        }
    }
}

static bool concentration_is_right(const Invocation *invocation, size_t item, Error *err) {
    const double *constants = invocation->buffers[CONSTANTS].initial, *before = invocation->buffers[BEFORE].initial;
    const double *after = invocation->buffers[AFTER].result;
    size_t cells = (size_t)argument_int(invocation, 0), cell = item % cells;
    double k[REACTIONS], y[SPECIES + 1];
    for (size_t r = 0; r < REACTIONS; r++)
        k[r] = constants[r * cells + cell];
    for (size_t i = 0; i <= SPECIES; i++)
        y[i] = i < SPECIES ? before[i * cells + cell] : 1;
    for (int step = argument_int(invocation, 1); step > 0; step--) {
        double first[SPECIES + 1] = {0}, second[SPECIES + 1] = {0}, midway[SPECIES + 1] = {[SPECIES] = 1};
        add_rates(k, y, first);
        solve(k, y, first);
        for (int i = 0; i < SPECIES; i++) {
            midway[i] = y[i] + DT * first[i];
            second[i] = -2 * first[i];
        }
        add_rates(k, midway, second);
        solve(k, y, second);
        for (int i = 0; i < SPECIES; i++)
            y[i] += DT * (1.5 * first[i] + 0.5 * second[i]);
    }
    return expect_near("the concentration", after[item], y[item / cells], 1e-9, err);
}

const SpillKernel chemistry_kernel = {
    .name = "chemistry",
    .summary = "16 Rosenbrock steps of stiff FP64 kinetics, with 10 species in each of 262,144 cells",
    .heavy = true,
    .block = {CHEMISTRY_BLOCK},
    .device_bytes = 1.9e8,
    .generate = generate,
    .item_is_right = concentration_is_right,
    .item_bytes = sizeof(double),
    .sample_items = 1024,
};
