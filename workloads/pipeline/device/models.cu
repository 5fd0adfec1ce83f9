// The kernels of every model but `dynamic`. The host lists those that it wants in PIPELINE_KERNELS.
#include "workloads/pipeline/device/persistent.cuh"
#include "workloads/pipeline/device/seed.cuh"

namespace pipeline_runtime {

// Shares out `count` items. A block's first batch is its own, and it claims each further one while it runs the last.
// Few items are spread over more blocks.
template <unsigned S, class Body> INLINE void share_out(const Run &run, unsigned count, unsigned *claimed, Body body) {
    __shared__ unsigned next;
    unsigned batch = min(run.queues[S].batch, max(Facts<S>::teams, (count + gridDim.x - 1) / gridDim.x));
    unsigned first = blockIdx.x * batch;
    if (first >= count)
        return;
    buffers_clear();
    __syncthreads();
    while (first < count) {
        unsigned claim = count;
        if (threadIdx.x == 0 && count > gridDim.x * batch)
            claim = (gridDim.x + atomicAdd(claimed, 1u)) * batch;
        body(first, min(batch, count - first));
        if (threadIdx.x == 0)
            next = claim;
        __syncthreads();
        first = next;
    }
}

// Where a block buffers nothing, its teams need not wait for each other. Each takes one item in every turn of the whole
// grid, and more blocks than are resident even out their work.
template <unsigned S> struct DealtBatch {
    static constexpr Origin origin = FROM_QUEUE;
    static constexpr unsigned TEAMS = Facts<S>::teams;
    Batch<S> all;
    unsigned first, count;

    __device__ __forceinline__ DealtBatch(const Batch<S> &items) : all(items), first(blockIdx.x * TEAMS) {
        unsigned turn = gridDim.x * TEAMS, rest = all.count % turn;
        count = all.count / turn * TEAMS + min(rest - min(rest, first), TEAMS);
    }

    __device__ __forceinline__ const ItemAt<S> &item(unsigned i) const {
        return all.item(first + i / TEAMS * gridDim.x * TEAMS + i % TEAMS);
    }
};

// kbk: runs all that waits in one half of the stage's queue. It reads the count itself, so the host need not.
template <unsigned S, class WIRING> INLINE void run_queue(const Run &run, unsigned halves) {
    QueueState &state = run.control->queues[S];
    unsigned half = halves >> S & 1, begin = state.begin[half], count = state.tail[half].value - begin;
    bool overran = count > 1u << run.queues[S].capacity_log2;
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        // The other half's bounds, which no block of this kernel reads.
        state.begin[!half] = state.seen[!half];
        state.claims[!half] = 0;
        state.seen[half] = begin + count;
        atomicAdd(&state.done.value, count);
        atomicAdd(&state.launches, 1u);
        if (overran)
            fault(run, FAULT_FULL, S);
    }
    // The mask tells the compiler that the model is kbk.
    int model = (halves ^ 1u << S) & ALL_STAGES;
    count = overran ? 0 : count;
    if constexpr (WIRING::targets != 0) {
        share_out<S>(run, count, &state.claims[half], [&](unsigned first, unsigned items) {
            run_batch<S, WIRING>(run, model, queued_batch<S>(run, half, begin + first, items));
        });
    } else if (blockIdx.x * Facts<S>::teams < count) {
        run_batch<S, WIRING>(run, model, DealtBatch<S>(queued_batch<S>(run, half, begin, count)));
    }
}

// kbk: the grid has a block for each batch of the round.
template <unsigned S, class WIRING> INLINE void run_range(const Run &run, const Part &part) {
    unsigned batch = run.queues[S].batch, first = blockIdx.x * batch;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        atomicAdd(&run.control->queues[S].launches, 1u);
    if (WIRING::targets) {
        buffers_clear();
        __syncthreads();
    }
    run_batch<S, WIRING>(run, part.halves & ALL_STAGES,
                         DenseBatch<S>{part.round, first, min(batch, part.items - first)});
}

template <unsigned S, unsigned HOW> INLINE void run_stage(const Run &run, const Part &part) {
    using WIRING = Wired<1u << S, HOW | WIRED_IN_ORDER>;
    await_previous_kernel();
    if constexpr (Facts<S>::dense)
        run_range<S, WIRING>(run, part);
    else
        run_queue<S, WIRING>(run, part.halves);
}

// rtc: the latest stage that has items in the block's buffer or on its stack.
INLINE void choose_own(const Run &run) {
    unsigned s = lane_id();
    bool mine = s < STAGE_COUNT;
    unsigned held = mine ? buffers.tail[s] - buffers.head[s] : 0;
    unsigned stacked = mine ? min(buffers.stacked[s], run.queues[s].stack_items) : 0;
    unsigned holders = __ballot_sync(FULL_WARP, held || stacked);
    if (holders >> s == 1) {
        unsigned count = min(held ? held : stacked, run.queues[s].batch);
        if (!held)
            buffers.stacked[s] = stacked - count;
        claims.choice = {s, stacked - count, count, held ? FROM_BUFFER : FROM_STACK};
        claims.kept[s] += count;
    }
    if (!holders && s == 0)
        claims.choice.stage = LEAVE;
}

// rtc: a block takes a batch of seeds through every stage before it takes another.
template <class WIRING = Wired<ALL_STAGES, WIRED_CHAINED>> INLINE void run_to_completion(const Run &run) {
    constexpr unsigned TARGETS = WIRING::targets;
    QueueState &seeds = run.control->queues[0];
    if (threadIdx.x < MAX_STAGES)
        claims.kept[threadIdx.x] = 0;
    share_out<0>(run, seeds.tail[0].value, &seeds.claims[0], [&](unsigned first, unsigned items) {
        run_batch<0, WIRING>(run, RTC, queued_batch<0>(run, 0, first, items));
        if (threadIdx.x == 0)
            atomicAdd(&seeds.done.value, items);
        for (;;) {
            if (threadIdx.x < 32)
                choose_own(run);
            __syncthreads();
            Choice choice = claims.choice;
            if (choice.stage == LEAVE)
                break;
            each_stage<TARGETS>([&](auto s) {
                constexpr unsigned S = s.value;
                if (choice.stage == S)
                    run_batch<S, WIRING>(run, RTC,
                                         choice.origin == FROM_BUFFER
                                             ? buffered_batch<S>(TARGETS, choice.count)
                                             : Batch<S>{stack_of<S>(run), ~0u, choice.first, choice.count, FROM_STACK});
            });
        }
    });
    report_kept(run);
}

} // namespace pipeline_runtime

// HOW is 0 or WIRED_CHAINED, as a digit.
#define STAGE_KERNEL(S, HOW)                                                                                           \
    KERNEL stage_##S##_##HOW(RUN_ARGUMENT, const pipeline_runtime::Part part) {                                        \
        pipeline_runtime::run_stage<S, HOW>(run, part);                                                                \
    }
#define GROUP_KERNEL(GROUP, HOW)                                                                                       \
    KERNEL group_##GROUP##_##HOW(RUN_ARGUMENT, const __grid_constant__ pipeline_runtime::Place place) {                \
        pipeline_runtime::serve<GROUP, HOW>(run, place);                                                               \
    }
#define RTC_KERNEL                                                                                                     \
    KERNEL all_stages(RUN_ARGUMENT) {                                                                                  \
        pipeline_runtime::run_to_completion(run);                                                                      \
    }

PIPELINE_KERNELS
