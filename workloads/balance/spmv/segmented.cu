// segmented.cuh on CSR as given.
#include "workloads/balance/spmv/segmented.cuh"

struct GivenEntries {
    static constexpr bool STRIPED = true;
    const Segments &matrix;
    const WorkArgument &work;
    Real values[LANE_ENTRIES];
    int columns[LANE_ENTRIES];

    // Past the end the last entry repeats, and falls in no row.
    template <class T>
    __device__ __forceinline__ void load(const T *from, int chunk, CachePolicy policy, T (&to)[LANE_ENTRIES]) {
        int first = chunk * CHUNK_ENTRIES + threadIdx.x % 32;
        if (chunk + 1 < matrix.chunks) {
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                to[i] = load_streaming(from + first + 32 * i, policy);
        } else {
#pragma unroll
            for (int i = 0; i < LANE_ENTRIES; i++)
                to[i] = load_streaming(from + min(first + 32 * i, matrix.nnz - 1), policy);
        }
    }

    __device__ __forceinline__ void fetch_columns(int chunk, CachePolicy policy) {
        load(work.columns, chunk, policy, columns);
    }
    __device__ __forceinline__ void fetch_values(int chunk, CachePolicy policy) {
        load(work.values, chunk, policy, values);
    }

    __device__ __forceinline__ void start(int) {}

    __device__ __forceinline__ void find_columns(void *, unsigned (&found)[LANE_ENTRIES]) {
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            found[i] = columns[i];
    }

    INLINE int shift(int) {
        return 0;
    }
};

extern "C" __global__ void __launch_bounds__(BLOCK, RESIDENT) run(Segments matrix, WorkArgument work) {
    multiply_chunks(matrix, work, GivenEntries{matrix, work});
}
