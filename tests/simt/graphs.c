// The fake driver's graphs: chains of kernels, fills and while loops. A launch runs the chain to its end before it
// returns.
#include "tests/simt/fake.h"

#if CUDA_VERSION >= 12040
struct CUgraphNode_st {
    Grid grid;
    CUDA_MEMSET_NODE_PARAMS fill;
    CUgraph body; // of a loop
    CUgraphConditionalHandle condition;
    CUgraphNode next;
};

struct CUgraph_st {
    CUgraphNode first, last;
    int users;
};

static unsigned conditions[1 << 12], defaults[1 << 12];

void cudaGraphSetConditional(unsigned long long condition, unsigned value) {
    conditions[condition] = value;
}

CUresult cuGraphCreate(CUgraph *graph, IGNORED unsigned flags) {
    *graph = xcalloc(1, sizeof **graph);
    (*graph)->users = 1;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
    if (--graph->users)
        return CUDA_SUCCESS;
    for (CUgraphNode node = graph->first, next; node; node = next) {
        next = node->next;
        if (node->body)
            cuGraphDestroy(node->body);
        free(node->grid.call.closure);
        free(node);
    }
    free(graph);
    return CUDA_SUCCESS;
}

static CUresult append(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count) {
    if (count > 1 || (count && *after != graph->last)) // a node with no edge may as well run last
        return CUDA_ERROR_NOT_SUPPORTED;
    *node = xcalloc(1, sizeof **node);
    *(graph->last ? &graph->last->next : &graph->first) = *node;
    graph->last = *node;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *params) {
    CUresult result = append(node, graph, after, count);
    if (result == CUDA_SUCCESS)
        (*node)->grid = (Grid){params->func->bind(params->kernelParams),
                               params->func->module,
                               {params->gridDimX, params->gridDimY, params->gridDimZ},
                               {params->blockDimX, params->blockDimY, params->blockDimZ},
                               params->sharedMemBytes};
    return result;
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS *params, IGNORED CUcontext context) {
    CUresult result = append(node, graph, after, count);
    if (result == CUDA_SUCCESS)
        (*node)->fill = *params;
    return result;
}

// Kernels never overlap here, so an edge has only to agree with the chain. A programmatic one joins two kernels.
CUresult cuGraphAddDependencies_v2(IGNORED CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   IGNORED const CUgraphEdgeData *edges, size_t count) {
    return count == 1 && (*from)->next == *to && (*from)->grid.call.run ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *condition, IGNORED CUgraph graph,
                                        IGNORED CUcontext context, unsigned initial, unsigned flags) {
    static size_t count;
    *condition = count++ % COUNT_OF(conditions);
    defaults[*condition] = initial;
    return flags == CU_GRAPH_COND_ASSIGN_DEFAULT ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                           IGNORED const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *params) {
    if (params->type != CU_GRAPH_NODE_TYPE_CONDITIONAL || params->conditional.type != CU_GRAPH_COND_TYPE_WHILE ||
        append(node, graph, after, count) != CUDA_SUCCESS)
        return CUDA_ERROR_NOT_SUPPORTED;
    (*node)->condition = params->conditional.handle;
    params->conditional.phGraph_out = &(*node)->body;
    return cuGraphCreate(&(*node)->body, 0);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, IGNORED unsigned long long flags) {
    graph->users++;
    *executable = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    return cuGraphDestroy((CUgraph)executable);
}

// The machine frees a launch's closure, so it gets a copy of the node's call.
static void run_borrowed(const void *closure) {
    const SimtCall *call = closure;
    call->run(call->closure);
}

static void run_chain(CUgraph graph) {
    for (CUgraphNode node = graph->first; node && !machine_faulted(); node = node->next) {
        if (node->body) {
            for (conditions[node->condition] = defaults[node->condition];
                 conditions[node->condition] && !machine_faulted();)
                run_chain(node->body);
            continue;
        }
        if (node->fill.width) {
            cuMemsetD8Async(node->fill.dst, (unsigned char)node->fill.value, node->fill.width * node->fill.elementSize,
                            NULL);
            fake_drain();
            continue;
        }
        Grid grid = node->grid;
        grid.call = (SimtCall){run_borrowed, memcpy(xmalloc(sizeof grid.call), &grid.call, sizeof grid.call)};
        machine_launch(grid);
        fake_drain();
    }
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    cuStreamSynchronize(stream);
    run_chain((CUgraph)executable);
    return fake_drain();
}
#endif
