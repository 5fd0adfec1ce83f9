// An engine is one variant, set up for one problem: a schedule's kernel, a prepared layout, or cuSPARSE.
#pragma once

#include "workloads/balance/problem.h"
#include "workloads/balance/schedules.h"

struct Engine {
    Problem *problem;
    Case *c;
    const Schedule *variant;  // as asked for
    const Schedule *schedule; // what that came to, as for `auto`
    Tuning tuning;
    Unit unit; // no files where there is nothing to compile
    Strings defines;
    Binary binary;
    Arena arena;
    CUmodule module;
    Launch launch;
    double setup_us;
    void *own; // its kind's

    // For a portable variant.
    const Variant *code;
    Choice choice;
    Device device;
    CUfunction *kernels; // in the binary's order
    Arena temporaries;
    int step;          // of Problem.steps
    Engine *next_step; // the same variant, for the following one
    bool sets_up;
    double setup_start_s; // 0 while the clock is stopped
};

// How a kind of engine is made and run.
typedef struct EngineKind {
    bool baseline;    // cuSPARSE: it has no block size or register cap
    bool prepared;    // it re-encodes the matrix; ours do so for SpMV alone
    bool fixed_block; // --block does not apply
    bool may_wait;    // its launch may wait for the GPU

    // Needs no GPU: fills in `unit`, or refuses the problem.
    bool (*design)(Engine *engine, Error *err);
    // Optional: one-off set-up from the matrix's structure. It adds to `setup_us` what that takes, less allocation.
    bool (*open)(Engine *engine, Error *err);
    // Optional: takes in the values of a new pass.
    bool (*refresh)(Engine *engine, Error *err);
    bool (*launch)(Engine *engine, const WorkArgument *work, Error *err);
    void (*close)(Engine *engine); // optional
} EngineKind;

// The steps of a kind that runs a Variant: that of the registry's row, of the row that it chooses, of the workload, or
// else scheduled_variant.
bool portable_design(Engine *engine, Error *err);
bool portable_open(Engine *engine, Error *err);
bool portable_refresh(Engine *engine, Error *err);
bool portable_launch(Engine *engine, const WorkArgument *work, Error *err);
#define PORTABLE_ENGINE                                                                                                \
    .design = portable_design, .open = portable_open, .refresh = portable_refresh, .launch = portable_launch

extern const EngineKind scheduled_engine, prepared_engine, fixed_prepared_engine; // all portable
extern const EngineKind cusparse_engine, cusparse_format_engine;

// As a variant's `choose` sees them.
Task problem_task(const Problem *problem);
GpuFacts problem_facts(const Problem *problem);

const EngineKind *engine_kind(const Engine *engine);
bool engine_launch(Engine *engine, const WorkArgument *work, Error *err);
bool engine_repeat(Engine *engine, Error *err); // one repetition of its workload
void engine_free(Engine *engine);

// Poisons the result and runs the problem's workload once under thread-mapped.
bool engine_run_reference(Problem *problem, Error *err);

// Runs a variant's `plan` or `take_values`, and adds to `setup_us`.
bool engine_set_up(Engine *engine, bool (*step)(Device *, Error *), Error *err);

// For kinds and workloads.
void engine_define(Engine *engine, const char *name, const char *value);
void engine_define_number(Engine *engine, const char *name, int value);
