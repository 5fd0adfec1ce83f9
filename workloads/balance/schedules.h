// The registry of the sweep's variants, and the rules that set their parameters.
#pragma once

#include "workloads/balance/problem.h"

enum { DEFAULT_BLOCK = 256 };

// Each is 0 until the user or a rule sets it.
typedef struct {
    int block;
    int group;     // threads that share a tile or a pool
    int items;     // atoms that a thread has in flight
    bool fills_sm; // its registers are capped so that an SM holds all the threads that it can
} Tuning;

// How a schedule deals atoms to lanes, for lanes.c.
typedef enum {
    DEALS_UNKNOWN,
    DEALS_BY_TILE,  // `group` lanes for each tile
    DEALS_BY_POOL,  // `group` threads for as many tiles
    DEALS_BY_BIN,   // a thread, warp or block for each tile
    DEALS_BY_ATOMS, // equal shares of atoms
    DEALS_BY_PATH,  // equal shares of atoms plus tiles
} Dealing;

// A cuSPARSE row's `algorithm`.
typedef enum {
    SPARSE_CSR_ALG1 = 1,
    SPARSE_CSR_ALG2,
    SPARSE_CSR_ALG3,
    SPARSE_COO,
    SPARSE_CSC,
    SPARSE_SELL,
    SPARSE_BSR,
    SPARSE_BLOCKED_ELL,
} SparseMethod;

typedef struct Schedule {
    const char *name, *summary;
    const char *file; // its device code; NULL where `choose` or `kind` stands in
    const char *type; // the template in that file; NULL for a user's
    Dealing deals;
    int max_group;        // 0 where --group does not apply
    bool fixed_items;     // --items does not apply
    bool coalesced;       // a warp uses up each cache line of atoms at once, so L1 need not keep it
    bool standard;        // graph frameworks use it, so it is a baseline where no library does the work
    bool device_launches; // it uses CDP
    bool traverses;       // it is part of the traversals' own code
    void (*tune)(const Problem *problem, Tuning *tuning); // optional: sets `group` and `items`
    const char *(*choose)(const Problem *problem);        // names the schedule to run in its place
    const struct EngineKind *kind;                        // NULL for scheduled_engine
    const Variant *code;                                  // its host side, where it has its own
    int algorithm;                                        // its kind's own
    const Workload *only;                                 // the one workload that it computes; NULL for any
} Schedule;

extern const Schedule schedules[]; // ends with {0}

const Schedule *schedule_named(const char *name); // NULL for a user's file
const struct EngineKind *schedule_kind(const Schedule *schedule);

// Resolves `variant` for a problem, and fills in the fields of `tuning` that the user has left 0.
bool schedule_tune(const Schedule *variant, const Problem *problem, const Schedule **schedule, Tuning *tuning,
                   Error *err);

// The GPU's, or in static mode an H100's.
int sm_count_of(const Problem *problem);
double l2_bytes_of(const Problem *problem);

// Adds `lane_utilisation` and `imbalance`, counted from the row lengths, where the schedule's dealing is known.
void describe_lanes(const Csr *matrix, const Schedule *schedule, const Tuning *tuning, cJSON *metrics);
