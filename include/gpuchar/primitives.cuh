// The few PTX instructions that CUDA C has no name for. tests/simt has its own version of this header, so device code
// that keeps its inline PTX here also runs on the CPU.
#pragma once

#define FULL_WARP 0xFFFFFFFFu

// Nanoseconds, the same on every SM. It advances in ticks of 32 to 1,024 ns.
static __device__ __forceinline__ unsigned long long global_ns() {
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

static __device__ __forceinline__ unsigned lane_id() {
    unsigned lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    return lane;
}

// The ids of a GPU's SMs need not be contiguous.
static __device__ __forceinline__ unsigned sm_id() {
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

static __device__ __forceinline__ void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Loads, stores and additions that other blocks of the GPU see in order.

static __device__ __forceinline__ unsigned load_relaxed(const unsigned *address) {
    unsigned value;
    asm volatile("ld.relaxed.gpu.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

static __device__ __forceinline__ unsigned long long load_relaxed(const unsigned long long *address) {
    unsigned long long value;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
    return value;
}

static __device__ __forceinline__ unsigned load_acquire(const unsigned *address) {
    unsigned value;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
}

static __device__ __forceinline__ unsigned long long load_acquire(const unsigned long long *address) {
    unsigned long long value;
    asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
    return value;
}

static __device__ __forceinline__ void store_relaxed(unsigned *address, unsigned value) {
    asm volatile("st.relaxed.gpu.u32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

static __device__ __forceinline__ void store_relaxed(unsigned long long *address, unsigned long long value) {
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(address), "l"(value) : "memory");
}

static __device__ __forceinline__ void store_release(unsigned *address, unsigned value) {
    asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(address), "r"(value) : "memory");
}

static __device__ __forceinline__ void store_release(unsigned long long *address, unsigned long long value) {
    asm volatile("st.release.gpu.u64 [%0], %1;" ::"l"(address), "l"(value) : "memory");
}

static __device__ __forceinline__ unsigned add_acquire_release(unsigned *address, unsigned value) {
    unsigned old;
    asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], %2;" : "=r"(old) : "l"(address), "r"(value) : "memory");
    return old;
}

// A barrier for some of a block's warps, `threads` in all. Its number is from 1 to 15, as __syncthreads has 0.
static __device__ __forceinline__ void sync_warps(unsigned barrier, unsigned threads) {
    asm volatile("barrier.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Under programmatic dependent launch, every thread calls this before it touches global memory. It waits for the kernel
// before this one to end, and then lets the blocks of the next take their places. Otherwise it does nothing.
static __device__ __forceinline__ void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// A loop that waits for another thread calls this on each turn, and gives up once it is true.
static __device__ __forceinline__ bool past(unsigned long long deadline_ns) {
    return global_ns() > deadline_ns;
}

// A fire-and-forget launch from the device, which gives whether it was accepted. It needs relocatable code.
// Lanes must not enter it while others of their warp are inside: that can hang. See docs/nested.md.
#define LAUNCH_DETACHED(kernel, blocks, threads, shared_bytes, ...)                                                    \
    (kernel<<<blocks, threads, shared_bytes, cudaStreamFireAndForget>>>(__VA_ARGS__), cudaGetLastError() == cudaSuccess)
