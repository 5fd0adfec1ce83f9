// One array in NumPy's .npy format, of either byte order.
#pragma once

#include "data/text/scanner.h"

enum { MAX_NPY_DIMENSIONS = 3 };

typedef struct {
    char kind; // as in a dtype: b, i, u, f, c, S or U
    int item_bytes;
    bool big_endian, by_columns;
    int dimensions;
    int64_t extents[MAX_NPY_DIMENSIONS], count;
    int64_t *integers;
    double *reals;
} NpyArray;

typedef enum { NPY_HEADER, NPY_INTEGERS, NPY_REALS } NpyWanted;

// Fills `integers`, where text gives its characters, or `reals`, where a complex number gives its real part.
bool npy_read(Scanner *scanner, NpyWanted wanted, NpyArray *array, Error *err);
void npy_free(NpyArray *array);
