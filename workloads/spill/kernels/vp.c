#include "workloads/spill/kernels/trees.h"

enum { POINTS, VANTAGES, RADII, NEIGHBOURS };

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    SCOPED(tree_free) Tree tree = tree_generate(TREE_VANTAGE, small, seed);
    size_t count = tree_grid(&tree, invocation);
    INVOCATION_SCALAR(invocation, tree.leaves);
    TREE_INPUT(invocation, tree, points, count);
    TREE_INPUT(invocation, tree, vantages, (size_t)tree.leaves);
    TREE_INPUT(invocation, tree, radii, (size_t)tree.leaves);
    invocation_output(invocation, "neighbours", TYPE_I32, count * VP_NEIGHBOURS);
}

static bool query_is_right(const Invocation *invocation, size_t query, Error *err) {
    const int *found = (const int *)invocation->buffers[NEIGHBOURS].result + query * VP_NEIGHBOURS;
    return nearest_are_right(invocation, query, found, VP_NEIGHBOURS, err);
}

const SpillKernel vp_kernel = {
    .name = "vp",
    .summary = "The 8 nearest neighbours of each of 1 M points in 8 dimensions, by a vantage-point tree",
    .block = {256},
    .device_bytes = 1.5e8,
    .generate = generate,
    .item_is_right = query_is_right,
    .item_bytes = VP_NEIGHBOURS * sizeof(int),
    .sample_items = 256,
};
