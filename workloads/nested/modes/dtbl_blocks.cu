// DTBL with whole blocks, for `launch-cost`: each child goes through the table, and sees its parent's writes as it
// would after a kernel launch. Under FOLLOW_UP the parents have a kernel of their own, which runs none.
#include "gpuchar/dtbl.cuh"
#include "workloads/nested/modes/kernels.cuh"

template <bool COUNTED> struct Group : DtblFunction {
    static constexpr unsigned threads = CHILD_THREADS;
    typedef Launched<COUNTED> Parameters;

    template <class Worker>
    static __device__ void run(const Dtbl &, DtblBlock block, Parameters child, Worker &worker) {
        worker.run_child(child.loop, block.index, child.launched_ns());
    }
};

struct Groups : Launcher {
    template <class Worker> static __device__ __forceinline__ bool launch(Worker &worker, const Loop &loop) {
        Launched<Worker::counted> child = {loop};
        child.stamp(worker.now_ns());
        worker.time_call([&] { dtbl_launch<Group<Worker::counted>>(worker.mode.dtbl, blocks_of(loop), child); });
        return true;
    }
};

template <bool COUNTED> INLINE void serve(const App &app, const ModeArgument &mode) {
    Worker<Groups, COUNTED> worker = {app, mode};
    worker.open();
    dtbl_serve<Group<COUNTED>>(mode.dtbl, worker);
    worker.add_counts();
}

// Serving keeps addresses in registers that it could as well work out again, so the compiler is asked to hold back.
constexpr int RESIDENT_BLOCKS = 12;

#if FOLLOW_UP
KERNELS(parents, (CHILD_THREADS), run_parents<Worker<Groups, COUNTED>>(app, mode))
KERNELS(children, (CHILD_THREADS, RESIDENT_BLOCKS), serve<COUNTED>(app, mode))
#else
KERNELS(parents, (CHILD_THREADS, RESIDENT_BLOCKS), run_parents<Worker<Groups, COUNTED>>(app, mode);
        serve<COUNTED>(app, mode))
#endif
