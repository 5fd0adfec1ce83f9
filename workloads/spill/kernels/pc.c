#include "workloads/spill/kernels/trees.h"

#include <math.h>

enum { POINTS, BOXES, COUNTS };

// The radius holds about 30 points, however many there are.
static void generate(Invocation *invocation, bool small, uint64_t seed) {
    SCOPED(tree_free) Tree tree = tree_generate(TREE_KD, small, seed);
    size_t count = tree_grid(&tree, invocation);
    float radius = (float)cbrt(100.0 / (double)count), radius_squared = radius * radius;
    INVOCATION_SCALAR(invocation, tree.leaves);
    INVOCATION_SCALAR(invocation, radius_squared);
    TREE_INPUT(invocation, tree, points, count);
    TREE_INPUT(invocation, tree, boxes, 2 * (size_t)tree.leaves);
    invocation_output(invocation, "counts", TYPE_I32, count);
}

static bool query_is_right(const Invocation *invocation, size_t query, Error *err) {
    double radius_squared = (double)element_load(TYPE_F32, invocation->arguments[1].bytes.data, 0);
    return count_is_right(invocation, query, ((const int *)invocation->buffers[COUNTS].result)[query], radius_squared,
                          err);
}

const SpillKernel pc_kernel = {
    .name = "pc",
    .summary = "Point correlation: the points within a radius of each of 1 M points in 8 dimensions",
    .block = {256},
    .device_bytes = 1.2e8,
    .generate = generate,
    .item_is_right = query_is_right,
    .item_bytes = sizeof(int),
    .sample_items = 256,
};
