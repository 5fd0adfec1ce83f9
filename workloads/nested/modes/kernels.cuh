// The bodies and the forms of kernels that several modes have.
#pragma once

#include "workloads/nested/modes/worker.cuh"

// A kernel of parents. Its grid has a thread for each, unless fewer threads at a time have proved faster.
template <class Worker> INLINE void run_parents(const App &app, const ModeArgument &mode) {
    Worker worker = {app, mode};
    await_previous_kernel();
    worker.start();
    for (unsigned first = blockIdx.x * blockDim.x; first < app.parents; first += gridDim.x * blockDim.x) {
        worker.open();
        worker.run_parent(first + threadIdx.x);
        worker.flush();
    }
    worker.add_counts();
}

// A kernel's block that is one block of a child.
template <class Worker> INLINE void run_child_block(const App &app, const ModeArgument &mode, const Piece &piece) {
    Worker worker = {app, mode};
    if (DEPTH > 1) {
        worker.start();
        worker.open();
    }
    worker.run_child(piece.loop, piece.block, piece.launched_ns);
    if (DEPTH > 1)
        worker.flush();
    worker.add_counts();
}

// Where `count` new pieces go, or null if there is no room.
INLINE Piece *reserve_pieces(const ModeArgument &mode, unsigned first, unsigned count) {
    if (first <= mode.piece_capacity && count <= mode.piece_capacity - first)
        return mode.pieces + first;
    raise_error(mode.dtbl.error, PIECES_EXHAUSTED);
    return nullptr;
}

// What a group of DTBL carries. Only a counted kernel notes the time.
template <bool COUNTED> struct Launched {
    Loop loop;
    __device__ void stamp(unsigned) {}
    __device__ unsigned launched_ns() const { return 0; }
};

template <> struct Launched<true> {
    Loop loop;
    unsigned ns;
    __device__ void stamp(unsigned now_ns) { ns = now_ns; }
    __device__ unsigned launched_ns() const { return ns; }
};

struct Flat : Launcher {
    static constexpr bool launches = false;
    template <class Worker> static __device__ bool launch(Worker &, const Loop &) { return false; }
};

// Defines the kernels NAME, which is timed, and NAME_counted. The body may use `app`, `mode`, `pieces` and COUNTED.
#define KERNEL(name, bounds, counting, always, ...)                                                                    \
    extern "C" __global__ void bounds name(App app, ModeArgument mode, const Piece *pieces) {                          \
        [[maybe_unused]] constexpr bool COUNTED = counting, ALWAYS = always;                                           \
        __VA_ARGS__;                                                                                                   \
    }
#if TIMED_ONLY
#define KERNELS(name, bounds, ...) KERNEL(name, __launch_bounds__ bounds, false, false, __VA_ARGS__)
#else
#define KERNELS(name, bounds, ...)                                                                                     \
    KERNEL(name, __launch_bounds__ bounds, false, false, __VA_ARGS__)                                                  \
    KERNEL(name##_counted, __launch_bounds__ bounds, true, false, __VA_ARGS__)
#endif

// For a mode with pieces. Where loops nest, NAME_always is timed under a threshold of 0, and has ALWAYS set.
#if DEPTH > 1 && !TIMED_ONLY
#define PIECE_KERNELS(name, bounds, ...)                                                                               \
    KERNELS(name, bounds, __VA_ARGS__)                                                                                 \
    KERNEL(name##_always, __launch_bounds__ bounds, false, true, __VA_ARGS__)
#else
#define PIECE_KERNELS KERNELS
#endif

// For the same modes: under the threshold `never`, the parents' kernel is compiled with no launch in it.
#define NEVER_KERNELS KERNELS(parents_never, (CHILD_THREADS), run_parents<Worker<Flat, COUNTED>>(app, mode))
