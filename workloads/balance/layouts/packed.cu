// SpMV for matrices bound by bytes: segmented.cuh on a layout with 16 or 8 bits for a column, and no row offsets.
//
// A lane has eight adjacent entries. An entry's key is its column less its place among them, so a run of adjacent
// columns has one key. Each chunk codes its keys in 16 bits, in the first of these ways that fits:
//     from a base   a key less the chunk's least
//     in pages      an index to the chunk's table of pages, above an offset. Pages are the largest of which it needs
//     few
//                   enough, so several bands fit, and so do far columns among near ones.
//     in halves     a key's lower half, with the upper ones in place of a table
// A lane with at most four runs may keep one code for each, and a byte that marks where they start.
//
// In a chunk with few runs, adjacent lanes within one row are dealt their entries in turn, so that a gather touches
// fewer lines of x.
//
// A chunk's record has four codes of each lane; those bytes, unless every lane is full; four more codes of each full
// lane; and the table.
#include "workloads/balance/layouts/packed.h"
#include "workloads/balance/spmv/segmented.cuh"

// A coding holds the bits of an offset in a page (or 0), flags, and where the table starts and the record ends, in
// pieces of 16 bytes.
constexpr unsigned OFFSET_BITS = 0x3F, DEALT = 0x40, IN_HALVES = 0x80, TABLE_SHIFT = 8, END_SHIFT = 16;
constexpr int MOST_RUNS = 4, MOST_FULL_LANES = 24, FIRST_CODE_BYTES = 32 * 2 * MOST_RUNS;
constexpr int PIECE = 16 / sizeof(Real), PIECES = LANE_ENTRIES / PIECE;

INLINE unsigned half_of(const uint4 &words, int i) {
    unsigned word = i < 2 ? words.x : i < 4 ? words.y : i < 6 ? words.z : words.w;
    return i % 2 ? word >> 16 : word & 0xFFFF;
}

// Where a full lane's further codes lie in the record, in units of 8 bytes.
INLINE unsigned further_codes(unsigned full_lanes) {
    return (FIRST_CODE_BYTES + (full_lanes == FULL_WARP ? 0 : 32)) / 8 - 1 +
           __popc(full_lanes << (31 - threadIdx.x % 32));
}

struct PackedEntries {
    static constexpr bool STRIPED = false;
    const PackedMatrix &packed;
    Real values[LANE_ENTRIES];
    uint2 codes, more_codes;
    uint4 table, next; // the latter is a header, asked for a chunk ahead
    unsigned runs;     // 0 in a full lane
    unsigned coding, base;

    __device__ __forceinline__ void start(int chunk) { next = __ldg((const uint4 *)packed.headers + chunk); }

    __device__ __forceinline__ void fetch_columns(int chunk, CachePolicy policy) {
        unsigned lane = threadIdx.x % 32, full_lanes = next.w;
        const uint4 *record = (const uint4 *)packed.records + next.x;
        coding = next.y;
        base = next.z;
        codes = load_streaming((const uint2 *)record + lane, policy);
        runs = 0;
        if (full_lanes >> lane & 1)
            more_codes = load_streaming((const uint2 *)record + further_codes(full_lanes), policy);
        else
            runs = load_streaming((const unsigned char *)record + FIRST_CODE_BYTES + lane, policy);
        unsigned piece = (coding >> TABLE_SHIFT & 0xFF) + lane;
        if (piece < coding >> END_SHIFT)
            table = load_streaming(record + piece, policy);
        start(chunk + 1);
    }

    __device__ __forceinline__ void fetch_values(int chunk, CachePolicy policy) {
        const auto *from = (const Vector<Real, PIECE> *)packed.values + (32u * PIECES * chunk + threadIdx.x % 32);
#pragma unroll
        for (int i = 0; i < PIECES; i++) {
            auto piece = load_streaming(from + 32 * i, policy);
#pragma unroll
            for (int j = 0; j < PIECE; j++)
                values[i * PIECE + j] = piece.of[j];
        }
    }

    __device__ __forceinline__ void find_columns(void *buffer, unsigned (&keys)[LANE_ENTRIES]) {
        unsigned bits = coding & OFFSET_BITS;
        if (runs) {
            unsigned long long four = (unsigned long long)codes.y << 32 | codes.x;
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++) {
                if (i > 0 && runs >> i & 1)
                    four >>= 16;
                keys[i] = four & 0xFFFF;
            }
        } else {
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                keys[i] = half_of({codes.x, codes.y, more_codes.x, more_codes.y}, i);
        }
        if (bits) {
            __syncwarp();
            ((uint4 *)buffer)[threadIdx.x % 32] = table;
            __syncwarp();
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                keys[i] += ((const unsigned short *)buffer)[keys[i] >> bits] << bits;
        } else if (coding & IN_HALVES) {
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                keys[i] |= half_of(table, i) << 16;
        }
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            keys[i] += base;
    }

    INLINE int shift(int i) {
        return i - (LANE_ENTRIES - 1);
    }
};

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT)
    run(Segments matrix, WorkArgument work, PackedMatrix packed) {
    multiply_chunks(matrix, work, PackedEntries{packed});
}

// A warp sorts a chunk's keys, by Batcher's bitonic network.
INLINE void sort_keys(unsigned *keys) {
#pragma unroll 1
    for (int size = 2; size <= CHUNK_ENTRIES; size *= 2)
#pragma unroll 1
        for (int gap = size / 2; gap > 0; gap /= 2) {
            __syncwarp();
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES / 2; i++) {
                int pair = 32 * i + threadIdx.x % 32, low = 2 * pair - (pair & (gap - 1));
                unsigned a = keys[low], b = keys[low + gap];
                keys[low] = low & size ? max(a, b) : min(a, b);
                keys[low + gap] = low & size ? min(a, b) : max(a, b);
            }
        }
    __syncwarp();
}

// Lists the distinct pages of sorted keys, and gives their number.
INLINE int find_pages(const unsigned *sorted, int bits, unsigned *pages) {
    int lane = threadIdx.x % 32, count = 0;
#pragma unroll 1
    for (int i = lane; i < CHUNK_ENTRIES; i += 32) {
        bool starts = i == 0 || sorted[i] >> bits != sorted[i - 1] >> bits;
        unsigned all = __ballot_sync(FULL_WARP, starts);
        if (starts)
            pages[count + __popc(all << (31 - lane)) - 1] = sorted[i] >> bits;
        count += __popc(all);
    }
    __syncwarp();
    return count;
}

// Which entry is the lane's i-th.
INLINE int entry_of(const Segments &matrix, int chunk, bool dealt, int i) {
    int lane = threadIdx.x % 32;
    unsigned enders = __ballot_sync(FULL_WARP, ((const unsigned char *)matrix.ends)[32 * chunk + lane]);
    int first = 32 - __clz(enders & ~(FULL_WARP << lane)), end = enders >> lane ? lane + __ffs(enders >> lane) - 1 : 32;
    return chunk * CHUNK_ENTRIES +
           (dealt && end > lane ? first * LANE_ENTRIES + i * (end - first) + (lane - first) : lane * LANE_ENTRIES + i);
}

// Gives the lane's marks of the keys that start a run.
INLINE unsigned read_keys(const Segments &matrix, const int *columns, int chunk, bool dealt,
                          unsigned (&keys)[LANE_ENTRIES]) {
    unsigned runs = 0;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++) {
        keys[i] = columns[min(entry_of(matrix, chunk, dealt, i), matrix.nnz - 1)] - PackedEntries::shift(i);
        runs |= (i == 0 || keys[i] != keys[i - 1]) << i;
    }
    return runs;
}

// A warp for each chunk. With no records yet it only leaves the size of each in `starts`.
extern "C" __global__ void pack(Segments matrix, PackedMatrix packed, const int *columns, int *starts) {
    __shared__ unsigned space[SETUP_THREADS / 32][2][CHUNK_ENTRIES];
    unsigned *sorted = space[threadIdx.x / 32][0], *pages = space[threadIdx.x / 32][1];
    int lane = threadIdx.x % 32, chunk = (int)(grid_thread() / 32);
    if (chunk >= matrix.chunks)
        return;
    unsigned keys[LANE_ENTRIES], runs = read_keys(matrix, columns, chunk, false, keys), base = ~0u, range = 0;
    unsigned full_lanes = __ballot_sync(FULL_WARP, __popc(runs) > MOST_RUNS);
    bool dealt = __popc(full_lanes) > MOST_FULL_LANES;
    if (dealt)
        read_keys(matrix, columns, chunk, true, keys);
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++)
        base = min(base, keys[i]);
    for (int flip = 16; flip > 0; flip /= 2)
        base = min(base, __shfl_xor_sync(FULL_WARP, base, flip));
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++)
        range |= sorted[32 * i + lane] = keys[i] -= base;

    int bits = 0, page_count = 0;
    if (__any_sync(FULL_WARP, range >> 16)) {
        sort_keys(sorted);
        for (bits = 15; (page_count = find_pages(sorted, bits, pages)) > 1 << (16 - bits);)
            bits--;
    }
    bool in_halves = bits && pages[page_count - 1] > 0xFFFF;
    full_lanes = in_halves || dealt ? FULL_WARP : full_lanes;
    unsigned table_start = divide_up(__shfl_sync(FULL_WARP, further_codes(full_lanes), 31) + 1, 2);
    unsigned end = table_start + (in_halves ? 32 : divide_up(2 * page_count, 16));
    if (!packed.records) {
        starts[chunk] = end;
        return;
    }

    packed.headers[chunk] = {(unsigned)starts[chunk],
                             end << END_SHIFT | table_start << TABLE_SHIFT | (in_halves ? IN_HALVES : bits) |
                                 (dealt ? DEALT : 0),
                             base, full_lanes};
    char *record = packed.records + 16ll * starts[chunk];
    unsigned short *codes = (unsigned short *)record + lane * MOST_RUNS,
                   *table = (unsigned short *)(record + 16 * table_start);
    bool full = full_lanes >> lane & 1;
    if (!full)
        record[FIRST_CODE_BYTES + lane] = runs;
    // The table holds what a code lacks of its key, which spares masking the index out.
    for (int i = lane; !in_halves && i < page_count; i += 32)
        table[i] = pages[i] - i;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++) {
        if (in_halves) {
            table[lane * LANE_ENTRIES + i] = keys[i] >> 16;
        } else if (bits) {
            int index = last_at_most(0, page_count - 1, keys[i] >> bits, [&](int page) { return pages[page]; });
            keys[i] -= (pages[index] - index) << bits;
        }
        if (full && i == MOST_RUNS)
            codes = (unsigned short *)record + further_codes(full_lanes) * MOST_RUNS;
        if (full || runs >> i & 1)
            *codes++ = keys[i] & 0xFFFF;
    }
}

// A warp for each chunk, so that a lane gets its eight in whole pieces, and a warp's loads are contiguous.
extern "C" __global__ void arrange_values(Segments matrix, PackedMatrix packed, const Real *values) {
    int lane = threadIdx.x % 32, chunk = (int)(grid_thread() / 32);
    if (chunk >= matrix.chunks)
        return;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++) {
        int entry = entry_of(matrix, chunk, packed.headers[chunk].coding & DEALT, i);
        packed.values[chunk * CHUNK_ENTRIES + (i / PIECE * 32 + lane) * PIECE + i % PIECE] =
            entry < matrix.nnz ? values[entry] : 0;
    }
}
