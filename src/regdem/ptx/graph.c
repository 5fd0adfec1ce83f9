#include "regdem/ptx/graph.h"

void ints_free(Ints *list) {
    free(list->items);
    *list = (Ints){0};
}

Graph graph_create(int node_count) {
    Graph graph = {xcalloc((size_t)node_count + 1, sizeof(Node)), node_count};
    for (int i = 0; i < node_count; i++)
        graph.nodes[i].loop = -1;
    return graph;
}

void graph_connect(Graph *graph, int from, int to) {
    ints_add(&graph->nodes[from].successors, to);
    ints_add(&graph->nodes[to].predecessors, from);
}

// When a depth-first search came to a node and when it left it, from 1.
typedef struct {
    int entered, left;
    size_t edges_taken;
} Visit;

static void search(Graph *graph, Visit *visits) {
    SCOPED(ints_free) Ints stack = {0}, finished = {0};
    int clock = 0;
    ints_add(&stack, 0);
    visits[0].entered = ++clock;
    while (stack.count) {
        int node = stack.items[stack.count - 1];
        const Ints *successors = &graph->nodes[node].successors;
        if (visits[node].edges_taken == successors->count) {
            visits[node].left = ++clock;
            ints_add(&finished, node);
            stack.count--;
            continue;
        }
        int next = successors->items[visits[node].edges_taken++];
        if (!visits[next].entered) {
            visits[next].entered = ++clock;
            ints_add(&stack, next);
        }
    }
    while (finished.count)
        ints_add(&graph->order, finished.items[--finished.count]);
}

static bool descends(const Visit *visits, int node, int from) {
    return visits[node].entered >= visits[from].entered && visits[node].left <= visits[from].left;
}

// The loop is what leads back to the header from among its descendants, which also gives irreducible code a loop.
static void add_loop(Graph *graph, const Visit *visits, int header) {
    int number = (int)graph->loop_count;
    Loop loop = {header, graph->nodes[header].loop, graph_depth(graph, header) + 1};
    graph->nodes[header].loop = number;
    ints_add(&loop.nodes, header);
    FOR_EACH_INT (node, loop.nodes) {
        FOR_EACH_INT (before, graph->nodes[node].predecessors) {
            if (graph->nodes[before].loop == loop.parent && descends(visits, before, header)) {
                graph->nodes[before].loop = number;
                ints_add(&loop.nodes, before);
            }
        }
    }
    *PUSH(graph->loops, graph->loop_count) = loop;
}

void graph_find_loops(Graph *graph) {
    if (!graph->node_count)
        return;
    SCOPED_FREE Visit *visits = xcalloc((size_t)graph->node_count, sizeof *visits);
    search(graph, visits);
    FOR_EACH_INT (node, graph->order) {
        bool header = false;
        FOR_EACH_INT (before, graph->nodes[node].predecessors)
            header |= descends(visits, before, node);
        if (header && graph_depth(graph, node) < MAX_LOOP_DEPTH)
            add_loop(graph, visits, node);
    }
}

void graph_free(Graph *graph) {
    for (int i = 0; i < graph->node_count; i++) {
        ints_free(&graph->nodes[i].successors);
        ints_free(&graph->nodes[i].predecessors);
    }
    for (size_t i = 0; i < graph->loop_count; i++)
        ints_free(&graph->loops[i].nodes);
    free(graph->nodes);
    free(graph->loops);
    ints_free(&graph->order);
    *graph = (Graph){0};
}

int graph_depth(const Graph *graph, int node) {
    int loop = graph->nodes[node].loop;
    return loop < 0 ? 0 : graph->loops[loop].depth;
}

bool graph_in_loop(const Graph *graph, int node, int loop) {
    int around = graph->nodes[node].loop;
    while (around > loop)
        around = graph->loops[around].parent;
    return around == loop;
}
