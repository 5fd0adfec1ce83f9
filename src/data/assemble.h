// Turns entries in any order into a Csr, on all cores.
#pragma once

#include "data/capacity.h"
#include "data/csr.h"

typedef struct {
    int32_t row, column;
} Position;

typedef struct {
    Position *positions;
    double *values; // NULL in a pattern
    int64_t count;
} Block;

typedef struct {
    Block *items;
    size_t count;
} Blocks;

typedef enum { MIRROR_NONE, MIRROR_SAME, MIRROR_NEGATED } Mirror; // what (i, j) also puts at (j, i), off the diagonal

typedef struct {
    int64_t rows, cols;
    bool pattern; // never with MIRROR_NEGATED
    Mirror mirror;
    bool least; // of repeated entries, the least is kept in place of their sum
} Assembly;

Block block_allocate(int64_t count, bool pattern);

int64_t blocks_entries(const Blocks *blocks);
Shape blocks_extent(const Blocks *blocks); // the least that holds them
void blocks_free(Blocks *blocks);

// Frees the values, which leaves a pattern.
void blocks_drop_values(Blocks *blocks);

// Sums repeated entries in the order given, so the result is the same on any number of cores. Empties `blocks`.
Csr assemble(Blocks *blocks, Assembly assembly);
