// The `dynamic` model: every item is a kernel of one block, launched from the device.
#define PIPELINE_DYNAMIC
#include "workloads/pipeline/device/batch.cuh"
#include "workloads/pipeline/device/seed.cuh"

namespace pipeline_runtime {

#include "gpuchar/launch_turns.cuh"

template <unsigned S> INLINE void run_item(const Run &run, unsigned ticket) {
    buffers_clear();
    launch_turns_open();
    bool late = threadIdx.x == 0 && past(load_relaxed(&run.control->start_ns) + run.limit_ns);
    if (late)
        fault(run, FAULT_DEADLINE, S);
    if (__syncthreads_or(late))
        return;
    run_batch<S, Wired<1u << S, 0>>(run, DYNAMIC, queued_batch<S>(run, 0, ticket, 1));
    if (threadIdx.x == 0)
        atomicAdd(&run.control->queues[S].done.value, 1u);
}

// The run lies in global memory, so that a launch copies only two words.
template <unsigned S> __global__ void __launch_bounds__(BLOCK_THREADS) item_kernel(const Run *run, unsigned ticket) {
    run_item<S>(*run, ticket);
}

template <unsigned S> INLINE bool launch_item(const Run &run, unsigned ticket) {
    constexpr unsigned THREADS = Facts<S>::threads < 32 ? 32 : Facts<S>::threads;
    constexpr unsigned SHARED_BYTES = buffers_bytes(Facts<S>::next) + Facts<S>::team_scratch_bytes;
    return launch_in_turn([&] { return LAUNCH_DETACHED(item_kernel<S>, 1, THREADS, SHARED_BYTES, &run, ticket); });
}

} // namespace pipeline_runtime

// A block for each seed.
KERNEL run_seeds(const pipeline_runtime::Run *run) {
    if (threadIdx.x == 0)
        atomicCAS(&run->control->start_ns, 0ull, global_ns());
    pipeline_runtime::run_item<0>(*run, blockIdx.x);
}
