// A kernel per stage, from the host or as a graph.
//
// Each kernel reads its own count of items, so neither form waits between stages. Stages that push back to earlier
// ones make a loop, and only there must anyone ask whether work is left: every `rounds` times round.
#include "workloads/pipeline/engine.h"

// Where launches go: into the stream, or into a chain of graph nodes.
typedef struct {
    Execution *execution;
    unsigned halves; // bit s is the half of its queue that the next kernel of stage s reads
    CUgraph graph;
    CUgraphNode last;
} Chain;

static bool append(Chain *chain, const Launch *launch, void **arguments, Error *err) {
    if (!chain->graph)
        return gpu_launch(chain->execution->engine->gpu, launch, arguments, err);
    CUDA_KERNEL_NODE_PARAMS params = {launch->kernel,       launch->grid.x, 1, 1, launch->block.x, 1, 1,
                                      launch->shared_bytes, arguments};
    CUgraphNode before = chain->last;
    return CU(err, cuGraphAddKernelNode, &chain->last, chain->graph, before ? &before : NULL, before != NULL, &params);
}

static bool append_stage(Chain *chain, int s, Error *err) {
    Execution *execution = chain->execution;
    const Engine *engine = execution->engine;
    const Entry *kernel = &engine->program->stages[s];
    Launch launch = {kernel->function,
                     {(unsigned)(execution->mapping.blocks[s] * engine->sm_count)},
                     {engine->program->shape.block_threads},
                     (unsigned)kernel->shared_bytes};
    unsigned halves = chain->halves;
    chain->halves ^= 1U << s;
    return append(chain, &launch, ARGUMENTS(&execution->run, &halves), err);
}

// `rounds` rounds of a loop, and then the test, which writes to `answer`.
static bool append_rounds(Chain *chain, int first, int last, int rounds, unsigned long long answer, Error *err) {
    Execution *execution = chain->execution;
    const App *app = execution->engine->program->app;
    const char *order = app ? app->round : NULL;
    int length = order ? (int)strlen(order) : last - first + 1;
    for (int i = 0; i < rounds * length; i++)
        if (!append_stage(chain, order ? order[i % length] - '0' : first + i % length, err))
            return false;
    unsigned stages = stage_range(first, last);
    Launch test = {chain->graph ? execution->engine->graph_test : execution->engine->host_test, {1}, {WARP_THREADS}};
    return append(chain, &test, ARGUMENTS(&execution->run.control, &stages, &execution->run.limit_ns, &answer), err);
}

static bool host_loop(Chain *chain, int first, int last, Error *err) {
    Engine *engine = chain->execution->engine;
    do {
        if (!append_rounds(chain, first, last, chain->execution->mapping.rounds, engine->loop_again_on_device, err) ||
            !gpu_wait(engine->gpu, err))
            return false;
    } while (*engine->loop_again);
    return true;
}

#if CUDA_VERSION >= 12040
static bool graph_loop(Chain *chain, int first, int last, Error *err) {
    Engine *engine = chain->execution->engine;
    CUmodule support;
    if (engine->gpu->driver_cuda < 12040)
        return FAIL_AS(err, ERROR_SKIPPED, "a loop in a graph needs a driver for CUDA 12.4 or later");
    if (!engine->graph_test && (!engine_support(engine, "GRAPH_LOOP", &support, err) ||
                                !module_kernel(engine->gpu, support, "test_loop", &engine->graph_test, err)))
        return false;
    CUgraphNodeParams params;
    memset(&params, 0, sizeof params); // its reserved bytes too
    params.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    params.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
    params.conditional.size = 1;
    params.conditional.ctx = engine->gpu->context;
    CUgraphNode before = chain->last;
    if (!CU(err, cuGraphConditionalHandleCreate, &params.conditional.handle, chain->graph, engine->gpu->context, 1,
            CU_GRAPH_COND_ASSIGN_DEFAULT) ||
        !CU(err, cuGraphAddNode_v2, &chain->last, chain->graph, before ? &before : NULL, NULL, before != NULL, &params))
        return false;
    // The body must leave each stage at the half that it found it at, so its rounds are even.
    Chain body = {chain->execution, chain->halves, params.conditional.phGraph_out[0]};
    return append_rounds(&body, first, last, (int)round_up(chain->execution->mapping.rounds, 2),
                         params.conditional.handle, err);
}
#else
static bool graph_loop(Chain *chain, int first, int last, Error *err) {
    (void)chain, (void)first, (void)last;
    return FAIL_AS(err, ERROR_SKIPPED, "a loop in a graph needs gpuchar built with CUDA 12.4 or later");
}
#endif

static bool append_pipeline(Chain *chain, Error *err) {
    const Program *program = chain->execution->engine->program;
    for (int s = 0; s < program->stage_count; s++) {
        int last = program_loop_end(program, s);
        if (!(last < 0 ? append_stage(chain, s, err) : (chain->graph ? graph_loop : host_loop)(chain, s, last, err)))
            return false;
        s = MAX(s, last);
    }
    return true;
}

bool launch_kbk(Execution *execution, Error *err) {
    return append_pipeline(&(Chain){execution}, err);
}

static bool build_graph(Execution *execution, Error *err) {
    Chain chain = {execution};
    if (!CU(err, cuGraphCreate, &chain.graph, 0))
        return false;
    bool ok = append_pipeline(&chain, err) && CU(err, cuGraphInstantiateWithFlags, &execution->graph, chain.graph, 0);
    DRIVER(cuGraphDestroy)(chain.graph);
    return ok;
}

bool launch_kbk_graph(Execution *execution, Error *err) {
    return (execution->graph || build_graph(execution, err)) &&
           CU(err, cuGraphLaunch, execution->graph, execution->engine->gpu->stream);
}
