#include "workloads/spill/kernels.h"
#include "workloads/spill/kernels/neighbours.h"

#include <math.h>

enum { POSITIONS, DEGREES, NEIGHBOURS, FORCES };
enum { MAX_NEIGHBOURS = 96 };

// A liquid near the triple point, with the usual cutoff and skin: about 78 neighbours, 55 of them within the cutoff.
static const double DENSITY = 0.8442, CUTOFF = 2.5, SKIN = 0.3;

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int across = small ? 8 : 88, atoms = across * across * across;
    double spacing = cbrt(1 / DENSITY), cutoff_squared = CUTOFF * CUTOFF;
    double *positions = xcalloc(4 * (size_t)atoms, sizeof *positions);
    Random random = random_stream(seed, 0);
    for (int atom = 0; atom < atoms; atom++)
        for (int axis = 0, rest = atom; axis < 3; axis++, rest /= across)
            positions[4 * atom + axis] = spacing * (rest % across + random_between(&random, 0.35, 0.65));
    Neighbours near = neighbours_find(positions, atoms, spacing * across, CUTOFF + SKIN, MAX_NEIGHBOURS, LISTS_BY_SLOT);

    invocation->grid.x = (unsigned)ceil_div(atoms, invocation->block.x);
    INVOCATION_SCALAR(invocation, atoms);
    INVOCATION_SCALAR(invocation, cutoff_squared);
    invocation_input(invocation, "positions", TYPE_F64, 4 * (size_t)atoms, positions);
    invocation_input(invocation, "degrees", TYPE_I32, (size_t)atoms, near.degrees);
    invocation_input(invocation, "neighbours", TYPE_I32, (size_t)atoms * MAX_NEIGHBOURS, near.lists);
    invocation_output(invocation, "forces", TYPE_F64, 4 * (size_t)atoms);
}

static bool atom_is_right(const Invocation *invocation, size_t atom, Error *err) {
    const double *positions = invocation->buffers[POSITIONS].initial, *found = invocation->buffers[FORCES].result;
    const int *degrees = invocation->buffers[DEGREES].initial, *neighbours = invocation->buffers[NEIGHBOURS].initial;
    size_t atoms = (size_t)argument_int(invocation, 0);
    double expected[4] = {0}, scale = 0;
    for (int slot = 0; slot < degrees[atom]; slot++) {
        const double *here = positions + 4 * atom, *there = positions + 4 * neighbours[(size_t)slot * atoms + atom];
        const double apart[3] = {here[0] - there[0], here[1] - there[1], here[2] - there[2]};
        double squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
        if (squared >= CUTOFF * CUTOFF)
            continue;
        double attraction = 1 / (squared * squared * squared), repulsion = attraction * attraction;
        for (int axis = 0; axis < 3; axis++)
            expected[axis] += 24 * (2 * repulsion - attraction) * apart[axis] / squared;
        expected[3] += 2 * (repulsion - attraction);
        scale += 48 * (repulsion + attraction);
    }
    for (size_t part = 0; part < 4; part++)
        if (!expect_near(part < 3 ? "a force" : "the energy", found[4 * atom + part], expected[part], 1e-13 * scale,
                         err))
            return false;
    return true;
}

const SpillKernel md_kernel = {
    .name = "md",
    .summary = "Lennard-Jones forces in FP64 on 681,472 atoms",
    .block = {256},
    .device_bytes = 6.5e8,
    .generate = generate,
    .item_is_right = atom_is_right,
    .item_bytes = 4 * sizeof(double),
};
