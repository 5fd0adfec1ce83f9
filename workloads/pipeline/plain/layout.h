// What the host and the plain kernels tell each other.
#pragma once

#include "workloads/pipeline/device/layout.h"

enum { PLAIN_THREADS = 256, MAX_PLAIN_ROUNDS = 256 };

// The lists that compaction fills. A loop's rounds take turns at the halves of its first stage's list.
typedef struct {
    DEVICE_POINTER(Control) control;  // a list's length is its queue's tail[0]; a loop's is added to it by its test
    DEVICE_POINTER(unsigned) lengths; // in each round of a loop since the last test, and in the round after
    DEVICE_POINTER(void) items[MAX_STAGES];
    unsigned capacities[MAX_STAGES]; // what the reference says that they get; any more are counted, and dropped
    unsigned seeds;
} Lists;
