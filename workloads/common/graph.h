// Sources, weights and plain CPU references for traversals of a square Csr.
#pragma once

#include "data/csr.h"

enum { UNREACHED_DEPTH = INT32_MAX };

// Draws `count` seeded vertices that have edges. False where the graph has none.
bool graph_sources(const Csr *graph, uint64_t seed, int32_t *sources, int count);

// Whether each edge has its reverse, whatever their values, by a 64-bit hash of the edges and of their reverses.
bool graph_is_undirected(const Csr *graph);

// Absolute values or, for a pattern, seeded integers from 1 to 255. The caller frees them.
double *graph_weights(const Csr *graph, uint64_t seed);

// Each vertex's depth, or UNREACHED_DEPTH.
void bfs_reference(const Csr *graph, int32_t source, double *depths);

// Each vertex's distance, or infinity, by Dijkstra's algorithm. With `f32`, weights and sums are rounded to that, so
// that a kernel's result must be equal. False where a distance overflows.
bool sssp_reference(const Csr *graph, const double *weights, bool f32, int32_t source, double *distances);
