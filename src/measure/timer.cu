// The timer's own kernels.
#include "gpuchar/primitives.cuh"
#include "measure/timer_shared.h"

// Holds the stream until the host has queued a whole sample, so that the host's launch costs stay out of it.
extern "C" __global__ void gate(volatile TimerMail *mail, unsigned ticket) {
    unsigned long long deadline = global_ns() + GATE_DEADLINE_NS;
    while (mail->released != ticket)
        if (past(deadline)) {
            mail->expired = ticket;
            return;
        }
}

extern "C" __global__ void spin(int cycles) {
    for (long long end = clock64() + cycles; cycles && clock64() < end;) {
    }
}

enum { WARM_TURNS = 16 };

static __device__ unsigned long long next_tick() {
    unsigned long long start = global_ns(), now = start;
    for (int turns = 0; now == start && turns < (1 << 20); turns++)
        now = global_ns();
    return now;
}

// Counts cycles from one edge of the nanosecond timer to another. The same instructions read both ends, after a turn
// that has fetched them, so that no miss falls between the two clocks at one end alone.
extern "C" __global__ void read_clock(volatile TimerMail *mail) {
    unsigned long long start_ns = 0, now_ns = 0;
    long long start_cycles = 0, now_cycles = 0;
#pragma unroll 1
    for (int turns = 0; now_ns - start_ns < CLOCK_WINDOW_NS && turns < CLOCK_WINDOW_NS; turns++) {
        now_ns = next_tick();
        now_cycles = clock64();
        start_ns = turns < WARM_TURNS ? now_ns : start_ns;
        start_cycles = turns < WARM_TURNS ? now_cycles : start_cycles;
    }
    mail->cycles = now_cycles - start_cycles;
    mail->ns = now_ns - start_ns;
}

// Reads `count` vectors, four per thread. The store never happens, but the compiler cannot know that.
extern "C" __global__ void read_all(const uint4 *data, unsigned long long count, volatile TimerMail *mail) {
    unsigned long long first = 4ull * blockIdx.x * blockDim.x + threadIdx.x;
    uint4 loaded[4] = {};
    for (int i = 0; i < 4; i++)
        if (first + i * blockDim.x < count)
            loaded[i] = data[first + i * blockDim.x];
    unsigned mixed = 0;
    for (int i = 0; i < 4; i++)
        mixed |= loaded[i].x | loaded[i].y | loaded[i].z | loaded[i].w;
    if (mixed == ~0u)
        mail->cycles = 0;
}
