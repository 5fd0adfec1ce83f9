// A seeded mesh of tetrahedra for euler.h: a box of jittered cubes, each cut into six, with a wall below and the far
// field on its other sides. Cells are shuffled locally, so that neighbours are near in memory but in no pattern, as
// after a mesh generator and a bandwidth-reducing renumbering.
#pragma once

#include "workloads/common/euler.h"

#include <stdint.h>

typedef struct {
    int cells;
    int *neighbours;     // [CELL_FACES][cells]: a cell, FACE_WALL or FACE_FAR_FIELD
    float *normals;      // [CELL_FACES][3][cells]: outward, and as long as the face is large
    float *surface_area; // [cells]
    float *state;        // [EULER_VARIABLES][cells]: the far field, disturbed by up to a tenth
} Mesh;

// It has 6 * side^3 cells. `side` is at most 300, which keeps every index within an int.
Mesh mesh_generate(int side, uint64_t seed);
void mesh_free(Mesh *mesh);
