// Any change to what a spec gives must raise GENERATOR_VERSION in generate.c.
#include "data/generators/kinds.h"

#include "base/host.h"
#include "base/random.h"
#include "data/generators/families.h"

#include <math.h>

enum { RMAT_BLOCK_EDGES = 1 << 16, STACK_BINS = 256 };

// A row's place in a seeded order of all rows.
static int64_t row_rank(const Recipe *recipe, int64_t row) {
    return permuted(row, (int64_t)recipe->rows, mix64(recipe->seed + 1));
}

// Draws `count` numbers below `bound`, nearly in order: a first pass over the same draws counts them into bins.
static void draw_binned(Random random, uint64_t bound, int64_t count, int32_t *numbers) {
    int32_t on_stack[STACK_BINS + 1];
    SCOPED_FREE int32_t *on_heap = count > STACK_BINS ? xmalloc(((size_t)count + 1) * sizeof *on_heap) : NULL;
    int32_t *starts = on_heap ? on_heap : on_stack;
    for (int64_t bin = 0; bin <= count; bin++)
        starts[bin] = 0;
    Random ahead = random, beside = random;
    for (int64_t i = 0; i < count; i++)
        starts[random_below(&ahead, (uint64_t)count) + 1]++;
    for (int64_t bin = 0; bin < count; bin++)
        starts[bin + 1] += starts[bin];
    for (int64_t i = 0; i < count; i++)
        numbers[starts[random_below(&beside, (uint64_t)count)]++] = (int32_t)random_below(&random, bound);
}

// Sorted draws with repeats become distinct columns when the i-th is moved up by i.
static int64_t random_row(const Recipe *recipe, int64_t row, int64_t length, int32_t *columns) {
    length = MIN(length, (int64_t)recipe->cols);
    if (!columns)
        return length;
    draw_binned(random_stream(recipe->seed, (uint64_t)row), (uint64_t)((int64_t)recipe->cols - length + 1), length,
                columns);
    for (int64_t i = 1; i < length; i++) {
        int32_t column = columns[i];
        int64_t slot = i;
        for (; slot > 0 && columns[slot - 1] > column; slot--)
            columns[slot] = columns[slot - 1];
        columns[slot] = column;
    }
    for (int64_t i = 0; i < length; i++)
        columns[i] += (int32_t)i;
    return length;
}

static inline int64_t append(int32_t *columns, int64_t length, int64_t column) {
    if (columns)
        columns[length] = (int32_t)column;
    return length + 1;
}

static int64_t append_range(int32_t *columns, int64_t length, int64_t begin, int64_t end) {
    for (int64_t column = begin; columns && column < end; column++)
        columns[length + column - begin] = (int32_t)column;
    return length + MAX(end - begin, 0);
}

static bool stencil_measure(Recipe *recipe, double *nnz, Error *err) {
    double points = recipe->points;
    if (points != 5 && points != 9 && points != 7 && points != 27)
        return FAIL(err, "points must be 5 or 9 (a square) or 7 or 27 (a cube)");
    recipe->dims = points == 5 || points == 9 ? 2 : 3;
    recipe->rows = recipe->cols = pow(recipe->side, recipe->dims);
    recipe->symmetric = true;
    *nnz = recipe->rows * points;
    return true;
}

static int64_t stencil_row(const Recipe *recipe, int64_t row, int32_t *columns) {
    int32_t side = (int32_t)recipe->side, depth = recipe->dims == 3 ? side : 1;
    int32_t x = (int32_t)row % side, y = (int32_t)row / side % side, z = (int32_t)row / side / side;
    bool box = recipe->points >= 9;
    int64_t length = 0;
    for (int64_t k = MAX(z - 1, 0); k <= MIN(z + 1, depth - 1); k++) {
        for (int64_t j = MAX(y - 1, 0); j <= MIN(y + 1, side - 1); j++) {
            int64_t line = (k * side + j) * side;
            if (box || (k == z && j == y))
                length = append_range(columns, length, line + MAX(x - 1, 0), line + MIN(x + 2, side));
            else if (k == z || j == y)
                length = append(columns, length, line + x);
        }
    }
    return length;
}

static bool road_measure(Recipe *recipe, double *nnz, Error *err) {
    (void)err;
    recipe->rows = recipe->cols = recipe->side * recipe->side;
    recipe->symmetric = true;
    *nnz = 4 * recipe->rows * recipe->keep;
    return true;
}

// Whether the edge from `vertex` to its right, or down, is there. Both ends ask the same question.
static inline bool road_kept(const Recipe *recipe, int64_t vertex, bool down) {
    Random random = random_stream(recipe->seed, 2 * (uint64_t)vertex + down);
    return random_unit(&random) < recipe->keep;
}

static int64_t road_row(const Recipe *recipe, int64_t row, int32_t *columns) {
    int32_t side = (int32_t)recipe->side, x = (int32_t)row % side, y = (int32_t)row / side;
    const int64_t neighbours[] = {row - side, row - 1, row + 1, row + side};
    const bool kept[] = {y > 0 && road_kept(recipe, row - side, true), x > 0 && road_kept(recipe, row - 1, false),
                         x + 1 < side && road_kept(recipe, row, false), y + 1 < side && road_kept(recipe, row, true)};
    // Without a branch on each coin.
    int32_t found[4];
    int64_t length = 0;
    for (int i = 0; i < 4; i++) {
        found[length] = (int32_t)neighbours[i];
        length += kept[i];
    }
    for (int64_t i = 0; columns && i < length; i++)
        columns[i] = found[i];
    return length;
}

static bool degree_measure(Recipe *recipe, double *nnz, Error *err) {
    (void)err;
    *nnz = recipe->rows * fmin(recipe->degree, recipe->cols);
    return true;
}

static int64_t uniform_row(const Recipe *recipe, int64_t row, int32_t *columns) {
    return random_row(recipe, row, (int64_t)recipe->degree, columns);
}

static bool arrow_measure(Recipe *recipe, double *nnz, Error *err) {
    degree_measure(recipe, nnz, err);
    *nnz += recipe->cols;
    return true;
}

// Below the full row: column 0, and the rest of the degree from the diagonal on, held back at the right edge.
static int64_t arrow_row(const Recipe *recipe, int64_t row, int32_t *columns) {
    int64_t cols = (int64_t)recipe->cols, band = (int64_t)recipe->degree - 1;
    if (row == 0 || band >= cols)
        return append_range(columns, 0, 0, cols);
    int64_t begin = MIN(row, cols - band);
    return append_range(columns, append(columns, 0, 0), begin, begin + band);
}

static bool banded_measure(Recipe *recipe, double *nnz, Error *err) {
    recipe->degree = 2 * recipe->width + 1;
    return degree_measure(recipe, nnz, err);
}

static int64_t banded_row(const Recipe *recipe, int64_t row, int32_t *columns) {
    int64_t width = (int64_t)recipe->width;
    return append_range(columns, 0, MAX(row - width, 0), MIN(row + width + 1, (int64_t)recipe->cols));
}

// Where lengths follow a power law, the longest fraction x of the rows hold x^((exponent - 2) / (exponent - 1)) of the
// entries: the Lorenz curve of a Pareto distribution.
static int64_t power_law_entries_before(const Recipe *recipe, int64_t rank) {
    double share = pow((double)rank / recipe->rows, (recipe->exponent - 2) / (recipe->exponent - 1));
    return llround(share * recipe->rows * recipe->degree);
}

static int64_t power_law_row(const Recipe *recipe, int64_t row, int32_t *columns) {
    int64_t rank = row_rank(recipe, row);
    int64_t length = power_law_entries_before(recipe, rank + 1) - power_law_entries_before(recipe, rank);
    return random_row(recipe, row, length, columns);
}

static bool fixed_skew_measure(Recipe *recipe, double *nnz, Error *err) {
    if (recipe->rows > 0 && (recipe->skew * recipe->degree > recipe->cols || recipe->skew > recipe->rows))
        return FAIL(err, "skew times degree, the longest row, must be at most cols, and skew at most rows");
    return degree_measure(recipe, nnz, err);
}

// The entries stay rows × degree whatever the skew, so that imbalance is all that varies.
static int64_t fixed_skew_row(const Recipe *recipe, int64_t row, int32_t *columns) {
    int64_t rows = (int64_t)recipe->rows, long_length = (int64_t)(recipe->skew * recipe->degree);
    int64_t long_rows = MAX(1, (int64_t)(recipe->share * recipe->rows / recipe->skew));
    int64_t rank = row_rank(recipe, row) - long_rows;
    if (rank < 0)
        return random_row(recipe, row, long_length, columns);
    int64_t rest = rows * (int64_t)recipe->degree - long_rows * long_length, short_rows = rows - long_rows;
    return random_row(recipe, row, rest / short_rows + (rank < rest % short_rows), columns);
}

static bool rmat_measure(Recipe *recipe, double *nnz, Error *err) {
    if (recipe->a + recipe->b + recipe->c > 1 + 1e-9)
        return FAIL(err, "a, b and c must add up to at most 1");
    recipe->rows = recipe->cols = exp2(recipe->scale);
    *nnz = recipe->rows * recipe->degree * (1 + recipe->symmetric);
    return true;
}

typedef struct {
    const Recipe *recipe;
    Block *blocks;
} RmatEdges;

// Each edge picks one of four quadrants per level, with 16 random bits (Chakrabarti, Zhan and Faloutsos, 2004).
static void rmat_block(int64_t begin, int64_t end, void *state) {
    const RmatEdges *edges = state;
    const Recipe *recipe = edges->recipe;
    const uint32_t a = (uint32_t)lround(0x1p16 * recipe->a), ab = (uint32_t)lround(0x1p16 * (recipe->a + recipe->b)),
                   abc = (uint32_t)lround(0x1p16 * (recipe->a + recipe->b + recipe->c));
    const int scale = (int)recipe->scale, levels = (int)round_up(scale, 4);
    const uint64_t key = mix64(recipe->seed + 1);
    const bool permute = recipe->permute != 0;
    Random random = random_stream(recipe->seed, (uint64_t)begin);
    Block block = block_allocate(end - begin, true);
    for (; block.count < end - begin; block.count++) {
        uint64_t row = 0, column = 0;
        for (int level = 0; level < levels; level += 4) {
            uint64_t bits = random_bits(&random);
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++, bits >>= 16) {
                uint32_t draw = bits & 0xFFFF;
                row = 2 * row + (draw >= ab);
                column = 2 * column + ((draw >= a) ^ (draw >= ab) ^ (draw >= abc));
            }
        }
        row >>= levels - scale;
        column >>= levels - scale;
        block.positions[block.count] = (Position){(int32_t)(permute ? scramble(row, scale, key) : row),
                                                  (int32_t)(permute ? scramble(column, scale, key) : column)};
    }
    edges->blocks[begin / RMAT_BLOCK_EDGES] = block;
}

static Csr rmat_whole(const Recipe *recipe) {
    int64_t vertices = (int64_t)recipe->rows, edges = vertices * (int64_t)recipe->degree;
    Blocks blocks = {.count = (size_t)ceil_div(edges, RMAT_BLOCK_EDGES)};
    blocks.items = xcalloc(blocks.count, sizeof *blocks.items);
    parallel_ranges(edges, RMAT_BLOCK_EDGES, rmat_block, &(RmatEdges){recipe, blocks.items});
    return assemble(&blocks, (Assembly){vertices, vertices, true, recipe->symmetric != 0 ? MIRROR_SAME : MIRROR_NONE});
}

#define WHOLE(name, fallback, min, max)                                                                                \
    { #name, offsetof(Recipe, name), fallback, min, max, false }
#define REAL(name, fallback, min, max)                                                                                 \
    { #name, offsetof(Recipe, name), fallback, min, max, true }
#define COUNT(name, fallback) WHOLE(name, fallback, 0, MAX_DIMENSION)
#define SHAPE COUNT(rows, 65536), COUNT(cols, -1)

const Generator generators[] = {
    {"stencil", {COUNT(side, 32), WHOLE(points, 27, 5, 27)}, stencil_measure, stencil_row},
    {"road", {COUNT(side, 256), REAL(keep, 0.6, 0, 1)}, road_measure, road_row},
    {"uniform", {SHAPE, COUNT(degree, 16)}, degree_measure, uniform_row},
    {"arrow", {SHAPE, WHOLE(degree, 3, 1, MAX_DIMENSION)}, arrow_measure, arrow_row},
    {"banded", {SHAPE, COUNT(width, 8)}, banded_measure, banded_row},
    {"power-law", {SHAPE, COUNT(degree, 16), REAL(exponent, 2.5, 2.01, 100)}, degree_measure, power_law_row},
    {"fixed-skew",
     {SHAPE, COUNT(degree, 16), WHOLE(skew, 64, 1, MAX_DIMENSION), REAL(share, 0.5, 0, 1)},
     fixed_skew_measure,
     fixed_skew_row},
    {"rmat",
     {WHOLE(scale, 16, 0, 30), COUNT(degree, 16), REAL(a, 0.57, 0, 1), REAL(b, 0.19, 0, 1), REAL(c, 0.19, 0, 1),
      WHOLE(permute, 1, 0, 1), WHOLE(symmetric, 0, 0, 1)},
     rmat_measure,
     .whole = rmat_whole},
    {"mesh",
     {COUNT(side, 32), WHOLE(dims, 2, 2, 3), WHOLE(unknowns, 1, 1, 64), REAL(keep, 0.4, 0, 1),
      WHOLE(window, 256, 1, MAX_DIMENSION), REAL(drop, 0, 0, 1), WHOLE(diagonal, 1, 0, 1)},
     mesh_measure,
     .whole = mesh_whole},
    {"geometric", {COUNT(rows, 65536), COUNT(degree, 14)}, graph_measure, .whole = geometric_whole},
    {"kkt", {COUNT(side, 16)}, kkt_measure, .whole = kkt_whole},
    {"circuit",
     {COUNT(rows, 65536), COUNT(degree, 6), WHOLE(nets, 8, 1, 4096), REAL(share, 0.1, 0, 1)},
     graph_measure,
     .whole = circuit_whole},
    {"web", {COUNT(rows, 65536), COUNT(degree, 20), REAL(mixing, 0.08, 0, 1)}, web_measure, .whole = web_whole},
    {"social",
     {COUNT(rows, 65536), COUNT(degree, 16), REAL(exponent, 2.5, 2.01, 100), REAL(mixing, 0.3, 0, 1),
      WHOLE(permute, 0, 0, 1)},
     graph_measure,
     .whole = social_whole},
    {"ratings", {SHAPE, COUNT(degree, 64), REAL(exponent, 2.5, 2.01, 100)}, degree_measure, .whole = ratings_whole},
    {"lp",
     {COUNT(rows, 1024), COUNT(cols, 65536), COUNT(degree, 8), REAL(mixing, 0.3, 0, 1)},
     lp_measure,
     .whole = lp_whole},
    {"pruned", {COUNT(rows, 1024), COUNT(cols, -1), REAL(sparsity, 0.9, 0, 1)}, pruned_measure, .whole = pruned_whole},
    {0},
};
