// An architecture to compile for, with the limits that decide occupancy.
#pragma once

#include "base/error.h"

enum { WARP_THREADS = 32, OLDEST_SM = 70, TURING_SM = 75 };

typedef struct {
    char arch[16]; // "sm_90"
    int sm;        // 90
    int threads_per_sm, blocks_per_sm, registers_per_sm;
    int shared_per_sm_bytes, shared_per_block_bytes; // the latter with the opt-in
    int shared_reserved_bytes;                       // what the system takes per block
    bool assumed; // it is newer than our table, so the limits are those of the nearest older one
} Target;

// From a name such as "sm_90"; a suffix a or f is dropped. A malformed name is ERROR_USAGE. Touches no CUDA library.
bool target_named(const char *arch, Target *target, Error *err);

// Blocks of this kernel that one SM holds; 0 where it cannot launch.
int target_resident_blocks(const Target *target, int block_threads, int registers, int shared_bytes);

// The same as a share of the SM's warps.
double target_occupancy(const Target *target, int block_threads, int registers, int shared_bytes);

// The most registers a thread may have while the SM still holds all its threads.
int target_full_occupancy_registers(const Target *target);
