// The queues between stages: rings in global memory, in which the n-th item pushed has ticket n.
//
// A slot's stamp is 2 * lap while the slot is free for that lap of the ring, and one more while it holds that lap's
// item. kbk needs no stamps, since the end of a kernel hands everything over.
#pragma once

#include "workloads/pipeline/device/stages.cuh"

namespace pipeline_runtime {

// How a kernel's pushes reach their stage. From KBK up, bit s is the half of its queue that pushes to stage s go to.
enum { PERSISTENT = -1, RTC = -2, DYNAMIC = -3, KBK = 0 };

template <unsigned S> INLINE bool launch_item(const Run &run, unsigned ticket);

INLINE void announce_drained(const Run &run, unsigned stages, unsigned copy) {
    atomicOr(&run.binding->drained[copy].value, stages);
}

// Persistent blocks leave as if the work had ended.
RARE void fault(const Run &run, unsigned kind, unsigned stage) {
    raise_error(&run.control->fault, kind * MAX_STAGES + stage);
#pragma unroll 1
    for (unsigned copy = 0; copy < FLAG_COPIES; copy++)
        store_relaxed(&run.binding->drained[copy].value, ALL_STAGES);
}

INLINE unsigned slot_of(const Queue &queue, unsigned ticket) {
    return ticket & ((1u << queue.capacity_log2) - 1);
}

INLINE unsigned free_stamp(const Queue &queue, unsigned ticket) {
    return 2 * (ticket >> queue.capacity_log2);
}

INLINE unsigned *stamp_of(const Queue &queue, unsigned ticket) {
    return queue.stamps + slot_of(queue, ticket);
}

INLINE unsigned half_of(int model, unsigned stage) {
    return model >= KBK ? model >> stage & 1 : 0;
}

template <unsigned S> INLINE ItemAt<S> *ring_of(const Run &run, unsigned half) {
    return (ItemAt<S> *)run.queues[S].items + (half << run.queues[S].capacity_log2);
}

INLINE unsigned *tail_of(const Run &run, int model, unsigned stage) {
    return &run.control->queues[stage].tail[half_of(model, stage)].value;
}

INLINE void observe_pushes(const Run &run, unsigned stage, unsigned count) {
    QueueState &state = run.control->queues[stage];
    if (run.events)
        atomicMax(&state.peak_depth, atomicAdd(&state.depth, count) + count);
}

// Waits for the previous lap's item to leave. It gives up well before the run's deadline, so that the record names the
// full queue and not the stall that follows from it.
RARE bool await_lap(const Run &run, unsigned stage, unsigned ticket) {
    const Queue &queue = run.queues[stage];
    Wait wait = {&run.control->fault, FAULT_FULL * MAX_STAGES + stage, run.limit_ns / 4};
    if (!load_relaxed(wait.error) && slot_await(stamp_of(queue, ticket), free_stamp(queue, ticket), wait))
        return true;
    fault(run, FAULT_FULL, stage);
    return false;
}

// kbk finds a full queue when it comes to read it.
INLINE bool await_room(const Run &run, int model, unsigned stage, unsigned ticket) {
    return model >= KBK || free_stamp(run.queues[stage], ticket) == 0 || await_lap(run, stage, ticket);
}

template <unsigned S> INLINE void hand_over(const Run &run, int model, unsigned ticket) {
    const Queue &queue = run.queues[S];
    if (model == PERSISTENT)
        slot_publish(stamp_of(queue, ticket), free_stamp(queue, ticket) + 1);
#ifdef PIPELINE_DYNAMIC
    if (!launch_item<S>(run, ticket))
        fault(run, FAULT_LAUNCH, S);
#endif
}

// Call it behind a barrier that follows the last use of the item. The release keeps those reads before the next lap's
// writes.
INLINE void free_slot(const Queue &queue, unsigned ticket) {
    if (queue.reused)
        store_release(stamp_of(queue, ticket), free_stamp(queue, ticket) + 2);
}

} // namespace pipeline_runtime
