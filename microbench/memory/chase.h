// Runs the pointer chases of chase.cu, and checks each one's machine code and last pointer.
#pragma once

#include "gpu/arena.h"
#include "microbench/forms/chain.h"
#include "microbench/memory/curve.h"
#include "run/job.h"

typedef enum {
    LOAD_CACHED, // through L1
    LOAD_L2,     // past L1
    LOAD_READ_ONLY,
    LOAD_HOST,
    LOAD_TEXTURE,
    LOAD_CONSTANT,
    LOAD_LOCAL,
    LOAD_SHARED,
    LOAD_CLUSTER,
    LOAD_KINDS
} Load;

const char *load_form(Load load); // its PTX

typedef struct {
    Load load;
    Pattern pattern;
    int conflict_ways; // for LOAD_SHARED
    bool cold;         // no node is read twice in one launch
    bool twice;        // a sequential walk reads each line twice in a row, and the same lines in each sample as without
    int written_bytes; // where set, the ring is pushed out of L2 and then this much of each node is written
} Walk;

typedef struct {
    Job *job;
    Binary binary;
    Sass sass;
    Arena arena;
    CUmodule module;
    CUdeviceptr buffer, result;
    int64_t buffer_bytes;
    int sm; // on which the last chase ran
} Chaser;   // start from {job}

// Compiles the kernels and, with a GPU, loads them.
bool chaser_open(Chaser *chaser, Error *err);
void chaser_close(Chaser *chaser);

// The buffer in which rings lie. It grows when a walk needs more.
bool chaser_reserve(Chaser *chaser, int64_t bytes, Error *err);

// Adds the SASS of the load's chain to `metrics`, which may be NULL. ERROR_SKIPPED unless the chain is verified.
bool chaser_check(const Chaser *chaser, Load load, cJSON *metrics, Error *err);

// The same for any kernel of the module, which also has those of atomics.cu.
bool chaser_check_kernel(const Chaser *chaser, const char *name, cJSON *metrics, Error *err);

// Fills `samples` with cycles per load. `count` is below CHASE_MAX_ROUNDS.
bool chaser_sample(Chaser *chaser, const Walk *walk, double *samples, int count, Error *err);

// The resolution of those samples.
double walk_tick_cycles(const Walk *walk);

// Adds `ns` to a case that has just been chased. It reads the clock anew, which can be 4% higher when a job starts.
bool describe_time(Case *c, double cycles, Error *err);
