// Work that runs in order, queued on the GPU's stream or recorded as a CUDA graph by the same code.
#pragma once

#include "gpu/gpu.h"

typedef struct {
    Gpu *gpu;
    CUgraph graph; // NULL for the stream
    // Programmatic dependent launch: a kernel's blocks may start while the kernel before it runs. Each must call
    // await_previous_kernel() first. Set it only where sequence_can_overlap.
    bool overlap;
    CUgraphNode last;
    bool after_kernel;
} Sequence;

bool sequence_can_overlap(const Target *target);

bool sequence_launch(Sequence *sequence, const Launch *launch, void **arguments, Error *err);
bool sequence_fill(Sequence *sequence, CUdeviceptr to, unsigned char byte, size_t bytes, Error *err);

// Loops in graphs need CUDA 12.4. The first asks of the build and the toolkit, and the second, with ERROR_SKIPPED, also
// of the driver.
bool sequence_can_loop(void);
bool sequence_require_loops(const Gpu *gpu, Error *err);

// Adds a loop to a graph. `body` runs once, and again for as long as it sets `condition` with cudaGraphSetConditional.
bool sequence_loop(Sequence *sequence, Sequence *body, unsigned long long *condition, Error *err);

// Makes a graph of what `append` adds. The caller destroys it.
typedef bool (*Appender)(Sequence *sequence, void *state, Error *err);
bool sequence_record(Gpu *gpu, Appender append, void *state, CUgraphExec *graph, Error *err);
