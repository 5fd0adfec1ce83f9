// Pointer chases through each memory space. A load's result is the whole of the next load's address, so nothing but
// the load is in the chain.
#include "microbench/memory/loads.cuh"

struct TextureLoad {
    u64 texture;
    __device__ unsigned operator()(unsigned x) const {
        asm volatile("{ .reg .u32 g, b, a; tex.1d.v4.u32.s32 {%0, g, b, a}, [%1, {%0}]; }" : "+r"(x) : "l"(texture));
        return x;
    }
};

// A node's pointer is `origin` plus its offset in units of `unit_bytes`.
template <class Pointer, class Load>
__device__ inline void time_chase(const Chase &chase, Pointer origin, Load load, unsigned unit_bytes = 1) {
    // Through memory, so that ptxas cannot tell that it is the same in every lane and move to the uniform datapath.
    volatile u64 *last_offset = &chase.result->last_offset[threadIdx.x];
    *last_offset = ring_offset(&chase.ring, 0);
    Pointer x = origin + (Pointer)(*last_offset / unit_bytes);
#pragma unroll 1
    for (unsigned i = 0; i < chase.warm_loads; i++)
        x = load(x);
#pragma unroll 1
    for (unsigned round = 0; round < chase.rounds; round++) {
        ClockReadings readings;
        x = time_chains(chase.repeats, &chase.result->pointer, x, load, &readings);
        chase.result->readings[round] = readings;
    }
    *last_offset = (u64)(x - origin) * unit_bytes;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(chase.result->sm));
}

// The block reads the ring in its order, which leaves the caches as a whole lap would, in a thousandth of the time.
template <class Load> __device__ inline void chase_global(const Chase &chase, Load load) {
    u64 origin = (u64)chase.buffer, seen = 0;
    for (unsigned pass = 0; pass < chase.warm_passes; pass++) {
        for (unsigned first = 0; first < chase.ring.nodes; first += blockDim.x) {
            if (first + threadIdx.x < chase.ring.nodes)
                seen |= load(origin + ring_offset(&chase.ring, first + threadIdx.x));
            __syncthreads();
        }
    }
    if (seen & 1) // never, but it keeps the loads
        chase.result->pointer = seen;
    __syncthreads();
    if (threadIdx.x == 0)
        time_chase(chase, origin, load);
}

// Nodes hold pointers where `unit_bytes` is 0, and otherwise 32-bit offsets in that unit.
extern "C" __global__ void link_ring(Ring ring, char *buffer, unsigned unit_bytes) {
    unsigned position = blockIdx.x * blockDim.x + threadIdx.x;
    if (position >= ring.nodes)
        return;
    char *node = buffer + ring_offset(&ring, position);
    if (unit_bytes)
        *(unsigned *)node = (unsigned)(ring_next_offset(&ring, position) / unit_bytes);
    else
        *(char **)node = buffer + ring_next_offset(&ring, position);
}

// Reads enough other memory to push a ring out of L2.
extern "C" __global__ void evict_l2(Chase chase, const char *others, u64 bytes) {
    u64 seen = 0;
    for (u64 offset = (blockIdx.x * blockDim.x + threadIdx.x) * 32ULL; offset < bytes;
         offset += gridDim.x * blockDim.x * 32ULL)
        seen += L2Load()((u64)others + offset);
    if (seen == 1) // it keeps the loads
        chase.result->pointer = seen;
}

// Links a node in each block, by one store of as many words as the block has threads.
extern "C" __global__ void overwrite_ring(Ring ring, char *buffer) {
    ((char **)(buffer + ring_offset(&ring, blockIdx.x)))[threadIdx.x] = buffer + ring_next_offset(&ring, blockIdx.x);
}

extern "C" __global__ void __launch_bounds__(1024) chase_cached(Chase chase) {
    chase_global(chase, CachedLoad());
}

extern "C" __global__ void __launch_bounds__(1024) chase_l2(Chase chase) {
    chase_global(chase, L2Load());
}

extern "C" __global__ void __launch_bounds__(1024) chase_read_only(Chase chase) {
    chase_global(chase, ReadOnlyLoad());
}

extern "C" __global__ void __launch_bounds__(1024) chase_volatile(Chase chase) {
    chase_global(chase, VolatileLoad());
}

extern "C" __global__ void chase_texture(Chase chase) {
    time_chase(chase, 0U, TextureLoad{chase.texture}, sizeof(unsigned));
}

// It fills its bank, so offsets are addresses.
extern "C" {
__constant__ unsigned constant_ring[CHASE_CONSTANT_BYTES / sizeof(unsigned)];
}

extern "C" __global__ void chase_constant(Chase chase) {
    // `buffer` is the same memory. Reading it as global memory brings it to this SM's half of L2, and no nearer.
    u64 seen = 0;
    for (unsigned offset = 0; offset < CHASE_CONSTANT_BYTES; offset += 32)
        seen |= L2Load()((u64)chase.buffer + offset);
    chase.result->pointer = seen;
    time_chase(chase, (unsigned)__cvta_generic_to_constant(constant_ring), ConstantLoad());
}

template <class Pointer> __device__ inline void link_words(const Ring &ring, volatile Pointer *words, Pointer origin) {
#pragma unroll 1
    for (unsigned position = 0; position < ring.nodes; position++)
        words[ring_offset(&ring, position) / sizeof(Pointer)] = origin + (Pointer)ring_next_offset(&ring, position);
}

extern "C" __global__ void chase_local(Chase chase) {
    unsigned words[CHASE_LOCAL_BYTES / sizeof(unsigned)];
    unsigned origin = (unsigned)__cvta_generic_to_local(words);
    link_words(chase.ring, words, origin);
    time_chase(chase, origin, LocalLoad());
}

// Each lane has a ring of its own. Within a node, `conflict_ways` lanes use each bank, in different rows.
extern "C" __global__ void chase_shared(Chase chase) {
    __shared__ unsigned words[CHASE_SHARED_BYTES / sizeof(unsigned)];
    unsigned *own = words + threadIdx.x % chase.conflict_ways * 32 + threadIdx.x / chase.conflict_ways;
    unsigned origin = (unsigned)__cvta_generic_to_shared(own);
    link_words(chase.ring, own, origin);
    __syncthreads();
    time_chase(chase, origin, SharedLoad());
}

#if __CUDA_ARCH__ >= 900
// Block 0 follows the ring in block 1, which stays until it has finished. The pointers are generic, since the hardware
// has no other load for another block's memory, and ptxas would widen each 32-bit address on the way.
extern "C" __global__ void __cluster_dims__(2, 1, 1) chase_cluster(Chase chase) {
    __shared__ u64 words[CHASE_SHARED_BYTES / sizeof(u64)];
    u64 origin;
    asm("mapa.u64 %0, %1, 1;" : "=l"(origin) : "l"(words));
    link_words(chase.ring, words, origin);
    cluster_barrier();
    if (blockIdx.x == 0)
        time_chase(chase, origin, GenericLoad());
    cluster_barrier();
}
#endif
