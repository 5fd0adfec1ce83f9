// Where a kernel's registers are live, and the pressure that they make.
//
// A step is an instruction with whatever may not be parted from it. Step i has two points, 2i just before it and 2i + 1
// just after, and these are the nodes of the graph.
#pragma once

#include "regdem/ptx/graph.h"
#include "regdem/ptx/kernel.h"

typedef struct {
    size_t first, last; // statements
    bool starts_block;  // control can arrive other than from the step before, or a register is declared in between
    bool branches;      // so nothing can be put after it
} Step;

typedef enum { EXTENSION_NONE, EXTENSION_SIGN, EXTENSION_ZERO } Extension;

typedef struct {
    Ints uses, definitions; // the points before the steps that read it, and after those that write it; ascending
    Ints live;              // the points at which it holds a value that matters, its definitions among them
    int words;              // the machine registers that it takes; 0 where ptxas can do without one
    Extension extension;    // by which its high half follows from its low half
    bool demotable;
} Range;

// Two estimates of where ptxas is short of registers.
typedef enum {
    PROFILE_WRITTEN, // the live words at each point, with the instructions in the order written
    PROFILE_BLOCKS, // each basic block's need, all at its start: ptxas reorders a block, so only what enters it is sure
    PROFILE_COUNT
} ProfileKind;

typedef struct {
    int *pressure; // by point, in words
    int peak;
} Profile;

typedef struct {
    const PtxKernel *kernel;
    Step *steps;
    size_t step_count;
    Graph graph;
    Range *ranges; // by register
    Profile profiles[PROFILE_COUNT];
} Liveness;

// `kernel` must outlive the result. Free that, which starts as {0}, either way.
bool liveness_find(const PtxKernel *kernel, Liveness *liveness, Error *err);
void liveness_free(Liveness *liveness);

// How often a point is taken to run, by its loop depth.
double point_weight(const Liveness *liveness, int point);

// The parts of liveness_find in candidates.c.
bool *find_dead_code(const PtxKernel *kernel); // by statement: whether nothing uses its result; the caller frees it
void liveness_classify(Liveness *liveness);    // fills the rest of each range from its uses and definitions

// Roughly how many more registers ptxas needs while it runs a call, or an instruction that it expands into a routine.
int scratch_words(const Statement *statement);
