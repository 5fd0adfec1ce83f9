// Kinds shaped like families of the SuiteSparse collection, and what they share. Their rows are in kinds.c's table.
#pragma once

#include "base/random.h"
#include "data/assemble.h"
#include "data/generators/kinds.h"

// A seeded bijection on numbers of `bits` bits: adding, multiplying by an odd number and xor-shifting each are one.
static inline uint64_t scramble(uint64_t x, int bits, uint64_t key) {
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    for (int round = 0; round < 3; round++, key >>= 16) {
        x = (x + key) * 0x9E3779B97F4A7C15U & mask;
        x ^= x >> (bits / 2 + 1);
    }
    return x;
}

// The place of `index` in a seeded order of [0, count).
static inline int64_t permuted(int64_t index, int64_t count, uint64_t key) {
    uint64_t place = (uint64_t)index;
    int bits = 64 - __builtin_clzll((uint64_t)count);
    do
        place = scramble(place, bits, key);
    while (place >= (uint64_t)count);
    return (int64_t)place;
}

// What one item, such as a vertex, is given to draw its entries with.
typedef struct {
    const Recipe *recipe;
    const void *state;
    Random random; // the item's own stream
    Block *block;
} Drawing;

// Entries outside the matrix are dropped, and repeats are merged. A symmetric recipe also gets the mirror image.
void draw_entry(Drawing *drawing, int64_t row, int64_t column);

// Calls `draw` for each of `items`, on all cores, and assembles the entries.
Csr draw_matrix(const Recipe *recipe, int64_t items, void (*draw)(Drawing *drawing, int64_t item), const void *state);

// A number in [0, 1) that follows from a pair alone, so that both ends of an edge get the same.
static inline double pair_unit(const Recipe *recipe, int64_t a, int64_t b) {
    Random random = random_stream(~recipe->seed, (uint64_t)a << 32 | (uint64_t)b);
    return random_unit(&random);
}

// meshes.c
bool mesh_measure(Recipe *recipe, double *nnz, Error *err);
bool kkt_measure(Recipe *recipe, double *nnz, Error *err);
Csr mesh_whole(const Recipe *recipe);
Csr kkt_whole(const Recipe *recipe);
Csr geometric_whole(const Recipe *recipe);

// networks.c
bool graph_measure(Recipe *recipe, double *nnz, Error *err); // of `rows` vertices of mean `degree`, undirected
bool web_measure(Recipe *recipe, double *nnz, Error *err);
bool lp_measure(Recipe *recipe, double *nnz, Error *err);
bool pruned_measure(Recipe *recipe, double *nnz, Error *err);
Csr circuit_whole(const Recipe *recipe);
Csr web_whole(const Recipe *recipe);
Csr social_whole(const Recipe *recipe);
Csr ratings_whole(const Recipe *recipe);
Csr lp_whole(const Recipe *recipe);
Csr pruned_whole(const Recipe *recipe);
