// The PTX instructions that the products' kernels use and CUDA C has no name for. tests/simt has its own version.
#pragma once

static __device__ __forceinline__ float f16_to_float(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
