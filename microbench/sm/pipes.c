#include "microbench/sm/pipes.h"

#include "base/host.h"

#include <math.h>

enum {
    HALF_WARPS = PROBE_WARPS / 2,
    FIRST_REPEATS = 8,
    LOOP_CYCLES = 60000,
    MAX_LOOP_EXTRAS = 10,
    LEAST_GROUP = 8,
    MAX_LOOPS = 160,
};
static const double shared_above = 0.7, least_margin = 0.2;

typedef struct {
    const Form *form;   // as the catalog has it
    const Probe *probe; // of that form, or of its interleaved one
    bool whole;         // ptxas made the same steps of it here as in the probe
    int repeats;        // 0 until it has been run alone
    double cycles;      // of that run
} Loop;

// One kernel: the loops that stand for pipes, and then some of the opcodes.
typedef struct PipeGroup {
    Loop loops[MAX_LOOPS];
    size_t count;
    Binary binary;
    CUfunction kernel;
    bool built;
    Error error;
} Group;

double pipe_sharing(double first_cycles, double second_cycles, double issue_cycles, double together_cycles) {
    double least = fmax(fmax(first_cycles, second_cycles), issue_cycles), sum = first_cycles + second_cycles;
    return sum < 1.4 * least ? NAN : (together_cycles - least) / (sum - least);
}

const char *pipe_shared(const cJSON *sharing, const char *except) {
    const cJSON *most = NULL, *share = NULL;
    double next = 0;
    cJSON_ArrayForEach (share, sharing) {
        if (except && equal(share->string, except))
            continue;
        bool leads = !most || share->valuedouble > most->valuedouble;
        next = fmax(next, leads && most ? most->valuedouble : leads ? 0 : share->valuedouble);
        most = leads ? share : most;
    }
    return most && most->valuedouble > fmax(shared_above, next + least_margin) ? most->string : NULL;
}

static bool stands_for_pipe(const Form *form) {
    return equal(form->class_name, "pipe");
}

static double loop_instructions(const Loop *loop, const char *stem) {
    return probe_pair_steps(loop->probe->form) * opcodes_count(loop->probe->chain.opcodes, stem);
}

static bool is_whole(const Loop *loop, const cJSON *opcodes) {
    return opcodes_count(opcodes, loop->form->name) >= loop_instructions(loop, loop->form->name) &&
           opcodes_count(opcodes, NULL) <= loop_instructions(loop, NULL) + MAX_LOOP_EXTRAS;
}

static void build_group(size_t index, void *state) {
    const Pipes *pipes = state;
    Group *group = &pipes->groups[index];
    const char *arch = pipes->bench->job->target->arch;
    const Form *forms[MAX_LOOPS];
    ChainKind chains[MAX_LOOPS];
    for (size_t i = 0; i < group->count; i++) {
        forms[i] = group->loops[i].probe->form;
        chains[i] = group->loops[i].probe->kind;
    }
    Text ptx = {0};
    probe_write_header(&ptx, pipes->bench->probes.version.text, arch);
    probe_write_pairs(&ptx, "pairs", forms, chains, group->count);
    group->binary.ptx = text_take(&ptx);
    SCOPED(sass_free) Sass sass = {0};
    group->built = assemble_ptx(&(Assembly){arch, 3}, &group->binary, &group->error) &&
                   sass_of_binary(&group->binary, &sass, &group->error);
    SCOPED_JSON cJSON *found = group->built ? timed_loops(sass_kernel(&sass, "pairs")) : NULL;
    for (size_t i = 0; i < group->count && (size_t)cJSON_GetArraySize(found) == group->count; i++)
        group->loops[i].whole = is_whole(&group->loops[i], cJSON_GetArrayItem(found, (int)i));
}

// The loop of a probe that can have one; otherwise one with no form.
static Loop loop_of(Bench *bench, const Probe *probe) {
    const Form *form = probe->form;
    if (!probe->chain.verified || form->interleaved || form->threads || form->expect || form->pipe ||
        probe != bench_probe(bench, form))
        return (Loop){0};
    const Probe *wide = bench_interleaved(bench, form);
    return (Loop){form, wide ? wide : probe};
}

bool pipes_build(Pipes *pipes, Error *err) {
    const Probes *probes = &pipes->bench->probes;
    size_t opcodes = 0, dealt = 0;
    for (size_t i = 0; i < probes->probe_count; i++)
        opcodes += loop_of(pipes->bench, &probes->probes[i]).form && !stands_for_pipe(probes->probes[i].form);
    pipes->group_count = (size_t)MIN(host_cores(), ceil_div((int64_t)opcodes, LEAST_GROUP));
    pipes->groups = xcalloc(pipes->group_count + 1, sizeof(Group));
    for (size_t i = 0; i < probes->probe_count && opcodes; i++) {
        Loop loop = loop_of(pipes->bench, &probes->probes[i]);
        size_t chosen = loop.form && !stands_for_pipe(loop.form) ? dealt++ % pipes->group_count : SIZE_MAX;
        for (size_t g = 0; g < pipes->group_count && loop.form; g++)
            if ((chosen == SIZE_MAX || g == chosen) && pipes->groups[g].count < MAX_LOOPS)
                pipes->groups[g].loops[pipes->groups[g].count++] = loop;
    }
    parallel_for(pipes->group_count, build_group, pipes);
    for (const Group *group = pipes->groups; group < pipes->groups + pipes->group_count; group++) {
        if (!group->built) {
            *err = group->error;
            return false;
        }
    }
    return true;
}

void pipes_free(Pipes *pipes) {
    for (size_t i = 0; i < pipes->group_count; i++)
        binary_free(&pipes->groups[i].binary);
    free(pipes->groups);
}

// NULL where it has no whole one.
static Loop *find_loop(const Pipes *pipes, const Form *form, Group **group) {
    for (*group = pipes->groups; *group < pipes->groups + pipes->group_count; ++*group)
        for (Loop *loop = (*group)->loops; loop < (*group)->loops + (*group)->count; loop++)
            if (loop->form == form && loop->whole)
                return loop;
    return NULL;
}

bool pipes_can_test(const Pipes *pipes, const Form *form) {
    return find_loop(pipes, form, &(Group *){0});
}

// The shorter of two runs, of which the first also fills the instruction caches. `second` may be NULL.
static bool time_pair(Bench *bench, Group *group, const Loop *first, const Loop *second, double *cycles, Error *err) {
    Gpu *gpu = bench->job->gpu;
    CUmodule module = NULL;
    if (!group->kernel && !(arena_module(&bench->arena, &group->binary, &module, err) &&
                            module_kernel(gpu, module, "pairs", &group->kernel, err)))
        return false;
    unsigned lower = probe_pair_choice((size_t)(first - group->loops), first->repeats);
    unsigned upper = second ? probe_pair_choice((size_t)(second - group->loops), second->repeats)
                            : probe_pair_choice(group->count, 0);
    Launch launch = {group->kernel, {1}, {MAX_BLOCK_THREADS}, PROBE_SHARED_BYTES};
    *cycles = INFINITY;
    for (int run = 0; run < 2; run++) {
        ClockReadings warps[PROBE_WARPS];
        if (!bench_clear(bench, first->form, err) ||
            !gpu_launch(gpu, &launch, ARGUMENTS(&bench->slots, &bench->clocks, &bench->global, &lower, &upper), err) ||
            !gpu_download(gpu, warps, bench->clocks, sizeof warps, err))
            return false;
        ClockReadings span = warps_span(warps, second ? PROBE_WARPS : HALF_WARPS);
        *cycles = fmin(*cycles, (double)(span.short_end - span.short_start));
    }
    return true;
}

// Gives every loop about the same time alone, at which sharing shows best.
static bool calibrate(Bench *bench, Group *group, Loop *loop, Error *err) {
    if (loop->repeats)
        return true;
    loop->repeats = FIRST_REPEATS;
    if (!time_pair(bench, group, loop, NULL, &loop->cycles, err))
        return false;
    loop->repeats = (int)fmin((1 << PAIR_REPEAT_BITS) - 1, ceil(FIRST_REPEATS * LOOP_CYCLES / loop->cycles));
    return time_pair(bench, group, loop, NULL, &loop->cycles, err);
}

// On one scheduler, which issues one in each cycle.
static double issued(const Loop *loop, const char *stem) {
    return loop_instructions(loop, stem) * loop->repeats * HALF_WARPS / SCHEDULERS;
}

// Fills `sharing` by pipe, with those that can be told, and gives the opcode's interval in its loop alone.
static bool measure_sharing(const Pipes *pipes, const Form *form, cJSON *sharing, double *interval, Error *err) {
    Group *group = NULL;
    Loop *loop = find_loop(pipes, form, &group);
    *interval = NAN;
    for (size_t i = 0; loop && i < group->count; i++) {
        Loop *other = &group->loops[i];
        double cycles = 0;
        if (!other->whole || !stands_for_pipe(other->form))
            continue;
        if (!calibrate(pipes->bench, group, loop, err) || !calibrate(pipes->bench, group, other, err) ||
            !time_pair(pipes->bench, group, loop, other, &cycles, err))
            return false;
        double share = pipe_sharing(loop->cycles, other->cycles, issued(loop, NULL) + issued(other, NULL), cycles);
        if (!isnan(share))
            json_set_number(sharing, strchr(other->form->name, '/') + 1, round(100 * share) / 100);
        *interval = loop->cycles / issued(loop, form->name);
    }
    return true;
}

bool pipes_describe(Pipes *pipes, const Form *form, cJSON *metrics, Error *err) {
    const Form *helper = bench_helper(pipes->bench, form);
    SCOPED_JSON cJSON *sharing = cJSON_CreateObject(), *helper_sharing = cJSON_CreateObject();
    double interval = NAN, helper_interval = NAN;
    if (!measure_sharing(pipes, form, sharing, &interval, err) ||
        (helper && !measure_sharing(pipes, helper, helper_sharing, &helper_interval, err)))
        return false;
    const char *helper_pipe = pipe_shared(helper_sharing, NULL);
    const char *pipe = form->pipe ? form->pipe : pipe_shared(sharing, helper_pipe);
    // The two take turns with each other as well, so their intervals add up.
    if (!pipe && helper_pipe && json_number(sharing, helper_pipe) > shared_above && interval > 1.8 * helper_interval) {
        pipe = helper_pipe;
        json_set_rounded(metrics, "issue_cycles", interval - helper_interval, 2);
        json_set_text(metrics, "issue_bound", "exact");
    }
    json_set(metrics, "pipe", pipe ? cJSON_CreateString(pipe) : cJSON_CreateNull());
    if (pipe)
        json_set_text(metrics, "pipe_source", form->pipe ? "named" : "measured");
    if (sharing->child)
        json_set(metrics, "pipe_sharing", cJSON_Duplicate(sharing, true));
    return true;
}
