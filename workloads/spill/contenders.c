// The best of twenty noisy times is too good, so there are two sets of samples. The first gives each variant its
// `estimate_us`, by which winners are chosen. The second, taken afresh, gives the record's value, which is quoted.
#include "workloads/spill/contenders.h"

#include "data/filenames.h"
#include "measure/statistics.h"
#include "measure/timing.h"
#include "workloads/spill/emit.h"
#include "workloads/spill/fixture.h"
#include "workloads/spill/launch/file.h"

#include <math.h>

enum { BASELINE_REPEATS = 3, ESTIMATE_ROUNDS = 5 };

// An SM's L1 is what its shared memory leaves, and the driver sets aside about twice the shared memory that the blocks
// need. So every build, the default too, is also tried with no more than it needs, and keeps that if it gains this
// much.
static const double CARVEOUT_GAIN = 1.005;
enum { DRIVERS_CARVEOUT, TIGHT_CARVEOUT, CARVEOUTS };

typedef struct {
    Case *c;
    Fixture *fixture;
    Launch launch;
    bool inexact;
    int carveout_percent[CARVEOUTS];
    double rounds_us[CARVEOUTS][ESTIMATE_ROUNDS];
} Entrant;

static bool reset(void *state, Error *err) {
    return fixture_reset(((Entrant *)state)->fixture, err);
}

static bool launch(void *state, Error *err) {
    const Entrant *entrant = state;
    return gpu_launch(entrant->fixture->arena.gpu, &entrant->launch, entrant->fixture->arguments, err);
}

static bool verify(void *state, Error *err) {
    Entrant *entrant = state;
    bool exact;
    if (!fixture_compare(entrant->fixture, &exact, err))
        return false;
    entrant->inexact |= !exact;
    json_set_flag(entrant->c->metrics, "bit_identical", !entrant->inexact);
    return true;
}

static Trial trial_of(Entrant *entrant) {
    return (Trial){.c = entrant->c, .state = entrant, .reset = reset, .launch = launch, .verify = verify};
}

static bool check_baseline(Entrant *baseline, const Variants *variants, const SpillKernel *built_in, Error *err) {
    Job *job = baseline->c->job;
    case_enter(baseline->c);
    if (!fixture_load(baseline->fixture, variants, &variants->items[0], &baseline->launch, err) ||
        !fixture_take_baseline(baseline->fixture, &baseline->launch, err))
        return false;
    Trial trial = trial_of(baseline);
    for (int i = 0; i < BASELINE_REPEATS; i++) {
        if (trial_check(&trial, err))
            continue;
        if (err->kind == ERROR_WRONG)
            error_context(err, "the default build does not reproduce its own output%s",
                          built_in ? "" : " (where atomics reorder sums, give the buffer a tolerance)");
        return false;
    }
    job_preparing(job);
    return !built_in ||
           spill_kernel_check(built_in, variants->invocation, job->options->seed, baseline->c->metrics, err);
}

// The other variants get cases only once the default has passed, since without it they mean nothing. Ranks are among
// all the variants, so all are built unless --filter or --resume has left none of them to run.
static void build_entrants(Job *job, Variants *variants, const Latencies *latencies, Entrant *entrants) {
    bool wanted = variants->count == 1;
    for (size_t i = 1; i < variants->count; i++) {
        const Variant *variant = &variants->items[i];
        entrants[i].c = job_add_case(job, variants->invocation->name, variant_kind_names[variant->kind], "us",
                                     variant_params(variant));
        wanted |= entrants[i].c->pending;
    }
    if (wanted)
        variants_build(variants, latencies);
    for (size_t i = 0; i < variants->count; i++) {
        variant_describe(variants, &variants->items[i], entrants[i].c->metrics);
        if (!variants->items[i].built)
            case_fail(entrants[i].c, &variants->items[i].error);
    }
}

static bool set_carveout(const Entrant *entrant, int which, Error *err) {
    return CU(err, cuFuncSetAttribute, entrant->launch.kernel, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
              entrant->carveout_percent[which]);
}

// The driver has the last word on how many blocks fit, and on the least carve-out that still holds them.
static bool count_blocks(Entrant *entrant, const Variants *variants, const Variant *variant, Error *err) {
    const Launch *launch = &entrant->launch;
    int threads = invocation_block_threads(variants->invocation), blocks, tight_blocks = 0;
    if (!gpu_resident_blocks(launch->kernel, threads, launch->shared_bytes, &blocks, err))
        return false;
    json_set_integer(entrant->c->metrics, "blocks", blocks);
    int block_bytes = variant_resources(variants, variant)->shared_bytes + variant->dynamic_shared_bytes +
                      variants->target->shared_reserved_bytes;
    entrant->carveout_percent[DRIVERS_CARVEOUT] = CU_SHAREDMEM_CARVEOUT_DEFAULT;
    for (int percent = MIN(100 * blocks * block_bytes / variants->target->shared_per_sm_bytes, 100);
         percent <= 100 && tight_blocks < blocks; percent++) {
        entrant->carveout_percent[TIGHT_CARVEOUT] = percent;
        if (!set_carveout(entrant, TIGHT_CARVEOUT, err) ||
            !gpu_resident_blocks(launch->kernel, threads, launch->shared_bytes, &tight_blocks, err))
            return false;
    }
    return set_carveout(entrant, DRIVERS_CARVEOUT, err);
}

static bool admit(Entrant *entrant, const Variants *variants, const Variant *variant, Error *err) {
    case_enter(entrant->c);
    Trial trial = trial_of(entrant);
    return (entrant->launch.kernel || fixture_load(entrant->fixture, variants, variant, &entrant->launch, err)) &&
           count_blocks(entrant, variants, variant, err) && trial_check(&trial, err);
}

static bool sample_round(Entrant *entrant, int round, Error *err) {
    Trial trial = trial_of(entrant);
    for (int which = 0; which < CARVEOUTS; which++)
        if (!set_carveout(entrant, which, err) ||
            !trial_estimate(&trial, 1, INFINITY, &entrant->rounds_us[which][round], err))
            return false;
    return true;
}

static bool settle_estimate(Entrant *entrant, Error *err) {
    double drivers_us = estimate_median(entrant->rounds_us[DRIVERS_CARVEOUT], ESTIMATE_ROUNDS, 0).median;
    double tight_us = estimate_median(entrant->rounds_us[TIGHT_CARVEOUT], ESTIMATE_ROUNDS, 0).median;
    int which = tight_us * CARVEOUT_GAIN < drivers_us ? TIGHT_CARVEOUT : DRIVERS_CARVEOUT;
    json_set_number(entrant->c->metrics, "estimate_us", which == TIGHT_CARVEOUT ? tight_us : drivers_us);
    if (which == TIGHT_CARVEOUT)
        json_set_integer(entrant->c->metrics, "carveout_percent", entrant->carveout_percent[which]);
    return set_carveout(entrant, which, err);
}

static void estimate(Entrant *entrants, size_t count) {
    Error err;
    for (int round = 0; round < ESTIMATE_ROUNDS; round++)
        for (size_t i = 0; i < count; i++)
            if (entrants[i].c->pending && !sample_round(&entrants[i], round, &err))
                case_fail(entrants[i].c, &err);
    for (size_t i = 0; i < count; i++)
        if (entrants[i].c->pending && !settle_estimate(&entrants[i], &err))
            case_fail(entrants[i].c, &err);
}

// Writes the variant with the lowest value of a metric.
static bool emit_best(const Job *job, const Variants *variants, const Entrant *entrants, const char *metric,
                      Error *err) {
    const char *folder = json_text(job->options->axes, "emit");
    size_t best = variants->count;
    double lowest = INFINITY;
    for (size_t i = 0; i < variants->count; i++) {
        double value = json_number(entrants[i].c->metrics, metric);
        if (entrants[i].c->pending && !variants->items[i].without && value < lowest) {
            lowest = value;
            best = i;
        }
    }
    return !*folder || best == variants->count ||
           emit_variant(folder, variants, &variants->items[best], entrants[best].c->metrics, err);
}

static bool measure(Job *job, const Variants *variants, Fixture *fixture, Entrant *entrants, Error *err) {
    SCOPED_FREE Trial *trials = xcalloc(variants->count, sizeof *trials);
    for (size_t i = 0; i < variants->count; i++) {
        entrants[i].fixture = fixture;
        trials[i] = trial_of(&entrants[i]);
        Error own;
        if (entrants[i].c->pending && !admit(&entrants[i], variants, &variants->items[i], &own))
            case_fail(entrants[i].c, &own);
    }
    estimate(entrants, variants->count);
    job_preparing(job);
    bool emitted = emit_best(job, variants, entrants, "estimate_us", err);
    time_trials(job, trials, variants->count);
    return emitted;
}

static bool end_statically(Job *job, const Variants *variants, const Entrant *entrants, Error *err) {
    bool emitted = emit_best(job, variants, entrants, "predicted_rank", err);
    for (size_t i = 0; i < variants->count; i++)
        case_static(entrants[i].c);
    return emitted;
}

static void set_input_hash(Job *job, const Variants *variants, bool users) {
    Hash hash = {0};
    invocation_hash(variants->invocation, &hash);
    if (users) // its code is part of the input
        hash_string(&hash, variants->items[0].binary.ptx);
    job_set_input_hash(job, hash_text(hash).text);
}

// What the advice needs to know of a user's kernel.
static void describe_source(const Invocation *invocation, const Variants *variants, cJSON *metrics) {
    json_set_text(metrics, "source_file", base_name(invocation->file));
    json_set_text(metrics, "entry", variants->kernel);
    int ignored = 0;
    for (size_t i = 0; i < invocation->buffer_count; i++)
        ignored += invocation->buffers[i].ignored;
    if (ignored)
        json_set_integer(metrics, "buffers_not_compared", ignored);
}

bool measure_invocation(Job *job, Invocation *invocation, const SpillKernel *built_in, Error *err) {
    Latencies latencies = latencies_default();
    const char *latency_file = json_text(job->options->axes, "latency");
    SCOPED(variants_free) Variants variants = {0};
    if ((*latency_file && !latencies_read(latency_file, &latencies, err)) ||
        !variants_begin(&variants, invocation, job->target, err) ||
        !(built_in || launch_match(invocation, &variants, err)))
        return false;
    set_input_hash(job, &variants, !built_in);

    SCOPED(fixture_close) Fixture fixture = {0};
    Entrant baseline = {.c = job->cases[0], .fixture = &fixture};
    if (!built_in)
        describe_source(invocation, &variants, baseline.c->metrics);
    if (job->gpu &&
        !(fixture_open(&fixture, job->gpu, invocation, err) && check_baseline(&baseline, &variants, built_in, err)))
        return false;

    variants_choose(&variants, job->options);
    SCOPED_FREE Entrant *entrants = xcalloc(variants.count, sizeof *entrants);
    entrants[0] = baseline;
    build_entrants(job, &variants, &latencies, entrants);
    return job->gpu ? measure(job, &variants, &fixture, entrants, err) : end_statically(job, &variants, entrants, err);
}
