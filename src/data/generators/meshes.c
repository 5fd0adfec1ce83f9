// Matrices from geometry: finite-element meshes, random geometric graphs and PDE-constrained optimisation.
#include "data/generators/families.h"

#include "base/host.h"

bool mesh_measure(Recipe *recipe, double *nnz, Error *err) {
    (void)err;
    double neighbours = recipe->dims == 2 ? 6 : 6 + 20 * recipe->keep;
    recipe->rows = recipe->cols = pow(recipe->side, recipe->dims) * recipe->unknowns;
    recipe->symmetric = true;
    *nnz = recipe->rows * recipe->unknowns * (neighbours + recipe->diagonal);
    return true;
}

// Nodes are numbered line by line and then shuffled within windows, as a mesher or a bandwidth ordering leaves them.
static int64_t node_number(const Recipe *recipe, int64_t node) {
    int64_t window = (int64_t)recipe->window, first = node - node % window;
    int64_t count = MIN(window, (int64_t)(recipe->rows / recipe->unknowns) - first);
    return first + permuted(node - first, count, mix64(recipe->seed + (uint64_t)first));
}

// A block that couples every unknown of one node to every unknown of another, less the entries that are dropped.
static void couple(Drawing *drawing, int64_t a, int64_t b) {
    const Recipe *recipe = drawing->recipe;
    int64_t unknowns = (int64_t)recipe->unknowns;
    for (int64_t row = a * unknowns; row < (a + 1) * unknowns; row++)
        for (int64_t column = a == b ? row : b * unknowns; column < (b + 1) * unknowns; column++)
            if (row == column ? recipe->diagonal != 0 : random_unit(&drawing->random) >= recipe->drop)
                draw_entry(drawing, row, column);
}

// In the plane each square is cut along one of its diagonals, which gives a triangulation with degrees from 4 to 8. In
// space a node has its 6 nearest neighbours and each of the other 20 by chance.
static void draw_node(Drawing *drawing, int64_t node) {
    const Recipe *recipe = drawing->recipe;
    int64_t side = (int64_t)recipe->side, depth = recipe->dims == 3 ? side : 1, own = node_number(recipe, node);
    couple(drawing, own, own);
    for (int step = 14; step < 27; step++) { // the later half of the 3 × 3 × 3 around it
        int dx = step % 3 - 1, dy = step / 3 % 3 - 1, dz = step / 9 - 1;
        int64_t x = node % side + dx, y = node / side % side + dy, z = node / side / side + dz;
        if (x < 0 || x >= side || y < 0 || y >= side || z >= depth)
            continue;
        if (abs(dx) + abs(dy) + dz == 1 || (depth > 1 ? random_unit(&drawing->random) < recipe->keep
                                                      : (pair_unit(recipe, node + MIN(dx, 0), 0) < 0.5) == (dx > 0)))
            couple(drawing, own, node_number(recipe, (z * side + y) * side + x));
    }
}

Csr mesh_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)(recipe->rows / recipe->unknowns), draw_node, NULL);
}

bool kkt_measure(Recipe *recipe, double *nnz, Error *err) {
    (void)err;
    recipe->rows = recipe->cols = 3 * pow(recipe->side, 3);
    recipe->symmetric = true;
    *nnz = recipe->rows * 64 / 3;
    return true;
}

// The unknowns are all states, then all controls, then all multipliers. The Hessian has 7 points for a state and 1 for
// a control. A constraint couples 27 states and a control.
static void draw_constraint(Drawing *drawing, int64_t node) {
    int64_t side = (int64_t)drawing->recipe->side, nodes = side * side * side;
    draw_entry(drawing, nodes + node, nodes + node);
    draw_entry(drawing, 2 * nodes + node, nodes + node);
    for (int step = 0; step < 27; step++) {
        int dx = step % 3 - 1, dy = step / 3 % 3 - 1, dz = step / 9 - 1;
        int64_t x = node % side + dx, y = node / side % side + dy, z = node / side / side + dz;
        int64_t other = (z * side + y) * side + x;
        if (MIN(MIN(x, y), z) < 0 || MAX(MAX(x, y), z) >= side)
            continue;
        draw_entry(drawing, 2 * nodes + node, other);
        if (other >= node && abs(dx) + abs(dy) + abs(dz) <= 1)
            draw_entry(drawing, node, other);
    }
}

Csr kkt_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)recipe->rows / 3, draw_constraint, NULL);
}

// Points in a square of side × side cells, each as wide as the radius, numbered cell by cell.
typedef struct {
    int64_t side, *first_points;
    struct Point {
        double x, y;
    } * points;
} Plane;

static void draw_neighbours(Drawing *drawing, int64_t vertex) {
    const Plane *plane = drawing->state;
    struct Point at = plane->points[vertex];
    int64_t side = plane->side, x = (int64_t)at.x, y = (int64_t)at.y;
    double radius_squared = drawing->recipe->degree * (double)(side * side) / drawing->recipe->rows / M_PI;
    for (int64_t line = y; line <= MIN(y + 1, side - 1); line++) {
        int64_t end = plane->first_points[line * side + MIN(x + 2, side)];
        for (int64_t i = MAX(plane->first_points[line * side + MAX(x - 1, 0)], vertex + 1); i < end; i++) {
            double dx = plane->points[i].x - at.x, dy = plane->points[i].y - at.y;
            if (dx * dx + dy * dy < radius_squared)
                draw_entry(drawing, vertex, i);
        }
    }
}

Csr geometric_whole(const Recipe *recipe) {
    int64_t count = (int64_t)recipe->rows, side = MAX((int64_t)sqrt(recipe->rows * M_PI / fmax(recipe->degree, 4)), 1);
    SCOPED_FREE int64_t *starts = xcalloc((size_t)(side * side + 2), sizeof *starts);
    SCOPED_FREE struct Point *points = xcalloc((size_t)count, sizeof *points);
    for (int pass = 0; pass < 2; pass++) { // count the cells' points, then place the same points
        Random random = random_stream(recipe->seed, UINT64_MAX);
        for (int64_t i = 0; i < count; i++) {
            struct Point point = {.x = (double)random_below(&random, (uint64_t)side << 20) * 0x1p-20};
            point.y = (double)random_below(&random, (uint64_t)side << 20) * 0x1p-20;
            int64_t cell = (int64_t)point.y * side + (int64_t)point.x;
            if (pass == 0)
                starts[cell + 2]++;
            else
                points[starts[cell + 1]++] = point;
        }
        for (int64_t cell = 1; pass == 0 && cell <= side * side + 1; cell++)
            starts[cell] += starts[cell - 1];
    }
    return draw_matrix(recipe, count, draw_neighbours, &(Plane){side, starts, points});
}
