// Ask the compiled schedule what it needs, let it prepare, and launch it.
#include "workloads/balance/portable/scheduled.h"

static bool ask_needs(Device *device, Scheduled *scheduled, ScheduleNeeds *needs, Error *err) {
    if (!device_ask(device, "measure", &scheduled->tiles, needs, sizeof *needs, err))
        return false;
    return (needs->blocks >= 1 && needs->blocks <= INT32_MAX && needs->scratch_bytes >= 0) ||
           FAIL(err, "the schedule asks for %lld blocks and %lld bytes", needs->blocks, needs->scratch_bytes);
}

bool scheduled_allocate(Device *device, Scheduled *scheduled, int resident_blocks, ScheduleNeeds *needs, Error *err) {
    const Task *task = &device->task;
    int longest = choice_get(device->choice, "LONGEST"), panel = MAX(choice_get(device->choice, "PANEL"), 1);
    if (longest < INT32_MAX && task->max_row > longest)
        return FAIL_AS(err, ERROR_SKIPPED, "it was compiled for rows of at most %d entries, and one has %lld", longest,
                       (long long)task->max_row);
    TilesArgument *tiles = &scheduled->tiles;
    *tiles = (TilesArgument){task->offsets, task->rows, task->nnz, resident_blocks, .error = device->error_word};
    scheduled->launch = (KernelLaunch){"run", resident_blocks, choice_get(device->choice, "BLOCK"),
                                       .slices = (int)ceil_div(task->dense_columns, panel)};
    if (!ask_needs(device, scheduled, needs, err))
        return false;
    tiles->scratch_bytes = round_up(needs->scratch_bytes, 16);
    size_t bytes = (size_t)(tiles->scratch_bytes * scheduled->launch.slices);
    return device_alloc(device, bytes, &tiles->scratch, err) && device_fill(device, tiles->scratch, 0, bytes, err);
}

bool scheduled_plan(Device *device, Scheduled *scheduled, Error *err) {
    int blocks_per_sm;
    ScheduleNeeds needs;
    if (!device_resident_blocks(device, "run", choice_get(device->choice, "BLOCK"), 0, &blocks_per_sm, err) ||
        !scheduled_allocate(device, scheduled, blocks_per_sm * device->gpu.sm_count, &needs, err))
        return false;
    KernelLaunch prepare = scheduled->launch;
    prepare.kernel = "prepare";
    prepare.blocks = MIN(needs.blocks, prepare.blocks);
    for (int phase = 0; phase < needs.phases; phase++)
        if (!device_launch(device, &prepare, (void *[]){&scheduled->tiles, &phase}, err))
            return false;
    if (needs.phases && !ask_needs(device, scheduled, &needs, err))
        return false;
    scheduled->launch.blocks = needs.blocks;
    return true;
}

bool scheduled_launch(Device *device, const Scheduled *scheduled, const void *work, Error *err) {
    return device_launch(device, &scheduled->launch, (void *[]){(void *)&scheduled->tiles, (void *)work}, err);
}

static bool plan(Device *device, Error *err) {
    return scheduled_plan(device, device->state, err);
}

static bool run(Device *device, const WorkArgument *work, Error *err) {
    return scheduled_launch(device, device->state, work, err);
}

const Variant scheduled_variant = {"scheduled_variant", "workloads/balance/portable/scheduled.c", sizeof(Scheduled),
                                   .plan = plan, .run = run};
