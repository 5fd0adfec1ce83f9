// Gives every block an equal share of the work, whatever the tiles' lengths, and rejoins the tiles that this cuts.
//
// The including schedule defines
//     TILE_COST(t)      the cost of t tiles, in atoms
//     CUT_SLACK         a cut moves on to the end of its tile if that is at most so many atoms away; -1 for never
//     CUTS_TABLED       optional: find the cuts once and keep them, where the tiles do not change
//     CUTS_INDEX_TILES  optional, with it: also keep a TileIndex
#pragma once

#include "gpuchar/combine.cuh"

#define SCHEDULE_SCRATCH

constexpr int BLOCK_ATOMS = BLOCK * ITEMS, BLOCK_SHARE = BLOCK_ATOMS - (CUT_SLACK > 0 ? CUT_SLACK : 0);
constexpr int EVEN_TILE_ATOMS = 32;
constexpr bool ANY_CUT = LONGEST > CUT_SLACK;
constexpr unsigned long long PIECE_DEADLINE_NS = 10000000000ull;

// Where a block starts.
struct __align__(16) Cut {
    Offset atom;
    int tile;
    int first_block; // the first with a piece of that tile: this block, unless the cut is inside the tile
};

// A block's part of a tile that a later block finishes. Each word carries its own flag, so no fence is needed.
struct Piece {
    unsigned long long words[VALUE_WORDS];
};

INLINE long long cost_before(const Tiles &tiles, int tile) {
    return (long long)tile_start(tiles, tile) + TILE_COST(tile);
}

INLINE long long schedule_blocks(const Tiles &tiles) {
    return max(divide_up((long long)tiles.atoms + TILE_COST(tiles.count), BLOCK_SHARE), 1ll);
}

INLINE long long schedule_scratch_bytes(const Tiles &tiles) {
    long long bytes = (schedule_blocks(tiles) + 1) * (sizeof(Cut) + sizeof(Piece));
#ifdef CUTS_INDEX_TILES
    bytes += (tiles.count + 1ll) * sizeof(short) + schedule_blocks(tiles);
#endif
    return bytes;
}

INLINE Piece *pieces_of(const Tiles &tiles, int blocks) {
    return (Piece *)((Cut *)tiles.scratch + blocks + 1);
}

struct TileIndex {
    unsigned short *short_starts; // the low 16 bits of each tile's start, which is enough within a block
    unsigned char *uneven;        // whether a tile of over EVEN_TILE_ATOMS starts in each block
};

INLINE TileIndex index_of(const Tiles &tiles, int blocks) {
    unsigned short *short_starts = (unsigned short *)(pieces_of(tiles, blocks) + blocks);
    return {short_starts, (unsigned char *)(short_starts + tiles.count + 1)};
}

INLINE Cut find_cut(const Tiles &tiles, int block, int blocks) {
    if (block == 0 || block == blocks)
        return {block ? tiles.atoms : 0, block ? tiles.count : 0, block};
    long long cost = (long long)block * BLOCK_SHARE;
    int tile = last_at_most(0, tiles.count - 1, cost, [&](int t) { return cost_before(tiles, t); });
    long long tile_cost = cost_before(tiles, tile);
    Offset atom = tile_start(tiles, tile) + (Offset)(cost - tile_cost), end = tile_start(tiles, tile + 1);
    if (cost == tile_cost)
        return {atom, tile, block};
    if (end - atom <= CUT_SLACK)
        return {end, tile + 1, block};
    return {atom, tile, (int)(tile_cost / BLOCK_SHARE)};
}

// A block finishes the tiles from its own cut's up to the next cut's, and may hold a piece of that one.
struct Span {
    Cut from, to;
    int block, blocks;

    __device__ bool inherits() const { return ANY_CUT && from.first_block < block && to.tile > from.tile; }
    __device__ bool continues() const { return ANY_CUT && to.first_block <= block; }
    __device__ int tile_count() const { return to.tile - from.tile + continues(); }
};

#if defined(CUTS_TABLED) && !defined(WORK_TRAVERSES)
#define SCHEDULE_PHASES 1

INLINE void schedule_prepare(const Tiles &tiles, int, long long thread, long long threads) {
    int blocks = (int)schedule_blocks(tiles);
    for (long long block = thread; block <= blocks; block += threads)
        ((Cut *)tiles.scratch)[block] = find_cut(tiles, (int)block, blocks);
#ifdef CUTS_INDEX_TILES
    TileIndex index = index_of(tiles, blocks);
    for (long long tile = thread; tile <= tiles.count; tile += threads) {
        index.short_starts[tile] = (unsigned short)tile_start(tiles, tile);
        if (tile < tiles.count && tile_start(tiles, tile + 1) - tile_start(tiles, tile) > EVEN_TILE_ATOMS)
            index.uneven[cost_before(tiles, tile) / BLOCK_SHARE] = true;
    }
#endif
}

INLINE Span span_of(const Tiles &tiles, int block, int blocks) {
    union {
        int4 bits;
        Cut cut;
    } from = {__ldg((const int4 *)tiles.scratch + block)}, to = {__ldg((const int4 *)tiles.scratch + block + 1)};
    return {from.cut, to.cut, block, blocks};
}
#else
INLINE Span span_of(const Tiles &tiles, int block, int blocks) {
    __shared__ Cut cuts[2];
    if (threadIdx.x < 2)
        cuts[threadIdx.x] = find_cut(tiles, block + threadIdx.x, blocks);
    __syncthreads();
    return {cuts[0], cuts[1], block, blocks};
}
#endif

INLINE void pass_piece_on(const Tiles &tiles, const Span &span, Value value) {
    ValueWords parts = {value};
#pragma unroll
    for (int i = 0; i < VALUE_WORDS; i++)
        store_relaxed(pieces_of(tiles, span.blocks)[span.block].words + i, 1ull << 32 | parts.words[i]);
}

// Blocks start in order and pass their pieces on before they wait, so a piece is always on its way. Taking it clears
// it.
INLINE Value take_piece(const Tiles &tiles, Piece *piece) {
    ValueWords parts;
    unsigned long long seen[VALUE_WORDS], deadline = 0;
#pragma unroll
    for (int i = 0; i < VALUE_WORDS; i++)
        seen[i] = load_relaxed(piece->words + i);
#pragma unroll
    for (int i = 0; i < VALUE_WORDS; i++) {
        for (; seen[i] == 0; seen[i] = load_relaxed(piece->words + i)) {
            deadline = deadline ? deadline : global_ns() + PIECE_DEADLINE_NS;
            if (past(deadline)) {
                *tiles.error = 1;
                break;
            }
        }
        parts.words[i] = (unsigned)seen[i];
        piece->words[i] = 0;
    }
    return parts.value;
}

// Finishes the span's first tile from earlier blocks' pieces and this block's part, which thread 0 passes in. The
// pieces are combined in a fixed order, so the result is the same in every run.
INLINE void inherit(const Work &work, const Tiles &tiles, const Span &span, Value own_part) {
    int count = span.block - span.from.first_block;
    if (count <= 32 && threadIdx.x >= 32)
        return;
    Value total = threadIdx.x == 0 ? own_part : identity();
    for (int i = threadIdx.x; i < count; i += BLOCK)
        total = combine(total, take_piece(tiles, pieces_of(tiles, span.blocks) + span.from.first_block + i));
    total = count <= 32 ? combine_lanes(total) : combine_block(total);
    if (threadIdx.x == 0)
        finish_tile(work, span.from.tile, total);
}
