#include "data/formats/compressed.h"

#include <inttypes.h>

enum { BLOCK_ENTRIES = 1 << 14 };

void blocks_append(Blocks *blocks, Position at, const double *value) {
    if (blocks->count == 0 || blocks->items[blocks->count - 1].count == BLOCK_ENTRIES)
        *PUSH(blocks->items, blocks->count) = block_allocate(BLOCK_ENTRIES, !value);
    Block *block = &blocks->items[blocks->count - 1];
    if (value)
        block->values[block->count] = *value;
    block->positions[block->count++] = at;
}

bool compressed_entries(const Compressed *matrix, Blocks *blocks, Error *err) {
    static const char *const words[] = {"row", "column"};
    const Shape shape = matrix->shape;
    bool flipped = matrix->by_columns;
    int64_t lists = flipped ? shape.cols : shape.rows, length = flipped ? shape.rows : shape.cols;
    if (matrix->offsets[0] != 0 || matrix->offsets[lists] != shape.nnz)
        return FAIL(err, "the %s offsets do not run from the first of the %" PRId64 " entries to the last",
                    words[flipped], shape.nnz);
    for (int64_t list = 0; list < lists; list++)
        if (matrix->offsets[list] > matrix->offsets[list + 1])
            return FAIL(err, "offset %" PRId64 " of the %ss is above the next", list + 1, words[flipped]);
    if (!capacity_check(16 * (double)shape.nnz, err))
        return false;
    for (int32_t list = 0; list < lists; list++) {
        for (int64_t i = matrix->offsets[list]; i < matrix->offsets[list + 1]; i++) {
            int64_t index = matrix->indices[i];
            if (index < 0 || index >= length)
                return FAIL(err, "the %s of entry %" PRId64 " is out of range: there are %" PRId64, words[!flipped],
                            i + 1, length);
            blocks_append(blocks, flipped ? (Position){(int32_t)index, list} : (Position){list, (int32_t)index},
                          matrix->values ? &matrix->values[i * matrix->value_stride] : NULL);
        }
    }
    return true;
}
