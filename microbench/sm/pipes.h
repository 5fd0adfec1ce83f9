// Finds the pipe of an opcode by what it has to take turns with. Half of an SM's warps repeat the opcode, and the other
// half one that stands for a pipe. If the two together take as long as one after the other, they share that pipe.
#pragma once

#include "microbench/forms/bench.h"

typedef struct {
    Bench *bench; // built, with the forms of the class pipe
    struct PipeGroup *groups;
    size_t group_count;
} Pipes; // start from {bench}

// Compiles and checks kernels with a loop for each of the bench's verified opcodes. It needs no GPU.
bool pipes_build(Pipes *pipes, Error *err);
void pipes_free(Pipes *pipes);

bool pipes_can_test(const Pipes *pipes, const Form *form); // whether ptxas kept its loop whole

// Adds `pipe`, which is null where none is found, `pipe_source` and `pipe_sharing`. Where the opcode has the pipe of
// its helper, it also solves `issue_cycles`.
bool pipes_describe(Pipes *pipes, const Form *form, cJSON *metrics, Error *err);

// How far two loops took turns: 0 where together they took no longer than the longer one, or than the scheduler needs
// to issue their instructions, and 1 where they took the sum. NaN where those two times are too close to tell apart.
double pipe_sharing(double first_cycles, double second_cycles, double issue_cycles, double together_cycles);

// The one pipe, other than `except` (may be NULL), that is clearly shared more than the rest; else NULL.
const char *pipe_shared(const cJSON *sharing, const char *except);
