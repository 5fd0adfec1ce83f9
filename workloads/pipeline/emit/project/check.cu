// Runs the emitted pipeline as gpuchar does, checks it, and prints its time beside the record's.
// It is also an example of the API. An argument is the number of seeds.
#include "STEM.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

static void require(const char *problem) {
    if (!problem)
        return;
    fprintf(stderr, "check: %s\n", problem);
    exit(1);
}

static void require(cudaError_t error) {
    require(error == cudaSuccess ? nullptr : cudaGetErrorString(error));
}

// Holds the stream while the host queues a run, so that the host's costs stay out of its time.
static __global__ void hold(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}

int main(int argc, char **argv) {
    constexpr int WARM_UPS = 20, SAMPLES = 1001;
    unsigned seeds = argc > 1 ? strtoul(argv[1], nullptr, 10) : 0;
    STEM *pipeline;
    void *data;
    cudaStream_t stream;
    cudaEvent_t start, stop;
    require(STEM_create(&pipeline, seeds));
    require(cudaMalloc(&data, STEM_data_bytes()));
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&stop));
    std::vector<float> ms(SAMPLES);
    for (int i = -WARM_UPS; i < SAMPLES; i++) {
        require(STEM_make_input(pipeline, data, stream));
        hold<<<1, 1, 0, stream>>>(500000);
        require(cudaEventRecord(start, stream));
        require(STEM_run(pipeline, data, stream));
        require(cudaEventRecord(stop, stream));
        require(i == -WARM_UPS || i == SAMPLES - 1 ? STEM_check(pipeline, data, stream) : STEM_wait(pipeline, stream));
        require(cudaEventElapsedTime(&ms[std::max(i, 0)], start, stop));
    }
    std::sort(ms.begin(), ms.end());
    double us = 1e3 * ms[SAMPLES / 2];
    printf("ok: %.2f us", us);
    if (double recorded_us = RECORDED_US; recorded_us > 0 && !seeds)
        printf(", %.3f times the %.2f us of its record", us / recorded_us, recorded_us);
    printf("\n");
    STEM_destroy(pipeline);
}
