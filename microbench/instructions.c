// What does one PTX instruction cost?
//
// Latency is the slope between a short and a long chain of dependent steps in one warp, so the clock reads and the loop
// cancel. The issue interval is the same slope with the SM full of warps, whose chains are independent of each other.
// The main bias is ptxas, which folds chains; a form gets a number only if its SASS passes the checker.
//
// After Arafa et al., "Low Overhead Instruction Latency Characterization for NVIDIA GPGPUs", arXiv 1905.08778.
#include "microbench/instructions.h"

#include "base/file.h"
#include "base/hash.h"
#include "gpu/arena.h"
#include "gpu/monitor.h"
#include "measure/statistics.h"
#include "measure/timer.h"
#include "microbench/modules.h"
#include "microbench/probe.h"

#include <math.h>
#include <stdio.h>

enum {
    SCHEDULERS = 4,  // in an SM, from Volta on
    WARM_ROUNDS = 2, // fill the instruction caches
    LATENCY_SAMPLES = 9,
    ISSUE_SAMPLES = 3,
    ISSUE_CYCLES = 16384, // the least that the short chain would take alone, with its repeats
    MIN_REPEATS = 4,
    MAX_REPEATS = 64,
};

bool class_selected(const Options *options, const char *class_name) {
    bool own_forms = json_flag(options->given, "ptx") || json_flag(options->given, "catalog");
    return option_has(options, "class", class_name) && (!own_forms || json_flag(options->given, "class"));
}

// The user's forms: from the text of their catalog, or NULL, and from --ptx.
static bool read_own_forms(const Options *options, const cJSON *text, Catalog *own, Error *err) {
    if (text && !catalog_parse(own, text->valuestring, err))
        return FAIL_IN(err, "%s", json_text(options->axes, "catalog"));
    const cJSON *snippet = NULL;
    cJSON_ArrayForEach (snippet, option_list(options, "ptx")) {
        if (!catalog_add_snippet(own, snippet->valuestring, err)) {
            err->kind = ERROR_USAGE;
            return FAIL_IN(err, "--ptx");
        }
    }
    return true;
}

static const Form *find_form(const Catalog *first, const Catalog *second, const char *name) {
    const Form *form = catalog_find(first, name);
    return form ? form : catalog_find(second, name);
}

static bool check_own_forms(const Options *options, const Catalog *own, const Catalog *built_in, Error *err) {
    for (const Form *form = own->forms; form && form < own->forms + own->count; form++) {
        const Form *helper = form->helper ? find_form(own, built_in, form->helper) : NULL;
        if (form->helper && (!helper || (helper->helper && !helper->built_in)))
            return FAIL(err, "%s: the helper %s must be a built-in form, or one with no helper of its own", form->name,
                        form->helper);
        const Form *twin = catalog_find(built_in, form->name);
        if (twin && equal(twin->class_name, form->class_name) && class_selected(options, twin->class_name))
            return FAIL(err, "%s is a built-in form too; add a tag, as in %s/mine", form->name, form->name);
    }
    return true;
}

// `spec` is copied.
static void plan_forms(Plan *plan, const Options *options, const Catalog *catalog, const cJSON *spec) {
    const cJSON *opt = NULL;
    cJSON_ArrayForEach (opt, option_list(options, "opt")) {
        PlannedJob *job = NULL;
        for (size_t i = 0; i < catalog->count; i++) {
            const Form *form = &catalog->forms[i];
            if (form->built_in && !class_selected(options, form->class_name))
                continue;
            if (!job)
                job = plan_job(plan, NULL, json_set_integer(cJSON_Duplicate(spec, true), "opt", opt->valueint),
                               (double)catalog->count);
            plan_case(job, form->class_name, form->name, "cycles",
                      json_set_integer(cJSON_CreateObject(), "opt", opt->valueint));
        }
    }
}

bool instructions_plan(Plan *plan, const Options *options, Error *err) {
    SCOPED(catalog_free) Catalog built_in = catalog_built_in();
    SCOPED(catalog_free) Catalog own = {0};
    SCOPED_JSON cJSON *spec = cJSON_CreateObject();
    plan_forms(plan, options, &built_in, spec);

    // The worker gets the text and not the path, which may be a pipe.
    if (json_get(options->axes, "catalog")) {
        SCOPED(text_free) Text text = {0};
        if (!file_read_text(json_text(options->axes, "catalog"), &text, err))
            return false;
        json_set_text(spec, "catalog", text_string(&text));
    }
    if (!read_own_forms(options, json_get(spec, "catalog"), &own, err) ||
        !check_own_forms(options, &own, &built_in, err))
        return false;
    plan_forms(plan, options, &own, json_set_flag(spec, "own", true));
    return true;
}

typedef struct {
    Job *job;
    Catalog built_in, own, interleaved;
    Probes probes;
    Arena arena;
    CUmodule *modules; // loaded at first use
    CUdeviceptr slots, clocks, global;
    double sm_mhz;
} Bench;

static void bench_free(Bench *bench) {
    if (bench->job->gpu)
        arena_free(&bench->arena);
    free((void *)bench->modules);
    probes_free(&bench->probes);
    catalog_free(&bench->built_in);
    catalog_free(&bench->own);
    catalog_free(&bench->interleaved);
}

static bool load_kernel(Bench *bench, const Probe *probe, CUfunction *kernel, Error *err) {
    CUmodule *module = &bench->modules[probe->module];
    return (*module || arena_module(&bench->arena, &bench->probes.modules[probe->module], module, err)) &&
           module_kernel(bench->job->gpu, *module, probe->kernel, kernel, err);
}

static bool check_steady(Bench *bench, Error *err) {
    uint64_t first = 0, last = 0;
    return gpu_download(bench->job->gpu, &first, bench->slots + probe_slot_offset('x', false), sizeof first, err) &&
           gpu_download(bench->job->gpu, &last, bench->slots + probe_slot_offset('x', true), sizeof last, err) &&
           (first == last || FAIL_AS(err, ERROR_WRONG, "x should stay at %#llx, but ended as %#llx",
                                     (unsigned long long)first, (unsigned long long)last));
}

// The cycles that the long chain adds, from the first warp's start to the last warp's end.
static double added_cycles(const ClockReadings *warps, int count) {
    ClockReadings span = warps[0];
    for (int w = 1; w < count; w++)
        span = (ClockReadings){MIN(span.short_start, warps[w].short_start), MAX(span.short_end, warps[w].short_end),
                               MIN(span.long_start, warps[w].long_start), MAX(span.long_end, warps[w].long_end)};
    return clock_growth(&span);
}

static int added_steps(const Form *form) {
    return form->steps * (LONG_TO_SHORT - 1);
}

// Fills `samples` with the cycles per step of a block of `threads`.
static bool sample_steps(Bench *bench, const Probe *probe, int threads, int repeats, double *samples, int count,
                         Error *err) {
    Gpu *gpu = bench->job->gpu;
    Launch launch = {.grid = {(unsigned)MAX(probe->form->cluster, 1)},
                     .block = {(unsigned)threads},
                     .shared_bytes = PROBE_SHARED_BYTES};
    int rounds = WARM_ROUNDS + count;
    ClockReadings readings[PROBE_MAX_ROUNDS][PROBE_WARPS];
    if (!load_kernel(bench, probe, &launch.kernel, err) || !gpu_fill(gpu, bench->slots, 0, PROBE_SLOT_BYTES, err) ||
        !gpu_fill(gpu, bench->global, 0, PROBE_GLOBAL_BYTES, err) ||
        !gpu_fill(gpu, bench->clocks, 0, sizeof readings, err) ||
        !gpu_launch(gpu, &launch, ARGUMENTS(&bench->slots, &bench->clocks, &bench->global, &rounds, &repeats), err) ||
        !gpu_download(gpu, readings, bench->clocks, sizeof readings, err))
        return false;
    for (int i = 0; i < count; i++)
        samples[i] = added_cycles(readings[WARM_ROUNDS + i], (int)ceil_div(threads, WARP_THREADS)) /
                     (added_steps(probe->form) * repeats);
    if (!(estimate_median(samples, (size_t)count, 0).median > 0))
        return FAIL_AS(err, ERROR_WRONG, "the long chain took no longer than the short one");
    return !probe->form->steady || check_steady(bench, err);
}

static const Probe *probe_of(Bench *bench, const Form *form) {
    size_t index = probes_add(&bench->probes, form);
    return &bench->probes.probes[index];
}

static const Form *helper_of(const Bench *bench, const Form *form) {
    if (!form->helper)
        return NULL;
    return form->built_in ? catalog_find(&bench->built_in, form->helper)
                          : find_form(&bench->own, &bench->built_in, form->helper);
}

// Fills `samples` with the form's cycles per step, less its helper's.
static bool sample_latency(Bench *bench, const Form *form, double *samples, double *helper_cycles, Error *err) {
    const Form *helper = helper_of(bench, form);
    double ignored = 0;
    if (helper && !sample_latency(bench, helper, samples, &ignored, err))
        return FAIL_IN(err, "the helper %s", helper->name);
    *helper_cycles = helper ? estimate_median(samples, LATENCY_SAMPLES, 0).median : 0;
    // One warp runs the loop once, since a taken branch costs more or less with its alignment. Several start unevenly.
    int threads = form->threads ? form->threads : WARP_THREADS, repeats = form->threads ? 2 * MIN_REPEATS : 1;
    if (!sample_steps(bench, probe_of(bench, form), threads, repeats, samples, LATENCY_SAMPLES, err))
        return false;
    for (int i = 0; i < LATENCY_SAMPLES; i++)
        samples[i] -= *helper_cycles;
    return estimate_median(samples, LATENCY_SAMPLES, 0).median > 0 ||
           FAIL_AS(err, ERROR_SKIPPED, "the step took no longer than its helper alone");
}

typedef struct {
    double cycles;
    bool saturated; // the chains slowed each other down, so it is the hardware's limit and not their latency
} Issue;

static bool measure_issue(Bench *bench, const Probe *probe, double latency_cycles, Issue *issue, Error *err) {
    CUfunction kernel = NULL;
    int threads = 0;
    if (!load_kernel(bench, probe, &kernel, err) ||
        !CU(err, cuFuncGetAttribute, &threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel))
        return false;
    int warps = threads / (SCHEDULERS * WARP_THREADS); // for each scheduler
    int repeats = (int)fmin(MAX_REPEATS, fmax(MIN_REPEATS, ISSUE_CYCLES / (latency_cycles * probe->form->steps)));
    double samples[ISSUE_SAMPLES];
    if (!sample_steps(bench, probe, warps * SCHEDULERS * WARP_THREADS, repeats, samples, ISSUE_SAMPLES, err))
        return false;
    double loaded_cycles = estimate_median(samples, ISSUE_SAMPLES, 0).median;
    *issue = (Issue){loaded_cycles / (warps * (probe->form->interleaved ? INTERLEAVED_CHAINS : 1)),
                     loaded_cycles > 1.4 * latency_cycles};
    return true;
}

static bool describe_issue(Bench *bench, const Form *form, double latency_cycles, cJSON *metrics, Error *err) {
    if (form->threads && form->expect) { // it is about that one block
        json_set(metrics, "issue_cycles", cJSON_CreateNull());
        return true;
    }
    const Probe *probe = probe_of(bench, form);
    const Form *wide_form = catalog_find(&bench->interleaved, form->name);
    const Probe *wide = wide_form ? probe_of(bench, wide_form) : NULL;
    Issue issue, wide_issue = {INFINITY};
    if (!measure_issue(bench, probe, latency_cycles, &issue, err))
        return false;
    bool is_whole =
        wide && wide->chain.verified && wide->chain.instructions == INTERLEAVED_CHAINS * probe->chain.instructions;
    if (is_whole && !measure_issue(bench, wide, latency_cycles, &wide_issue, err))
        return false;
    bool interleaves = wide_issue.cycles < 0.9 * issue.cycles;
    issue = interleaves ? wide_issue : issue;
    json_set_rounded(metrics, "issue_cycles", issue.cycles, issue.cycles < 10 ? 2 : 3);
    // Without its interleaved form, a step may be held up by how its registers happen to fall in the banks.
    bool is_limit = issue.saturated && !form->helper && (!wide || is_whole);
    json_set_text(metrics, "issue_bound", is_limit ? "exact" : "upper");
    json_set_integer(metrics, "issue_chains", interleaves ? INTERLEAVED_CHAINS : 1);
    return true;
}

static bool measure_form(Bench *bench, Case *c, const Form *form, Error *err) {
    double samples[LATENCY_SAMPLES], helper_cycles = 0;
    case_enter(c);
    if (!sample_latency(bench, form, samples, &helper_cycles, err))
        return false;
    double raw_cycles = estimate_median(samples, LATENCY_SAMPLES, 0).median + helper_cycles;
    if (!describe_issue(bench, form, raw_cycles, c->metrics, err))
        return false;
    if (form->helper) {
        json_set_number(c->metrics, "raw_cycles", raw_cycles);
        json_set_number(c->metrics, "helper_cycles", helper_cycles);
    }
    json_set_rounded(c->metrics, "sm_mhz", bench->sm_mhz, 4);
    monitor_flag(bench->job->gpu, c->metrics);
    case_measured(c, samples, LATENCY_SAMPLES, 1.0 / added_steps(form));
    return true;
}

static bool check_supported(const Form *form, const Target *target, Error *err) {
    if (form->specific && target->sm != form->lowest_sm)
        return FAIL_AS(err, ERROR_SKIPPED, "needs sm_%da", form->lowest_sm);
    return target->sm >= form->lowest_sm || FAIL_AS(err, ERROR_SKIPPED, "needs sm_%d or later", form->lowest_sm);
}

// The form's chain with its helper's share taken off. It borrows the probe's opcodes.
static Chain chain_without_helper(Bench *bench, const Form *form) {
    Chain chain = probe_of(bench, form)->chain;
    if (!form->helper || !chain.verified)
        return chain;
    Chain helper = chain_without_helper(bench, helper_of(bench, form));
    chain.depth -= helper.depth;
    chain.stall_cycles -= helper.stall_cycles;
    chain.verified = helper.verified && chain.depth >= 1;
    snprintf(chain.reason, sizeof chain.reason, "%s",
             helper.verified ? "ptxas merged it with its helper" : "its helper has no verified chain");
    return chain;
}

// Describes what was compiled, and says whether it may be given a number.
static bool accept_form(Bench *bench, const Form *form, cJSON *metrics, Error *err) {
    const Probe *probe = probe_of(bench, form);
    json_set_text(metrics, "ptx", form->step);
    if (probe->refusal && !form->built_in && !form->registers['x' - 'a'].bits)
        return FAIL(err, "%s. A step's registers are the letters a to z, as in add.s32 x,x,a;", probe->refusal);
    if (probe->refusal) // one of ours is something that this toolkit or architecture lacks
        return FAIL_AS(err, form->built_in ? ERROR_SKIPPED : ERROR_FAILED, "%s", probe->refusal);
    json_set_text(metrics, "chain", chain_names[probe->kind]);
    if (probe->listing)
        json_set_text(metrics, "listing", json_text(probe->listing, "listing"));
    if (form->helper) {
        json_set_text(metrics, "helper", form->helper);
        json_set_flag(metrics, "derived", true);
    }
    Chain chain = chain_without_helper(bench, form);
    chain_describe(&chain, metrics);
    return chain.verified || FAIL_AS(err, ERROR_SKIPPED, "%s", chain.reason);
}

static bool run_case(Bench *bench, Case *c, const Form *form, Error *err) {
    if (!check_supported(form, bench->job->target, err) || !accept_form(bench, form, c->metrics, err))
        return false;
    if (bench->job->gpu)
        return measure_form(bench, c, form, err);
    case_static(c);
    return true;
}

static bool prepare(Bench *bench, Error *err) {
    Job *job = bench->job;
    for (size_t i = 0; i < job->case_count; i++) {
        const Form *form = find_form(&bench->own, &bench->built_in, job->cases[i]->variant);
        Error unsupported;
        if (!job->cases[i]->pending || !check_supported(form, job->target, &unsupported))
            continue;
        if (job->gpu && bench->probes.opt > 0) // -O0 never uses the operand cache
            catalog_add_interleaved(&bench->interleaved, form);
        for (; form; form = helper_of(bench, form))
            probes_add(&bench->probes, form);
    }
    for (size_t i = 0; i < bench->interleaved.count; i++)
        probes_add(&bench->probes, &bench->interleaved.forms[i]);
    if (!probes_build(&bench->probes, err))
        return false;
    bench->modules = (CUmodule *)xcalloc(bench->probes.module_count + 1, sizeof(CUmodule));
    return !job->gpu || (arena_alloc(&bench->arena, PROBE_SLOT_BYTES, &bench->slots, err) &&
                         arena_alloc(&bench->arena, PROBE_CLOCK_BYTES, &bench->clocks, err) &&
                         arena_alloc(&bench->arena, PROBE_GLOBAL_BYTES, &bench->global, err) &&
                         measure_sm_mhz(job->gpu, &bench->sm_mhz, err));
}

bool instructions_run(Job *job, Error *err) {
    SCOPED(bench_free)
    Bench bench = {
        .job = job,
        .built_in = catalog_built_in(),
        .probes = {job->target, (int)json_integer(job->spec, "opt"), json_flag(job->options->axes, "show-sass")},
        .arena = {.gpu = job->gpu},
    };
    if (json_get(job->spec, "catalog")) {
        Hash hash = {0};
        hash_string(&hash, json_text(job->spec, "catalog"));
        job_set_input_hash(job, hash_text(hash).text);
    }
    if (json_flag(job->spec, "own") && !read_own_forms(job->options, json_get(job->spec, "catalog"), &bench.own, err))
        return false;
    if (!prepare(&bench, err))
        return false;
    for (size_t i = 0; i < job->case_count; i++) {
        Case *c = job->cases[i];
        Error failure;
        if (c->pending && !run_case(&bench, c, find_form(&bench.own, &bench.built_in, c->variant), &failure))
            case_fail(c, &failure);
    }
    return true;
}
