// SpMV by segmented sums (Blelloch, Heroux and Zagha, 1993), with a bit that marks each row's last entry.
//
// A warp takes a run of chunks, and needs no barrier until its end. So one block can fill an SM and go through a long
// stretch of the matrix, whose part of x then stays in L1. Each lane adds up eight adjacent products, and a scan joins
// the lanes. The order of additions is the same in every run.
//
// `Entries` says where a chunk comes from:
//     STRIPED                               a lane has entries lane, lane + 32, …, and not 8 lane, 8 lane + 1, …
//     fetch_columns(chunk, CachePolicy)     starts the loads for the next `gather`
//     fetch_values(chunk, CachePolicy)      starts the loads of `values`
//     gather(buffer, x, Real (&)[8])        x for the lane's entries; it may use the warp's buffer
#pragma once

#include "workloads/balance/products/common.cuh"
#include "workloads/balance/spmv/segmented.h"

constexpr int LANE_ENTRIES = CHUNK_ENTRIES / 32, WARPS = BLOCK / 32;
constexpr unsigned long long NO_CARRY = ~0ull, CARRY_DEADLINE_NS = 10000000000ull;

INLINE int first_chunk(const Segments &matrix, unsigned long long warp) {
    return (int)(warp * matrix.warp_chunks >> 32);
}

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

extern "C" __global__ void find_starts(Segments matrix, const int *ranks) {
    long long i = grid_thread();
    if (ranks && i < matrix.rows)
        matrix.row_list[ranks[i + 1] > ranks[i] ? ranks[i] : matrix.ranked_rows + (i - ranks[i])] = (int)i;
    if (i > matrix.warps)
        return;
    long long entry = (long long)first_chunk(matrix, i) * CHUNK_ENTRIES;
    int row = entry < matrix.nnz ? row_of_entry(matrix.offsets, matrix.rows, entry) : matrix.rows, block = i / WARPS;
    matrix.first_ranks[i] = ranks ? ranks[row] : row;
    if (i % WARPS == 0)
        matrix.first_blocks[block] =
            row == matrix.rows ? block : last_at_most(0, block, matrix.offsets[row] / CHUNK_ENTRIES, [&](int other) {
                return first_chunk(matrix, other * WARPS);
            });
}

// From entries lane, lane + 32, … to entries 8 lane, 8 lane + 1, …. Pieces of 16 bytes swap places so that no two
// lanes meet in a bank.
INLINE void transpose(Real (&products)[LANE_ENTRIES], Real *buffer) {
    constexpr int PIECE = 16 / sizeof(Real), PIECES = LANE_ENTRIES / PIECE;
    unsigned lane = threadIdx.x % 32;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++)
        buffer[32 * i + (lane ^ (32 * i + lane) / (8 * PIECE) % PIECES * PIECE)] = products[i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < PIECES; i++) {
        auto piece = ((const Vector<Real, PIECE> *)buffer)[lane * PIECES + (i ^ lane * PIECES / 8 % PIECES)];
#pragma unroll
        for (int j = 0; j < PIECE; j++)
            products[i * PIECE + j] = piece.of[j];
    }
}

// Leaves the sums of the rows that end in the chunk in `sums`, and gives their number. `carry` comes in as the part of
// the first that came before, and goes out as the part of the next, in lane 0.
INLINE int sum_rows(const Real (&products)[LANE_ENTRIES], unsigned ends, Real &carry, Real *sums) {
    int lane = threadIdx.x % 32;
    unsigned enders = __ballot_sync(FULL_WARP, ends);
    int count = __popc(enders), place = __popc(enders << (31 - lane)) - 1;
    Real sum = carry, first = 0;
    __syncwarp();
    if (__any_sync(FULL_WARP, ends & (ends - 1))) {
        place = sum_below(__popc(ends), lane);
        count = __shfl_sync(FULL_WARP, place, 31);
        place -= __popc(ends);
        Real *next = sums + place;
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++) {
            sum += products[i];
            if (ends >> i & 1) {
                *next++ = sum;
                sum = 0;
            }
        }
        first = ends ? sums[place] : 0;
    } else {
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++) {
            sum += products[i];
            first = ends >> i & 1 ? sum : first;
            sum = ends >> i & 1 ? 0 : sum;
        }
    }
    // The scan stops once it has spanned the longest run of lanes that end no row.
    int reach = lane - nearest_mark(enders);
    unsigned unspanned = ~enders;
#pragma unroll
    for (int by = 1; by < 32 && unspanned; unspanned &= unspanned << by, by *= 2) {
        Real below = __shfl_up_sync(FULL_WARP, sum, by);
        sum += by <= reach ? below : 0;
    }
    Real before = __shfl_sync(FULL_WARP, sum, lane - 1);
    if (ends)
        sums[place] = lane > 0 ? first + before : first;
    carry = lane == 0 ? before : 0;
    __syncwarp();
    return count;
}

INLINE int row_of_rank(const Segments &matrix, int rank) {
    return matrix.row_list ? __ldg(matrix.row_list + rank) : rank;
}

// Blocks start in order and pass their carries on before they wait, so one is always on its way. Taking it clears it.
INLINE Real take_carries(const Segments &matrix, int first_block) {
    constexpr int IN_FLIGHT = 4;
    unsigned long long deadline = first_block < blockIdx.x ? global_ns() + CARRY_DEADLINE_NS : 0;
    Real total = 0;
    for (int first = first_block + threadIdx.x; first < blockIdx.x; first += 32 * IN_FLIGHT) {
        unsigned long long seen[IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++)
            seen[i] = first + 32 * i < blockIdx.x ? load_relaxed(matrix.carries + first + 32 * i) : 0;
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            while (seen[i] == NO_CARRY && !past(deadline))
                seen[i] = load_relaxed(matrix.carries + first + 32 * i);
            if (seen[i] == NO_CARRY)
                *matrix.error = 1;
            if (first + 32 * i < blockIdx.x)
                matrix.carries[first + 32 * i] = NO_CARRY;
            total += (Real)__longlong_as_double(seen[i]);
        }
    }
    return warp_sum(total);
}

// What a warp leaves: its part of the first row that it ends, if it ends any, and of the row after the last.
struct Remainder {
    Real head, tail;
    int head_row; // or -1
};

// Warp 0 finishes the first row of each warp.
INLINE void join_warps(const Segments &matrix, const WorkArgument &work, const Remainder *remainders,
                       int2 first_blocks) {
    int lane = threadIdx.x;
    Remainder own = lane < WARPS ? remainders[lane] : Remainder{0, 0, -1};
    unsigned enders = __ballot_sync(FULL_WARP, own.head_row >= 0);
    Real tails = sum_below(own.tail, lane - nearest_mark(enders)), before = __shfl_up_sync(FULL_WARP, tails, 1);
    if (lane == 31 && first_blocks.y <= (int)blockIdx.x)
        store_relaxed(matrix.carries + blockIdx.x, min((unsigned long long)__double_as_longlong(tails), NO_CARRY - 1));
    if (!enders)
        return;
    Real carried = take_carries(matrix, first_blocks.x);
    if (own.head_row >= 0)
        store_scaled(work.y + own.head_row,
                     own.head + (lane > 0 ? before : 0) + (lane == __ffs(enders) - 1 ? carried : 0), work.alpha,
                     work.beta);
}

template <class Entries>
INLINE void multiply_chunks(const Segments &matrix, const WorkArgument &work, int own_warp, Entries entries) {
    extern __shared__ __align__(16) char dynamic_shared[];
    __shared__ Remainder remainders[WARPS];
    __shared__ int2 first_blocks;
    int lane = threadIdx.x % 32, warp = blockIdx.x * WARPS + own_warp;
    int chunk = first_chunk(matrix, warp), end = first_chunk(matrix, warp + 1);
    Real *buffer = (Real *)dynamic_shared + own_warp * CHUNK_ENTRIES, carry = 0;
    Remainder &remainder = remainders[own_warp];
    unsigned next_ends = 0;
    auto policy = [&](int of_chunk) { return cache_policy(of_chunk % (unsigned)KEPT_PERIOD < matrix.kept); };
    auto fetch_columns = [&](int of_chunk) {
        entries.fetch_columns(of_chunk, policy(of_chunk));
        next_ends = load_streaming((const unsigned char *)matrix.ends + (32u * of_chunk + lane), policy(of_chunk));
    };
    if (chunk < end) {
        entries.fetch_values(chunk, policy(chunk));
        fetch_columns(chunk);
    }
    int rank = __ldg(matrix.first_ranks + warp);
    if (threadIdx.x == 0)
        first_blocks = make_int2(matrix.first_blocks[blockIdx.x], matrix.first_blocks[blockIdx.x + 1]);
    if (lane == 0)
        remainder.head_row = -1;
    for (long long i = matrix.ranked_rows + grid_thread(); i < matrix.rows; i += gridDim.x * BLOCK)
        store_scaled(work.y + matrix.row_list[i], (Real)0, work.alpha, work.beta);

    bool ended = false, spread = false; // a row has ended; all lanes hold parts of the carry
#pragma unroll 1
    for (; chunk < end; chunk++) {
        Real products[LANE_ENTRIES];
        unsigned ends = next_ends;
        entries.gather(buffer, work.x, products);
        int row = row_of_rank(matrix, min(rank + lane, matrix.rows - 1));
        if (chunk + 1 < end)
            fetch_columns(chunk + 1);
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            products[i] *= entries.values[i];
        if (chunk + 1 < end)
            entries.fetch_values(chunk + 1, policy(chunk + 1));
        if (!__any_sync(FULL_WARP, ends)) {
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                carry += products[i];
            spread = true;
            continue;
        }
        if (spread) {
            carry = warp_sum(carry);
            carry = lane == 0 ? carry : 0;
        }
        if (Entries::STRIPED)
            transpose(products, buffer);
        int count = sum_rows(products, ends, carry, buffer);
        if (!ended && lane == 0)
            remainder = {buffer[0], 0, row};
        else if (lane < count)
            store_scaled(work.y + row, buffer[lane], work.alpha, work.beta);
#pragma unroll 1
        for (int i = lane + 32; i < count; i += 32)
            store_scaled(work.y + row_of_rank(matrix, rank + i), buffer[i], work.alpha, work.beta);
        rank += count;
        ended = true;
        spread = false;
    }
    carry = warp_sum(carry);
    if (lane == 0)
        remainder.tail = carry;
    __syncthreads();
    if (threadIdx.x < 32)
        join_warps(matrix, work, remainders, first_blocks);
}
