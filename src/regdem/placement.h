// Which registers are demoted, where they are stored and loaded, and their slots.
//
// The pass only ever adds stores and loads, and a demoted register keeps its name. So it always holds its true value,
// and leaving a load out is always safe: ptxas then keeps the value in a machine register for longer. The one thing to
// get right is that the slot holds the current value wherever there is a load.
#pragma once

#include "regdem/demote.h"
#include "regdem/ptx/liveness.h"

// What happens to a register at one point. The first four happen in this order.
enum {
    AT_DEFINITION = 1,
    AT_STORE = 2,
    AT_LOAD = 4,
    AT_USE = 8,
    AT_LIVE = 16,
    AT_RESIDENT = 32, // it takes a machine register
    AT_SLOT = 64,     // its slot must not be overwritten
};

typedef struct {
    int reg;
    const Range *range;
    unsigned char *at; // by point; zero outside range->live
    int rows[2];       // of its slot; the second is for the high half of a 64-bit register that is split
} Demoted;

// A row has one element for each thread, so that a warp's accesses are consecutive and free of bank conflicts.
typedef struct {
    const Liveness *liveness;
    int peak, limit; // of pressure: before, and as wanted
    int *pressure;   // by point, of what is resident
    Demoted *demoted;
    size_t count;
    int narrow_rows, wide_rows; // of 4 and of 8 bytes a thread
    Demotion counts;
    double traffic; // words loaded and stored, weighted by loop depth
} Placement;

// Brings the pressure down to `limit` words, or as near as it goes. Of the request, it reads the strategy and the
// switches. `liveness` must outlive the result.
Placement placement_create(const Liveness *liveness, ProfileKind kind, int limit, const DemoteRequest *request);
void placement_free(Placement *placement);

// The steps of placement_create. The first puts a load at every use and a store at every definition.
void placement_choose(Placement *placement, Strategy strategy);
void placement_remove_loads(Placement *placement);
void placement_remove_stores(Placement *placement);
void placement_hoist_loads(Placement *placement);
void placement_assign_slots(Placement *placement);

double demoted_transfers(const Liveness *liveness, const Demoted *demoted); // weighted by loop depth
void demoted_mark_slot(const Graph *graph, Demoted *demoted); // sets AT_SLOT from the loads back to their stores

// Where the slots lie in shared memory.
typedef struct {
    int threads;
    bool dynamic;
    int dynamic_offset_bytes;
    bool specific; // the module is to be for sm_90a, in place of sm_90
} SlotArea;

int slot_area_bytes(const Placement *placement, int threads);

// The module's text with the kernel rewritten. The caller frees it.
char *placement_print(const Placement *placement, const SlotArea *area);
