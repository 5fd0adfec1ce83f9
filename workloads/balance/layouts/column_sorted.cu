// SpMV for scattered columns, where gathers from x set the time: each one fetches a 32-byte sector for one number.
//
// A block takes a panel of rows, as many as its shared memory has sums for, with the panel's entries sorted by column.
// A warp's gathers then share sectors, and the scattered accesses go to shared memory. Where the rows make fewer panels
// than there are SMs, blocks split a panel by column, and x is read fewer times. A long row has several slots, so that
// lanes seldom contend for one. The order of additions varies from run to run.
#include "workloads/balance/layouts/column_sorted.h"
#include "workloads/balance/products/common.cuh"

constexpr int LANE_ENTRIES = GROUP_ENTRIES / 32, PIECE = 16 / sizeof(Real), PIECES = LANE_ENTRIES / PIECE;

struct Group {
    Vector<unsigned, LANE_ENTRIES> codes;
    Vector<Real, PIECE> values[PIECES];
    int base;

    __device__ __forceinline__ void load(const SortedMatrix &matrix, int group) {
        CachePolicy policy = part_policy(group, matrix.kept);
        int lane = threadIdx.x % 32;
        codes = load_streaming((const decltype(codes) *)matrix.codes + 32 * group + lane, policy);
#pragma unroll
        for (int i = 0; i < PIECES; i++)
            values[i] =
                load_streaming((const Vector<Real, PIECE> *)matrix.values + 32 * (group * PIECES + i) + lane, policy);
        base = __ldg(matrix.bases + group);
    }
};

INLINE float exchange(float *sum, float value) {
    return __uint_as_float(atomicExch((unsigned *)sum, __float_as_uint(value)));
}

INLINE double exchange(double *sum, double value) {
    return __longlong_as_double(atomicExch((unsigned long long *)sum, (unsigned long long)__double_as_longlong(value)));
}

// In shared memory, atomicAdd on floats is a loop that goes round once for each lane in a bank. Exchanges need none: a
// lane takes the sum out and puts more back. Only what others left there meanwhile goes through the loop.
INLINE void add_to_slots(Real *sums, const Vector<unsigned, LANE_ENTRIES> &codes,
                         const Real (&products)[LANE_ENTRIES]) {
    Real displaced[LANE_ENTRIES];
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++) {
        Real *sum = sums + (codes.of[i] & 0xFFFF);
        displaced[i] = exchange(sum, exchange(sum, 0) + products[i]);
    }
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++)
        if (displaced[i] != 0)
            atomicAdd(sums + (codes.of[i] & 0xFFFF), displaced[i]);
}

extern "C" __global__ void __launch_bounds__(PANEL_THREADS, 1) run(SortedMatrix matrix, WorkArgument work) {
    extern __shared__ __align__(16) char dynamic_shared[];
    Real *sums = (Real *)dynamic_shared;
    PanelPart part = matrix.parts[blockIdx.x];
    int group = part.first_group + warp_in_block(), end = part.first_group + part.groups;
    int unit_row = threadIdx.x < UNITS ? matrix.unit_rows[part.panel * UNITS + threadIdx.x] : -1;
    Group next = {};
    if (group < end)
        next.load(matrix, group);
    for (int slot = threadIdx.x; slot < FIRST_ROW_SLOT + part.rows; slot += PANEL_THREADS)
        sums[slot] = 0;
    __syncthreads();

#pragma unroll 1
    while (group < end) {
        Group own = next;
        Real products[LANE_ENTRIES];
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            products[i] = __ldg(work.x + (own.base + (own.codes.of[i] >> 16))) * own.values[i / PIECE].of[i % PIECE];
        group += PANEL_THREADS / 32;
        if (group < end)
            next.load(matrix, group);
        add_to_slots(sums, own.codes, products);
    }
    __syncthreads();

    if (unit_row >= 0) {
        Real total = 0;
        for (int i = 0; i < UNIT_SLOTS; i++)
            total += sums[PADDING_SLOTS + threadIdx.x * UNIT_SLOTS + i];
        atomicAdd(sums + FIRST_ROW_SLOT + (unit_row - part.first_row), total);
    }
    __syncthreads();
    // Blocks that add to the same rows start at different ones.
    int start = part.shared ? blockIdx.x * PANEL_THREADS % part.rows / 32 * 32 : 0;
    for (int i = threadIdx.x; i < part.rows; i += PANEL_THREADS) {
        int row = start + i - (start + i < part.rows ? 0 : part.rows);
        Real total = sums[FIRST_ROW_SLOT + row];
        if (!part.shared)
            store_row(work, part.first_row + row, total, cache_policy(matrix.keeps_y));
        else if (total != 0)
            atomicAdd(work.y + part.first_row + row, scalar_value<Real>(work.alpha) * total);
    }
}

// y = beta y, in the rows [first, end), before blocks add to them.
extern "C" __global__ void scale_rows(WorkArgument work, int first, int end) {
    for (long long row = first + grid_thread(); row < end; row += gridDim.x * SETUP_THREADS)
        store_scaled(work.y + row, (Real)0, work.alpha, work.beta);
}

// The set-up, in its order.

// Panels of equal cost, where a row counts as an entry.
extern "C" __global__ void cut_panels(ColumnSort sort) {
    long long panel = grid_thread(), cost = ((long long)sort.nnz + sort.rows) * panel / sort.panels;
    if (panel <= sort.panels)
        sort.first_rows[panel] =
            last_at_most(0, sort.rows, cost, [&](int row) { return (long long)sort.offsets[row] + row; });
}

INLINE int panel_of(const ColumnSort &sort, int row) {
    return last_at_most(0, sort.panels - 1, row, [&](int panel) { return __ldg(sort.first_rows + panel); });
}

// A row gets a unit for each 1/UNITS that it has of its panel's entries, so there are enough.
extern "C" __global__ void spread_rows(ColumnSort sort, SortedMatrix matrix) {
    long long row = grid_thread();
    if (row >= sort.rows)
        return;
    int panel = panel_of(sort, row), length = sort.offsets[row + 1] - sort.offsets[row];
    int entries = sort.offsets[sort.first_rows[panel + 1]] - sort.offsets[sort.first_rows[panel]];
    int units = length ? min((int)((long long)length * UNITS / entries), (int)MOST_ROW_UNITS) : 0;
    int first = units ? atomicAdd(sort.used_units + panel, units) : 0;
    for (int unit = first; unit < first + units; unit++)
        matrix.unit_rows[panel * UNITS + unit] = (int)row;
    sort.row_units[row] = first << 8 | units;
}

// Counts the bins' entries or, given room, places them. A thread walks adjacent entries, so that those of one row
// reach a bin at different times and do not end up side by side.
extern "C" __global__ void deal_entries(ColumnSort sort) {
    long long first = grid_thread() * WALKED_ENTRIES;
    if (first >= sort.nnz)
        return;
    int row = row_of_entry(sort.offsets, sort.rows, first), panel = panel_of(sort, row);
    for (int entry = first; entry < min(first + WALKED_ENTRIES, (long long)sort.nnz); entry++) {
        if (sort.offsets[row + 1] <= entry && sort.offsets[++row + 1] <= entry)
            row = row_of_entry(sort.offsets, sort.rows, entry);
        while (sort.first_rows[panel + 1] <= row)
            panel++;
        int column = sort.columns[entry], window = panel * sort.windows + (column >> WINDOW_BITS);
        unsigned step = column % (1 << WINDOW_BITS);
        int place = atomicAdd(sort.bins + (((long long)window << WINDOW_BITS | step) >> sort.bin_bits), 1);
        if (!sort.placed)
            continue;
        int units = sort.row_units[row] & 0xFF, first_unit = sort.row_units[row] >> 8;
        int slot = units ? PADDING_SLOTS + first_unit * UNIT_SLOTS + entry % (units * UNIT_SLOTS)
                         : FIRST_ROW_SLOT + row - sort.first_rows[panel];
        ((uint2 *)sort.placed)[sort.first_groups[window] * GROUP_ENTRIES + place] =
            make_uint2(step << 16 | slot, entry);
    }
}

// A block for each window of each panel.
extern "C" __global__ void scan_bins(ColumnSort sort) {
    long long count = 1 << (WINDOW_BITS - sort.bin_bits);
    int entries = scan_range(sort.bins, blockIdx.x * count, (blockIdx.x + 1) * count, 0);
    if (threadIdx.x == 0)
        sort.first_groups[blockIdx.x] = divide_up(entries, GROUP_ENTRIES);
}

// Where an entry lies in an array of which a lane loads `piece` at once, if each load is to serve 32 adjacent entries.
INLINE long long place_for(long long entry, int piece) {
    int lane = entry % 32, turn = entry % GROUP_ENTRIES / 32;
    return entry - entry % GROUP_ENTRIES + (turn / piece * 32 + lane) * piece + turn % piece;
}

// A new place in its group for each thread's entry. The entries of a bank of shared memory are dealt to the accesses
// in turn, so that few of them meet. All the block's threads call this.
INLINE int place_by_bank(unsigned code) {
    constexpr int BANKS = 128 / sizeof(Real), ACCESSES = GROUP_ENTRIES / BANKS;
    __shared__ int counts[SETUP_THREADS / GROUP_ENTRIES][BANKS];
    int *of_banks = counts[threadIdx.x / GROUP_ENTRIES], bank = code % BANKS;
    if (threadIdx.x % GROUP_ENTRIES < BANKS)
        of_banks[threadIdx.x % GROUP_ENTRIES] = 0;
    __syncthreads();
    int rank = atomicAdd(of_banks + bank, 1);
    __syncthreads();
    for (int lower = 0; lower < bank; lower++)
        rank += of_banks[lower];
    return rank % ACCESSES * BANKS + rank / ACCESSES;
}

// Ordered by bank, each of a warp's gathers spans the whole group. That costs more than it saves past this much of x.
INLINE bool is_wide(const uint2 *group) {
    constexpr int MOST_BYTES = 2048;
    return group[GROUP_ENTRIES - 1].x >> 16 > (group[0].x >> 16) + MOST_BYTES / sizeof(Real);
}

extern "C" __global__ void store_groups(ColumnSort sort, SortedMatrix matrix) {
    long long i = grid_thread();
    if (i < matrix.groups) {
        int window = last_at_most(0, sort.panels * sort.windows - 1, i, [&](int at) { return sort.first_groups[at]; });
        matrix.bases[i] = window % sort.windows << WINDOW_BITS;
    }
    bool inside = i < (long long)matrix.groups * GROUP_ENTRIES;
    uint2 entry = inside ? ((const uint2 *)sort.placed)[i] : make_uint2(0, 0);
    if (!entry.x)
        entry = make_uint2(threadIdx.x % PADDING_SLOTS, ~0u);
    long long first = i - i % GROUP_ENTRIES, by_bank = first + place_by_bank(entry.x);
    if (!inside)
        return;
    i = is_wide((const uint2 *)sort.placed + first) ? i : by_bank;
    matrix.codes[place_for(i, LANE_ENTRIES)] = entry.x;
    matrix.origins[place_for(i, PIECE)] = (int)entry.y;
}

extern "C" __global__ void gather_values(SortedMatrix matrix, const Real *values) {
    long long i = grid_thread();
    if (i < (long long)matrix.groups * GROUP_ENTRIES)
        matrix.values[i] = matrix.origins[i] < 0 ? 0 : values[matrix.origins[i]];
}
