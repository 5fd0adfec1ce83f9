// SpMM on tensor cores, for 16-bit matrices dense enough that multiplying the zeros too is the faster way.
//
// X goes through shared memory as in tiles.cu. Each warp spreads its 16 rows' entries into a dense tile beside it, and
// multiplies the two. As in any dense product, an infinity or a NaN in X also reaches rows that have no entry for it.
#include "workloads/balance/spmm/tiles.cuh"

// A row of either tile has an odd number of pieces, so that eight rows lie in different banks.
constexpr int DENSE_PITCH = DENSE_TILE_COLUMNS / PIECE + 1, X_TILE_PIECES = DENSE_TILE_COLUMNS * PITCH;
static_assert(GROUP == 2 && PIECE == 8 && PITCH == PIECES + 1);

// Past the end of X its last row and piece repeat.
INLINE void copy_tile(const XTiles &tiles, const Operands &given, int slice, int first, Piece *tile) {
    int column = min((slice * PIECES + (int)threadIdx.x % PIECES) * PIECE, given.x_stride - PIECE);
    for (int line = threadIdx.x / PIECES; line < DENSE_TILE_COLUMNS; line += BLOCK / PIECES)
        start_copy(tile + line * PITCH + threadIdx.x % PIECES,
                   (const Stored *)given.x + (long long)min(first + line, tiles.cols - 1) * given.x_stride + column);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1) run(XTiles tiles, Operands given) {
    extern __shared__ __align__(16) char dynamic_shared[];
    int lane = threadIdx.x % 32, warp = warp_in_block();
    int slice = blockIdx.x % tiles.slices, first_row = blockIdx.x / tiles.slices * BLOCK_ROWS + 16 * warp;
    int low = blockIdx.y * tiles.split_columns, last_high = min(low + tiles.split_columns, tiles.cols);
    Piece *x_tiles = (Piece *)dynamic_shared, *dense = x_tiles + 2 * X_TILE_PIECES + 16 * DENSE_PITCH * warp;
    if (low < last_high)
        copy_tile(tiles, given, slice, low, x_tiles);
    RowWalk walk(tiles, given, first_row + lane / GROUP);
    float sums[PIECES][4] = {};

    for (int turn = 0; low < last_high; low += DENSE_TILE_COLUMNS, turn ^= 1) {
        __syncwarp();
        for (int i = lane; i < 16 * DENSE_PITCH; i += 32)
            ((uint4 *)dense)[i] = {};
        __syncwarp();
        walk.through(given, low, min(low + DENSE_TILE_COLUMNS, last_high), [&](unsigned place, Stored value) {
            ((Stored *)(dense + lane / GROUP * DENSE_PITCH))[place] = value;
        });
        finish_copies();
        __syncthreads();
        if (low + DENSE_TILE_COLUMNS < last_high)
            copy_tile(tiles, given, slice, low + DENSE_TILE_COLUMNS, x_tiles + (turn ^ 1) * X_TILE_PIECES);
        const Piece *x = x_tiles + turn * X_TILE_PIECES + lane % 16 * PITCH + lane / 16;
#pragma unroll
        for (int k = 0; k < DENSE_TILE_COLUMNS; k += 16) {
            uint4 a = load_fragments<false>(dense + lane % 16 * DENSE_PITCH + k / PIECE + lane / 16);
#pragma unroll
            for (int j = 0; j < PIECES; j += 2) {
                uint4 b = load_fragments<true>(x + k * PITCH + j);
                multiply_fragments<Stored::BRAIN>(sums[j], a, b.x, b.y);
                multiply_fragments<Stored::BRAIN>(sums[j + 1], a, b.z, b.w);
            }
        }
    }

#pragma unroll
    for (int i = 0; i < 4 * PIECES; i++) {
        int row = first_row + lane / 4 + i / 2 % 2 * 8,
            column = (slice * PIECES + i / 4) * PIECE + lane % 4 * 2 + i % 2;
        if (row < tiles.rows && tiles.splits > 1 && column < given.x_stride)
            part_of(tiles, given, row)[column] = sums[i / 4][i % 4];
        else if (row < tiles.rows && column < given.width)
            store_scaled(given.y + (long long)row * given.y_stride + column, sums[i / 4][i % 4], given.alpha,
                         given.beta);
    }
}
