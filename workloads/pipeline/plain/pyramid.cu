// `pyramid` as plain CUDA, which is also the start of `face`.
#include "workloads/pipeline/apps/bands.cuh"
#include "workloads/pipeline/plain/lists.cuh"

PLAIN_KERNEL(0) {
    __shared__ Table table;
    Block block;
    gray_band(block, band_at(blockIdx.x, 0), table);
}

PLAIN_KERNEL(1) {
    __shared__ Table table;
    Block block;
    equalise_band(block, band_at(blockIdx.x, 0), table);
}

// Heights are even, so the images of a level halve as one tall picture.
PLAIN_KERNEL(2) {
    unsigned i = blockIdx.x * PLAIN_THREADS + threadIdx.x, start = params.level_starts[round];
    unsigned pixels = params.level_starts[round + 1] - start;
    if (8 * i < pixels)
        halve_pixels(params.levels + params.level_starts[round - 1], params.levels + start, params.width >> round,
                     pixels, i);
}
