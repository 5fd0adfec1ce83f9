// A traversal that chooses the schedule of each step on the device.
#include "workloads/balance/traversal/device/push.cuh"
#include "workloads/balance/traversal/device/traverse.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK, BLOCK < 256 ? 4 : 1024 / BLOCK)
    run(const traversal::TraversalArgument t) {
    if (threadIdx.x < 3)
        traversal::window_sizes[threadIdx.x] = 0;
    traverse(t, [&] { traversal::plan.local ? local_step(t) : push_step(t); });
}
