// SpMV on CSR as given, where a few scattered columns hold many of the entries, as in a graph with hubs.
//
// L1 gives a whole line to each such column, and so holds few of them. Here each block has a table of them in shared
// memory, and the rest is segmented.cuh. A column has one possible slot, which goes to the column that would miss L1
// most often. A first kernel gathers the table once, so that the blocks can copy it in whole lines.
#include "workloads/balance/spmv/given.cuh"
#include "workloads/balance/spmv/hot.h"

INLINE unsigned slot_of(const HotColumns &hot, unsigned column) {
    return __umulhi(column * 0x9E3779B1u, hot.slots);
}

struct HotEntries : GivenEntries {
    const HotColumns &hot;
    const Real *table;
    unsigned marks;

    template <bool WHOLE> __device__ __forceinline__ void fetch_columns(unsigned chunk, CachePolicy policy) {
        marks = load_streaming(hot.marks + (32 * chunk + threadIdx.x % 32), policy);
        GivenEntries::fetch_columns<WHOLE>(chunk, policy);
    }

    __device__ __forceinline__ void settle() {
        finish_copies();
        __syncthreads();
    }

    __device__ __forceinline__ void gather(void *, const Real *x, Real (&gathered)[LANE_ENTRIES]) {
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            gathered[i] = marks >> i & 1 ? table[slot_of(hot, columns[i])] : 0;
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            if (!(marks >> i & 1))
                gathered[i] = __ldg(x + (unsigned)columns[i]);
    }
};

extern "C" __global__ void gather_table(HotColumns hot, WorkArgument work) {
    if (grid_thread() < hot.slots)
        hot.x[grid_thread()] = work.x[hot.columns[grid_thread()]];
}

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT) run(Segments matrix, WorkArgument work, HotColumns hot) {
    Real *table = (Real *)(dynamic_shared + hot.offset_bytes);
    constexpr int PIECE = 16 / sizeof(Real);
    for (int slot = threadIdx.x * PIECE; slot < hot.slots; slot += BLOCK * PIECE)
        start_copy(table + slot, hot.x + slot);
    multiply_chunks(matrix, work, HotEntries{{matrix, work}, hot, table});
}

// The set-up, in its order.

extern "C" __global__ void count_misses(Segments matrix, SegmentSetup setup, unsigned *misses) {
    visit_window(matrix, setup, [&](int column, bool missed) {
        if (missed)
            atomicAdd(misses + column, 1u);
    });
}

// A bid is a column's misses above its number.
extern "C" __global__ void bid_for_slots(HotColumns hot, const unsigned *misses, int cols, unsigned long long *bids) {
    long long column = grid_thread();
    if (column < cols && misses[column])
        atomicMax(bids + slot_of(hot, (unsigned)column), (unsigned long long)misses[column] << 32 | column);
}

// A slot with no bid gets column 0.
extern "C" __global__ void award_slots(HotColumns hot, const unsigned long long *bids) {
    if (grid_thread() < hot.slots)
        hot.columns[grid_thread()] = (int)(unsigned)bids[grid_thread()];
}

extern "C" __global__ void mark_entries(Segments matrix, SegmentSetup setup, HotColumns hot) {
    long long first = grid_thread() / 32 * CHUNK_ENTRIES + threadIdx.x % 32;
    unsigned marks = 0;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++)
        if (first + 32 * i < matrix.nnz) {
            int column = setup.columns[first + 32 * i];
            marks |= (hot.columns[slot_of(hot, column)] == column) << i;
        }
    if (grid_thread() / 32 < matrix.chunks)
        hot.marks[grid_thread()] = marks;
}
