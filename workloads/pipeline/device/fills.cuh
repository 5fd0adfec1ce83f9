// Clears all that a run needs cleared, in one kernel.
#pragma once

#include "workloads/pipeline/device/layout.h"

// The whole grid calls it.
static __device__ __forceinline__ void fill_regions(const Fills &fills) {
    for (unsigned r = 0; r < fills.count; r++) {
        unsigned word = fills.regions[r].word;
        for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < fills.regions[r].vectors;
             i += gridDim.x * blockDim.x)
            ((uint4 *)fills.regions[r].start)[i] = make_uint4(word, word, word, word);
    }
}
