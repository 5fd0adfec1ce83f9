// Chains on words that hold their own address. Adding zero to such a word gives the next address, as a load would.
#include "microbench/memory/loads.cuh"

// `zero` comes from memory, or ptxas might make a load of it.
struct GlobalAtomic {
    u64 zero;
    __device__ u64 operator()(u64 x) const {
        asm volatile("atom.global.add.u64 %0, [%0], %1;" : "+l"(x) : "l"(zero) : "memory");
        return x;
    }
};

struct SharedAtomic {
    unsigned zero;
    __device__ unsigned operator()(unsigned x) const {
        asm volatile("atom.shared.add.u32 %0, [%0], %1;" : "+r"(x) : "r"(zero) : "memory");
        return x;
    }
};

// Each thread waits for its own atomic before the next. `x` is read from memory, so that ptxas cannot tell that a warp
// has one address and combine its atomics.
template <class Pointer, class Atomic>
__device__ inline void contend(const Contention &contention, Pointer x, Atomic atomic) {
    Pointer origin = x;
    ClockReadings *readings = contention.readings + blockIdx.x * blockDim.x + threadIdx.x;
    volatile u64 *scratch = contention.scratch + threadIdx.x;
#pragma unroll 1
    for (unsigned round = 0; round < contention.rounds; round++) {
        __syncthreads();
        x = time_chains(contention.repeats, scratch, x, atomic, readings);
    }
    if (x != origin)
        *readings = ClockReadings{};
}

extern "C" __global__ void __launch_bounds__(1024) contend_global(Contention contention) {
    volatile u64 *word = contention.word;
    *word = (u64)word;
    contend(contention, word[threadIdx.x * contention.zero], GlobalAtomic{contention.zero});
}

extern "C" __global__ void __launch_bounds__(1024) contend_shared(Contention contention) {
    __shared__ unsigned words[1];
    volatile unsigned *word = words;
    *word = (unsigned)__cvta_generic_to_shared(words);
    unsigned x = word[threadIdx.x * contention.zero];
    contend(contention, x, SharedAtomic{*word - x});
}

// Of the many blocks of one launch, one on an SM that has had no turn times every line, while the others exit.
template <class Load> __device__ inline void map_lines(const LineMap &map, Load load) {
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    MapRow *row = map.rows + map.turn;
    for (unsigned turn = 0; turn < map.turn; turn++)
        if (map.rows[turn].sm == sm)
            return;
    if (atomicCAS(&row->sm, ~0U, sm) != ~0U)
        return;
#pragma unroll 1
    for (unsigned line = 0; line < MAP_LINES; line++) {
        volatile u64 *word = (u64 *)(map.lines + line * MAP_STRIDE_BYTES) + threadIdx.x;
        *word = (u64)word;
        __threadfence();
        u64 x = *word;
#pragma unroll 1
        for (unsigned round = 0; round < map.rounds; round++)
            x = time_chains(map.repeats, &row->scratch, x, load, &row->readings[line]);
        if (x != (u64)word)
            row->readings[line] = ClockReadings{};
    }
}

extern "C" __global__ void map_loads(LineMap map) {
    map_lines(map, L2Load());
}

extern "C" __global__ void map_atomics(LineMap map) {
    map_lines(map, GlobalAtomic{map.zero});
}
