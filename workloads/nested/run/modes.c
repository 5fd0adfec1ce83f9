#include "workloads/nested/run/modes.h"

// Few threads at a time can win where they thrash the caches, and where a round has little to do.
static const GridShape SMALL_BLOCKS[] = {{128}, {64}, {128, 4}, {128, 2}, {0}};
static const GridShape LARGE_BLOCKS[] = {{1024}, {512}, {256}, {512, 1}, {256, 1}, {0}};
static const GridShape SHARED[] = {{128, 0, 32}, {64, 0, 32}, {128, 4, 32}, {128, 2, 32}, {0}};
// From each of these the search goes on to move the settings. Those of dtbl suit short iterations, long ones in short
// and in longer loops, few parents, many small pieces, and short loops that are alike.
static const GridShape GROUPS[] = {{256, 0, 16, 64, .own = 16, .slot = 128, .room = 512},
                                   {512, 0, 8, 32, .own = 8, .slot = 256, .room = 512, .registers = 32},
                                   {512, 0, 32, 128, .own = 4, .slot = 256, .room = 512, .registers = 40},
                                   {512, 0, 32, 128, .own = 64, .slot = 512, .room = 2048},
                                   {1024, 0, 4, 16, .own = 64, .slot = 256, .room = 4096, .registers = 32},
                                   {128, 0, 8, 128, .own = 2, .slot = 64, .room = 512},
                                   {0}};
static const GridShape NESTED_GROUPS[] = {
    {128, 0, 8, 32, .slot = 64, .room = 256}, {128, 0, 4, 16, .slot = 128, .room = 256}, {0}};
static const GridShape PIECES[] = {{128, 0, 16, 64},  {128, 0, 4, 16},  {256, 0, 8, 64},
                                   {256, 0, 32, 256}, {128, 0, 2, 256}, {0}};
// A launch-cost child is one block. In a list it is a piece for each warp.
static const GridShape ONE_BLOCK[] = {{CHILD_THREADS}, {CHILD_THREADS, 8}, {CHILD_THREADS, 4}, {CHILD_THREADS, 2}, {0}};
static const GridShape LISTED_BLOCK[] = {{CHILD_THREADS, 0, 32, 32},
                                         {CHILD_THREADS, 8, 32, 32},
                                         {CHILD_THREADS, 4, 32, 32},
                                         {CHILD_THREADS, 2, 32, 32},
                                         {0}};
static const GridShape NO_CHOICE[] = {{CHILD_THREADS}, {0}};

const Mode modes[] = {
    {"flat", "the parent thread loops", FAMILY_FLAT, ROLE_BASELINE, SMALL_BLOCKS},
    {"flat-warp", "the parent's warp runs its long loops together", FAMILY_FLAT, ROLE_BASELINE, SHARED, .shares = true},
    {"cdp", "a device-side kernel launch for each child", FAMILY_CDP, ROLE_BASELINE, SMALL_BLOCKS},
    {"cdp-warp", "one launch for the children of a warp", FAMILY_CDP, ROLE_BASELINE, SMALL_BLOCKS,
     .team_threads = WARP_THREADS},
    {"cdp-block", "one launch for the children of a block", FAMILY_CDP, ROLE_BASELINE, LARGE_BLOCKS,
     .team_threads = 256},
    {"dtbl", "children join the parents' resident kernel", FAMILY_DTBL, ROLE_CANDIDATE, GROUPS},
    {"dtbl-follow-up", "no kernel is eligible, so children wait for a follow-up launch", FAMILY_DTBL, ROLE_CANDIDATE,
     GROUPS, .follows_up = true},
    {"worklist", "parents append to a list, and a balanced kernel runs it, level by level", FAMILY_WORKLIST,
     ROLE_BASELINE, PIECES},
    {"ideal", "the same lists, recorded once and replayed", FAMILY_IDEAL, ROLE_BOUND, PIECES},
    {"host", "launch-cost only: the host launches each child into a stream", FAMILY_HOST, ROLE_BASELINE, NO_CHOICE},
    {"graph", "launch-cost only: a CUDA graph with a node for each child", FAMILY_GRAPH, ROLE_BASELINE, NO_CHOICE},
    {0},
};

Source runner_source(const Runner *runner, Strings *defines) {
    const Mode *mode = runner->mode;
    const Application *application = runner->scenario->application;
    const Job *job = runner->scenario->job;
    static const char *const files[] = {
        [FAMILY_FLAT] = "workloads/nested/modes/flat.cu",   [FAMILY_CDP] = "workloads/nested/modes/cdp.cu",
        [FAMILY_DTBL] = "workloads/nested/modes/dtbl.cu",   [FAMILY_WORKLIST] = "workloads/nested/modes/worklist.cu",
        [FAMILY_IDEAL] = "workloads/nested/modes/ideal.cu", [FAMILY_HOST] = "workloads/nested/modes/host.cu",
        [FAMILY_GRAPH] = "workloads/nested/modes/host.cu",
    };
    const char *file = runner_has_whole_blocks(runner) ? "workloads/nested/modes/dtbl_blocks.cu" : files[mode->family];
    Source source = {.files = {"workloads/nested/apps/loops.cuh", application->file, file},
                     .device_launches = mode->family == FAMILY_CDP};
    size_t first = defines->count;
    strings_add(defines, "DEPTH=%d", application->depth);
    strings_add(defines, "SHARES=%d", runner->share != NEVER || mode->shares);
    strings_add(defines, "TEAM=%u", MAX(mode->team_threads, 1));
    strings_add(defines, "FOLLOW_UP=%d", mode->follows_up);
    // This halves the work. A full static run compiles all, and so fills the cache for a run on a GPU.
    strings_add(defines, "TIMED_ONLY=%d", !job->gpu && job->options->quick);
    for (size_t i = first; i < defines->count; i++)
        source.defines[i - first] = defines->items[i];
    return source;
}

const Mode *mode_named(const char *name) {
    for (const Mode *mode = modes; mode->name; mode++)
        if (equal(mode->name, name))
            return mode;
    return NULL;
}

const GridShape *runner_shapes(const Runner *runner) {
    const Application *application = runner->scenario->application;
    const GridShape *shapes = runner->mode->shapes;
    if (application == &launch_cost_application && shapes->span)
        return runner_has_whole_blocks(runner) ? ONE_BLOCK : LISTED_BLOCK;
    return shapes == GROUPS && application->depth > 1 ? NESTED_GROUPS : shapes;
}
