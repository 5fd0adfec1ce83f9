// A runner: its kernels, its choice, and the launches of one repetition.
#include "workloads/nested/run/lists.h"
#include "workloads/nested/run/modes.h"
#include "workloads/nested/table/table.h"

enum { MOST_NODES = 16384 }; // of a graph; more take seconds to build

static Gpu *gpu_of(const Runner *runner) {
    return runner->scenario->job->gpu;
}

unsigned runner_shared_bytes(const Runner *runner, unsigned threads) {
    const Mode *mode = runner->mode;
    unsigned lists = (mode->team_threads > 0) + (runner->share != NEVER || mode->shares);
    unsigned room = runner->choice.shape.room;
    return lists * threads / WARP_THREADS * LIST_BYTES(runner->scenario->application->depth) +
           (room ? DTBL_TEAMS_BYTES(room, sizeof(Loop) + sizeof(unsigned)) : 0);
}

// Of the blocks that run children.
static unsigned child_threads(const Runner *runner) {
    return runner->mode->family == FAMILY_DTBL ? runner->choice.shape.threads : CHILD_THREADS;
}

const char *const form_suffixes[FORMS] = {"", "_counted", "_always", "_never", "_never_counted", "_40", "_32"};

Form runner_form(const Runner *runner) {
    if (runner->choice.threshold == NEVER && runner->parents[FORM_NEVER])
        return runner->counting ? FORM_NEVER_COUNTED : FORM_NEVER;
    bool always = runner->choice.threshold == 0 && runner->parents[FORM_ALWAYS];
    unsigned cap = runner->parents[FORM_32] ? runner->choice.shape.registers : 0;
    Form usual = cap == 32 ? FORM_32 : cap == 40 ? FORM_40 : FORM_TIMED;
    return runner->counting ? FORM_COUNTED : always ? FORM_ALWAYS : usual;
}

static bool find_kernels(Runner *runner, CUmodule module, const Binary *binary, const char *stem,
                         CUfunction kernels[FORMS], Error *err) {
    for (Form form = 0; form < FORMS; form++) {
        SCOPED_FREE char *name = xformat("%s%s", stem, form_suffixes[form]);
        if (binary_kernel(binary, name) && !module_kernel(gpu_of(runner), module, name, &kernels[form], err))
            return false;
    }
    return true;
}

static bool upload_constants(const Runner *runner, CUmodule module, Error *err) {
    const Text *constants = &runner->scenario->constants;
    CUdeviceptr on_device;
    return !constants->length || (CU(err, cuModuleGetGlobal, &on_device, NULL, module, "constants") &&
                                  gpu_upload(gpu_of(runner), on_device, constants->data, constants->length, err));
}

bool runner_open(Runner *runner, const Binary *binary, Error *err) {
    CUmodule module;
    ModeArgument *argument = &runner->argument;
    runner->arena.gpu = runner->room.gpu = gpu_of(runner);
    return arena_module(&runner->arena, binary, &module, err) && upload_constants(runner, module, err) &&
           find_kernels(runner, module, binary, "parents", runner->parents, err) &&
           find_kernels(runner, module, binary, "children", runner->children, err) &&
           arena_zeros(&runner->arena, sizeof(unsigned), &argument->piece_count, err) &&
           arena_alloc(&runner->arena, COUNT_SHARDS * sizeof(Counts) + sizeof(DtblCounts), &argument->counts, err) &&
           (runner->mode->family == FAMILY_DTBL
                ? table_open(&runner->arena, runner->scenario->job->options, 1, &argument->dtbl, err)
                : arena_zeros(&runner->arena, sizeof(unsigned), &argument->dtbl.error, err));
}

static void drop_graph(Runner *runner) {
    if (runner->graph)
        DRIVER(cuGraphExecDestroy)(runner->graph);
    runner->graph = NULL;
    runner->graph_kernels = 0;
}

void runner_free(Runner *runner) {
    arena_free(&runner->arena);
    arena_free(&runner->room);
    drop_graph(runner);
    free(runner->round_ends);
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

Arguments runner_arguments(const Runner *runner, unsigned round) {
    Arguments arguments = {runner->scenario->app, runner->argument};
    arguments.app.round = round;
    arguments.mode.has_rounds = runner->scenario->rounds > 1;
    if (runner->mode->family != FAMILY_CDP)
        arguments.mode.piece_count = 0;
    if (runner->counting)
        arguments.mode.dtbl.counts = arguments.mode.counts + COUNT_SHARDS * sizeof(Counts);
    return arguments;
}

// A kernel that has no other forms stands for them all.
static CUfunction kernel_of(const Runner *runner, const CUfunction kernels[FORMS]) {
    return kernels[runner_form(runner)] ? kernels[runner_form(runner)] : kernels[FORM_TIMED];
}

static bool launch(Runner *runner, Sequence *sequence, CUfunction kernels[FORMS], unsigned blocks, unsigned threads,
                   Arguments *arguments, Error *err) {
    Launch how = {kernel_of(runner, kernels), {blocks}, {threads}, runner_shared_bytes(runner, threads)};
    runner->graph_kernels += sequence->graph != NULL;
    return sequence_launch(sequence, &how, ARGUMENTS(&arguments->app, &arguments->mode, &arguments->pieces), err);
}

// As many threads as the choice says, or else all that can be resident. Those of dtbl must be.
static bool full_grid(const Runner *runner, const CUfunction kernels[FORMS], unsigned threads, unsigned *blocks,
                      Error *err) {
    GridShape shape = runner->choice.shape;
    int most;
    if (!gpu_resident_blocks(kernel_of(runner, kernels), (int)threads, runner_shared_bytes(runner, threads), &most,
                             err))
        return false;
    unsigned chosen = shape.blocks_per_sm ? MAX(shape.blocks_per_sm * shape.threads / threads, 1) : UINT32_MAX;
    bool must_fit = !shape.blocks_per_sm || runner->mode->family == FAMILY_DTBL;
    *blocks = (must_fit ? MIN(chosen, (unsigned)most) : chosen) * (unsigned)gpu_of(runner)->sm_count;
    return most || FAIL(err, "a block of %u threads does not fit an SM", threads);
}

bool runner_launch_parents(Runner *runner, Sequence *sequence, Arguments *arguments, Error *err) {
    GridShape shape = runner->choice.shape;
    bool serves = runner->mode->family == FAMILY_DTBL && !runner->mode->follows_up && !runner_is_flat(runner);
    int64_t threads = MAX(arguments->app.parents, (int64_t)arguments->mode.recorded << arguments->mode.lanes_log2);
    unsigned blocks = (unsigned)ceil_div(threads, shape.threads), most = UINT32_MAX;
    if ((serves || shape.blocks_per_sm) && !full_grid(runner, runner->parents, shape.threads, &most, err))
        return false;
    return launch(runner, sequence, runner->parents, serves ? most : MIN(blocks, most), shape.threads, arguments, err);
}

bool runner_launch_children(Runner *runner, Sequence *sequence, unsigned blocks, Arguments *arguments, Error *err) {
    runner->host_counts.kernels++;
    return (blocks || full_grid(runner, runner->children, child_threads(runner), &blocks, err)) &&
           launch(runner, sequence, runner->children, blocks, child_threads(runner), arguments, err);
}

// It is queued whether or not anything waits, which costs less than asking.
static bool launch_follow_up(Runner *runner, Sequence *sequence, Arguments *arguments, Error *err) {
    int waiting = 0;
    if (runner->watching &&
        !gpu_download(gpu_of(runner), &waiting, DTBL_WAITING(runner->argument.dtbl, 0), sizeof waiting, err))
        return false;

    runner->host_counts.follow_ups += waiting > 0;
    runner->host_counts.follow_up_slots += (unsigned)waiting;
    return runner_launch_children(runner, sequence, RESIDENT, arguments, err);
}

// In a graph the nodes have no edges, since the children are independent.
static bool append_children(Runner *runner, Sequence *sequence, Error *err) {
    Arguments arguments = runner_arguments(runner, 0);
    for (unsigned child = 0; child < runner->scenario->children; child++) {
        arguments.mode.recorded = child;
        if (!runner_launch_children(runner, &(Sequence){sequence->gpu, sequence->graph}, 1, &arguments, err))
            return false;
    }
    return true;
}

// Graphs have had overlapping kernels since CUDA 12.4. launch-cost asks what a plain launch takes.
bool runner_can_overlap(const Runner *runner) {
    const Gpu *gpu = gpu_of(runner);
    return sequence_can_overlap(&gpu->target) && gpu->driver_cuda >= 12040 && runner->mode->family != FAMILY_CDP &&
           !runner->scenario->children;
}

static bool append_repetition(Sequence *sequence, void *state, Error *err) {
    Runner *runner = state;
    sequence->overlap = runner_can_overlap(runner) && !runner->choice.shape.serial && !runner->counting;
    if (!scenario_begin(runner->scenario, sequence, err))
        return false;
    if (!mode_has_parents(runner->mode))
        return append_children(runner, sequence, err);
    if (runner->mode->family == FAMILY_WORKLIST)
        return worklist_append(runner, sequence, err);
    if (runner->mode->family == FAMILY_IDEAL)
        return ideal_append(runner, sequence, err);
    for (unsigned round = 0; round < runner->scenario->rounds; round++) {
        Arguments arguments = runner_arguments(runner, round);
        if (!runner_launch_parents(runner, sequence, &arguments, err) ||
            (runner->mode->follows_up && runner->choice.threshold != NEVER &&
             !launch_follow_up(runner, sequence, &arguments, err)))
            return false;
    }
    return true;
}

static bool launch_repetition(void *state, Error *err) {
    Runner *runner = state;
    if (!runner->graph || runner->counting)
        return append_repetition(&(Sequence){gpu_of(runner)}, runner, err);
    gpu_of(runner)->launch_count += runner->graph_kernels;
    return CU(err, cuGraphLaunch, runner->graph, gpu_of(runner)->stream);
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

bool runner_make_room(Runner *runner, uint64_t pieces, unsigned lists, Error *err) {
    if (pieces <= runner->argument.piece_capacity)
        return true;
    if (pieces > INT32_MAX)
        return FAIL_AS(err, ERROR_SKIPPED, "the children have over 2^31 blocks; raise --threshold");
    arena_free(&runner->room);
    runner->argument.piece_capacity = 0;
    if (!arena_alloc(&runner->room, lists * pieces * sizeof(Piece), &runner->argument.pieces, err))
        return false;
    runner->argument.piece_capacity = (unsigned)pieces;
    return true;
}

// A graph's kernels follow each other sooner than a stream's. It would fix CDP's limit on pending launches, though,
// and launch-cost asks what a plain launch takes.
static bool runs_as_graph(const Runner *runner) {
    Family family = runner->mode->family;
    const Scenario *scenario = runner->scenario;
    return family == FAMILY_GRAPH || (family != FAMILY_CDP && !scenario->children && scenario->rounds <= MOST_NODES);
}

// As many as a block has room for the pieces of. The census counts up to twice as many `pieces` as there are.
static unsigned pass_parents(const Runner *runner, uint64_t pieces) {
    const Scenario *scenario = runner->scenario;
    unsigned room = runner->choice.shape.room, parents = room / 2;
    double each = (double)pieces / scenario->app.parents / scenario->rounds;
    bool keeps = runner->choice.shape.own && !runner->mode->follows_up && scenario->application->depth == 1;
    while (keeps && parents > WARP_THREADS && each * parents > 2 * room)
        parents /= 2;
    return MAX(parents, WARP_THREADS);
}

bool runner_choose(Runner *runner, Choice choice, uint64_t blocks, Error *err) {
    const Mode *mode = runner->mode;
    Choice before = runner->choice;
    runner->choice = choice;
    runner->argument.threshold = choice.threshold;
    runner->argument.share = mode->shares ? choice.threshold : runner->share;
    runner->argument.share_lanes = mode->shares ? choice.shape.lanes : WARP_THREADS;
    runner->argument.block_lists = !choice.shape.warp_lists;
    runner->argument.pass_parents = pass_parents(runner, blocks);
    if (choice.shape.span) {
        runner->argument.lanes_log2 = (unsigned)__builtin_ctz(choice.shape.lanes);
        runner->argument.span_log2 = (unsigned)__builtin_ctz(choice.shape.span);
    }
    if (choice.shape.slot)
        runner->argument.teams =
            (DtblTeamShape){runner->argument.lanes_log2, choice.shape.own,
                            (unsigned)__builtin_ctz(choice.shape.slot / choice.shape.lanes), choice.shape.room};
    drop_graph(runner);
    if (mode->family == FAMILY_GRAPH && runner->scenario->children > MOST_NODES)
        return FAIL_AS(err, ERROR_SKIPPED, "a graph of over %d nodes takes seconds to build", MOST_NODES);
    return (!mode->team_threads || runner_make_room(runner, blocks, 1, err)) &&
           (mode->family != FAMILY_WORKLIST || worklist_choose(runner, blocks, err)) &&
           (mode->family != FAMILY_IDEAL || ideal_choose(runner, before, blocks, err)) &&
           (!runs_as_graph(runner) || sequence_record(gpu_of(runner), append_repetition, runner, &runner->graph, err));
}
