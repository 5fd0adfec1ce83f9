// Register demotion: moves registers of one PTX kernel to shared memory, so that more of its blocks fit on an SM.
// After Sakdhnagool, Sabne and Eigenmann, "RegDem" (arXiv 1907.02894), who did it on SASS. Safe to call from threads.
#pragma once

#include "compile/build.h"

// Which of the registers that are live at the points of highest pressure go first.
typedef enum {
    STRATEGY_STATIC,   // fewest accesses
    STRATEGY_CFG,      // fewest accesses, weighted by loop depth
    STRATEGY_CONFLICT, // fewest other candidates in the same instructions
    STRATEGY_COUNT
} Strategy;

#define STRATEGY_NAMES "static,cfg,conflict"
const char *strategy_name(Strategy strategy);

typedef struct {
    const char *kernel;       // its name in the PTX
    int registers;            // the target
    int block[3];             // the shape that it is launched with; y and z of 0 mean 1
    int dynamic_shared_bytes; // what the kernel itself asks for at launch
    Strategy strategy;

    int local_bytes_allowed; // the kernel's own arrays and stack; see own_local_bytes
    bool partial;            // where the spills cannot all go, give the build that leaves the fewest
    bool static_shared_only; // never change the launch, even where the slots need over 48 KiB
    bool may_retarget;       // it may turn sm_90 into sm_90a, which has no such limit on static shared memory
    bool device_launches;    // as in Source

    const Strings *ptxas_options; // may be NULL

    // Each switches one clean-up off.
    bool keep_redundant_loads, keep_redundant_stores, no_hoisting;
} DemoteRequest;

typedef struct {
    int dynamic_shared_bytes; // to launch with; the request's own unless the slots did not fit in static shared memory
    int demoted_registers;    // PTX registers
    int slot_bytes;           // shared memory per thread
    int loads, stores;        // in the kernel's text, after the clean-ups
    int loads_removed, stores_removed, loads_hoisted;
    int assemblies; // runs of ptxas
} Demotion;

// Fills `binary` (from {0}; free it either way) with a build of `ptx`, the default build's uncapped PTX, in which the
// kernel has at most the target's registers and, unless it is partial, spills nothing. Its slots never cost it a
// resident block. ERROR_SKIPPED says why the target cannot be met, or names the line of PTX that the pass does not
// understand.
bool demote_kernel(const Target *target, const char *ptx, const DemoteRequest *request, Binary *binary,
                   Demotion *demotion, Error *err);

// The part of a build's local memory that is not for spills, as far as ptxas's report tells.
static inline int own_local_bytes(const Resources *resources) {
    return MAX(resources->local_bytes - (resources->spill_store_bytes - resources->callee_spill_bytes), 0);
}

// Adds `demoted_registers`, `slot_bytes` and the other counts to a record's metrics.
void demotion_describe(const Demotion *demotion, cJSON *metrics);
