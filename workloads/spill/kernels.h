// The built-in workloads. Each is NAME.cu, whose kernel is called NAME, a descriptor in NAME.c, and a row of
// spill_kernels. kernels/ has the nine of the RegDem paper, written afresh, and heavy/ those that need many registers.
#pragma once

#include "workloads/common/launch/invocation.h"

typedef struct {
    const char *name, *summary;
    bool heavy;
    Dim block;
    double device_bytes; // roughly, at full size

    // Sets the grid and adds the arguments. A small input is for checking, and does not fill a GPU.
    void (*generate)(Invocation *invocation, bool small, uint64_t seed);

    // The CPU reference: whether one item of the default build's output is right. Called from many threads.
    bool (*item_is_right)(const Invocation *invocation, size_t item, Error *err);
    size_t item_bytes;   // of the last buffer, which is an output
    size_t sample_items; // 0 checks them all
} SpillKernel;

extern const SpillKernel *const spill_kernels[]; // ends with NULL

const SpillKernel *spill_kernel_named(const char *name); // NULL where there is none

// All of the invocation but its grid and its data, which is enough to compile it.
Invocation spill_kernel_invocation(const SpillKernel *kernel);

// Checks that every output was written, and all items or a seeded sample against the reference. Adds the metrics
// `items` and `items_checked`.
bool spill_kernel_check(const SpillKernel *kernel, const Invocation *invocation, uint64_t seed, cJSON *metrics,
                        Error *err);

// For the generators: adds an input that is uniform from `low` to `high`, and gives its elements.
void *random_input(Invocation *invocation, const char *name, ElementType type, size_t count, double low, double high,
                   uint64_t seed);

// For the references. An argument's value:
int argument_int(const Invocation *invocation, size_t index);
// ERROR_WRONG unless `found` is within `tolerance` of `expected`, which NaN never is.
bool expect_near(const char *what, double found, double expected, double tolerance, Error *err);
