// workloads/balance/products/instructions.cuh, for the simulator.
#pragma once

inline float f16_to_float(unsigned short bits) {
    float size = __uint_as_float((bits & 0x7FFFu) << 13);
    size = (bits & 0x7C00) == 0x7C00 ? __uint_as_float(__float_as_uint(size) | 0x7F800000) : size * 0x1p112f;
    return bits & 0x8000 ? -size : size;
}
