// Drives a workload whose tiles never change: the schedule prepares once, and each repetition is one launch.
#include "workloads/balance/driver.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK) prepare(TilesArgument given, int phase) {
    schedule_prepare(tiles_from(given), phase, (long long)blockIdx.x * BLOCK + threadIdx.x,
                     (long long)gridDim.x * BLOCK);
}

// A workload's Work is WorkArgument or the MatrixWork at its start.
static_assert(sizeof(Work) <= sizeof(WorkArgument), "Work must be MatrixWork");
extern "C" __global__ void __launch_bounds__(BLOCK) run(TilesArgument given, Work work) {
#ifdef WORK_SCALES
    // The usual 1 and 0 are compiled in, which takes a branch out of each tile. Only an emitted project has others.
#ifdef ANY_SCALARS
    if (scalar_value<Real>(work.alpha) != 1 || scalar_value<Real>(work.beta) != 0)
        return schedule_run(work, tiles_from(given), blockIdx.x, gridDim.x);
#endif
    if (sizeof(Real) == sizeof(double))
        work.alpha.f64 = 1, work.beta.f64 = 0;
    else
        work.alpha.f32 = 1, work.beta.f32 = 0;
#endif
    schedule_run(work, tiles_from(given), blockIdx.x, gridDim.x);
}
