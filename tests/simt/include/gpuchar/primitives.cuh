// include/gpuchar/primitives.cuh, for the simulator.
#pragma once

#define FULL_WARP 0xFFFFFFFFu

inline unsigned long long global_ns() {
    return simt_ns();
}
inline unsigned lane_id() {
    return simt_place->lane;
}
inline unsigned sm_id() {
    return simt_place->sm;
}
inline void prefetch(const void *address) {
    *(const volatile char *)address;
}
inline void await_previous_kernel() {}
inline bool past(unsigned long long deadline_ns) {
    return global_ns() > deadline_ns;
}

template <class T> T load_relaxed(const T *address) {
    simt_maybe_yield();
    return *(const volatile T *)address;
}

template <class T> T load_acquire(const T *address) {
    return load_relaxed(address);
}

template <class T, class V> void store_relaxed(T *address, V value) {
    simt_maybe_yield();
    *(volatile T *)address = value;
}

template <class T, class V> void store_release(T *address, V value) {
    store_relaxed(address, value);
}

inline unsigned add_acquire_release(unsigned *address, unsigned value) {
    return atomicAdd(address, value);
}

// Shared memory starts as all ones.
inline void sync_warps(unsigned barrier, unsigned threads) {
    static __shared__ unsigned arrivals[16], generations[16];
    unsigned generation = generations[barrier];
    if (++arrivals[barrier] == threads - 1) {
        arrivals[barrier] = ~0u;
        generations[barrier]++;
    }
    while (load_relaxed(&generations[barrier]) == generation)
        ;
}

template <class Kernel, class... A>
bool simt_detach(Kernel kernel, unsigned blocks, unsigned threads, unsigned shared_bytes, A... arguments) {
    if (blocks == 0 || threads == 0 || threads > 1024)
        return false;
    simt_launch_child(simt_close([=] { kernel(arguments...); }), blocks, threads, shared_bytes);
    return true;
}
#define LAUNCH_DETACHED simt_detach
