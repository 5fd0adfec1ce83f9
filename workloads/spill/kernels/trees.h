// The points and trees of nn, pc and vp. See shapes.h for the layout.
#pragma once

#include "workloads/spill/kernels.h"
#include "workloads/spill/kernels/shapes.h"

typedef enum { TREE_KD, TREE_VANTAGE } TreeKind;

// Arrays are by node; those of the other kind of tree stay zero.
typedef struct {
    int leaves;
    TreePoint *points;
    KdSplit *splits;
    KdBox *boxes;
    TreePoint *vantages;
    float *radii;
} Tree;

// Real feature vectors fill few of their dimensions, so the points lie on a curved three-dimensional sheet.
Tree tree_generate(TreeKind kind, bool small, uint64_t seed);
void tree_free(Tree *tree);

// Sets the grid to a thread for each point, and gives their number.
size_t tree_grid(const Tree *tree, Invocation *invocation);

// Moves an array out of the tree, to be the invocation's next argument. They are all made of 32-bit words.
#define TREE_INPUT(invocation, tree, array, count)                                                                     \
    (invocation_input(invocation, #array, TYPE_F32, (count) * sizeof(*(tree).array) / sizeof(float), (tree).array),    \
     (tree).array = NULL)

// The references, by brute force over the invocation's first buffer. Each allows for the rounding of FP32.
bool nearest_are_right(const Invocation *invocation, size_t query, const int *found, int count, Error *err);
bool count_is_right(const Invocation *invocation, size_t query, int found, double radius_squared, Error *err);
