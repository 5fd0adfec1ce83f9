#include "workloads/common/mesh.h"
#include "workloads/spill/kernels.h"

enum { NEIGHBOURS, NORMALS, STATE, FLUX };

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    Mesh mesh = mesh_generate(small ? 6 : 80, seed);
    int cells = mesh.cells;
    invocation->grid.x = (unsigned)ceil_div(cells, invocation->block.x);
    INVOCATION_SCALAR(invocation, cells);
    invocation_input(invocation, "neighbours", TYPE_I32, (size_t)cells * CELL_FACES, mesh.neighbours);
    invocation_input(invocation, "normals", TYPE_F32, (size_t)cells * CELL_FACES * 3, mesh.normals);
    invocation_input(invocation, "state", TYPE_F32, (size_t)cells * EULER_VARIABLES, mesh.state);
    invocation_output(invocation, "flux", TYPE_F32, (size_t)cells * EULER_VARIABLES);
    free(mesh.surface_area);
}

// The faces' fluxes are up to about 5 and nearly cancel, so the tolerance is absolute.
static bool cell_is_right(const Invocation *invocation, size_t cell, Error *err) {
    const Buffer *buffers = invocation->buffers;
    int cells = argument_int(invocation, 0);
    float expected[EULER_VARIABLES];
    conserved_store(expected, 1, 0,
                    euler_cell_flux(buffers[STATE].initial, buffers[NEIGHBOURS].initial, buffers[NORMALS].initial,
                                    cells, (int)cell));
    const float *flux = buffers[FLUX].result;
    for (size_t variable = 0; variable < EULER_VARIABLES; variable++)
        if (!expect_near("a flux", flux[variable * (size_t)cells + cell], expected[variable], 2e-5, err))
            return false;
    return true;
}

const SpillKernel cfd_kernel = {
    .name = "cfd",
    .summary = "Euler flux on an unstructured mesh of 3.1 M tetrahedra",
    .block = {192},
    .device_bytes = 7e8,
    .generate = generate,
    .item_is_right = cell_is_right,
    .item_bytes = EULER_VARIABLES * sizeof(float),
};
