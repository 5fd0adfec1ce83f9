// A stable sort in two levels: entries are dealt into buckets of consecutive rows, and each bucket, now small enough
// for the cache, is radix-sorted by row and column. No step needs an atomic, and a huge row costs no more per entry.
#include "data/assemble.h"

#include "base/host.h"

#include <malloc.h>
#include <math.h>
#include <string.h>

enum {
    MAX_BUCKETS = 2048,
    BUCKET_ENTRIES = 1 << 14, // aimed at
    MAX_PARTS = 128,          // runs of blocks, each dealt by one thread
    DIGIT_BITS = 11,
};

// A key is row << column_bits | column.
typedef struct {
    uint64_t *keys;
    double *values; // NULL in a pattern
} Keyed;

typedef struct {
    Assembly assembly;
    Blocks *blocks;
    int column_bits, bucket_row_bits;
    size_t buckets, parts;
    int64_t *cursors;                // by part and bucket: first a count, then where the next entry goes
    int64_t starts[MAX_BUCKETS + 1]; // of each bucket in `dealt`
    int64_t placed[MAX_BUCKETS + 1]; // of each bucket in `csr`; first, its distinct entries
    Keyed dealt;
    Csr csr;
    _Atomic int64_t non_finite;
} Sorter;

Block block_allocate(int64_t count, bool pattern) {
    return (Block){.positions = xmalloc((size_t)count * sizeof(Position)),
                   .values = pattern ? NULL : xmalloc((size_t)count * sizeof(double))};
}

static void block_free(Block *block) {
    free(block->positions);
    free(block->values);
    *block = (Block){0};
}

int64_t blocks_entries(const Blocks *blocks) {
    int64_t entries = 0;
    for (size_t i = 0; i < blocks->count; i++)
        entries += blocks->items[i].count;
    return entries;
}

Shape blocks_extent(const Blocks *blocks) {
    Shape shape = {.nnz = blocks_entries(blocks)};
    for (size_t b = 0; b < blocks->count; b++) {
        for (int64_t i = 0; i < blocks->items[b].count; i++) {
            shape.rows = MAX(shape.rows, blocks->items[b].positions[i].row + 1);
            shape.cols = MAX(shape.cols, blocks->items[b].positions[i].column + 1);
        }
    }
    return shape;
}

void blocks_free(Blocks *blocks) {
    for (size_t i = 0; i < blocks->count; i++)
        block_free(&blocks->items[i]);
    free(blocks->items);
    *blocks = (Blocks){0};
}

void blocks_drop_values(Blocks *blocks) {
    for (size_t i = 0; i < blocks->count; i++) {
        free(blocks->items[i].values);
        blocks->items[i].values = NULL;
    }
}

static int bits_for(int64_t count) {
    return count <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)count - 1);
}

static Block *part_start(const Sorter *sorter, size_t part) {
    return sorter->blocks->items + sorter->blocks->count * part / sorter->parts;
}

static void count_part(size_t part, void *state) {
    const Sorter *sorter = state;
    int64_t *counts = &sorter->cursors[part * MAX_BUCKETS];
    int shift = sorter->bucket_row_bits;
    bool mirrored = sorter->assembly.mirror != MIRROR_NONE;
    for (const Block *block = part_start(sorter, part); block < part_start(sorter, part + 1); block++) {
        for (int64_t i = 0; i < block->count; i++) {
            Position at = block->positions[i];
            counts[at.row >> shift]++;
            if (mirrored && at.row != at.column)
                counts[at.column >> shift]++;
        }
    }
}

static inline void deal(const Sorter *sorter, int64_t *cursors, int32_t row, int32_t column, double value) {
    int64_t slot = cursors[row >> sorter->bucket_row_bits]++;
    sorter->dealt.keys[slot] = (uint64_t)row << sorter->column_bits | (uint64_t)column;
    if (sorter->dealt.values)
        sorter->dealt.values[slot] = value;
}

static void deal_part(size_t part, void *state) {
    const Sorter *sorter = state;
    int64_t *cursors = &sorter->cursors[part * MAX_BUCKETS];
    Mirror mirror = sorter->assembly.mirror;
    for (Block *block = part_start(sorter, part); block < part_start(sorter, part + 1); block++) {
        for (int64_t i = 0; i < block->count; i++) {
            Position at = block->positions[i];
            double value = block->values ? block->values[i] : 1;
            deal(sorter, cursors, at.row, at.column, value);
            if (mirror != MIRROR_NONE && at.row != at.column)
                deal(sorter, cursors, at.column, at.row, mirror == MIRROR_NEGATED ? -value : value);
        }
        block_free(block);
    }
}

static Keyed keyed_allocate(int64_t count, bool pattern) {
    return (Keyed){large_array(count, sizeof(uint64_t)), pattern ? NULL : large_array(count, sizeof(double))};
}

static void keyed_free(Keyed *keyed) {
    free(keyed->keys);
    free(keyed->values);
}

static void deal_into_buckets(Sorter *sorter) {
    SCOPED_FREE int64_t *cursors = sorter->cursors = xcalloc(sorter->parts * MAX_BUCKETS, sizeof *cursors);
    parallel_for(sorter->parts, count_part, sorter);
    int64_t total = 0;
    for (size_t bucket = 0; bucket < sorter->buckets; bucket++) {
        for (size_t part = 0; part < sorter->parts; part++) {
            int64_t count = cursors[part * MAX_BUCKETS + bucket];
            cursors[part * MAX_BUCKETS + bucket] = total;
            total += count;
        }
        sorter->starts[bucket + 1] = total;
    }
    sorter->dealt = keyed_allocate(total, sorter->assembly.pattern);
    parallel_for(sorter->parts, deal_part, sorter);
    blocks_free(sorter->blocks);
    if (total > (int64_t)MAX_PARTS * BUCKET_ENTRIES)
        malloc_trim(0); // or the blocks would stay resident beside the result
}

static void radix_pass(Keyed from, Keyed to, int64_t count, int shift) {
    const uint64_t mask = (1 << DIGIT_BITS) - 1;
    int64_t cursors[(1 << DIGIT_BITS) + 1] = {0};
    for (int64_t i = 0; i < count; i++)
        cursors[(from.keys[i] >> shift & mask) + 1]++;
    for (uint64_t digit = 0; digit < mask; digit++)
        cursors[digit + 1] += cursors[digit];
    for (int64_t i = 0; i < count; i++) {
        int64_t slot = cursors[from.keys[i] >> shift & mask]++;
        to.keys[slot] = from.keys[i];
        if (to.values)
            to.values[slot] = from.values[i];
    }
}

static bool ascending(const uint64_t *keys, int64_t count, uint64_t mask) {
    for (int64_t i = 1; i < count; i++)
        if ((keys[i - 1] & mask) > (keys[i] & mask))
            return false;
    return true;
}

static void radix_sort(Keyed home, int64_t count, int low_bit, int high_bit) {
    SCOPED(keyed_free) Keyed spare = keyed_allocate(count, !home.values);
    Keyed sides[] = {home, spare};
    int side = 0;
    for (int shift = low_bit; shift < high_bit; shift += DIGIT_BITS, side = !side)
        radix_pass(sides[side], sides[!side], count, shift);
    if (side)
        memcpy(home.keys, spare.keys, (size_t)count * sizeof *home.keys);
    if (side && home.values)
        memcpy(home.values, spare.values, (size_t)count * sizeof *home.values);
}

static void sort_bucket(size_t bucket, void *state) {
    Sorter *sorter = state;
    int64_t start = sorter->starts[bucket], count = sorter->starts[bucket + 1] - start;
    Keyed home = {sorter->dealt.keys + start, sorter->dealt.values ? sorter->dealt.values + start : NULL};
    // Most files are in order of rows or of columns already.
    if (!ascending(home.keys, count, UINT64_MAX)) {
        bool by_column = ascending(home.keys, count, (UINT64_C(1) << sorter->column_bits) - 1);
        radix_sort(home, count, by_column ? sorter->column_bits : 0, sorter->column_bits + sorter->bucket_row_bits);
    }
    int64_t distinct = count > 0;
    for (int64_t i = 1; i < count; i++)
        distinct += home.keys[i] != home.keys[i - 1];
    sorter->placed[bucket + 1] = distinct;
}

static void place_bucket(size_t bucket, void *state) {
    Sorter *sorter = state;
    const Csr csr = sorter->csr;
    const Keyed dealt = sorter->dealt;
    int column_bits = sorter->column_bits;
    int64_t row = (int64_t)bucket << sorter->bucket_row_bits, slot = sorter->placed[bucket], non_finite = 0;
    int64_t end_row = MIN(csr.rows, row + (INT64_C(1) << sorter->bucket_row_bits));
    for (int64_t i = sorter->starts[bucket], end = sorter->starts[bucket + 1]; i < end; slot++) {
        uint64_t key = dealt.keys[i];
        double sum = dealt.values ? dealt.values[i] : 1;
        while (++i < end && dealt.keys[i] == key) {
            double value = dealt.values ? dealt.values[i] : 1;
            sum = sorter->assembly.least ? fmin(sum, value) : sum + value;
        }
        if (!isfinite(sum)) {
            sum = sum < 0 ? -1 : 1;
            non_finite++;
        }
        while (row <= (int64_t)(key >> column_bits))
            csr.offsets[row++] = slot;
        csr.columns[slot] = (int32_t)(key & ((UINT64_C(1) << column_bits) - 1));
        csr.values[slot] = sum;
    }
    while (row < end_row)
        csr.offsets[row++] = slot;
    sorter->non_finite += non_finite;
}

Csr assemble(Blocks *blocks, Assembly assembly) {
    Sorter sorter = {.assembly = assembly, .blocks = blocks, .column_bits = bits_for(assembly.cols)};
    int64_t wanted_buckets = MIN(blocks_entries(blocks) / BUCKET_ENTRIES + 1, MAX_BUCKETS);
    sorter.bucket_row_bits = bits_for(ceil_div(assembly.rows, wanted_buckets));
    sorter.buckets = (size_t)ceil_div(assembly.rows, INT64_C(1) << sorter.bucket_row_bits);
    sorter.parts = MIN(blocks->count, MAX_PARTS);
    deal_into_buckets(&sorter);

    parallel_for(sorter.buckets, sort_bucket, &sorter);
    for (size_t bucket = 0; bucket < sorter.buckets; bucket++)
        sorter.placed[bucket + 1] += sorter.placed[bucket];

    sorter.csr = csr_allocate(assembly.rows, assembly.cols, sorter.placed[sorter.buckets]);
    parallel_for(sorter.buckets, place_bucket, &sorter);
    keyed_free(&sorter.dealt);
    sorter.csr.offsets[assembly.rows] = sorter.csr.nnz;
    sorter.csr.pattern = assembly.pattern;
    sorter.csr.non_finite = sorter.non_finite;
    return sorter.csr;
}
