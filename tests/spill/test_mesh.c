#include "base/memory.h"
#include "tests/unit.h"
#include "workloads/common/mesh.h"

static int face_towards(const Mesh *mesh, int cell, int neighbour) {
    for (int face = 0; face < CELL_FACES; face++)
        if (mesh->neighbours[face * mesh->cells + cell] == neighbour)
            return face;
    return -1;
}

static void neighbours_share_a_face(UNUSED_STATE) {
    SCOPED(mesh_free) Mesh mesh = mesh_generate(5, 1);
    int walls = 0, far = 0;
    for (int cell = 0; cell < mesh.cells; cell++) {
        for (int face = 0; face < CELL_FACES; face++) {
            int neighbour = mesh.neighbours[face * mesh.cells + cell];
            walls += neighbour == FACE_WALL;
            far += neighbour == FACE_FAR_FIELD;
            if (neighbour < 0)
                continue;
            int back = face_towards(&mesh, neighbour, cell);
            assert_true(back >= 0);
            Vector gap = vector_blend(1, face_normal(mesh.normals, mesh.cells, cell, face), 1,
                                      face_normal(mesh.normals, mesh.cells, neighbour, back));
            assert_true(vector_dot(gap, gap) < 1e-10F);
        }
    }
    assert_int_equal(walls, 2 * 5 * 5);
    assert_int_equal(far, 5 * walls);
}

static void a_uniform_stream_is_steady(UNUSED_STATE) {
    SCOPED(mesh_free) Mesh mesh = mesh_generate(4, 2);
    Conserved disturbed = euler_cell_flux(mesh.state, mesh.neighbours, mesh.normals, mesh.cells, 0);
    assert_true(fabsf(disturbed.energy) > 1e-3F);
    for (int cell = 0; cell < mesh.cells; cell++)
        conserved_store(mesh.state, mesh.cells, cell, euler_far_field());
    for (int cell = 0; cell < mesh.cells; cell++) {
        Conserved net = euler_cell_flux(mesh.state, mesh.neighbours, mesh.normals, mesh.cells, cell);
        assert_true(fabsf(net.density) + sqrtf(vector_dot(net.momentum, net.momentum)) + fabsf(net.energy) < 1e-4F);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(neighbours_share_a_face),
                                       cmocka_unit_test(a_uniform_stream_is_steady)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
