// Lists of pieces, for `worklist` and `ideal`. A loop is cut into pieces of `span` iterations, and a team of `lanes`
// threads runs a piece, so short loops share a warp and long ones spread over the GPU.
#pragma once

#include "workloads/nested/modes/kernels.cuh"

// Where a warp's `total` pieces go. The block's warps call it together, and take room with one atomic.
INLINE unsigned reserve_for_block(const ModeArgument &mode, unsigned total) {
    __shared__ unsigned totals[32];
    if (lane_id() == 0)
        totals[threadIdx.x / 32] = total;
    __syncthreads();
    if (threadIdx.x < 32) {
        unsigned before = warp_prefix(FULL_WARP, threadIdx.x < blockDim.x / 32 ? totals[threadIdx.x] : 0, total);
        totals[threadIdx.x] = before + __shfl_sync(FULL_WARP, threadIdx.x ? 0 : atomicAdd(mode.piece_count, total), 0);
    }
    __syncthreads();
    return totals[threadIdx.x / 32];
}

// The lanes of `lanes`, or under `block` all threads, call it together and share one atomic.
INLINE void list_pieces(const ModeArgument &mode, bool block, unsigned lanes, const Loop &loop, unsigned pieces) {
    constexpr unsigned OWN_PIECES = 16; // the other lanes help to write more
    unsigned total;
    if (!(block ? __syncthreads_or(pieces) : __any_sync(lanes, pieces)))
        return;
    unsigned before = warp_prefix(lanes, pieces, total), rank = __popc(lanes & lanes_below());
    unsigned first = block ? reserve_for_block(mode, total)
                           : __shfl_sync(lanes, rank ? 0 : atomicAdd(mode.piece_count, total), __ffs(lanes) - 1);
    Piece *list = reserve_pieces(mode, first, total);
    if (!list)
        return;
#pragma unroll 1
    for (unsigned i = 0; pieces <= OWN_PIECES && i < pieces; i++)
        list[before + i] = {loop, i};
    for (unsigned large = __ballot_sync(lanes, pieces > OWN_PIECES); large; large &= large - 1) {
        unsigned owner = __ffs(large) - 1, count = __shfl_sync(lanes, pieces, owner);
        Piece *its = list + __shfl_sync(lanes, before, owner);
        Loop same = loop_of_lane(lanes, loop, owner);
#pragma unroll 1
        for (unsigned i = rank; i < count; i += __popc(lanes))
            its[i] = {same, i};
    }
}

// A thread holds its last loop back until its whole warp, or its block of parents, can list theirs. With no counter,
// they are listed already.
template <bool ALWAYS, bool PARENTS = true> struct Listing : Launcher {
    static constexpr bool always = ALWAYS, together = DEPTH == 1;
    typedef Loop State;

    template <class Worker> static __device__ __forceinline__ bool launch(Worker &worker, const Loop &loop) {
        if (worker.state.count && worker.mode.piece_count)
            list_pieces(worker.mode, false, __activemask(), worker.state, pieces_of(worker.mode, worker.state));
        worker.state = loop;
        return true;
    }

    template <class Worker>
    static __device__ __forceinline__ void launch_together(Worker &worker, const Loop &loop, unsigned pieces) {
        if (worker.mode.piece_count)
            list_pieces(worker.mode, PARENTS && worker.mode.block_lists, FULL_WARP, loop, pieces);
    }

    template <class Worker> static __device__ __forceinline__ void flush(Worker &worker) {
        if (DEPTH > 1)
            launch_together(worker, worker.state, pieces_of(worker.mode, worker.state));
        worker.state = {};
    }
};

template <bool COUNTED, bool ALWAYS>
INLINE void run_pieces(const App &app, const ModeArgument &mode, const Piece *pieces, unsigned count) {
    Worker<Listing<ALWAYS, false>, COUNTED> worker = {app, mode};
    unsigned teams = gridDim.x * blockDim.x >> mode.lanes_log2, team = lane_id() >> mode.lanes_log2;
    worker.open();
    for (unsigned first = (blockIdx.x * blockDim.x + threadIdx.x / 32 * 32) >> mode.lanes_log2; first < count;
         first += teams) {
        Piece piece = first + team < count ? pieces[first + team] : Piece{};
        worker.run_piece(piece.loop, piece.block);
        if (DEPTH > 1)
            worker.flush();
    }
    worker.add_counts();
}

NEVER_KERNELS
