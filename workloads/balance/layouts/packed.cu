// SpMV for matrices bound by bytes: segmented.cuh on a layout with 16 or 8 bits for a column, and no row offsets.
//
// A lane has eight adjacent entries. An entry's key is its column less its place among them, so a run of adjacent
// columns has one key. Each chunk codes its keys in 16 bits, in the first of these ways that fits:
//     from a base   a key less the chunk's least
//     in pages      an index to the chunk's table of pages, above an offset. Pages are the largest of which it needs
//     few
//                   enough, so several bands fit, and so do far columns among near ones.
//     in halves     a key's lower half, with the upper ones in place of a table
// Where no lane has over four runs, a lane keeps one code for each, and a byte that marks where they start.
#include "workloads/balance/layouts/packed.h"
#include "workloads/balance/spmv/segmented.cuh"

// A coding holds the bits of an offset in a page (or 0), flags, and the 16-byte pieces of the table.
constexpr unsigned OFFSET_BITS = 0xFF, IN_RUNS = 1 << 8, IN_HALVES = 1 << 9, TABLE_SHIFT = 16;
constexpr int MOST_RUNS = 4, CODE_BYTES = 2 * CHUNK_ENTRIES, RUN_BYTES = 32 * (2 * MOST_RUNS + 1);
constexpr int PIECE = 16 / sizeof(Real), PIECES = LANE_ENTRIES / PIECE;

INLINE unsigned half_of(const uint4 &words, int i) {
    unsigned word = i < 2 ? words.x : i < 4 ? words.y : i < 6 ? words.z : words.w;
    return i % 2 ? word >> 16 : word & 0xFFFF;
}

struct PackedEntries {
    static constexpr bool STRIPED = false;
    const PackedMatrix &packed;
    Real values[LANE_ENTRIES] = {};
    uint4 codes = {}, table = {};
    unsigned runs = 0, coding = 0, base = 0;
    unsigned next_start, next_coding; // asked for a chunk ahead

    __device__ PackedEntries(const PackedMatrix &packed, int chunk) : packed(packed) { look_ahead(chunk); }

    __device__ __forceinline__ void look_ahead(int chunk) {
        next_start = __ldg(packed.starts + chunk);
        next_coding = __ldg(packed.codings + chunk);
    }

    __device__ __forceinline__ void fetch_columns(int chunk, CachePolicy policy) {
        unsigned lane = threadIdx.x % 32;
        const uint4 *record = (const uint4 *)packed.records + next_start;
        coding = next_coding;
        codes = load_streaming(record + (coding & IN_RUNS ? lane / 2 : lane), policy); // two lanes' runs in one piece
        if (coding & IN_RUNS)
            runs = load_streaming((const unsigned char *)record + 32 * 2 * MOST_RUNS + lane, policy);
        if (lane < coding >> TABLE_SHIFT)
            table = load_streaming(record + (coding & IN_RUNS ? RUN_BYTES : CODE_BYTES) / 16 + lane, policy);
        base = __ldg(packed.bases + chunk);
        look_ahead(chunk + 1);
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

    __device__ __forceinline__ void gather(void *buffer, const Real *x, Real (&gathered)[LANE_ENTRIES]) {
        unsigned keys[LANE_ENTRIES], bits = coding & OFFSET_BITS;
        if (coding & IN_RUNS) {
            unsigned long long four = threadIdx.x % 2 ? (unsigned long long)codes.w << 32 | codes.z
                                                      : (unsigned long long)codes.y << 32 | codes.x;
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++) {
                if (i > 0 && runs >> i & 1)
                    four >>= 16;
                keys[i] = four & 0xFFFF;
            }
        } else {
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                keys[i] = half_of(codes, i);
        }
        if (bits) {
            __syncwarp();
            if (threadIdx.x % 32 < coding >> TABLE_SHIFT)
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
            gathered[i] = __ldg(x + (base + keys[i]) + (i - (LANE_ENTRIES - 1)));
    }
};

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT)
    run(Segments matrix, WorkArgument work, PackedMatrix packed) {
    int warp = warp_in_block();
    multiply_chunks(matrix, work, warp, PackedEntries(packed, first_chunk(matrix, blockIdx.x * WARPS + warp)));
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

// A warp for each chunk. With no records yet it only leaves the size of each in `starts`.
extern "C" __global__ void pack(Segments matrix, PackedMatrix packed, const int *columns) {
    __shared__ unsigned space[SETUP_THREADS / 32][2][CHUNK_ENTRIES];
    unsigned *sorted = space[threadIdx.x / 32][0], *pages = space[threadIdx.x / 32][1];
    int lane = threadIdx.x % 32, chunk = (int)(grid_thread() / 32);
    if (chunk >= matrix.chunks)
        return;
    unsigned keys[LANE_ENTRIES], runs = 0, base = ~0u, range = 0;
#pragma unroll
    for (int i = 0; i < LANE_ENTRIES; i++) {
        keys[i] =
            columns[min(chunk * CHUNK_ENTRIES + lane * LANE_ENTRIES + i, matrix.nnz - 1)] + (LANE_ENTRIES - 1 - i);
        runs |= (i == 0 || keys[i] != keys[i - 1]) << i;
        base = min(base, keys[i]);
    }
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
    bool in_runs = !in_halves && __all_sync(FULL_WARP, __popc(runs) <= MOST_RUNS);
    int code_bytes = in_runs ? RUN_BYTES : CODE_BYTES, table_pieces = in_halves ? 32 : divide_up(2 * page_count, 16);
    if (!packed.records) {
        packed.starts[chunk] = code_bytes / 16 + table_pieces;
        packed.codings[chunk] = table_pieces << TABLE_SHIFT | (in_halves ? IN_HALVES : bits) | (in_runs ? IN_RUNS : 0);
        packed.bases[chunk] = base;
        return;
    }

    char *record = packed.records + 16ll * packed.starts[chunk];
    unsigned short *codes = (unsigned short *)record + lane * (in_runs ? MOST_RUNS : LANE_ENTRIES);
    unsigned short *table = (unsigned short *)(record + code_bytes);
    if (in_runs)
        record[32 * 2 * MOST_RUNS + lane] = runs;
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
        if (!in_runs || runs >> i & 1)
            *codes++ = keys[i] & 0xFFFF;
    }
}

// So that a lane gets its eight in whole pieces, and a warp's loads are contiguous.
extern "C" __global__ void arrange_values(Segments matrix, PackedMatrix packed, const Real *values) {
    long long place = grid_thread(), within = place % CHUNK_ENTRIES;
    long long entry =
        place - within + within / PIECE % 32 * LANE_ENTRIES + within / (32 * PIECE) * PIECE + within % PIECE;
    if (place < (long long)matrix.chunks * CHUNK_ENTRIES)
        packed.values[place] = entry < matrix.nnz ? values[entry] : 0;
}
