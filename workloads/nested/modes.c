#include "workloads/nested/modes.h"

#include "workloads/nested/table.h"

// Few threads at a time can win where they thrash the caches, and where a round has little to do.
static const GridShape SMALL_BLOCKS[] = {{128}, {64}, {128, 4}, {128, 2}, {0}};
static const GridShape LARGE_BLOCKS[] = {{1024}, {512}, {256}, {512, 1}, {256, 1}, {0}};
static const GridShape RESIDENT[] = {{CHILD_THREADS}, {CHILD_THREADS, 8}, {CHILD_THREADS, 4}, {CHILD_THREADS, 2}, {0}};
static const GridShape NO_CHOICE[] = {{CHILD_THREADS}, {0}};

const Mode modes[] = {
    {"flat", "the parent thread loops", FAMILY_FLAT, ROLE_BASELINE, SMALL_BLOCKS},
    {"flat-warp", "the parent's warp runs its long loops together", FAMILY_FLAT, ROLE_BASELINE, SMALL_BLOCKS,
     .shares = true},
    {"cdp", "a device-side kernel launch for each child", FAMILY_CDP, ROLE_BASELINE, SMALL_BLOCKS},
    {"cdp-warp", "one launch for the children of a warp", FAMILY_CDP, ROLE_BASELINE, SMALL_BLOCKS,
     .team_threads = WARP_THREADS},
    {"cdp-block", "one launch for the children of a block", FAMILY_CDP, ROLE_BASELINE, LARGE_BLOCKS,
     .team_threads = 256},
    {"dtbl", "children join the parents' resident kernel", FAMILY_DTBL, ROLE_CANDIDATE, RESIDENT},
    {"dtbl-follow-up", "no kernel is eligible, so children wait for a follow-up launch", FAMILY_DTBL, ROLE_CANDIDATE,
     RESIDENT, .follows_up = true},
    {"ideal", "recorded children replayed as prebuilt grids, level by level", FAMILY_IDEAL, ROLE_BOUND, SMALL_BLOCKS},
    {"host", "launch-cost only: the host launches each child into a stream", FAMILY_HOST, ROLE_BASELINE, NO_CHOICE},
    {"graph", "launch-cost only: a CUDA graph with a node for each child", FAMILY_GRAPH, ROLE_BASELINE, NO_CHOICE},
    {0},
};

Source runner_source(const Runner *runner, Strings *defines) {
    const Mode *mode = runner->mode;
    const Application *application = runner->scenario->application;
    const Job *job = runner->scenario->job;
    static const char *const files[] = {
        [FAMILY_FLAT] = "workloads/nested/modes/flat.cu",
        [FAMILY_CDP] = "workloads/nested/modes/cdp.cu",
        [FAMILY_DTBL] = "workloads/nested/modes/dtbl.cu",
        [FAMILY_IDEAL] = "workloads/nested/modes/ideal.cu",
    };
    Source source = {.files = {"workloads/nested/loops.cuh", application->file, files[MIN(mode->family, FAMILY_IDEAL)]},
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

unsigned mode_shared_bytes(const Mode *mode, const Application *application, bool shares, unsigned threads) {
    return ((mode->team_threads > 0) + (shares || mode->shares)) * threads / WARP_THREADS *
           LIST_BYTES(application->depth);
}

static Gpu *gpu_of(const Runner *runner) {
    return runner->scenario->job->gpu;
}

static unsigned shared_bytes(const Runner *runner, unsigned threads) {
    return mode_shared_bytes(runner->mode, runner->scenario->application, runner->share != NEVER, threads);
}

static bool find_kernels(Runner *runner, CUmodule module, const char *name, CUfunction kernels[2], Error *err) {
    SCOPED_FREE char *counted = xformat("%s_counted", name);
    return module_kernel(gpu_of(runner), module, name, &kernels[0], err) &&
           module_kernel(gpu_of(runner), module, counted, &kernels[1], err);
}

static bool open_dtbl(Runner *runner, Error *err) {
    for (int i = 0; i < 2; i++) {
        int blocks;
        if (!gpu_resident_blocks(runner->mode->follows_up ? runner->children[i] : runner->parents[i], CHILD_THREADS,
                                 shared_bytes(runner, CHILD_THREADS), &blocks, err))
            return false;
        runner->resident_blocks[i] = (unsigned)blocks;
    }
    return table_open(&runner->arena, runner->scenario->job->options, 1, &runner->argument.dtbl, err);
}

bool runner_open(Runner *runner, const Binary *binary, Error *err) {
    CUmodule module;
    bool has_children = binary_kernel(binary, "children") != NULL;
    ModeArgument *argument = &runner->argument;
    runner->arena.gpu = gpu_of(runner);
    return arena_module(&runner->arena, binary, &module, err) &&
           find_kernels(runner, module, "parents", runner->parents, err) &&
           (!has_children || find_kernels(runner, module, "children", runner->children, err)) &&
           arena_zeros(&runner->arena, sizeof(unsigned), &argument->piece_count, err) &&
           arena_alloc(&runner->arena, COUNT_SHARDS * sizeof(Counts) + sizeof(DtblCounts), &argument->counts, err) &&
           (runner->mode->family == FAMILY_DTBL
                ? open_dtbl(runner, err)
                : arena_zeros(&runner->arena, sizeof(unsigned), &argument->dtbl.error, err));
}

void runner_free(Runner *runner) {
    arena_free(&runner->arena);
    if (runner->graph)
        DRIVER(cuGraphExecDestroy)(runner->graph);
    free(runner->levels);
}

bool runner_check_error(Runner *runner, Error *err) {
    unsigned code;
    const Dtbl *dtbl = &runner->argument.dtbl;
    if (runner->mode->family == FAMILY_DTBL)
        return table_check(gpu_of(runner), dtbl, 1, err);
    if (!gpu_download(gpu_of(runner), &code, dtbl->error, sizeof code, err) ||
        (code && !gpu_fill(gpu_of(runner), dtbl->error, 0, sizeof code, err)))
        return false;
    return !code || FAIL(err, "%s",
                         code == LAUNCH_REFUSED ? "the device runtime refused a launch; raise --threshold"
                                                : "more child blocks were launched than were counted");
}

// What one kernel gets: the counted kernels count, and `ideal` records only while it has somewhere to.
typedef struct {
    App app;
    ModeArgument mode;
    CUdeviceptr pieces;
} Arguments;

static Arguments arguments_for(const Runner *runner, unsigned round, bool recording) {
    Arguments arguments = {runner->scenario->app, runner->argument};
    arguments.app.round = round;
    if (runner->mode->family != FAMILY_CDP && !recording)
        arguments.mode.piece_count = 0;
    if (runner->counting)
        arguments.mode.dtbl.counts = arguments.mode.counts + COUNT_SHARDS * sizeof(Counts);
    return arguments;
}

static bool launch(Runner *runner, CUfunction kernels[2], unsigned blocks, unsigned threads, Arguments *arguments,
                   Error *err) {
    Launch how = {kernels[runner->counting], {blocks}, {threads}, shared_bytes(runner, threads)};
    return gpu_launch(gpu_of(runner), &how, ARGUMENTS(&arguments->app, &arguments->mode, &arguments->pieces), err);
}

static unsigned resident_grid(const Runner *runner) {
    unsigned most = runner->resident_blocks[runner->counting], chosen = runner->choice.shape.blocks_per_sm;
    return (chosen ? MIN(chosen, most) : most) * (unsigned)gpu_of(runner)->sm_count;
}

static bool launch_parents(Runner *runner, Arguments *arguments, Error *err) {
    GridShape shape = runner->choice.shape;
    unsigned blocks = (unsigned)ceil_div(arguments->app.parents, shape.threads);
    if (runner->mode->family == FAMILY_DTBL && !runner->mode->follows_up)
        blocks = resident_grid(runner);
    else if (shape.blocks_per_sm)
        blocks = MIN(blocks, shape.blocks_per_sm * (unsigned)gpu_of(runner)->sm_count);
    return launch(runner, runner->parents, blocks, shape.threads, arguments, err);
}

static bool launch_pieces(Runner *runner, unsigned first, unsigned count, Arguments *arguments, Error *err) {
    arguments->pieces = runner->argument.pieces + first * sizeof(Piece);
    runner->host_counts.kernels++;
    return launch(runner, runner->children, count, CHILD_THREADS, arguments, err);
}

// It is queued whether or not anything waits, which costs less than asking.
static bool launch_follow_up(Runner *runner, Arguments *arguments, Error *err) {
    int waiting = 0;
    if (runner->watching &&
        !gpu_download(gpu_of(runner), &waiting, DTBL_WAITING(runner->argument.dtbl, 0), sizeof waiting, err))
        return false;

    runner->host_counts.follow_ups += waiting > 0;
    runner->host_counts.follow_up_slots += (unsigned)waiting;
    return launch(runner, runner->children, resident_grid(runner), CHILD_THREADS, arguments, err);
}

static bool launch_rounds(Runner *runner, Error *err) {
    size_t level = 0;
    for (unsigned round = 0; round < runner->scenario->rounds; round++) {
        Arguments arguments = arguments_for(runner, round, false);
        if (!launch_parents(runner, &arguments, err) ||
            (runner->mode->follows_up && !launch_follow_up(runner, &arguments, err)))
            return false;
        for (; level < runner->level_count && runner->levels[level].round == round; level++)
            if (!launch_pieces(runner, runner->levels[level].first_piece, runner->levels[level].pieces, &arguments,
                               err))
                return false;
    }
    return true;
}

static bool launch_repetition(void *state, Error *err) {
    Runner *runner = state;
    if (!scenario_begin(runner->scenario, err))
        return false;
    if (mode_has_parents(runner->mode))
        return launch_rounds(runner, err);
    if (runner->graph)
        return CU(err, cuGraphLaunch, runner->graph, gpu_of(runner)->stream);
    Arguments arguments = arguments_for(runner, 0, false);
    for (unsigned child = 0; child < runner->scenario->children; child++)
        if (!launch_pieces(runner, child, 1, &arguments, err))
            return false;
    return true;
}

static bool poison(void *state, Error *err) {
    return scenario_poison(((Runner *)state)->scenario, err);
}

static bool reset(void *state, Error *err) {
    Runner *runner = state;
    return scenario_reset(runner->scenario, err) &&
           gpu_fill(gpu_of(runner), runner->argument.piece_count, 0, sizeof(unsigned), err);
}

static bool verify(void *state, Error *err) {
    return runner_check_error(state, err) && scenario_verify(((Runner *)state)->scenario, err);
}

static bool audit(void *state, Error *err) {
    return runner_check_error(state, err);
}

Contender runner_contender(Runner *runner) {
    // launch-cost asks what a launch costs, and a flat mode makes none.
    bool is_floor = runner->scenario->application == &launch_cost_application && runner->mode->family == FAMILY_FLAT;
    return (Contender){runner->c,
                       runner,
                       poison,
                       reset,
                       launch_repetition,
                       verify,
                       .audit = audit,
                       .role = is_floor ? ROLE_BOUND : runner->mode->role,
                       .host_driven = !mode_has_parents(runner->mode)};
}

// Runs the scenario once, a level at a time, and keeps each level's children as a grid.
static bool record_levels(Runner *runner, Error *err) {
    free(runner->levels);
    runner->levels = NULL;
    runner->level_count = 0;
    if (!reset(runner, err) || !scenario_begin(runner->scenario, err))
        return false;
    unsigned launched = 0, recorded = 0;
    for (unsigned round = 0; round < runner->scenario->rounds; round++) {
        Arguments arguments = arguments_for(runner, round, true);
        if (!launch_parents(runner, &arguments, err))
            return false;
        for (;; launched = recorded) {
            if (!gpu_download(gpu_of(runner), &recorded, arguments.mode.piece_count, sizeof recorded, err))
                return false;
            if (recorded > arguments.mode.piece_capacity)
                return runner_check_error(runner, err);
            if (recorded == launched)
                break;
            *PUSH(runner->levels, runner->level_count) = (Level){round, launched, recorded - launched};
            if (!launch_pieces(runner, launched, recorded - launched, &arguments, err))
                return false;
        }
    }
    return true;
}

static bool upload_children(Runner *runner, Error *err) {
    unsigned children = runner->scenario->children;
    SCOPED_FREE Piece *pieces = xcalloc(children, sizeof *pieces);
    for (unsigned child = 0; child < children; child++)
        pieces[child].loop = (Loop){CHILD_THREADS, child};
    return gpu_upload(gpu_of(runner), runner->argument.pieces, pieces, children * sizeof *pieces, err);
}

static void graph_release(CUgraph *graph) {
    if (*graph)
        DRIVER(cuGraphDestroy)(*graph);
}

// The nodes have no edges, since the children are independent.
static bool build_graph(Runner *runner, Error *err) {
    enum { MOST_NODES = 16384 };
    if (runner->scenario->children > MOST_NODES)
        return FAIL_AS(err, ERROR_SKIPPED, "a graph of over %d nodes takes seconds to build", MOST_NODES);
    SCOPED(graph_release) CUgraph graph = NULL;
    Arguments arguments = arguments_for(runner, 0, false);
    CUDA_KERNEL_NODE_PARAMS node = {runner->children[0],
                                    1,
                                    1,
                                    1,
                                    CHILD_THREADS,
                                    1,
                                    1,
                                    shared_bytes(runner, CHILD_THREADS),
                                    ARGUMENTS(&arguments.app, &arguments.mode, &arguments.pieces)};
    if (!CU(err, cuGraphCreate, &graph, 0))
        return false;
    for (unsigned child = 0; child < runner->scenario->children; child++) {
        CUgraphNode added;
        arguments.pieces = runner->argument.pieces + child * sizeof(Piece);
        if (!CU(err, cuGraphAddKernelNode, &added, graph, NULL, 0, &node))
            return false;
    }
    return CU(err, cuGraphInstantiate, &runner->graph, graph, 0);
}

static bool make_room_for_pieces(Runner *runner, uint64_t blocks, Error *err) {
    if (blocks <= runner->argument.piece_capacity)
        return true;
    if (blocks > INT32_MAX)
        return FAIL_AS(err, ERROR_SKIPPED, "the children have over 2^31 blocks; raise --threshold");
    if (!arena_alloc(&runner->arena, blocks * sizeof(Piece), &runner->argument.pieces, err))
        return false;
    runner->argument.piece_capacity = (unsigned)blocks;
    return true;
}

bool runner_choose(Runner *runner, Choice choice, uint64_t blocks, Error *err) {
    const Mode *mode = runner->mode;
    bool recorded = runner->choice.shape.threads && runner->choice.threshold == choice.threshold;
    runner->choice = choice;
    runner->argument.threshold = choice.threshold;
    runner->argument.share = mode->shares ? choice.threshold : runner->share;
    if (!mode->team_threads && mode->family < FAMILY_IDEAL)
        return true;
    if (!make_room_for_pieces(runner, blocks, err))
        return false;
    if (mode->family == FAMILY_IDEAL)
        return recorded || record_levels(runner, err);
    return mode_has_parents(mode) || recorded ||
           (upload_children(runner, err) && (mode->family != FAMILY_GRAPH || build_graph(runner, err)));
}
