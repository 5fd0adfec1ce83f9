// One GPU's succession of workers. When one dies or overruns, the slot records the case and starts the next.
//
// Progress is certain: a job runs again only after an attempt that ended one of its cases.
#pragma once

#include "run/output.h"
#include "run/workers/child.h"
#include "run/workers/queue.h"

typedef struct {
    Output *output;
    Queue *queue;
    char *device; // NULL for the default
    bool host_only;

    Child child;      // it has none once there is no more work
    const cJSON *run; // NULL until its first worker is ready
    bool ready;
    bool lost_errors; // something went wrong that no record tells of
    Task *task, *promised;

    // This attempt at the task.
    cJSON **cases; // identities, by the worker's index
    size_t case_count, ended_before;
    char *input_hash;
    const cJSON *entered; // NULL in preparation
    double deadline;      // infinite in preparation
} Slot;

bool slot_start(Slot *slot, Error *err);

// Deals with whatever the worker has sent, and with its death or overrun. An error ends the run.
bool slot_attend(Slot *slot, Error *err);

// What it is doing, for the progress line. The caller frees it.
char *slot_activity(const Slot *slot);

// Kills a worker that is still there.
void slot_free(Slot *slot);
