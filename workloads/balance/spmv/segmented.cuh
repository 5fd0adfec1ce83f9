// SpMV by segmented sums (Blelloch, Heroux and Zagha, 1993), with a bit that marks each row's last entry.
//
// A warp takes a run of chunks, and needs no barrier until its end. So one block can fill an SM and go through a long
// stretch of the matrix, whose part of x then stays in L1. Each lane adds up eight adjacent products, and a scan joins
// the lanes. The order of additions is the same in every run.
//
// `Entries` says where a chunk comes from:
//     STRIPED                               a lane has entries lane, lane + 32, …, and not 8 lane, 8 lane + 1, …
//     start(chunk)                          comes first
//     fetch_columns(chunk, CachePolicy)     starts the loads for `find_columns`
//     fetch_values(chunk, CachePolicy)      starts the loads of `values`
//     find_columns(buffer, unsigned (&)[8]) gives the columns of the last chunk fetched; it may use the warp's buffer
//     shift(i)                              a constant to add to the i-th of them
#pragma once

#include "workloads/balance/spmv/stretches.cuh"

constexpr unsigned long long NO_CARRY = ~0ull, CARRY_DEADLINE_NS = 10000000000ull;

// From entries lane, lane + 32, … to entries 8 lane, 8 lane + 1, …, 512 bytes at a time. Pieces of 16 bytes swap places
// so that no two lanes meet in a bank.
INLINE void transpose(Real (&products)[LANE_ENTRIES], Real *buffer) {
    constexpr int PIECE = 16 / sizeof(Real), PIECES = LANE_ENTRIES / PIECE, READERS = 32 / PIECES;
    unsigned lane = threadIdx.x % 32, reader = lane % READERS;
    Vector<Real, PIECE> pieces[PIECES];
#pragma unroll
    for (int turn = 0; turn < PIECES; turn++) {
        __syncwarp();
#pragma unroll
        for (int i = 0; i < PIECE; i++)
            buffer[32 * i + (lane ^ (32 * i + lane) / (8 * PIECE) % PIECES * PIECE)] = products[turn * PIECE + i];
        __syncwarp();
#pragma unroll
        for (int i = 0; i < PIECES; i++)
            if (turn == 0 || lane / READERS == turn)
                pieces[i] = ((const Vector<Real, PIECE> *)buffer)[reader * PIECES + (i ^ reader * PIECES / 8 % PIECES)];
    }
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++)
        products[i] = pieces[i / PIECE].of[i % PIECE];
}

// Adds up a lane's products. It gives what follows its last row's end, and leaves the sum up to its first in `first`.
// The other rows' sums go to `later`, with their number in the lane.
template <class Later>
INLINE Real sum_lane(const Real (&products)[LANE_ENTRIES], unsigned ends, Real sum, Real &first, Later later) {
    int count = 0;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++) {
        sum += products[i];
        if (ends >> i & 1) {
            if (count++ == 0)
                first = sum;
            else
                later(count - 1, sum);
            sum = 0;
        }
    }
    return sum;
}

// A segmented scan of what follows each lane's last row. It gives a lane what the lanes before it have of its first
// row, and lane 0 what the chunk has of the row after its last. It stops once it has spanned the longest row.
INLINE Real pass_sums_on(Real sum, unsigned enders) {
    int lane = threadIdx.x % 32, reach = lane - nearest_mark(enders);
    unsigned unspanned = ~enders;
#pragma unroll
    for (int by = 1; by < 32 && unspanned; unspanned &= unspanned << by, by *= 2) {
        Real below = __shfl_up_sync(FULL_WARP, sum, by);
        sum += by <= reach ? below : 0;
    }
    return __shfl_sync(FULL_WARP, sum, lane - 1);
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

// Finishes the rows that end in a chunk, from `rank` on, and gives their number. `carry` comes in as the part of the
// first that came before, and goes out as the part of the next, in lane 0. Given a `head`, the first row goes there.
// `row` is that of rank + lane.
INLINE int finish_rows(const Segments &matrix, const WorkArgument &work, const Real (&products)[LANE_ENTRIES],
                       unsigned ends, int rank, int row, Real &carry, Real *sums, Remainder *head) {
    int lane = threadIdx.x % 32;
    unsigned enders = __ballot_sync(FULL_WARP, ends);
    int count = __popc(enders), place = __popc(enders << (31 - lane)) - 1;
    auto store = [&](int of_row, Real sum) { store_scaled(work.y + of_row, sum, work.alpha, work.beta); };
    Real first = 0, last = carry;
    bool buffered = false; // for coalesced stores, where lanes end several rows
    if (__any_sync(FULL_WARP, ends & (ends - 1))) {
        place = sum_below(__popc(ends), lane);
        count = __shfl_sync(FULL_WARP, place, 31);
        place -= __popc(ends);
        buffered = count <= WARP_BUFFER_BYTES / sizeof(Real);
        __syncwarp();
        if (buffered)
            last = sum_lane(products, ends, carry, first, [&](int i, Real sum) { sums[place + i] = sum; });
        else
            last = sum_lane(products, ends, carry, first,
                            [&](int i, Real sum) { store(row_of_rank(matrix, rank + place + i), sum); });
    } else {
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++) {
            last += products[i];
            first = ends >> i & 1 ? last : first;
            last = ends >> i & 1 ? 0 : last;
        }
    }
    Real before = pass_sums_on(last, enders);
    first += lane > 0 ? before : 0;
    carry = lane == 0 ? before : 0;
    if (!buffered) {
        row = !matrix.row_list ? rank + place
              : count <= 32    ? __shfl_sync(FULL_WARP, row, place)
              : ends           ? row_of_rank(matrix, rank + place)
                               : 0;
        if (ends && head && place == 0)
            *head = {first, 0, row};
        else if (ends)
            store(row, first);
        return count;
    }
    if (ends)
        sums[place] = first;
    __syncwarp();
    if (head && lane == 0)
        *head = {sums[0], 0, row};
    else if (lane < count)
        store(row, sums[lane]);
#pragma unroll 1
    for (int i = lane + 32; i < count; i += 32)
        store(row_of_rank(matrix, rank + i), sums[i]);
    return count;
}

template <class Entries>
INLINE void multiply_chunks(const Segments &matrix, const WorkArgument &work, Entries entries) {
    extern __shared__ __align__(16) char dynamic_shared[];
    __shared__ Remainder remainders[WARPS];
    __shared__ int2 first_blocks;
    int lane = threadIdx.x % 32, warp = warp_in_block();
    WarpStart start = matrix.starts[blockIdx.x * WARPS + warp + min(lane, 1)];
    int chunk = __shfl_sync(FULL_WARP, start.chunk, 0), end = __shfl_sync(FULL_WARP, start.chunk, 1);
    int rank = __shfl_sync(FULL_WARP, start.rank, 0);
    Real *buffer = (Real *)(dynamic_shared + warp * WARP_BUFFER_BYTES), carry = 0;
    unsigned next_ends = 0;
    auto fetch_columns = [&](int of_chunk) {
        CachePolicy policy = part_policy(of_chunk, matrix.kept);
        entries.fetch_columns(of_chunk, policy);
        next_ends = load_streaming((const unsigned char *)matrix.ends + (32u * of_chunk + lane), policy);
    };
    if (chunk < end) {
        entries.start(chunk);
        entries.fetch_values(chunk, part_policy(chunk, matrix.kept));
        fetch_columns(chunk);
    }
    if (threadIdx.x == 0)
        first_blocks = make_int2(matrix.first_blocks[blockIdx.x], matrix.first_blocks[blockIdx.x + 1]);
    if (lane == 0)
        remainders[warp].head_row = -1;
    __syncwarp();
    for (long long i = matrix.ranked_rows + grid_thread(); i < matrix.rows; i += gridDim.x * BLOCK)
        store_scaled(work.y + matrix.row_list[i], (Real)0, work.alpha, work.beta);

    bool ended = false, spread = false; // a row has ended; all lanes hold parts of the carry
#pragma unroll 1
    for (; chunk < end; chunk++) {
        Real products[LANE_ENTRIES];
        unsigned ends = next_ends, columns[LANE_ENTRIES];
        entries.find_columns(buffer, columns);
        if (chunk + 1 < end)
            fetch_columns(chunk + 1);
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            products[i] = __ldg(work.x + columns[i] + Entries::shift(i));
        int row = row_of_rank(matrix, min(rank + lane, matrix.rows - 1));
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            products[i] *= entries.values[i];
        if (chunk + 1 < end)
            entries.fetch_values(chunk + 1, part_policy(chunk + 1, matrix.kept));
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
        rank +=
            finish_rows(matrix, work, products, ends, rank, row, carry, buffer, ended ? nullptr : remainders + warp);
        ended = true;
        spread = false;
    }
    carry = warp_sum(carry);
    __syncwarp();
    if (lane == 0)
        remainders[warp].tail = carry;
    __syncthreads();
    if (threadIdx.x < 32)
        join_warps(matrix, work, remainders, first_blocks);
}
