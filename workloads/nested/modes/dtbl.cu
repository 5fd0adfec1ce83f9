// Each child is an aggregated group of teams. Under FOLLOW_UP the parents have a kernel of their own, which runs none.
#include "gpuchar/dtbl_teams.cuh"
#include "workloads/nested/modes/kernels.cuh"

template <bool COUNTED> struct Group : DtblTeamFunction {
    static constexpr bool launches = DEPTH > 1, ordered = false;
    typedef Launched<COUNTED> Parameters;

    template <class Teams, class Worker>
    static __device__ __forceinline__ void run(Teams &, DtblTeam team, Parameters child, Worker &worker) {
        if (team.live && team.index == 0 && team.rank == 0)
            worker.count_wait(child.launched_ns());
        worker.run_piece(child.loop, team.index);
    }
};

template <bool COUNTED, bool ALWAYS> struct Groups : Launcher {
    static constexpr bool always = ALWAYS, together = DEPTH == 1 || ALWAYS;
    typedef DtblTeams<Group<COUNTED>> State;

    template <class Worker>
    static __device__ __forceinline__ void launch_together(Worker &worker, const Loop &loop, unsigned pieces) {
        Launched<COUNTED> child = {loop};
        child.stamp(worker.now_ns());
        if (__any_sync(FULL_WARP, pieces))
            worker.time_call([&] { worker.state.launch_together(pieces, child); });
    }

    template <class Worker> static __device__ __forceinline__ bool launch(Worker &worker, const Loop &loop) {
        Launched<COUNTED> child = {loop};
        child.stamp(worker.now_ns());
        worker.time_call([&] { worker.state.launch(pieces_of(worker.mode, loop), child); });
        return true;
    }
};

// A block does its share of the parents, with the groups that stay, and then serves. It lets a few of those wait
// for the next parents, so that their loads overlap. Parents are dealt out 32 at a time, since neighbours tend to be
// alike.
template <bool COUNTED, bool ALWAYS, bool HAS_PARENTS, bool SERVES>
INLINE void run_kernel(const App &app, const ModeArgument &mode) {
    void *shared = dynamic_shared + SHARES * blockDim.x / 32 * LIST_BYTES(DEPTH);
    Worker<Groups<COUNTED, ALWAYS>, COUNTED> worker = {app, mode, {mode.dtbl, shared, mode.teams}};
    auto &teams = worker.state;
    teams.open();
    if (!SERVES)
        teams.shape.own_teams = 0;
    worker.open();
    await_previous_kernel();
    if (HAS_PARENTS && SERVES && mode.has_rounds)
        teams.set_round(app.round);
#pragma unroll 1
    for (unsigned first = 0, last = false; !last; first += gridDim.x * mode.pass_parents) {
#pragma unroll 1
        for (unsigned i = threadIdx.x; HAS_PARENTS && i < mode.pass_parents; i += blockDim.x)
            worker.run_parent(first + (i / 32 * gridDim.x + blockIdx.x) * 32 + i % 32);
        last = !HAS_PARENTS || first + gridDim.x * mode.pass_parents >= app.parents;
        if (SERVES && (last || teams.holds_over(mode.teams.room / 8)))
            teams.run(last, worker);
    }
    worker.add_counts();
}

#if FOLLOW_UP
PIECE_KERNELS(parents, (RESIDENT_THREADS, 1), run_kernel<COUNTED, ALWAYS, true, false>(app, mode))
PIECE_KERNELS(children, (RESIDENT_THREADS, 1), run_kernel<COUNTED, ALWAYS, false, true>(app, mode))
#else
PIECE_KERNELS(parents, (RESIDENT_THREADS, 1), run_kernel<COUNTED, ALWAYS, true, true>(app, mode))
#if DEPTH == 1 && !TIMED_ONLY
// With 40 or 32 registers more threads fit an SM, at the price of a few spills.
KERNEL(parents_40, __launch_bounds__(768, 2), false, false, run_kernel<false, false, true, true>(app, mode))
KERNEL(parents_32, __launch_bounds__(1024, 2), false, false, run_kernel<false, false, true, true>(app, mode))
#endif
#endif
NEVER_KERNELS
