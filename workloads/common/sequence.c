#include "workloads/common/sequence.h"

#include "compile/toolkit.h"

enum { FIRST_RELEASE = 12040 }; // with loops in graphs and data on their edges

bool sequence_can_overlap(const Target *target) {
    return CUDA_VERSION >= FIRST_RELEASE && target->sm >= 90;
}

static bool launch_overlapping(const Sequence *sequence, const Launch *launch, void **arguments, Error *err) {
    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {launch->grid.x,        1,        1, launch->block.x, 1, 1, launch->shared_bytes,
                             sequence->gpu->stream, &overlap, 1};
    return CU(err, cuLaunchKernelEx, &config, launch->kernel, arguments, NULL);
}

static bool add_overlapping_edge(const Sequence *sequence, CUgraphNode before, Error *err) {
#if CUDA_VERSION >= 12040
    CUgraphEdgeData edge = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                            .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    if (sequence->gpu->driver_cuda >= FIRST_RELEASE)
        return CU(err, cuGraphAddDependencies_v2, sequence->graph, &before, &sequence->last, &edge, 1);
#endif
    (void)sequence, (void)before;
    return FAIL_AS(err, ERROR_SKIPPED, "overlapping kernels in a graph need CUDA 12.4 or later");
}

bool sequence_launch(Sequence *sequence, const Launch *launch, void **arguments, Error *err) {
    if (launch->grid.x == 0)
        return true;
    bool overlap = sequence->overlap && sequence->after_kernel;
    sequence->after_kernel = true;
    if (!sequence->graph)
        return overlap ? launch_overlapping(sequence, launch, arguments, err)
                       : gpu_launch(sequence->gpu, launch, arguments, err);
    CUDA_KERNEL_NODE_PARAMS params = {launch->kernel,       launch->grid.x, 1, 1, launch->block.x, 1, 1,
                                      launch->shared_bytes, arguments};
    CUgraphNode before = sequence->last;
    size_t edges = before && !overlap;
    return CU(err, cuGraphAddKernelNode, &sequence->last, sequence->graph, edges ? &before : NULL, edges, &params) &&
           (!overlap || add_overlapping_edge(sequence, before, err));
}

bool sequence_fill(Sequence *sequence, CUdeviceptr to, unsigned char byte, size_t bytes, Error *err) {
    if (bytes == 0)
        return true;
    sequence->after_kernel = false;
    if (!sequence->graph)
        return gpu_fill(sequence->gpu, to, byte, bytes, err);
    bool words = (to | bytes) % 4 == 0;
    CUDA_MEMSET_NODE_PARAMS params = {
        to, 0, words ? 0x01010101U * byte : byte, words ? 4 : 1, words ? bytes / 4 : bytes, 1};
    CUgraphNode before = sequence->last;
    return CU(err, cuGraphAddMemsetNode, &sequence->last, sequence->graph, before ? &before : NULL, before != NULL,
              &params, sequence->gpu->context);
}

bool sequence_can_loop(void) {
    return CUDA_VERSION >= FIRST_RELEASE && toolkit_part(PART_NVRTC)->release >= FIRST_RELEASE &&
           toolkit_part(PART_PTXAS)->release >= FIRST_RELEASE;
}

bool sequence_require_loops(const Gpu *gpu, Error *err) {
    if (gpu->driver_cuda < FIRST_RELEASE)
        return FAIL_AS(err, ERROR_SKIPPED, "a loop in a graph needs a driver for CUDA 12.4 or later");
    if (CUDA_VERSION < FIRST_RELEASE)
        return FAIL_AS(err, ERROR_SKIPPED, "a loop in a graph needs gpuchar built with CUDA 12.4 or later");
    return sequence_can_loop() ||
           FAIL_AS(err, ERROR_SKIPPED, "a loop in a graph needs a toolkit of CUDA 12.4 or later");
}

bool sequence_loop(Sequence *sequence, Sequence *body, unsigned long long *condition, Error *err) {
    Gpu *gpu = sequence->gpu;
    if (!sequence_require_loops(gpu, err))
        return false;
#if CUDA_VERSION >= 12040
    CUgraphNodeParams params;
    memset(&params, 0, sizeof params); // its reserved bytes too
    params.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    params.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
    params.conditional.size = 1;
    params.conditional.ctx = gpu->context;
    CUgraphNode before = sequence->last;
    if (!CU(err, cuGraphConditionalHandleCreate, &params.conditional.handle, sequence->graph, gpu->context, 1,
            CU_GRAPH_COND_ASSIGN_DEFAULT) ||
        !CU(err, cuGraphAddNode_v2, &sequence->last, sequence->graph, before ? &before : NULL, NULL, before != NULL,
            &params))
        return false;
    sequence->after_kernel = false;
    *body = (Sequence){gpu, params.conditional.phGraph_out[0], sequence->overlap};
    *condition = params.conditional.handle;
#else
    (void)body, (void)condition;
#endif
    return true;
}

bool sequence_record(Gpu *gpu, Appender append, void *state, CUgraphExec *graph, Error *err) {
    Sequence sequence = {gpu};
    if (!CU(err, cuGraphCreate, &sequence.graph, 0))
        return false;
    bool ok = append(&sequence, state, err) && CU(err, cuGraphInstantiateWithFlags, graph, sequence.graph, 0);
    DRIVER(cuGraphDestroy)(sequence.graph);
    return ok;
}
