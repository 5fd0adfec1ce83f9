// An invocation's buffers on the GPU, and the launching and checking of its builds against the default build's output.
#pragma once

#include "gpu/arena.h"
#include "workloads/spill/variants.h"

typedef struct {
    Invocation *invocation;
    Arena arena;
    struct DeviceBuffer {
        CUdeviceptr working, initial, expected; // `expected` is `initial` where the kernel leaves the buffer alone
    } * buffers;
    void **arguments;
    CUmodule comparisons;
    CUdeviceptr differences;
    bool unchanged; // the default build leaves every compared buffer as it was
} Fixture;

// Uploads the buffers and writes their addresses into the invocation's values. Close the fixture either way.
bool fixture_open(Fixture *fixture, Gpu *gpu, Invocation *invocation, Error *err);
void fixture_close(Fixture *fixture);

// Loads a build and sets its __constant__ variables.
bool fixture_load(Fixture *fixture, const Variants *variants, const Variant *variant, CUmodule *module, Launch *launch,
                  Error *err);

// Launches the default build, and keeps what it wrote: on the GPU, and as each buffer's `result`.
bool fixture_take_baseline(Fixture *fixture, CUmodule module, const Launch *launch, Error *err);

// Queues copies that put back what a launch changes.
bool fixture_reset(Fixture *fixture, CUmodule module, Error *err);

// ERROR_WRONG names the first element that differs from the baseline. `exact` is false if a tolerance was needed.
bool fixture_compare(Fixture *fixture, CUmodule module, bool *exact, Error *err);
