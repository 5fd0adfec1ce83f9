// What the two kernels on tiles of X share: GROUP lanes go along a row of A, as far as each tile reaches.
#pragma once

#include "workloads/balance/spmm/dense.cuh"
#include "workloads/balance/spmm/tiles.h"

constexpr int BATCH = 4, BLOCK_ROWS = BLOCK / GROUP, NO_COLUMN = 0x7FFFFFFF;

extern "C" __global__ void find_starts(XTiles tiles, const int *columns) {
    long long i = grid_thread();
    if (i >= (long long)tiles.splits * tiles.rows)
        return;
    int row = i % tiles.rows, first_column = i / tiles.rows * tiles.split_columns;
    tiles.starts[i] = last_at_most(tiles.offsets[row], tiles.offsets[row + 1], first_column - 1,
                                   [&](int entry) { return columns[entry - 1]; });
}

// A warp for each row.
extern "C" __global__ void check_order(XTiles tiles, const int *columns, unsigned *unsorted) {
    long long row = grid_thread() / 32;
    if (row < tiles.rows)
        for (int i = tiles.offsets[row] + 1 + threadIdx.x % 32; i < tiles.offsets[row + 1]; i += 32)
            if (columns[i] < columns[i - 1])
                *unsorted = 1;
}

struct Entries {
    Vector<int, BATCH> columns;
    Vector<Stored, BATCH> values;
};

// Those before `begin` get column -1, and those from `end` on get NO_COLUMN.
INLINE Entries load_entries(const Operands &given, int first, int begin, int end) {
    const Stored *values = (const Stored *)given.values;
    if (first >= begin && first + BATCH <= end)
        return {load_leading((const Vector<int, BATCH> *)(given.columns + first)),
                load_leading((const Vector<Stored, BATCH> *)(values + first))};
    Entries entries;
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
        bool real = first + i >= begin && first + i < end;
        entries.columns.of[i] = real ? given.columns[first + i] : first + i < begin ? -1 : NO_COLUMN;
        entries.values.of[i] = real ? values[first + i] : Stored{};
    }
    return entries;
}

// A lane's place in its row. It takes every GROUP-th batch, and has the next on its way.
struct RowWalk {
    int begin, end, entry;
    Entries own, next;

    __device__ RowWalk(const XTiles &tiles, const Operands &given, int row) {
        begin = row < tiles.rows ? tiles.starts[(long long)blockIdx.y * tiles.rows + row] : 0;
        end = row < tiles.rows ? tiles.offsets[row + 1] : 0;
        entry = (begin / BATCH + threadIdx.x % GROUP) * BATCH;
        own = load_entries(given, entry, begin, end);
        next = load_entries(given, entry += GROUP * BATCH, begin, end);
    }

    // Calls `use(column - low, value)` for the lane's entries in the columns [low, high), which follow the last call's.
    template <class Use> __device__ __forceinline__ void through(const Operands &given, int low, int high, Use use) {
#pragma unroll 1
        while (own.columns.of[0] < high) {
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                if ((unsigned)(own.columns.of[i] - low) < high - low)
                    use(own.columns.of[i] - low, own.values.of[i]);
            if (own.columns.of[BATCH - 1] >= high)
                break;
            own = next;
            next = load_entries(given, entry += GROUP * BATCH, begin, end);
        }
    }
};

INLINE Real *part_of(const XTiles &tiles, const Operands &given, int row) {
    return tiles.parts + ((long long)blockIdx.y * tiles.rows + row) * given.x_stride;
}

extern "C" __global__ void add_parts(XTiles tiles, Operands given) {
    long long i = grid_thread(), count = (long long)tiles.rows * given.x_stride / PIECE;
    if (i >= count)
        return;
    Sums sums = {};
#pragma unroll 4
    for (int split = 0; split < tiles.splits; split++)
        add_sums(sums, ((const Sums *)tiles.parts)[split * count + i]);
    store_sums(given, (int)(i * PIECE / given.x_stride), (int)(i * PIECE % given.x_stride), sums);
}
