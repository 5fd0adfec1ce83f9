// Kernel arguments of the traversals, declared once for host and device.
#pragma once

#include "gpuchar/shared.h"

// A queue's size is one word, with its vertices in the high bits and their edges in the low.
enum { FRONTIER_EDGE_BITS = 33 };
enum { TRACE_CAPACITY = 4096, SURVEY_BLOCK = 256 };

// What the GPU does between two of its barriers.
typedef enum {
    STEP_START,  // resets the labels, and queues the source
    STEP_PUSH,   // relaxes the edges out of the queue
    STEP_SPLIT,  // takes the near vertices out of the far pile
    STEP_MARK,   // turns labels into bitmaps
    STEP_PULL,   // looks for a parent of each unreached vertex
    STEP_GATHER, // turns the frontier's bitmap into a queue
    STEP_DONE,
} StepKind;

// What the blocks add up in one step.
typedef struct {
    unsigned long long queued;   // the size of the next frontier
    unsigned long long examined; // edges
    unsigned long long repeats;  // edges of vertices that came into a bucket again
    unsigned long long
        left; // the edges into the vertices that a pull left unreached, or the far vertices of a dense split
    unsigned long long nearest; // the least label left for later, inverted so that 0 is none
    unsigned piled;             // vertices added to the far pile
    unsigned levels;            // the most that any block went through
} Tally;

// Totals from the start of a traversal.
typedef struct {
    unsigned long long steps, levels, examined, ns;
} Progress;

// Zero at the start of a traversal.
typedef struct {
    Tally tallies[3];               // in rotation
    unsigned long long padding[14]; // keeps the blocks that wait off the cache lines of the tallies
    unsigned arrivals;              // at the barrier, ever
} TraversalState;

// One step. The last row of a full trace ends with the traversal.
typedef struct {
    Progress after;
    unsigned vertices;          // of its frontier
    unsigned short kind, local; // a StepKind, and whether blocks went on by themselves
} TraceRow;

typedef struct {
    DEVICE_POINTER(const void) offsets;
    DEVICE_POINTER(const int) columns;
    DEVICE_POINTER(const void) weights;
    long long edges;
    int vertices;
} GraphArgument;

// The edges into vertex v come from columns[begins[v]] up to columns[ends[v]].
typedef struct {
    DEVICE_POINTER(void) begins;
    DEVICE_POINTER(void) ends;
    DEVICE_POINTER(int) columns;
} InEdges;

typedef struct {
    GraphArgument graph;
    InEdges in;
    DEVICE_POINTER(void) labels;      // the result: depths or distances
    DEVICE_POINTER(int) stamps;       // the last step in which each vertex was queued
    DEVICE_POINTER(int) queues;       // two frontiers of vertices + 1 slots each
    DEVICE_POINTER(void) starts;      // where their atoms start
    DEVICE_POINTER(void) shifts;      // what turns an atom into an edge
    DEVICE_POINTER(int) piles;        // two, of as many slots as vertices
    DEVICE_POINTER(unsigned) bitmaps; // two frontiers, and the unreached vertices
    DEVICE_POINTER(TraversalState) state;
    DEVICE_POINTER(Progress) totals; // may be null
    DEVICE_POINTER(TraceRow) trace;  // the same
    DEVICE_POINTER(unsigned) error;  // set to 1 by a wait that passes its deadline
    double first_delta;              // near-far's step
    int source;
} TraversalArgument;

// Sums over a graph, from which the host sets a traversal up. They are integers, so their order does not matter.
typedef struct {
    unsigned long long squared_degrees;                    // at most 2^31 * 2^33
    unsigned long long asymmetry;                          // a hash of each edge, less that of its reverse
    unsigned long long positive_weights, weight_exponents; // the latter biased by 1023, in 256ths
    unsigned long long least_weight;                       // the bits of a double, inverted
    unsigned long long invalid_weights;                    // negative or NaN
    unsigned long long placed;                             // in-edges, while the transpose is built
} Survey;
