// Reading, writing and copying at full width. Together the threads take vectors 0, 1, 2, … modulo a power of two. What
// they read is added up, as is what they leave behind, so the host knows the sum.
#include "microbench/memory/loads.cuh"

enum { ON_CHIP_VECTORS = ON_CHIP_BYTES / sizeof(uint4) };

__device__ inline uint4 vector_at(unsigned i) {
    return make_uint4(i, 1, 2, 3);
}

__device__ inline unsigned sum_of(uint4 v) {
    return v.x + v.y + v.z + v.w;
}

__device__ inline void add_to_sums(const Stream &stream, unsigned sum) {
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0U, sum, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(stream.sums + blockIdx.x, sum);
}

extern "C" __global__ void fill_vectors(uint4 *vectors) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    vectors[i] = vector_at(i);
}

// Adds up the target's first vectors, each in the place where it belongs.
extern "C" __global__ void sum_target(Stream stream, unsigned count) {
    unsigned sum = 0;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        uint4 v = ((const uint4 *)stream.target)[i];
        sum += v.x == i ? sum_of(v) : 0;
    }
    add_to_sums(stream, sum);
}

template <class Load, class Store>
__device__ inline void move_vectors(const Stream &stream, unsigned index, unsigned step, Load load, Store store) {
#pragma unroll 1
    for (unsigned batch = 0; batch < stream.batches; batch++) {
        uint4 loaded[STREAM_BATCH];
#pragma unroll
        for (int i = 0; i < STREAM_BATCH; i++)
            loaded[i] = load((index + i * step) & stream.index_mask);
#pragma unroll
        for (int i = 0; i < STREAM_BATCH; i++, index += step)
            store(index & stream.index_mask, loaded[i]);
    }
}

template <class Load> __device__ inline void read_vectors(const Stream &stream, Load load) {
    unsigned sum = 0;
    move_vectors(stream, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x, load,
                 [&](unsigned, uint4 v) { sum += sum_of(v); });
    add_to_sums(stream, sum);
}

template <class Load> __device__ inline void write_global(const Stream &stream, Load load) {
    move_vectors(stream, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x, load,
                 [&](unsigned i, uint4 v) { __stcg((uint4 *)stream.target + i, v); });
}

__device__ inline void set_tile(uint4 *tile, bool zero) {
    for (unsigned i = threadIdx.x; i < ON_CHIP_VECTORS; i += blockDim.x)
        tile[i] = zero ? make_uint4(0, 0, 0, 0) : vector_at(i);
    __syncthreads();
}

// Every block writes the whole of a tile, again and again.
template <class Load> __device__ inline void write_tile(const Stream &stream, uint4 *tile, Load load) {
    move_vectors(stream, threadIdx.x, blockDim.x, load, [&](unsigned i, uint4 v) { tile[i] = v; });
}

__device__ inline void sum_tile(const Stream &stream, const uint4 *tile) {
    unsigned sum = 0;
    __syncthreads();
    for (unsigned i = threadIdx.x; i < ON_CHIP_VECTORS; i += blockDim.x)
        sum += sum_of(tile[i]);
    add_to_sums(stream, sum);
}

#define STREAM_KERNEL extern "C" __global__ void __launch_bounds__(STREAM_THREADS)

STREAM_KERNEL read_shared(Stream stream) {
    __shared__ uint4 tile[ON_CHIP_VECTORS];
    set_tile(tile, false);
    read_vectors(stream, [&](unsigned i) { return tile[i]; });
}

STREAM_KERNEL read_cached(Stream stream) {
    read_vectors(stream, [&](unsigned i) { return __ldca((const uint4 *)stream.source + i); });
}

STREAM_KERNEL read_l2(Stream stream) {
    read_vectors(stream, [&](unsigned i) { return __ldcg((const uint4 *)stream.source + i); });
}

STREAM_KERNEL write_shared(Stream stream) {
    __shared__ uint4 tile[ON_CHIP_VECTORS];
    set_tile(tile, true);
    write_tile(stream, tile, [](unsigned i) { return vector_at(i); });
    sum_tile(stream, tile);
}

STREAM_KERNEL copy_shared(Stream stream) {
    __shared__ uint4 from[ON_CHIP_VECTORS], to[ON_CHIP_VECTORS];
    set_tile(from, false);
    set_tile(to, true);
    write_tile(stream, to, [&](unsigned i) { return from[i]; });
    sum_tile(stream, to);
}

STREAM_KERNEL write_l2(Stream stream) {
    write_global(stream, [](unsigned i) { return vector_at(i); });
}

STREAM_KERNEL copy_l2(Stream stream) {
    write_global(stream, [&](unsigned i) { return __ldcg((const uint4 *)stream.source + i); });
}

#if __CUDA_ARCH__ >= 900
// The same tile in the other block of a cluster of two.
__device__ inline uint4 *other_tile(uint4 *tile) {
    uint4 *other;
    asm("mapa.u64 %0, %1, %2;" : "=l"(other) : "l"(tile), "r"((blockIdx.x & 1) ^ 1));
    return other;
}

STREAM_KERNEL __cluster_dims__(2, 1, 1) read_distributed(Stream stream) {
    __shared__ uint4 tile[ON_CHIP_VECTORS];
    const uint4 *other = other_tile(tile);
    set_tile(tile, false);
    cluster_barrier();
    read_vectors(stream, [&](unsigned i) { return other[i]; });
    cluster_barrier();
}

STREAM_KERNEL __cluster_dims__(2, 1, 1) write_distributed(Stream stream) {
    __shared__ uint4 tile[ON_CHIP_VECTORS];
    set_tile(tile, true);
    cluster_barrier();
    write_tile(stream, other_tile(tile), [](unsigned i) { return vector_at(i); });
    cluster_barrier();
    sum_tile(stream, tile);
}
#endif
