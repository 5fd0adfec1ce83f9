// The types of a product. A and X hold `Stored` numbers; sums and Y are `Real`, which is f32 for the 16-bit types.
#pragma once

#include "workloads/balance/products/instructions.cuh"

struct F16 {
    static constexpr bool BRAIN = false;
    unsigned short bits;
    __device__ __forceinline__ operator float() const { return f16_to_float(bits); }
};

struct BF16 {
    static constexpr bool BRAIN = true;
    unsigned short bits;
    __device__ __forceinline__ operator float() const { return __uint_as_float((unsigned)bits << 16); }
};

#ifndef Stored
#define Stored Real
#endif

// Adjacent numbers, aligned so that they move in the fewest accesses.
template <class T, int COUNT> struct __align__(COUNT * sizeof(T) < 16 ? COUNT * sizeof(T) : 16) Vector {
    T of[COUNT];
};
