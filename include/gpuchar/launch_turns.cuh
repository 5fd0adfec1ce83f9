// Device-side launches from lanes that may have drifted apart.
//
// Where lanes of one warp enter a fire-and-forget launch while others are still inside one, a thread can stay in the
// device runtime for ever (seen on an H200 with driver 580). So the lanes that arrive together launch together, and any
// others of their warp wait their turn. A warp in which only one lane ever launches needs none of this.
#pragma once

#include "gpuchar/queue.cuh"

constexpr unsigned long long LAUNCH_TURN_PATIENCE_NS = 10000000000;

static __shared__ unsigned launch_turn_taken[32]; // by warp

// All lanes of a warp call this before any of them launches.
static __device__ __forceinline__ void launch_turns_open() {
    if (lane_id() == 0)
        launch_turn_taken[threadIdx.x / 32] = 0;
    __syncwarp();
}

static __device__ __forceinline__ bool take_launch_turn(unsigned *taken) {
    if (atomicCAS(taken, 0u, 1u) == 0)
        return true;
    for (unsigned long long deadline_ns = global_ns() + LAUNCH_TURN_PATIENCE_NS; !past(deadline_ns); __nanosleep(100))
        if (atomicCAS(taken, 0u, 1u) == 0)
            return true;
    return false;
}

// Gives what `launch` gives, or false where the turn never came.
template <class Launch> static __device__ __forceinline__ bool launch_in_turn(Launch launch) {
    unsigned lanes = __activemask(), *taken = launch_turn_taken + threadIdx.x / 32;
    bool leads = !(lanes & lanes_below());
    if (!__any_sync(lanes, leads && take_launch_turn(taken)))
        return false;
    bool accepted = launch();
    __syncwarp(lanes);
    if (leads)
        atomicExch(taken, 0u);
    return accepted;
}
