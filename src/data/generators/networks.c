// Matrices with no geometry: circuits, web crawls, social graphs, ratings, linear programs and pruned weights.
#include "data/generators/families.h"

#include "base/host.h"

static int64_t below(Random *random, int64_t bound) {
    return (int64_t)random_below(random, (uint64_t)bound);
}

// A whole number with that mean.
static int64_t rounded(Random *random, double mean) {
    return (int64_t)(mean + random_unit(random));
}

// In [1, bound], with each power of two as likely as the next.
static int64_t log_uniform(Random *random, double bound) {
    return (int64_t)pow(bound + 1, random_unit(random));
}

// A rank in [0, count), drawn so that the numbers of draws that the ranks get follow a power law (Chung and Lu, 2002).
static int64_t popular(Random *random, int64_t count, double exponent) {
    return MIN((int64_t)((double)count * pow(random_unit(random), (exponent - 1) / (exponent - 2))), count - 1);
}

// The same, with the ranks in a seeded order.
static int64_t popular_column(Drawing *drawing, double exponent) {
    int64_t cols = (int64_t)drawing->recipe->cols;
    return permuted(popular(&drawing->random, cols, exponent), cols, mix64(drawing->recipe->seed + 1));
}

// A log-normal number with mean 1.
static double spread(Random *random, double deviation) {
    return exp(random_normal(random, deviation) - deviation * deviation / 2);
}

typedef struct {
    int64_t first, count;
} Group;

// The community or host of a vertex: an aligned range of 2^14 is halved until a coin says stop, or 8 are left.
static Group group_of(const Recipe *recipe, int64_t vertex) {
    int bits = 14;
    while (bits > 3 && pair_unit(recipe, vertex >> bits, bits) > 0.16)
        bits--;
    int64_t first = vertex >> bits << bits;
    return (Group){first, MIN(INT64_C(1) << bits, (int64_t)recipe->rows - first)};
}

bool web_measure(Recipe *recipe, double *nnz, Error *err) {
    recipe->cols = recipe->rows;
    *nnz = recipe->rows * recipe->degree;
    return recipe->degree <= recipe->rows || recipe->rows == 0 || FAIL(err, "degree must be at most rows");
}

bool graph_measure(Recipe *recipe, double *nnz, Error *err) {
    recipe->symmetric = true;
    return web_measure(recipe, nnz, err);
}

// Most wires are short, and their lengths fall off as Rent's rule has it. A few nets, such as power and clock, take
// `share` of the entries, and the largest of them the most.
static void draw_wires(Drawing *drawing, int64_t node) {
    const Recipe *recipe = drawing->recipe;
    Random *random = &drawing->random;
    int64_t rows = (int64_t)recipe->rows, nets = MIN((int64_t)recipe->nets, rows);
    draw_entry(drawing, node, node);
    for (int64_t wires = rounded(random, (recipe->degree - 1) / 2 * spread(random, 0.6)); wires > 0; wires--) {
        double kind = random_unit(random);
        if (kind < recipe->share)
            draw_entry(drawing, node, permuted(log_uniform(random, (double)nets) - 1, rows, mix64(recipe->seed + 1)));
        else
            draw_entry(drawing, node, node + log_uniform(random, kind > 0.85 ? recipe->rows : 64));
    }
}

Csr circuit_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)recipe->rows, draw_wires, NULL);
}

// Pages are in the order of their addresses. A page has its host's menu, which is the same runs of columns on every
// page, a run near itself, and links to popular pages anywhere. One in eight was never fetched, and has no links.
static void draw_links(Drawing *drawing, int64_t page) {
    const Recipe *recipe = drawing->recipe;
    Random *random = &drawing->random;
    Group host = group_of(recipe, page);
    Random menu = random_stream(~recipe->seed, ~(uint64_t)host.first);
    if (below(random, 8) == 0)
        return;
    double degree = recipe->degree * 8 / 7, local = degree * (1 - recipe->mixing);
    for (int64_t left = rounded(&menu, 0.6 * local * spread(&menu, 0.9)); left > 0;) {
        int64_t first = host.first + below(&menu, host.count);
        for (int64_t run = log_uniform(&menu, 16); run > 0 && left > 0; run--, left--)
            draw_entry(drawing, page, first++);
    }
    int64_t first = page - below(random, 8);
    for (int64_t run = rounded(random, 0.4 * local * spread(random, 1.3)); run > 0; run--)
        draw_entry(drawing, page, first++);
    for (int64_t links = rounded(random, degree * recipe->mixing * spread(random, 1)); links > 0; links--)
        draw_entry(drawing, page, popular_column(drawing, 2.3));
}

Csr web_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)recipe->rows, draw_links, NULL);
}

// An edge stays in its community or, by the chance `mixing`, goes anywhere; popular vertices draw more of both kinds.
static void draw_friends(Drawing *drawing, int64_t vertex) {
    const Recipe *recipe = drawing->recipe;
    Random *random = &drawing->random;
    Group community = group_of(recipe, vertex);
    int64_t rows = (int64_t)recipe->rows;
    uint64_t key = mix64(recipe->seed + 2);
    for (int64_t edges = rounded(random, recipe->degree / 2 * spread(random, 1)); edges > 0; edges--) {
        int64_t other = random_unit(random) < recipe->mixing
                            ? popular_column(drawing, recipe->exponent)
                            : community.first + popular(random, community.count, recipe->exponent + 1);
        if (other != vertex && recipe->permute != 0)
            draw_entry(drawing, permuted(vertex, rows, key), permuted(other, rows, key));
        else if (other != vertex)
            draw_entry(drawing, vertex, other);
    }
}

Csr social_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)recipe->rows, draw_friends, NULL);
}

static void draw_ratings(Drawing *drawing, int64_t user) {
    const Recipe *recipe = drawing->recipe;
    double mean = fmin(recipe->degree * spread(&drawing->random, 1.1), recipe->cols);
    for (int64_t count = rounded(&drawing->random, mean); count > 0; count--)
        draw_entry(drawing, user, popular_column(drawing, recipe->exponent));
}

Csr ratings_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)recipe->rows, draw_ratings, NULL);
}

bool lp_measure(Recipe *recipe, double *nnz, Error *err) {
    (void)err;
    *nnz = fmax(recipe->rows, recipe->cols) * fmin(recipe->degree, fmin(recipe->rows, recipe->cols));
    return true;
}

// Each line of the long side has a few entries: on a staircase or, by the chance `mixing`, in the linking lines.
static void draw_staircase(Drawing *drawing, int64_t line) {
    const Recipe *recipe = drawing->recipe;
    Random *random = &drawing->random;
    bool wide = recipe->cols > recipe->rows;
    int64_t across = (int64_t)fmin(recipe->rows, recipe->cols), step = across / 32 + 1;
    int64_t first = (int64_t)((double)line / fmax(recipe->rows, recipe->cols) * (double)across) / step * step;
    double mean = fmin(recipe->degree, (double)across) * spread(random, 0.4);
    for (int64_t count = across ? rounded(random, mean) : 0; count > 0; count--) {
        int64_t other = random_unit(random) < recipe->mixing
                            ? permuted(popular(random, across, 3), across, mix64(recipe->seed + 1))
                            : (first + below(random, 2 * step)) % across;
        draw_entry(drawing, wide ? other : line, wide ? line : other);
    }
}

Csr lp_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)fmax(recipe->rows, recipe->cols), draw_staircase, NULL);
}

bool pruned_measure(Recipe *recipe, double *nnz, Error *err) {
    (void)err;
    *nnz = recipe->rows * recipe->cols * (1 - recipe->sparsity);
    return true;
}

// Pruning by magnitude leaves some rows and columns fuller than others. Columns are proposed at geometric gaps, at the
// rate of the fullest, and then thinned.
static void draw_weights(Drawing *drawing, int64_t row) {
    const Recipe *recipe = drawing->recipe;
    Random *random = &drawing->random;
    double variation = fmin(recipe->sparsity, 0.3), cols = recipe->cols;
    double rate = fmin((1 - recipe->sparsity) * (1 + variation) * spread(random, variation / 2), 1);
    double miss = log1p(-rate);
    for (int64_t column = 0; rate > 0; column++) {
        column += (int64_t)fmin(log(1 - random_unit(random)) / miss, cols);
        if ((double)column >= cols)
            break;
        if (random_unit(random) * (1 + variation) < 1 + variation * (2 * pair_unit(recipe, column, 0) - 1))
            draw_entry(drawing, row, column);
    }
}

Csr pruned_whole(const Recipe *recipe) {
    return draw_matrix(recipe, (int64_t)recipe->rows, draw_weights, NULL);
}
