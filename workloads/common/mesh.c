// Kuhn's triangulation: each order of the three axes is a path from a cube's lowest corner to its highest, and the
// path's four vertices are a tetrahedron. Neighbours follow from the order alone, so no face needs to be looked up.
#include "workloads/common/mesh.h"

#include "base/host.h"
#include "base/memory.h"
#include "base/random.h"

#include <string.h>

enum { SHUFFLE_WINDOW = 192, STREAM_VERTEX = 0, STREAM_WINDOW, STREAM_STATE, STREAMS };

static const int axis_orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

typedef struct {
    Mesh mesh;
    int side;
    uint64_t seed;
    int *numbers; // a cell's number, by its place in the lattice
} Builder;

static Random stream(const Builder *builder, int kind, int64_t index) {
    return random_stream(builder->seed, (uint64_t)(index * STREAMS + kind));
}

static void shuffle_window(int64_t begin, int64_t end, void *state) {
    const Builder *builder = state;
    Random random = stream(builder, STREAM_WINDOW, begin);
    for (int64_t i = begin; i < end; i++) {
        int64_t other = begin + (int64_t)random_below(&random, (uint64_t)(i - begin + 1));
        builder->numbers[i] = builder->numbers[other];
        builder->numbers[other] = (int)i;
    }
}

// The jitter is too small to turn a tetrahedron inside out, and leaves the sides of the box flat.
static Vector vertex_at(const Builder *builder, const int corner[3]) {
    int64_t row = builder->side + 1;
    Random random = stream(builder, STREAM_VERTEX, (corner[2] * row + corner[1]) * row + corner[0]);
    float place[3];
    for (int axis = 0; axis < 3; axis++) {
        double jitter = random_between(&random, -0.12, 0.12);
        place[axis] = (float)(corner[axis] + (corner[axis] % builder->side ? jitter : 0));
    }
    return (Vector){place[0], place[1], place[2]};
}

static int cell_at(const Builder *builder, const int cube[3], int first_axis, int second_axis) {
    for (int axis = 0; axis < 3; axis++)
        if (cube[axis] < 0 || cube[axis] >= builder->side)
            return cube[2] < 0 ? FACE_WALL : FACE_FAR_FIELD;
    int order = 2 * first_axis + (second_axis == axis_orders[2 * first_axis + 1][1]);
    return builder->numbers[6 * ((cube[2] * builder->side + cube[1]) * builder->side + cube[0]) + order];
}

// Face f lies opposite vertex f.
static Vector outward_normal(const Vector vertices[CELL_FACES], int face) {
    Vector origin = vertices[(face + 1) % CELL_FACES];
    Vector a = vector_blend(1, vertices[(face + 2) % CELL_FACES], -1, origin);
    Vector b = vector_blend(1, vertices[(face + 3) % CELL_FACES], -1, origin);
    Vector cross = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    float half = vector_dot(cross, vector_blend(1, vertices[face], -1, origin)) > 0 ? -0.5F : 0.5F;
    return vector_blend(half, cross, 0, cross);
}

static Conserved disturbed_state(Random random) {
    Conserved held = euler_far_field();
    held.density *= (float)random_between(&random, 0.9, 1.1);
    held.momentum.x *= (float)random_between(&random, 0.9, 1.1);
    held.momentum.y = (float)random_between(&random, -0.1, 0.1);
    held.momentum.z = (float)random_between(&random, -0.1, 0.1);
    held.energy *= (float)random_between(&random, 0.9, 1.1);
    return held;
}

static void build_cell(const Builder *builder, int place) {
    const Mesh *mesh = &builder->mesh;
    const int *order = axis_orders[place % 6], side = builder->side, cell = builder->numbers[place];
    const int cube[3] = {place / 6 % side, place / 6 / side % side, place / 6 / side / side};
    int corner[3], after[3], before[3];
    memcpy(corner, cube, sizeof cube);
    memcpy(after, cube, sizeof cube);
    memcpy(before, cube, sizeof cube);
    after[order[0]]++;
    before[order[2]]--;
    const int neighbours[CELL_FACES] = {
        cell_at(builder, after, order[1], order[2]), cell_at(builder, cube, order[1], order[0]),
        cell_at(builder, cube, order[0], order[2]), cell_at(builder, before, order[2], order[0])};

    Vector vertices[CELL_FACES] = {vertex_at(builder, corner)};
    for (int step = 0; step < 3; step++) {
        corner[order[step]]++;
        vertices[step + 1] = vertex_at(builder, corner);
    }
    for (int face = 0; face < CELL_FACES; face++) {
        Vector normal = outward_normal(vertices, face);
        mesh->neighbours[face * mesh->cells + cell] = neighbours[face];
        mesh->normals[3 * face * mesh->cells + cell] = normal.x;
        mesh->normals[(3 * face + 1) * mesh->cells + cell] = normal.y;
        mesh->normals[(3 * face + 2) * mesh->cells + cell] = normal.z;
        mesh->surface_area[cell] += sqrtf(vector_dot(normal, normal));
    }
    conserved_store(mesh->state, mesh->cells, cell, disturbed_state(stream(builder, STREAM_STATE, place)));
}

static void build_cells(int64_t begin, int64_t end, void *state) {
    for (int64_t place = begin; place < end; place++)
        build_cell(state, (int)place);
}

Mesh mesh_generate(int side, uint64_t seed) {
    size_t cells = (size_t)6 * side * side * side;
    SCOPED_FREE int *numbers = xcalloc(cells, sizeof *numbers);
    Builder builder = {.mesh = {.cells = (int)cells,
                                .neighbours = xcalloc(CELL_FACES * cells, sizeof(int)),
                                .normals = xcalloc(cells * CELL_FACES * 3, sizeof(float)),
                                .surface_area = xcalloc(cells, sizeof(float)),
                                .state = xcalloc(EULER_VARIABLES * cells, sizeof(float))},
                       .side = side,
                       .seed = seed,
                       .numbers = numbers};
    parallel_ranges((int64_t)cells, SHUFFLE_WINDOW, shuffle_window, &builder);
    parallel_ranges((int64_t)cells, 16 * SHUFFLE_WINDOW, build_cells, &builder);
    return builder.mesh;
}

void mesh_free(Mesh *mesh) {
    free(mesh->neighbours);
    free(mesh->normals);
    free(mesh->surface_area);
    free(mesh->state);
    *mesh = (Mesh){0};
}
