// Gives every block an equal share of the work, whatever the tiles' lengths, and rejoins the tiles that this cuts.
#pragma once

#include "gpuchar/schedules/batch.cuh"

namespace gpuchar {

// What set-up keeps, where the tiles do not change.
enum class Keeps { nothing, cuts, cuts_and_index };

// TilesPerAtom tiles cost as much as an atom; 0 makes them free. A cut moves on to the end of its tile if that is at
// most Slack atoms away; -1 for never.
template <class W, class T, int TilesPerAtom, int Slack, Keeps Kept> struct Cuts : Schedule<W, T> {
    typedef IndexOf<W> Index;
    typedef ValueOf<W> Value;
    static constexpr int block_atoms = T::block * T::items, block_share = block_atoms - (Slack > 0 ? Slack : 0);
    static constexpr int even_tile_atoms = 32, value_words = Words<Value>::count;
    static constexpr bool any_cut = T::longest > Slack, tabled = Kept != Keeps::nothing && !W::tiles_change;
    static constexpr bool indexed = Kept == Keeps::cuts_and_index && W::reduces;
    static constexpr int phases = tabled;
    static constexpr unsigned long long piece_deadline_ns = 10000000000ull;

    // Where a block starts.
    struct __align__(16) Cut {
        Index atom;
        int tile;
        int first_block; // the first with a piece of that tile: this block, unless the cut is inside the tile
    };

    // A block's part of a tile that a later block finishes. Each word carries its own flag, so no fence is needed.
    struct Piece {
        unsigned long long words[value_words];
    };

    struct TileIndex {
        unsigned short *short_starts; // the low 16 bits of each tile's start, which is enough within a block
        unsigned char *uneven;        // whether a tile of over even_tile_atoms starts in each block
    };

    // A block finishes the tiles from its own cut's up to the next cut's, and may hold a piece of that one.
    struct Span {
        Cut from, to;
        int block, blocks;

        __device__ bool inherits() const { return any_cut && from.first_block < block && to.tile > from.tile; }
        __device__ bool continues() const { return any_cut && to.first_block <= block; }
        __device__ int tile_count() const { return to.tile - from.tile + continues(); }
    };

    GPUCHAR_HOST_DEVICE int tile_cost(int tiles) {
        if constexpr (TilesPerAtom == 0)
            return 0;
        else
            return tiles / TilesPerAtom;
    }

    GPUCHAR_DEVICE long long cost_before(const TilesOf<W> &tiles, int tile) {
        return (long long)tiles.start(tile) + tile_cost(tile);
    }

    GPUCHAR_HOST_DEVICE long long blocks(const TilesOf<W> &tiles) {
        return blocks_for((long long)tiles.atoms + tile_cost(tiles.count), block_share);
    }

    GPUCHAR_HOST_DEVICE long long scratch_bytes(const TilesOf<W> &tiles) {
        long long bytes = (blocks(tiles) + 1) * (sizeof(Cut) + sizeof(Piece));
        return indexed ? bytes + (tiles.count + 1ll) * sizeof(short) + blocks(tiles) : bytes;
    }

    GPUCHAR_DEVICE Piece *pieces_of(const TilesOf<W> &tiles, int blocks) {
        return (Piece *)((Cut *)tiles.scratch + blocks + 1);
    }

    GPUCHAR_DEVICE TileIndex index_of(const TilesOf<W> &tiles, int blocks) {
        unsigned short *short_starts = (unsigned short *)(pieces_of(tiles, blocks) + blocks);
        return {short_starts, (unsigned char *)(short_starts + tiles.count + 1)};
    }

    GPUCHAR_DEVICE Cut find_cut(const TilesOf<W> &tiles, int block, int blocks) {
        if (block == 0 || block == blocks)
            return {block ? tiles.atoms : 0, block ? tiles.count : 0, block};
        long long cost = (long long)block * block_share;
        int tile = last_at_most(0, tiles.count - 1, cost, [&](int t) { return cost_before(tiles, t); });
        long long cost_at_tile = cost_before(tiles, tile);
        Index atom = tiles.start(tile) + (Index)(cost - cost_at_tile), end = tiles.start(tile + 1);
        if (cost == cost_at_tile)
            return {atom, tile, block};
        if (end - atom <= Slack)
            return {end, tile + 1, block};
        return {atom, tile, (int)(cost_at_tile / block_share)};
    }

    GPUCHAR_DEVICE void prepare(const TilesOf<W> &tiles, int, long long thread, long long threads) {
        int count = (int)blocks(tiles);
        for (long long block = thread; tabled && block <= count; block += threads)
            ((Cut *)tiles.scratch)[block] = find_cut(tiles, (int)block, count);
        TileIndex index = index_of(tiles, count);
        for (long long tile = thread; indexed && tile <= tiles.count; tile += threads) {
            index.short_starts[tile] = (unsigned short)tiles.start(tile);
            if (tile < tiles.count && tiles.start(tile + 1) - tiles.start(tile) > even_tile_atoms)
                index.uneven[cost_before(tiles, tile) / block_share] = true;
        }
    }

    GPUCHAR_DEVICE Span span_of(const TilesOf<W> &tiles, int block, int blocks) {
        if constexpr (tabled) {
            const int4 *table = (const int4 *)tiles.scratch;
            union {
                int4 bits;
                Cut cut;
            } from = {__ldg(table + block)}, to = {__ldg(table + block + 1)};
            return {from.cut, to.cut, block, blocks};
        } else {
            __shared__ Cut cuts[2];
            if (threadIdx.x < 2)
                cuts[threadIdx.x] = find_cut(tiles, block + threadIdx.x, blocks);
            __syncthreads();
            return {cuts[0], cuts[1], block, blocks};
        }
    }

    GPUCHAR_DEVICE void pass_piece_on(const TilesOf<W> &tiles, const Span &span, Value value) {
        Words<Value> parts = {value};
#pragma unroll
        for (int i = 0; i < value_words; i++)
            store_relaxed(pieces_of(tiles, span.blocks)[span.block].words + i, 1ull << 32 | parts.words[i]);
    }

    // Blocks start in order and pass their pieces on before they wait, so a piece is always on its way. Taking it
    // clears it.
    GPUCHAR_DEVICE Value take_piece(const TilesOf<W> &tiles, Piece *piece) {
        Words<Value> parts;
        unsigned long long seen[value_words], deadline = 0;
#pragma unroll
        for (int i = 0; i < value_words; i++)
            seen[i] = load_relaxed(piece->words + i);
#pragma unroll
        for (int i = 0; i < value_words; i++) {
            for (; seen[i] == 0; seen[i] = load_relaxed(piece->words + i)) {
                deadline = deadline ? deadline : global_ns() + piece_deadline_ns;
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
    GPUCHAR_DEVICE void inherit(const W &work, const TilesOf<W> &tiles, const Span &span, Value own_part) {
        int count = span.block - span.from.first_block;
        if (count <= 32 && threadIdx.x >= 32)
            return;
        Value total = threadIdx.x == 0 ? own_part : W::identity();
        for (int i = threadIdx.x; i < count; i += T::block)
            total = W::combine(total, take_piece(tiles, pieces_of(tiles, span.blocks) + span.from.first_block + i));
        total = count <= 32 ? combine_lanes<Cuts>(total) : combine_block<Cuts>(total);
        if (threadIdx.x == 0)
            work.finish(span.from.tile, total);
    }
};

} // namespace gpuchar
