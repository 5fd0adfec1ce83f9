// The set-up of segmented.cuh: it marks the rows' ends, and gives each warp its stretch of chunks.
#pragma once

#include "workloads/balance/products/common.cuh"
#include "workloads/balance/spmv/segmented.h"

constexpr int LANE_ENTRIES = CHUNK_ENTRIES / 32, WARPS = BLOCK / 32;

// `ranks` is NULL, or gets 1 for each row that has entries.
extern "C" __global__ void mark_rows(Segments matrix, int *ranks) {
    long long row = grid_thread();
    if (row >= matrix.rows)
        return;
    int last = matrix.offsets[row + 1] - 1;
    bool has_entries = last >= matrix.offsets[row];
    if (has_entries)
        atomicOr(matrix.ends + last / 32, 1u << last % 32);
    if (ranks)
        ranks[row] = has_entries;
}

// A warp for each chunk. Beside its bytes, a chunk costs for the sectors of x that it touches, which a hashed bitmap
// counts, and for its rows.
extern "C" __global__ void weigh_chunks(Segments matrix, const int *, int *costs, const int *columns) {
    __shared__ unsigned bitmaps[SETUP_THREADS];
    int lane = threadIdx.x % 32, chunk = (int)(grid_thread() / 32);
    if (chunk >= matrix.chunks)
        return;
    bitmaps[threadIdx.x] = 0;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < CHUNK_ENTRIES; i += 32) {
        unsigned sector = columns[min(chunk * CHUNK_ENTRIES + i + lane, matrix.nnz - 1)] / (32 / sizeof(Real));
        unsigned hash = sector * 0x9E3779B1u >> 22;
        atomicOr(bitmaps + (threadIdx.x - lane) + hash / 32, 1u << hash % 32);
    }
    __syncwarp();
    int rows = __popc(((const unsigned char *)matrix.ends)[32 * chunk + lane]);
    int cost = warp_sum(3 * __popc(bitmaps[threadIdx.x]) + rows);
    if (lane == 0)
        costs[chunk] = (32 * (4 + sizeof(Real)) + cost) / 16;
}

// Gives the warps equal costs.
extern "C" __global__ void find_starts(Segments matrix, const int *ranks, const int *costs) {
    long long i = grid_thread();
    if (ranks && i < matrix.rows)
        matrix.row_list[ranks[i + 1] > ranks[i] ? ranks[i] : matrix.ranked_rows + (i - ranks[i])] = (int)i;
    if (i > matrix.warps)
        return;
    int chunk =
        last_at_most(0, matrix.chunks, costs[matrix.chunks] * i / matrix.warps, [&](int at) { return costs[at]; });
    int row = chunk < matrix.chunks ? row_of_entry(matrix.offsets, matrix.rows, chunk * CHUNK_ENTRIES) : matrix.rows;
    matrix.starts[i] = {chunk, ranks ? ranks[row] : row};
}

INLINE int row_of_rank(const Segments &matrix, int rank) {
    return matrix.row_list ? __ldg(matrix.row_list + rank) : rank;
}

extern "C" __global__ void find_first_blocks(Segments matrix) {
    int block = (int)grid_thread();
    if (block > matrix.warps / WARPS)
        return;
    int rank = matrix.starts[block * WARPS].rank;
    matrix.first_blocks[block] = rank == matrix.ranked_rows
                                     ? block
                                     : last_at_most(0, block, matrix.offsets[row_of_rank(matrix, rank)] / CHUNK_ENTRIES,
                                                    [&](int other) { return matrix.starts[other * WARPS].chunk; });
}
