// The kinds of generated matrix. A new kind is a few functions and one row of the table in kinds.c.
#pragma once

#include "data/capacity.h"
#include "data/csr.h"

enum { MAX_PARAMETERS = 8 };

// A spec's parameters, after defaults. Each kind uses a few.
typedef struct {
    double rows, cols, degree, side, dims, points, keep, width, exponent, skew, share;
    double scale, a, b, c, permute, symmetric;
    double unknowns, window, drop, diagonal, nets, mixing, sparsity;
    uint64_t seed;
} Recipe;

typedef struct {
    const char *name;
    size_t field;    // its offset in a Recipe
    double fallback; // for `cols`, -1 stands for the number of rows
    double min, max;
    bool fractional;
} Parameter;

typedef struct {
    const char *name;
    Parameter parameters[MAX_PARAMETERS]; // the unused ones are {0}

    // Refuses parameters that do not fit together, sets `rows`, `cols` and `symmetric`, and estimates the entries.
    bool (*measure)(Recipe *recipe, double *nnz, Error *err);

    // Either the length of a row, with its ascending columns written unless `columns` is NULL…
    int64_t (*row)(const Recipe *recipe, int64_t row, int32_t *columns);
    // …or the whole structure.
    Csr (*whole)(const Recipe *recipe);
} Generator;

extern const Generator generators[]; // ends with {0}
