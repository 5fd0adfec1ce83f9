// Ranks the builds of one kernel with no GPU, from SASS stall counts, waits on memory, loop weights and occupancy.
#pragma once

#include "compile/build.h"

typedef struct {
    double shared_cycles, constant_cycles, l1_cycles, l2_cycles, dram_cycles;
} Latencies;

// Those of an H200.
Latencies latencies_default(void);

// Replaces those that a file of `gpuchar latency` records has measured. It is an error if it has none.
// Touches no CUDA library, so `plan` may call it.
bool latencies_read(const char *path, Latencies *latencies, Error *err);

typedef struct {
    double cost; // SM cycles per warp of work; lower is faster. It compares builds of one kernel only.
    int blocks;
    double own_cycles, words, reloads; // the terms of the cost
} Prediction;

// Runs nvdisasm (half a second, cached). Safe to call from several threads.
bool predict_cost(const Target *target, const Latencies *latencies, const Binary *binary, const char *kernel,
                  int block_threads, int dynamic_shared_bytes, Prediction *prediction, Error *err);

// Sets ranks[i] from 1, the pick, to `count`. predictions[0] is the default build's, which stays the pick unless
// another is predicted to win by more than the model can be trusted.
void predict_ranks(const Prediction *predictions, size_t count, int *ranks);

// Adds `predicted_cycles` and its terms to a record's metrics.
void prediction_describe(const Prediction *prediction, cJSON *metrics);
