// What the host and the latency kernels share.
#pragma once

#include "gpu/portable.h"
#include "gpuchar/shared.h"

// Each kernel times a short chain and then one this many times as long.
enum { LONG_TO_SHORT = 3 };

typedef struct {
    unsigned long long short_start, short_end, long_start, long_end;
} ClockReadings;

// The cycles that the long chain takes beyond the short one.
PORTABLE double clock_growth(const ClockReadings *readings) {
    return (double)(readings->long_end - readings->long_start) - (double)(readings->short_end - readings->short_start);
}

enum {
    CHASE_STEPS = 16, // in the short chain
    CHASE_MAX_ROUNDS = 32,
    CHASE_SHARED_BYTES = 32 << 10,
    CHASE_CONSTANT_BYTES = 64 << 10,
    CHASE_LOCAL_BYTES = 256,
};

// A ring of nodes, one in every `stride_bytes`, each of which holds the place of the next.
typedef struct {
    unsigned nodes, stride_bytes, seed;
    unsigned sequential; // visited in address order and not at random
    unsigned twice;      // sequential nodes come in pairs, which are neighbouring words; `nodes` counts both
} Ring;

typedef struct {
    ClockReadings readings[CHASE_MAX_ROUNDS];
    unsigned long long pointer;
    unsigned long long last_offset[32]; // of the node at which each lane stopped
    unsigned sm;
} ChaseResult;

typedef struct {
    Ring ring;
    DEVICE_POINTER(char) buffer;
    DEVICE_POINTER(ChaseResult) result;
    unsigned long long texture;
    unsigned warm_passes; // over the whole ring, by the whole block
    unsigned warm_loads;  // along the ring, before the first round
    unsigned rounds, repeats;
    unsigned conflict_ways; // lanes that share a bank of shared memory
} Chase;

// The offset of the node that is visited at `position`. It is computed and not stored, so that a ring is linked and
// warmed in parallel, and the host knows where a chase must end.
PORTABLE unsigned long long ring_offset(const Ring *ring, unsigned position) {
    if (ring->sequential) {
        unsigned second = position & ring->twice;
        position >>= ring->twice;
        // A node at the start of every wide stride would use only some of a cache's sets.
        unsigned places = ring->stride_bytes > 32 ? ring->stride_bytes / 32 : 1;
        unsigned mixed = (position + ring->seed) * 0x9E3779B1U;
        mixed = (mixed ^ mixed >> 15) * 0x85EBCA6BU;
        return (unsigned long long)position * ring->stride_bytes + (mixed >> 16) % places * 32ULL + second * 8ULL;
    }
    unsigned bits = 1;
    while (1U << bits < ring->nodes)
        bits++;
    // Each step permutes the numbers of that many bits; repeating it until the result is a node permutes the nodes.
    unsigned mask = (1U << bits) - 1, node = position;
    do {
        for (int i = 0; i < 3; i++) {
            node = (node * 0x9E3779B1U + ring->seed) & mask;
            node ^= node >> (bits + 1) / 2;
        }
    } while (node >= ring->nodes);
    return (unsigned long long)node * ring->stride_bytes;
}

PORTABLE unsigned long long ring_next_offset(const Ring *ring, unsigned position) {
    return ring_offset(ring, position + 1 == ring->nodes ? 0 : position + 1);
}

// Threads that all add to one word.
typedef struct {
    DEVICE_POINTER(unsigned long long) word;
    DEVICE_POINTER(unsigned long long) scratch; // for each thread of a block
    DEVICE_POINTER(ClockReadings) readings;     // for each thread; zero where its chain went astray
    unsigned rounds, repeats, zero;             // the last round is the one that counts
} Contention;

enum { MAP_LINES = 96, MAP_STRIDE_BYTES = 33 * 128 };

typedef struct {
    ClockReadings readings[MAP_LINES]; // zero where a chain went astray
    unsigned long long scratch;
    unsigned sm; // all ones until an SM takes the row
} MapRow;

typedef struct {
    DEVICE_POINTER(char) lines;
    DEVICE_POINTER(MapRow) rows;
    unsigned turn, rounds, repeats, zero; // likewise
} LineMap;

enum { STREAM_THREADS = 512, STREAM_BATCH = 4, VECTOR_BYTES = 16, ON_CHIP_BYTES = 16 << 10 };

// Vector i is {i, 1, 2, 3}.
typedef struct {
    DEVICE_POINTER(char) source;
    DEVICE_POINTER(char) target;
    DEVICE_POINTER(unsigned) sums; // one for each block
    unsigned index_mask;
    unsigned batches; // of STREAM_BATCH vectors, for each thread
} Stream;
