#include "workloads/spill/kernels/trees.h"

enum { POINTS, SPLITS, NEAREST };

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    SCOPED(tree_free) Tree tree = tree_generate(TREE_KD, small, seed);
    size_t count = tree_grid(&tree, invocation);
    INVOCATION_SCALAR(invocation, tree.leaves);
    TREE_INPUT(invocation, tree, points, count);
    TREE_INPUT(invocation, tree, splits, (size_t)tree.leaves);
    invocation_output(invocation, "nearest", TYPE_I32, count);
}

static bool query_is_right(const Invocation *invocation, size_t query, Error *err) {
    return nearest_are_right(invocation, query, (const int *)invocation->buffers[NEAREST].result + query, 1, err);
}

const SpillKernel nn_kernel = {
    .name = "nn",
    .summary = "The nearest neighbour of each of 1 M points in 8 dimensions, by a kd-tree",
    .block = {192},
    .device_bytes = 8e7,
    .generate = generate,
    .item_is_right = query_is_right,
    .item_bytes = sizeof(int),
    .sample_items = 256,
};
