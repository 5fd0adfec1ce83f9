// The entries of segmented.cuh, from CSR as given.
#pragma once

#include "workloads/balance/spmv/segmented.cuh"

struct GivenEntries {
    static constexpr bool STRIPED = true;
    const Segments &matrix;
    const WorkArgument &work;
    Real values[LANE_ENTRIES];
    int columns[LANE_ENTRIES];

    __device__ __forceinline__ void expect(unsigned) {}

    // Past the end a lane keeps its zeros, which fall in no row.
    template <bool WHOLE, class T>
    __device__ __forceinline__ void fetch(T (&own)[LANE_ENTRIES], const T *all, unsigned chunk, CachePolicy policy) {
        unsigned first = chunk * CHUNK_ENTRIES + threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            if (WHOLE || first + 32 * i < matrix.nnz)
                own[i] = load_streaming(all + first + 32 * i, policy);
    }

    template <bool WHOLE> __device__ __forceinline__ void fetch_columns(unsigned chunk, CachePolicy policy) {
        fetch<WHOLE>(columns, work.columns, chunk, policy);
    }

    template <bool WHOLE> __device__ __forceinline__ void fetch_values(unsigned chunk, CachePolicy policy) {
        fetch<WHOLE>(values, work.values, chunk, policy);
    }

    __device__ __forceinline__ void settle() {}

    __device__ __forceinline__ void gather(void *, const Real *x, Real (&gathered)[LANE_ENTRIES]) {
#pragma unroll
        for (int i = 0; i < LANE_ENTRIES; i++)
            gathered[i] = __ldg(x + (unsigned)columns[i]);
    }
};
