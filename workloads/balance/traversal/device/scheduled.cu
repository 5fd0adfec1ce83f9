// A traversal whose every push is balanced by one schedule. Each frontier is a fresh set of tiles for it.
#include "workloads/balance/driver.cuh"
#include "workloads/balance/traversal/device/traverse.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK) run(const traversal::TraversalArgument t, TilesArgument given) {
    traverse(t, [&] {
        Work work = {t, queue_at(t, traversal::plan.step), traversal::plan.depth};
        Tiles frontier = tiles_from(given);
        frontier.offsets = work.queue.starts;
        frontier.count = traversal::plan.vertices;
        frontier.atoms = (Offset)traversal::plan.edges;
        if (traversal::grid_thread() == 0) {
            traversal::block_tally.examined = frontier.atoms;
            traversal::block_tally.levels = 1;
        }
        for (int phase = 0; phase < SCHEDULE_PHASES; phase++) {
            schedule_prepare(frontier, phase, traversal::grid_thread(), traversal::grid_threads());
            __syncthreads();
            if (__syncthreads_or(threadIdx.x == 0 && !await_blocks(t)))
                return;
        }
        int blocks = (int)schedule_blocks(frontier);
        for (int block = blockIdx.x; block < blocks; block += gridDim.x) {
            schedule_run(work, frontier, block, blocks);
            make_room(t);
        }
    });
}
