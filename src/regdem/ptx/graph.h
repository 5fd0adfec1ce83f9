// A control-flow graph and its loops, for PTX and SASS alike. Node 0 is the entry.
#pragma once

#include "base/memory.h"

typedef struct {
    int *items;
    size_t count;
} Ints;

static inline void ints_add(Ints *list, int value) {
    *PUSH(list->items, list->count) = value;
}

void ints_free(Ints *list);

// The list may grow meanwhile.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define FOR_EACH_INT(name, list)                                                                                       \
    for (int name, name##_at = 0; (size_t)name##_at < (list).count && (name = (list).items[name##_at], true);          \
         name##_at++)
// NOLINTEND(bugprone-macro-parentheses)

enum { MAX_LOOP_DEPTH = 6 }; // a deeper loop counts as part of the one around it

typedef struct {
    int header, parent; // `parent` is -1 for an outermost loop
    int depth;          // from 1
    Ints nodes;         // with those of inner loops
} Loop;

typedef struct {
    Ints successors, predecessors;
    int loop; // the innermost, or -1
} Node;

typedef struct {
    Node *nodes;
    int node_count;
    Loop *loops; // an outer loop comes before its inner ones
    size_t loop_count;
    Ints order; // the nodes that the entry reaches, each before its successors except along back edges
} Graph;

Graph graph_create(int node_count);
void graph_connect(Graph *graph, int from, int to);
void graph_find_loops(Graph *graph); // once, after the last edge
void graph_free(Graph *graph);

int graph_depth(const Graph *graph, int node);
bool graph_in_loop(const Graph *graph, int node, int loop);
