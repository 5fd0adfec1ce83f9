// One run of a mapping: seeding, launching and checking it.
#include "workloads/pipeline/engine.h"

enum { STACK_SHARES = 4, LEAST_STACK_BYTES = 256 << 10 };

static Model model_of(const Execution *execution) {
    return execution->mapping.groups[0].model;
}

static const Harness *harness_of(const Execution *execution) {
    return model_of(execution) == DYNAMIC ? &execution->engine->dynamic_harness : &execution->engine->harness;
}

// Each block of rtc gets several times its even share of a queue's capacity.
static bool open_stacks(Engine *engine, Error *err) {
    int64_t blocks = (int64_t)engine->sm_count * engine->program->all_stages.resident;
    for (int s = 1; s < engine->program->stage_count && !engine->run.queues[s].stacks; s++) {
        Queue *queue = &engine->run.queues[s];
        int64_t capacity = 1L << queue->capacity_log2, item_bytes = engine->program->shape.stages[s].item_bytes;
        queue->stack_items =
            (unsigned)MIN(capacity, MAX(STACK_SHARES * capacity / blocks, LEAST_STACK_BYTES / item_bytes));
        if (!arena_alloc(&engine->arena, (size_t)(blocks * queue->stack_items * item_bytes), &queue->stacks, err))
            return false;
    }
    return true;
}

bool execution_open(Execution *execution, Engine *engine, const Mapping *mapping, Error *err) {
    *execution = (Execution){engine, *mapping};
    if (model_of(execution) == RTC && !open_stacks(engine, err))
        return false;
    execution->run = engine->run;
    for (int s = 0; s < engine->program->stage_count; s++) {
        execution->run.queues[s].batch = (unsigned)mapping->batch[s];
        execution->run.queues[s].keep = (unsigned)mapping->keep[s];
    }
    return model_of(execution) != DYNAMIC || open_dynamic(execution, err);
}

void execution_close(Execution *execution) {
    if (!execution->engine)
        return;
    DRIVER(cuStreamSynchronize)(execution->engine->gpu->stream);
    if (execution->engine->unaudited == execution)
        execution->engine->unaudited = NULL;
    if (execution->graph)
        DRIVER(cuGraphExecDestroy)(execution->graph);
    if (model_of(execution) == DYNAMIC)
        close_dynamic();
    execution->engine = NULL;
}

// Auditing

static unsigned pushed(const QueueState *queue) {
    return queue->tail[0].value + queue->tail[1].value;
}

static bool explain_deadline(const Execution *execution, Error *err) {
    const Engine *engine = execution->engine;
    for (int s = 0; s < engine->program->stage_count; s++)
        if (execution->wanted[s] && !engine->control->bound[s].value)
            return FAIL(err, "stalled, as the mapping was not obtained: the kernel of %s got no block",
                        engine->program->names.items[s]);
    SCOPED(text_free) Text left = {0};
    for (int s = 0; s < engine->program->stage_count; s++) {
        const QueueState *queue = &engine->control->queues[s];
        text_printf(&left, "%s%s %u", s ? ", " : "", engine->program->names.items[s],
                    pushed(queue) - queue->done.value);
    }
    return FAIL(err, "stalled or endless: not finished after %g s, with these items open: %s; see --deadline",
                (double)execution->run.limit_ns / 1e9, left.data);
}

static bool explain_fault(const Execution *execution, Error *err) {
    unsigned fault = execution->engine->control->fault, s = fault % MAX_STAGES;
    const char *name = execution->engine->program->names.items[s];
    const Queue *queue = &execution->run.queues[s];
    switch (fault / MAX_STAGES) {
    case FAULT_FULL:
        return FAIL(err, "the queue of %s is full at %u items%s; raise the stage's capacity or --capacity", name,
                    model_of(execution) == RTC ? queue->stack_items : 1U << queue->capacity_log2,
                    model_of(execution) == RTC ? " a block" : "");
    case FAULT_EDGE:
        return FAIL(err, "%s pushed to a stage that is not in its Next", name);
    case FAULT_COUNTER:
        return FAIL(err, "an arrival named a counter of %s beyond its %u `counters`", name, queue->counter_count);
    case FAULT_LAUNCH:
        return FAIL(err, "the device could not launch an item of %s: too many launches are pending", name);
    default:
        return explain_deadline(execution, err);
    }
}

// No SM admits more than its quota, so the right total means that each got exactly that.
static bool check_binding(const Execution *execution, Error *err) {
    for (int s = 0; s < execution->engine->program->stage_count; s++) {
        unsigned bound = execution->engine->control->bound[s].value;
        if (bound != (unsigned)execution->wanted[s])
            return FAIL(err, "the mapping was not obtained: the kernel of %s got %u of its %d blocks on its SMs",
                        execution->engine->program->names.items[s], bound, execution->wanted[s]);
    }
    return true;
}

static bool check_counts(Execution *execution, Error *err) {
    Engine *engine = execution->engine;
    int64_t items = 0, launches = 0;
    for (int s = 0; s < engine->program->stage_count; s++) {
        const QueueState *queue = &engine->control->queues[s];
        int64_t ran = (int64_t)queue->done.value + queue->kept;
        int64_t expected = engine->program->app ? engine->problem.items[s] : (int64_t)pushed(queue) + queue->kept;
        if (ran != expected || pushed(queue) != queue->done.value)
            return FAIL_AS(err, ERROR_WRONG, "%s ran %lld items and not %lld, and left %d in its queue",
                           engine->program->names.items[s], (long long)ran, (long long)expected,
                           (int)(pushed(queue) - queue->done.value));
        items += ran;
        launches += queue->launches;
    }
    engine->most_items = MAX(engine->most_items, items);
    if (model_is_kbk(model_of(execution)))
        execution->launches = (int)launches;
    else if (model_of(execution) == DYNAMIC)
        execution->launches = (int)(items - engine->problem.seeds + 1);
    return true;
}

bool execution_audit(Execution *execution, Error *err) {
    Engine *engine = execution->engine;
    Execution *last = engine->unaudited;
    engine->unaudited = NULL;
    if (last && !gpu_download(engine->gpu, engine->control, engine->run.control, sizeof(Control), err))
        return false;
    if (last && !last->failed)
        last->failed = !((!engine->control->fault || explain_fault(last, &last->error)) &&
                         check_binding(last, &last->error) && check_counts(last, &last->error));
    if (execution->failed)
        *err = execution->error;
    return !execution->failed;
}

// The trial

static bool poison(void *state, Error *err) {
    const Execution *execution = state;
    return app_fill(&execution->engine->problem, false, err);
}

static bool reset(void *state, Error *err) {
    Execution *execution = state;
    Engine *engine = execution->engine;
    Gpu *gpu = engine->gpu;
    const Shape *shape = &engine->program->shape;
    bool ok = execution_audit(execution, err) && gpu_fill(gpu, execution->run.control, 0, sizeof(Control), err) &&
              gpu_fill(gpu, execution->run.binding, 0, sizeof(Binding), err) &&
              gpu_fill(gpu, execution->run.data, 0, shape->data_bytes, err);
    for (const Queue *queue = execution->run.queues; ok && queue < execution->run.queues + shape->stage_count; queue++)
        ok = gpu_fill(gpu, queue->stamps, 0, sizeof(unsigned) << queue->capacity_log2, err) &&
             gpu_fill(gpu, queue->counters, 0, sizeof(unsigned) * queue->counter_count, err);
    unsigned seeds = (unsigned)engine->problem.seeds;
    Launch launch = {
        harness_of(execution)->seed, {(unsigned)ceil_div(seeds, shape->block_threads)}, {shape->block_threads}};
    return ok && gpu_launch(gpu, &launch, ARGUMENTS(&execution->run, &seeds), err);
}

static bool launch_rtc(Execution *execution, Error *err) {
    const Engine *engine = execution->engine;
    const Entry *kernel = &engine->program->all_stages;
    Launch launch = {kernel->function,
                     {(unsigned)(execution->mapping.blocks[0] * engine->sm_count)},
                     {engine->program->shape.block_threads},
                     (unsigned)kernel->shared_bytes};
    execution->launches = 1;
    return gpu_launch(engine->gpu, &launch, ARGUMENTS(&execution->run), err);
}

static bool launch(void *state, Error *err) {
    static bool (*const launchers[MODEL_COUNT])(Execution *, Error *) = {
        launch_rtc,        launch_kbk,        launch_kbk_graph, launch_dynamic,
        launch_persistent, launch_persistent, launch_persistent};
    Execution *execution = state;
    if (!app_fill(&execution->engine->problem, true, err) || !launchers[model_of(execution)](execution, err))
        return false;
    execution->engine->unaudited = execution;
    return true;
}

// A counter starts over when it fires, so one that is not zero at the end waits for an arrival that never came.
static bool check_counters(const Execution *execution, Error *err) {
    const Engine *engine = execution->engine;
    for (int s = 0; s < engine->program->stage_count; s++) {
        const Queue *queue = &execution->run.queues[s];
        SCOPED_FREE unsigned *counters = xcalloc(queue->counter_count + 1UL, sizeof *counters);
        if (!gpu_download(engine->gpu, counters, queue->counters, queue->counter_count * sizeof *counters, err))
            return false;
        for (unsigned i = 0; i < queue->counter_count; i++)
            if (counters[i])
                return FAIL(err, "stalled: no item is left, but counter %u of %s still waits after %u arrivals", i,
                            engine->program->names.items[s], counters[i]);
    }
    return true;
}

static bool check_users_data(Execution *execution, Error *err) {
    Gpu *gpu = execution->engine->gpu;
    unsigned seeds = (unsigned)execution->engine->problem.seeds, passed;
    return gpu_launch(gpu, &(Launch){harness_of(execution)->check, {1}, {1}}, ARGUMENTS(&execution->run, &seeds),
                      err) &&
           gpu_download(gpu, &passed, execution->run.control + offsetof(Control, passed_check), sizeof passed, err) &&
           (passed || FAIL_AS(err, ERROR_WRONG, "the pipeline's check() is false"));
}

static bool verify(void *state, Error *err) {
    Execution *execution = state;
    Engine *engine = execution->engine;
    const Problem *problem = &engine->problem;
    if (!execution_audit(execution, err) || !check_counters(execution, err))
        return false;
    if (!engine->program->app)
        return check_users_data(execution, err);
    return gpu_download(engine->gpu, engine->output, problem->output, problem->output_bytes, err) &&
           app_compare(problem, engine->output, err);
}

static bool audit(void *state, Error *err) {
    return execution_audit(state, err);
}

Contender execution_contender(Execution *execution, Case *c) {
    // With no loop the host has nothing to wait for, and kbk is queued like any other model.
    bool loops = program_loops(execution->engine->program);
    return (Contender){c,      execution, poison,         reset,
                       launch, verify,    .audit = audit, .host_driven = model_of(execution) == KBK && loops};
}

bool execution_observe(const Execution *execution, Case *c, Error *err) {
    Execution observed = *execution;
    observed.run.events = execution->engine->events;
    observed.graph = NULL;
    Contender contender = execution_contender(&observed, c);
    bool ok = contender_check(&contender, err);
    if (execution->engine->unaudited == &observed)
        execution->engine->unaudited = NULL;
    if (observed.graph)
        DRIVER(cuGraphExecDestroy)(observed.graph);
    return ok;
}
