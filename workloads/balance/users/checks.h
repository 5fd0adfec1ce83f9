// What a workload's own check finds, for host and device.
#pragma once

enum { OWN_CHECK_THREADS = 128 };

// It starts as all ones.
typedef struct {
    unsigned first_wrong; // tile
    unsigned absent;
} OwnCheck;
