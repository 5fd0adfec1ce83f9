// SpMV by segmented sums (Blelloch, Heroux and Zagha, 1993), with a bit that marks each row's last entry.
//
// One block fills an SM and takes a long stretch of the matrix. Its warps move through that together, a run of chunks
// at a time and with no barrier, so that the part of x which they need stays in L1. Each lane adds up eight adjacent
// products, and a scan joins the lanes. The order of additions is the same in every run.
//
// `Entries` says where a chunk comes from:
//     STRIPED                              a lane has entries lane, lane + 32, …, and not 8 lane, 8 lane + 1, …
//     expect(chunk)                        names the chunk that is fetched next
//     fetch_columns<WHOLE>(chunk, policy)  starts the loads for `gather`
//     fetch_values<WHOLE>(chunk, policy)   starts the loads of `values`
//     settle()                             follows the first fetch, in all the block's threads
//     gather(buffer, x, gathered)          reads x for the last chunk fetched. It may use the warp's buffer.
#pragma once

#include "workloads/balance/spmv/joins.cuh"

extern __shared__ __align__(16) char dynamic_shared[];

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

// Both of these add up the rows that a chunk ends. `ends` has a bit for each of the lane's entries, and `enders` one
// for each lane that has any. `carry` comes in as the part of the first row that came before, and goes out as the part
// of the next, in lane 0.

// Where no lane ends two rows: gives the lane's own.
INLINE Real sum_long_rows(const Real (&products)[LANE_ENTRIES], unsigned ends, unsigned enders, Real &carry) {
    Real own = carry, rest = 0;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++)
        if (ends >> i)
            own += products[i];
        else
            rest += products[i];
    Real before = pass_sums_on(ends ? rest : own + rest, enders);
    carry = threadIdx.x % 32 == 0 ? before : 0;
    return threadIdx.x % 32 == 0 ? own : own + before;
}

// Leaves them in `sums`, and gives their number. `word` has the ends of this lane's group of four.
INLINE int sum_short_rows(const Real (&products)[LANE_ENTRIES], unsigned word, unsigned enders, Real &carry,
                          Real *sums) {
    int lane = threadIdx.x % 32, through = sum_below<4>(__popc(word), lane / 4);
    unsigned ends = word >> lane % 4 * 8;
    Real *first = sums + (through - __popc(ends)), *next = first, sum = carry;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++) {
        sum += products[i];
        if (ends >> i & 1) {
            *next++ = sum;
            sum = 0;
        }
    }
    Real before = pass_sums_on(sum, enders);
    carry = lane == 0 ? before : 0;
    if (lane > 0 && ends & 0xFF)
        *first += before;
    return __shfl_sync(FULL_WARP, through, 31);
}

// The 32 rows from a place on.
struct Rows {
    int own;         // this lane's
    unsigned filled; // a bit for each lane whose row has an entry
};

INLINE Rows rows_at(const Segments &matrix, int place) {
    unsigned own = place + threadIdx.x % 32;
    int2 group = __ldg((const int2 *)matrix.groups + own / 32);
    return {group.x + (int)(own % 32), __ballot_sync(FULL_WARP, group.y >> own % 32 & 1)};
}

// A run's first row waits for what the runs before it have of that row.
struct Head {
    Remainder &remainder;
    bool pending;

    __device__ __forceinline__ void keep(int row, Real sum) { remainder.head = sum, remainder.head_row = row; }
};

// Stores `count` sums from `place` on, and zeros in the empty rows before each, so that whole sectors of y are written.
// `rows` is rows_at(place).
INLINE void store_rows(const Segments &matrix, const WorkArgument &work, const Real *sums, int count, int &place,
                       Rows rows, Head head) {
    int lane = threadIdx.x % 32;
    CachePolicy policy = cache_policy(matrix.keeps_y);
    if (!matrix.groups) {
        if (head.pending && lane == 0)
            head.keep(place, sums[0]);
        else if (lane < count)
            store_row(work, place + lane, sums[lane], policy);
#pragma unroll 1
        for (int done = 32; done < count; done += 32)
            if (done + lane < count)
                store_row(work, place + done + lane, sums[done + lane], policy);
        place += count;
        return;
    }
#pragma unroll 1
    for (int done = 0;; rows = rows_at(matrix, place)) {
        bool filled = rows.filled >> lane & 1;
        int i = done + __popc(rows.filled & ~(FULL_WARP << lane));
        Real sum = filled && i < count ? sums[i] : 0;
        if (head.pending && filled && i == 0)
            head.keep(rows.own, sum);
        else if (i < count)
            store_row(work, rows.own, sum, policy);
        place += __popc(__ballot_sync(FULL_WARP, i < count));
        done += __popc(rows.filled);
        if (done >= count)
            return;
    }
}

// Shared memory and the gathers take turns in L1, so sums go through `buffer` only where they must.
INLINE void finish_rows(const Segments &matrix, const WorkArgument &work, const Real (&products)[LANE_ENTRIES],
                        unsigned word, Real &carry, Real *buffer, int &place, Rows rows, Head head) {
    int lane = threadIdx.x % 32, count;
    unsigned ends = word >> lane % 4 * 8 & 0xFF, enders = __ballot_sync(FULL_WARP, ends);
    __syncwarp();
    if (__any_sync(FULL_WARP, ends & (ends - 1))) {
        count = sum_short_rows(products, word, enders, carry, buffer);
    } else {
        Real sum = sum_long_rows(products, ends, enders, carry);
        int i = __popc(enders & ~(FULL_WARP << lane));
        count = __popc(enders);
        if (!matrix.groups) {
            if (ends && head.pending && i == 0)
                head.keep(place, sum);
            else if (ends)
                store_row(work, place + i, sum, cache_policy(matrix.keeps_y));
            place += count;
            return;
        }
        if (ends)
            buffer[i] = sum;
    }
    __syncwarp();
    store_rows(matrix, work, buffer, count, place, rows, head);
}

// The empty rows whose place follows that of every row with entries.
INLINE void store_last_empty_rows(const Segments &matrix, const WorkArgument &work) {
    int lane = threadIdx.x % 32, groups = divide_up(matrix.rows, 32);
#pragma unroll 1
    for (int i = max(matrix.filled_groups - 1, 0) + grid_thread() / 32; i < groups; i += gridDim.x * WARPS) {
        RowGroup group = matrix.groups[i];
        if (group.filled >> lane == 0 && group.first_row + lane < matrix.rows)
            store_row(work, group.first_row + lane, (Real)0, cache_policy(matrix.keeps_y));
    }
}

// Goes through a warp's runs, of which each lane holds one. A step is twice its chunk, plus 1 if that ends a run.
struct Steps {
    static constexpr int NONE = -1;
    const Run &run;
    int turn = 0, chunk = 0, end = 0;

    __device__ __forceinline__ int take() {
        if (chunk == end) {
            chunk = __shfl_sync(FULL_WARP, run.first_chunk, turn);
            end = __shfl_sync(FULL_WARP, run.end_chunk, turn++);
            if (chunk == end)
                return NONE;
        }
        chunk++;
        return 2 * (chunk - 1) + (chunk == end);
    }
};

template <class Entries>
INLINE void multiply_chunks(const Segments &matrix, const WorkArgument &work, Entries entries) {
    int lane = threadIdx.x % 32, warp = warp_in_block();
    Real *buffer = (Real *)(dynamic_shared + warp * matrix.buffer_bytes);
    Remainder *remainders = (Remainder *)(dynamic_shared + WARPS * matrix.buffer_bytes);
    Run run = {};
    if (lane < matrix.turns) {
        int4 words = __ldg((const int4 *)matrix.runs + ((blockIdx.x * WARPS + warp) * matrix.turns + lane));
        run = {words.x, words.y, words.z, words.w};
        remainders[run.slot] = {0, 0, -1};
    }
    __shared__ int2 first_blocks;
    if (threadIdx.x == 0)
        first_blocks = make_int2(__ldg(matrix.first_blocks + blockIdx.x), __ldg(matrix.first_blocks + blockIdx.x + 1));

    // While a chunk is added up, the next one is on its way, and what that needs to know has been asked for before.
    Steps steps = {run};
    int now = steps.take(), next = steps.take();
    unsigned next_ends = 0;
    auto fetch_ends = [&](unsigned chunk) {
        next_ends = load_streaming(matrix.ends + (8 * chunk + lane % 8), part_policy(chunk, matrix.kept));
    };
    if (now != Steps::NONE) {
        entries.expect(now >> 1);
        entries.template fetch_values<false>(now >> 1, part_policy(now >> 1, matrix.kept));
        entries.template fetch_columns<false>(now >> 1, part_policy(now >> 1, matrix.kept));
        fetch_ends(now >> 1);
        entries.expect(max(next, 0) >> 1);
    }
    if (matrix.groups)
        store_last_empty_rows(matrix, work);
    entries.settle();
    __syncwarp();

    int turn = 0, place = __shfl_sync(FULL_WARP, run.place, 0), slot = __shfl_sync(FULL_WARP, run.slot, 0);
    bool ended = false, spread = false; // the run has ended a row; all lanes hold parts of the carry
    Real carry = 0;
    auto take_step = [&](bool more) {
        int after = more ? steps.take() : Steps::NONE;
        Real products[LANE_ENTRIES];
        unsigned ends = __shfl_sync(FULL_WARP, next_ends, lane / 4);
        entries.gather(buffer, work.x, products);
        Rows rows = matrix.groups ? rows_at(matrix, place) : Rows{};
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            products[i] *= entries.values[i];
        if (more) {
            entries.template fetch_columns<true>(next >> 1, part_policy(next >> 1, matrix.kept));
            entries.template fetch_values<true>(next >> 1, part_policy(next >> 1, matrix.kept));
            fetch_ends(next >> 1);
            entries.expect(max(after, 0) >> 1);
        }
        if (__any_sync(FULL_WARP, ends)) {
            if (spread) {
                carry = warp_sum(carry);
                carry = lane == 0 ? carry : 0;
            }
            if (Entries::STRIPED)
                transpose(products, buffer);
            finish_rows(matrix, work, products, ends, carry, buffer, place, rows, {remainders[slot], !ended});
            ended = true;
            spread = false;
        } else {
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                carry += products[i];
            spread = true;
        }
        if (now & 1) {
            carry = spread ? warp_sum(carry) : carry;
            if (lane == 0)
                remainders[slot].tail = carry;
            place = __shfl_sync(FULL_WARP, run.place, ++turn);
            slot = __shfl_sync(FULL_WARP, run.slot, turn);
            carry = 0;
            ended = spread = false;
        }
        now = next;
        next = after;
    };
    // The last step is apart, since loads under a condition end in moves that wait for them.
#pragma unroll 1
    while (next != Steps::NONE)
        take_step(true);
    if (now != Steps::NONE)
        take_step(false);
    __syncthreads();
    join_runs(matrix, work, remainders, first_blocks);
}
