// Loads in inline PTX, which fixes their state space and cache policy, and a timed chain of them.
#pragma once

#include "microbench/layout.h"

typedef unsigned long long u64;

#define DEFINE_LOAD(name, Pointer, constraint, instruction)                                                            \
    struct name {                                                                                                      \
        __device__ Pointer operator()(Pointer x) const {                                                               \
            asm volatile(instruction " %0, [%0];" : "+" constraint(x)::"memory");                                      \
            return x;                                                                                                  \
        }                                                                                                              \
    }

DEFINE_LOAD(CachedLoad, u64, "l", "ld.global.ca.u64");
DEFINE_LOAD(L2Load, u64, "l", "ld.global.cg.u64");
DEFINE_LOAD(ReadOnlyLoad, u64, "l", "ld.global.nc.u64");
DEFINE_LOAD(VolatileLoad, u64, "l", "ld.volatile.global.u64");
DEFINE_LOAD(SharedLoad, unsigned, "r", "ld.shared.u32");
DEFINE_LOAD(GenericLoad, u64, "l", "ld.u64");
DEFINE_LOAD(ConstantLoad, unsigned, "r", "ld.const.u32");
DEFINE_LOAD(LocalLoad, unsigned, "r", "ld.local.u32");

__device__ inline u64 read_clock() {
    u64 cycles;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles)::"memory");
    return cycles;
}

template <int STEPS, class Pointer, class Load>
__device__ inline Pointer time_chain(unsigned repeats, volatile u64 *scratch, Pointer x, Load load, u64 &start,
                                     u64 &end) {
    *scratch = x; // waits for the load before
    unsigned left = repeats;
    start = read_clock();
#pragma unroll 1
    do {
#pragma unroll
        for (int i = 0; i < STEPS; i++)
            x = load(x);
    } while (--left);
    end = read_clock();
    return x;
}

template <class Pointer, class Load>
__device__ inline Pointer time_chains(unsigned repeats, volatile u64 *scratch, Pointer x, Load load,
                                      ClockReadings *to) {
    ClockReadings readings;
    x = time_chain<CHASE_STEPS>(repeats, scratch, x, load, readings.short_start, readings.short_end);
    x = time_chain<CHASE_STEPS * LONG_TO_SHORT>(repeats, scratch, x, load, readings.long_start, readings.long_end);
    *to = readings;
    return x;
}

#if __CUDA_ARCH__ >= 900
__device__ inline void cluster_barrier() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}
#endif
