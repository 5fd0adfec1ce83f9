// The host side of any schedule under reduce.cu, as a variant and as steps for variants that build on one.
#pragma once

#include "workloads/balance/portable/variant.h"

extern const Variant scheduled_variant;

typedef struct {
    TilesArgument tiles;
    KernelLaunch launch;
} Scheduled;

// Gives the schedule its scratch for the task's rows as tiles, over at most `resident_blocks`. Its `launch` is that
// many blocks of the kernel `run`.
bool scheduled_allocate(Device *device, Scheduled *scheduled, int resident_blocks, ScheduleNeeds *needs, Error *err);

// The same for all the blocks that the GPU holds, and then the schedule's set-up, after which `launch` is its grid.
bool scheduled_plan(Device *device, Scheduled *scheduled, Error *err);

// `work` is the kernel's second argument.
bool scheduled_launch(Device *device, const Scheduled *scheduled, const void *work, Error *err);
