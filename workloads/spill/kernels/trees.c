#include "workloads/spill/kernels/trees.h"

#include "base/host.h"

#include <math.h>

enum { SHEET_DIMENSIONS = 3 };
static const double ROUNDING = 1e-4; // relative, in a squared distance

static double squared_distance(const TreePoint *a, const TreePoint *b) {
    double sum = 0;
    for (int axis = 0; axis < POINT_DIMENSIONS; axis++)
        sum += ((double)a->at[axis] - b->at[axis]) * ((double)a->at[axis] - b->at[axis]);
    return sum;
}

typedef struct {
    Tree tree;
    TreeKind kind;
    uint64_t seed;
    float *keys;    // by point
    int first_node; // of the level being built
} Builder;

// The first coordinates are uniform, and each of the rest is a parabola in them.
static void place_points(int64_t begin, int64_t end, void *state) {
    const Builder *builder = state;
    Random random = random_stream(builder->seed, (uint64_t)begin);
    for (int64_t i = begin; i < end; i++) {
        float *at = builder->tree.points[i].at;
        for (int axis = 0; axis < POINT_DIMENSIONS; axis++)
            at[axis] = axis < SHEET_DIMENSIONS ? (float)random_between(&random, -1, 1)
                                               : 0.5F * at[axis % SHEET_DIMENSIONS] * at[axis / 2 % SHEET_DIMENSIONS] +
                                                     (float)random_between(&random, -0.002, 0.002);
    }
}

// Hoare's selection: afterwards no key before the middle one is above it, and none after it below.
static void split_at_median(TreePoint *points, float *keys, int count) {
    for (int low = 0, high = count - 1, middle = count / 2; low < high;) {
        float pivot = keys[middle];
        int left = low, right = high;
        while (left <= right) {
            while (keys[left] < pivot)
                left++;
            while (keys[right] > pivot)
                right--;
            if (left > right)
                break;
            TreePoint point = points[left];
            float key = keys[left];
            points[left] = points[right];
            keys[left++] = keys[right];
            points[right] = point;
            keys[right--] = key;
        }
        low = right < middle ? left : low;
        high = left > middle ? right : high;
    }
}

static KdBox box_around(const TreePoint *points, int count) {
    KdBox box = {points[0], points[0]};
    for (int i = 1; i < count; i++) {
        for (int axis = 0; axis < POINT_DIMENSIONS; axis++) {
            box.low.at[axis] = MIN(box.low.at[axis], points[i].at[axis]);
            box.high.at[axis] = MAX(box.high.at[axis], points[i].at[axis]);
        }
    }
    return box;
}

static void split_widest_axis(const Tree *tree, int node, TreePoint *points, float *keys, int count) {
    const KdBox *box = &tree->boxes[node];
    int widest = 0;
    for (int axis = 1; axis < POINT_DIMENSIONS; axis++)
        if (box->high.at[axis] - box->low.at[axis] > box->high.at[widest] - box->low.at[widest])
            widest = axis;
    for (int i = 0; i < count; i++)
        keys[i] = points[i].at[widest];
    split_at_median(points, keys, count);
    tree->splits[node] = (KdSplit){widest, keys[count / 2]};
}

// A point at the rim makes the best vantage, and the farthest from any point is one.
static void split_by_vantage(const Tree *tree, int node, TreePoint *points, float *keys, int count) {
    double farthest = -1;
    for (int i = 0; i < count; i += 1 + count / 64) {
        if (squared_distance(&points[0], &points[i]) > farthest) {
            farthest = squared_distance(&points[0], &points[i]);
            tree->vantages[node] = points[i];
        }
    }
    for (int i = 0; i < count; i++)
        keys[i] = (float)sqrt(squared_distance(&tree->vantages[node], &points[i]));
    split_at_median(points, keys, count);
    tree->radii[node] = keys[count / 2];
}

static void build_nodes(int64_t begin, int64_t end, void *state) {
    const Builder *builder = state;
    const Tree *tree = &builder->tree;
    int count = tree->leaves / builder->first_node * LEAF_POINTS;
    for (int64_t i = begin; i < end; i++) {
        int node = builder->first_node + (int)i;
        TreePoint *points = tree->points + i * count;
        if (builder->kind == TREE_KD)
            tree->boxes[node] = box_around(points, count);
        if (node < tree->leaves)
            (builder->kind == TREE_KD ? split_widest_axis : split_by_vantage)(tree, node, points,
                                                                              builder->keys + i * count, count);
    }
}

Tree tree_generate(TreeKind kind, bool small, uint64_t seed) {
    size_t leaves = small ? 64 : 1 << 17, count = leaves * LEAF_POINTS;
    SCOPED_FREE float *keys = xcalloc(count, sizeof *keys);
    Builder builder = {.tree = {.leaves = (int)leaves,
                                .points = xcalloc(count, sizeof(TreePoint)),
                                .splits = xcalloc(leaves, sizeof(KdSplit)),
                                .boxes = xcalloc(2 * leaves, sizeof(KdBox)),
                                .vantages = xcalloc(leaves, sizeof(TreePoint)),
                                .radii = xcalloc(leaves, sizeof(float))},
                       .kind = kind,
                       .seed = seed,
                       .keys = keys};
    parallel_ranges((int64_t)count, 4096, place_points, &builder);
    for (builder.first_node = 1; builder.first_node <= builder.tree.leaves; builder.first_node *= 2)
        parallel_ranges(builder.first_node, ceil_div(builder.first_node, 256), build_nodes, &builder);
    return builder.tree;
}

void tree_free(Tree *tree) {
    free(tree->points);
    free(tree->splits);
    free(tree->boxes);
    free(tree->vantages);
    free(tree->radii);
}

size_t tree_grid(const Tree *tree, Invocation *invocation) {
    invocation->grid.x = (unsigned)ceil_div(tree->leaves * LEAF_POINTS, invocation->block.x);
    return (size_t)tree->leaves * LEAF_POINTS;
}

bool nearest_are_right(const Invocation *invocation, size_t query, const int *found, int count, Error *err) {
    const TreePoint *points = invocation->buffers[0].initial;
    size_t point_count = invocation->buffers[0].bytes / sizeof *points;
    double nearest[VP_NEIGHBOURS];
    count = MIN(count, VP_NEIGHBOURS);
    for (int rank = 0; rank < VP_NEIGHBOURS; rank++)
        nearest[rank] = INFINITY;
    for (size_t other = 0; other < point_count; other++) {
        double squared = squared_distance(&points[query], &points[other]);
        for (int rank = count - 1; other != query && rank >= 0 && squared < nearest[rank]; rank--)
            nearest[rank] = rank ? MAX(squared, nearest[rank - 1]) : squared;
    }
    for (int rank = 0; rank < count; rank++) {
        if (found[rank] < 0 || (size_t)found[rank] >= point_count || (rank && found[rank] == found[rank - 1]))
            return FAIL_AS(err, ERROR_WRONG, "neighbour %d cannot be point %d", rank + 1, found[rank]);
        double squared = squared_distance(&points[query], &points[found[rank]]);
        if (!expect_near("a neighbour's squared distance", squared, nearest[rank], ROUNDING * nearest[rank], err))
            return false;
    }
    return true;
}

bool count_is_right(const Invocation *invocation, size_t query, int found, double radius_squared, Error *err) {
    const TreePoint *points = invocation->buffers[0].initial;
    int surely = 0, perhaps = 0;
    for (size_t other = 0; other < invocation->buffers[0].bytes / sizeof *points; other++) {
        double squared = squared_distance(&points[query], &points[other]);
        surely += squared <= (1 - ROUNDING) * radius_squared;
        perhaps += squared <= (1 + ROUNDING) * radius_squared;
    }
    return expect_near("the count", found, (surely + perhaps) / 2.0, (perhaps - surely) / 2.0, err);
}
