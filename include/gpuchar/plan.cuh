// Launches a schedule from the host, for nvcc. A plan allocates nothing, and only `check` waits for the GPU, so both
// `prepare` and `run` can be captured in a CUDA graph.
#pragma once

#include "gpuchar/model.cuh"

#include <cuda_runtime.h>

namespace gpuchar {

enum : unsigned { BROKEN_PROMISE = 0x100 }; // in the error word

template <class S> __global__ void __launch_bounds__(S::block) prepare_kernel(TilesOf<S> tiles, int phase) {
    S::prepare(tiles, phase, (long long)blockIdx.x * S::block + threadIdx.x, (long long)gridDim.x * S::block);
}

template <class S> __global__ void __launch_bounds__(S::block) check_longest_kernel(TilesOf<S> tiles) {
    long long tile = (long long)blockIdx.x * S::block + threadIdx.x;
    if (tile < tiles.count && tiles.start(tile + 1) - tiles.start(tile) > S::longest)
        *tiles.error = BROKEN_PROMISE;
}

// The blocks that an SM must hold, which is what caps the registers; 0 for no cap.
template <class S> constexpr int least_blocks = (S::registers > 0) * 65536 / S::block / (S::registers + !S::registers);

template <class S>
__global__ void __launch_bounds__(S::block, least_blocks<S>) run_kernel(TilesOf<S> tiles, WorkOf<S> work) {
    if constexpr (S::blocks_follow_setup) {
        int blocks = (int)S::blocks(tiles);
        for (int block = blockIdx.x; block < blocks; block += gridDim.x) {
            S::run(work, tiles, block, blocks);
            __syncthreads();
        }
    } else {
        S::run(work, tiles, blockIdx.x, gridDim.x);
    }
}

// One schedule on one set of tiles, on the current device. Its runs must follow each other, as in one stream.
template <class S> class Plan {
  public:
    // `offsets` has `count` + 1 elements in device memory, from 0 up to `atoms`. They must not change after `prepare`.
    // An error here is returned by `prepare`.
    Plan(const IndexOf<S> *offsets, int count, long long atoms) : tiles{offsets, count, (IndexOf<S>)atoms, 0, 0, 0} {
        // Kernels step a few blocks' worth past an offset before they compare it.
        bool fits = count >= 0 && atoms >= 0 && (sizeof(IndexOf<S>) == 8 || atoms <= 0x7FFFFFFF - (1 << 20));
        status = fits ? count_resident_blocks() : cudaErrorInvalidValue;
        if (status == cudaSuccess)
            blocks = (unsigned)(S::blocks(tiles) + (S::blocks_follow_setup ? 4 * tiles.resident_blocks : 0));
    }

    size_t scratch_bytes() const { return HEADER_BYTES + (status == cudaSuccess ? S::scratch_bytes(tiles) : 0); }

    // `scratch` is scratch_bytes() of device memory, aligned to 16, which is the plan's from now on.
    cudaError_t prepare(void *scratch, cudaStream_t stream = nullptr) {
        if (status != cudaSuccess)
            return status;
        if (!scratch || (size_t)scratch % 16)
            return cudaErrorInvalidValue;
        tiles.error = (unsigned *)scratch;
        tiles.scratch = (char *)scratch + HEADER_BYTES;
        cudaError_t result = cudaMemsetAsync(scratch, 0, scratch_bytes(), stream);
        if (S::longest < 0x7FFFFFFF && result == cudaSuccess)
            result = launch(check_longest_kernel<S>, (unsigned)blocks_for(tiles.count, S::block), nullptr, stream);
        for (int phase = 0; phase < S::phases && result == cudaSuccess; phase++)
            result = launch(prepare_kernel<S>, min(blocks, (unsigned)tiles.resident_blocks), &phase, stream);
        return result;
    }

    cudaError_t run(const WorkOf<S> &work, cudaStream_t stream = nullptr) const {
        return tiles.scratch ? launch(run_kernel<S>, blocks, &work, stream) : cudaErrorInvalidValue;
    }

    // Waits for the stream. It gives cudaErrorInvalidValue where a tile is over the tuning's `longest`, and
    // cudaErrorLaunchTimeout where a run gave up a wait. Either way no result holds until the next `prepare`.
    cudaError_t check(cudaStream_t stream = nullptr) const {
        unsigned word = 0;
        cudaError_t result = cudaMemcpyAsync(&word, tiles.error, sizeof word, cudaMemcpyDeviceToHost, stream);
        result = result == cudaSuccess ? cudaStreamSynchronize(stream) : result;
        return !word ? result : word == BROKEN_PROMISE ? cudaErrorInvalidValue : cudaErrorLaunchTimeout;
    }

  private:
    static constexpr size_t HEADER_BYTES = 256; // for the error word, and keeps the rest as aligned as it came
    TilesOf<S> tiles;
    unsigned blocks = 0;
    cudaError_t status;

    cudaError_t count_resident_blocks() {
        int device = 0, sms = 0, per_sm = 0;
        cudaError_t result = cudaGetDevice(&device);
        if (result == cudaSuccess)
            result = cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);
        if (result == cudaSuccess)
            result = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, run_kernel<S>, S::block, 0);
        tiles.resident_blocks = sms * per_sm;
        return result == cudaSuccess && per_sm == 0 ? cudaErrorLaunchOutOfResources : result;
    }

    template <class Kernel>
    cudaError_t launch(Kernel kernel, unsigned grid, const void *second, cudaStream_t on) const {
        void *arguments[] = {(void *)&tiles, (void *)second};
        return cudaLaunchKernel((const void *)kernel, grid, S::block, arguments, 0, on);
    }
};

} // namespace gpuchar
