// What does a load cost at each level of the memory hierarchy, and how large is each level?
//
// One thread follows a ring of pointers in random order, so no load can start before the last has ended and nothing
// can be prefetched. A sweep over footprints finds the plateaus; each level is then timed afresh. The figures are those
// of one SM on an idle GPU: L2 latency differs a little from SM to SM, and DRAM's includes what the TLBs add.
#include "gpu/monitor.h"
#include "measure/statistics.h"
#include "microbench/layout.h"
#include "microbench/memory/contention.h"
#include "microbench/memory/geometry.h"
#include "microbench/part.h"

#include <math.h>

enum { KIB = 1 << 10, MIB = 1 << 20, LINE = 128, LEVEL_SAMPLES = 15, CURVE_SAMPLES = 6 };

// Footprints that follow from the device.
enum { QUARTER_OF_L2 = -1, FAR_PLATEAU = -2, BEYOND_L2 = -3 };

typedef enum { NO_CURVE, GLOBAL_CURVE, CONSTANT_CURVE, CURVES } CurveKind;

typedef struct {
    const char *name;
    Walk walk;
    CurveKind curve; // from which its sizes are inferred
} Level;

#define SHARED_WALK(ways)                                                                                              \
    { LOAD_SHARED, {CHASE_SHARED_BYTES, WARP_THREADS * LINE}, ways }

static const Level levels[] = {
    {"shared", SHARED_WALK(1)},
    {"shared-2-way", SHARED_WALK(2)},
    {"shared-4-way", SHARED_WALK(4)},
    {"shared-8-way", SHARED_WALK(8)},
    {"shared-16-way", SHARED_WALK(16)},
    {"shared-32-way", SHARED_WALK(32)},
    {"shared-distributed", {LOAD_CLUSTER, {16L * KIB, LINE}}},
    {"constant", {LOAD_CONSTANT, {KIB, 64}}, CONSTANT_CURVE},
    {"constant-l1.5", {LOAD_CONSTANT, {16L * KIB, 64}}, CONSTANT_CURVE},
    // Constant memory is too small to overflow its caches, so this reads each node once, in lines of its own.
    {"constant-l2", {LOAD_CONSTANT, {170L * 384, 384}, .cold = true}},
    {"texture", {LOAD_TEXTURE, {8L * KIB, LINE}}},
    {"read-only", {LOAD_READ_ONLY, {8L * KIB, LINE}}},
    {"local", {LOAD_LOCAL, {CHASE_LOCAL_BYTES, sizeof(unsigned)}}},
    {"l1", {LOAD_CACHED, {8L * KIB, LINE}}, GLOBAL_CURVE},
    {"l2", {LOAD_L2, {QUARTER_OF_L2, LINE}}, GLOBAL_CURVE},
    {"l2-far", {LOAD_L2, {FAR_PLATEAU, LINE}}, GLOBAL_CURVE},
    {"dram", {LOAD_L2, {BEYOND_L2, LINE}}},
    {"host", {LOAD_HOST, {MIB, LINE}}},
};

static const struct {
    Load load;
    Pattern first;
} curves[CURVES] = {
    [GLOBAL_CURVE] = {LOAD_CACHED, {4L * KIB, LINE}},
    [CONSTANT_CURVE] = {LOAD_CONSTANT, {512, 64}},
};

static cJSON *level_params(const Level *level) {
    cJSON *params = json_set_text(cJSON_CreateObject(), "load", load_form(level->walk.load));
    if (level->walk.pattern.footprint_bytes > 0) // one that follows from the device is in the metrics alone
        json_set_integer(params, "footprint_bytes", level->walk.pattern.footprint_bytes);
    return json_set_integer(params, "stride_bytes", level->walk.pattern.stride_bytes);
}

static cJSON *point_params(Pattern pattern) {
    cJSON *params = json_set_integer(cJSON_CreateObject(), "footprint_bytes", pattern.footprint_bytes);
    json_set_integer(params, "stride_bytes", pattern.stride_bytes);
    return json_set_text(params, "order", pattern.sequential ? "sequential" : "random");
}

static void list(Listing *listing) {
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        listing_add(listing, "memory", levels[i].name, NULL);
    contention_list(listing);
    for (CurveKind kind = GLOBAL_CURVE; kind < CURVES; kind++)
        listing_add(listing, "memory-curve", load_form(curves[kind].load), NULL);
}

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    (void)err;
    bool with_levels = class_selected(options, "memory"), with_curves = class_selected(options, "memory-curve");
    if (!with_levels && !with_curves)
        return true;
    PlannedJob *job = plan_job(plan, NULL, part_spec(&hierarchy_part), 300);
    plan_memory(job, MIB, 256.0 * MIB);
    for (size_t i = 0; with_levels && i < COUNT_OF(levels); i++)
        plan_case(job, "memory", levels[i].name, "cycles", level_params(&levels[i]));
    if (with_levels)
        contention_plan(job);
    for (CurveKind kind = GLOBAL_CURVE; with_curves && kind < CURVES; kind++)
        plan_case(job, "memory-curve", load_form(curves[kind].load), "cycles", point_params(curves[kind].first));
    for (CurveKind kind = GLOBAL_CURVE; with_curves && kind < CURVES; kind++)
        plan_may_find(job, load_form(curves[kind].load));
    return true;
}

typedef struct {
    Chaser chaser;
    Plateaus plateaus[CURVES];
    bool swept[CURVES];
    Case *served;    // the case that the current sweep is for
    Case *held_back; // a point of it that is not to be recorded yet, or NULL
    Load load;       // of the current sweep
} Hierarchy;

static void hierarchy_free(Hierarchy *hierarchy) {
    chaser_close(&hierarchy->chaser);
}

// The point's case, declared or new, or NULL where the curve was not asked for.
static Case *point_case(Job *job, Load load, Pattern pattern) {
    if (!class_selected(job->options, "memory-curve"))
        return NULL;
    SCOPED_JSON cJSON *params = point_params(pattern);
    for (size_t i = 0; i < job->case_count; i++)
        if (equal(job->cases[i]->variant, load_form(load)) && cJSON_Compare(job->cases[i]->params, params, true))
            return job->cases[i];
    return job_add_case(job, "memory-curve", load_form(load), "cycles", point_params(pattern));
}

static bool measure_point(void *state, Pattern pattern, double *cycles, Error *err) {
    Hierarchy *hierarchy = state;
    Walk walk = {hierarchy->load, pattern};
    Case *c = point_case(hierarchy->chaser.job, walk.load, pattern);
    bool records = c && c->pending && c != hierarchy->held_back;
    case_enter(records ? c : hierarchy->served);
    double samples[CURVE_SAMPLES];
    if (!chaser_check(&hierarchy->chaser, walk.load, records ? c->metrics : NULL, err) ||
        !chaser_sample(&hierarchy->chaser, &walk, samples, CURVE_SAMPLES, err)) {
        if (records)
            case_fail(c, err);
        return false;
    }
    *cycles = estimate_median(samples, CURVE_SAMPLES, 0).median;
    if (records) {
        cJSON_DeleteItemFromObject(c->metrics, "listing"); // the level's record has it
        if (!describe_time(c, *cycles, err))
            return false;
        case_measured(c, samples, CURVE_SAMPLES, walk_tick_cycles(&walk));
    }
    return true;
}

static bool sweep_curve(Hierarchy *hierarchy, CurveKind kind, Error *err) {
    if (hierarchy->swept[kind])
        return true;
    Job *job = hierarchy->chaser.job;
    Sweep sweep = {
        .first_bytes = curves[kind].first.footprint_bytes,
        .last_bytes = kind == GLOBAL_CURVE ? dram_footprint_bytes(job->gpu->l2_bytes) : CHASE_CONSTANT_BYTES,
        .stride_bytes = curves[kind].first.stride_bytes,
        .edge_parts = job->options->quick ? 12 : 48,
    };
    hierarchy->load = curves[kind].load;
    // The first point is the curve's one declared case. It is recorded last, so that --resume sees a curve cut short.
    hierarchy->held_back = point_case(job, hierarchy->load, curves[kind].first);
    bool found = curve_find_plateaus(&(Meter){measure_point, hierarchy}, &sweep, &hierarchy->plateaus[kind], err);
    hierarchy->held_back = NULL;
    hierarchy->swept[kind] = found && measure_point(hierarchy, curves[kind].first, &(double){0}, err);
    return hierarchy->swept[kind];
}

// The far half of a split L2 is a plateau that lies beyond a quarter of L2 but begins within it, and is not the last.
static bool find_footprint(const Hierarchy *hierarchy, int64_t *bytes, Error *err) {
    int64_t l2_bytes = hierarchy->chaser.job->gpu->l2_bytes;
    if (*bytes != FAR_PLATEAU) {
        *bytes = *bytes == QUARTER_OF_L2 ? l2_bytes / 4 : *bytes == BEYOND_L2 ? dram_footprint_bytes(l2_bytes) : *bytes;
        return true;
    }
    const Plateaus *plateaus = &hierarchy->plateaus[GLOBAL_CURVE];
    for (int i = 2; i + 1 < plateaus->count; i++) {
        const Plateau *plateau = &plateaus->items[i];
        if (plateau->first_bytes > l2_bytes / 4 && plateau->first_bytes < l2_bytes) {
            *bytes = round_up((plateau->first_bytes + plateau->last_bytes) / 2, LINE);
            return true;
        }
    }
    return FAIL_AS(err, ERROR_SKIPPED, "the curve has no plateau between L2 and DRAM");
}

static void set_if_found(cJSON *metrics, const char *key, int64_t bytes) {
    if (bytes)
        json_set_integer(metrics, key, bytes);
}

static bool infer_sizes(Hierarchy *hierarchy, const Level *level, double cycles, cJSON *metrics, Error *err) {
    const Plateau *plateau = plateau_near(&hierarchy->plateaus[level->curve], cycles);
    if (!plateau || !plateau->capacity_bytes) {
        json_set_text(metrics, "ways_unknown", "the curve shows no end to this level");
        return true;
    }
    json_set_integer(metrics, "capacity_bytes", plateau->capacity_bytes);
    if (level->walk.pattern.footprint_bytes == FAR_PLATEAU)
        return true; // the same cache as the near half
    hierarchy->load = level->walk.load;
    return describe_geometry(&hierarchy->chaser, level->walk.load, &(Meter){measure_point, hierarchy}, plateau, metrics,
                             err);
}

// What the driver says of the level, to show beside what was inferred.
static void describe_reported(const Gpu *gpu, const char *level, cJSON *metrics) {
    size_t fetch_bytes = 0;
    if (equal(level, "l2") && DRIVER(cuCtxGetLimit)(&fetch_bytes, CU_LIMIT_MAX_L2_FETCH_GRANULARITY) == CUDA_SUCCESS)
        set_if_found(metrics, "driver_sector_bytes", (int64_t)fetch_bytes);
    set_if_found(metrics, "driver_capacity_bytes",
                 equal(level, "shared")     ? gpu->target.shared_per_sm_bytes
                 : starts_with(level, "l2") ? gpu->l2_bytes
                 : equal(level, "dram")     ? gpu->memory_bytes
                                            : 0);
}

static bool measure_level(Hierarchy *hierarchy, const Level *level, Case *c, Error *err) {
    Chaser *chaser = &hierarchy->chaser;
    Walk walk = level->walk;
    double samples[LEVEL_SAMPLES];
    if ((level->curve && !sweep_curve(hierarchy, level->curve, err)) ||
        !find_footprint(hierarchy, &walk.pattern.footprint_bytes, err))
        return false;
    case_enter(c);
    if (!chaser_sample(chaser, &walk, samples, LEVEL_SAMPLES, err))
        return false;
    double cycles = estimate_median(samples, LEVEL_SAMPLES, 0).median;
    if (!describe_time(c, cycles, err))
        return false;
    json_set_integer(c->metrics, "footprint_bytes", walk.pattern.footprint_bytes);
    json_set_integer(c->metrics, "sm", chaser->sm);
    describe_reported(chaser->job->gpu, level->name, c->metrics);
    monitor_flag(chaser->job->gpu, c->metrics);
    if (level->curve && !infer_sizes(hierarchy, level, cycles, c->metrics, err))
        return false;
    case_measured(c, samples, LEVEL_SAMPLES, walk_tick_cycles(&walk));
    return true;
}

static bool run_case(Hierarchy *hierarchy, Case *c, Error *err) {
    if (is_contention(c))
        return contention_run(&hierarchy->chaser, c, err);
    const Level *level = NULL;
    CurveKind kind = equal(c->variant, load_form(curves[GLOBAL_CURVE].load)) ? GLOBAL_CURVE : CONSTANT_CURVE;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (equal(c->variant, levels[i].name))
            level = &levels[i];
    if (!chaser_check(&hierarchy->chaser, level ? level->walk.load : curves[kind].load, c->metrics, err))
        return false;
    if (!hierarchy->chaser.job->gpu) {
        case_static(c);
        return true;
    }
    hierarchy->served = c;
    return level ? measure_level(hierarchy, level, c, err) : sweep_curve(hierarchy, kind, err);
}

static bool run(Job *job, Error *err) {
    bool any_pending = false;
    for (size_t i = 0; i < job->case_count; i++)
        any_pending |= job->cases[i]->pending;
    if (!any_pending) // the job is open-ended, so it runs even where --resume has left it nothing
        return true;
    SCOPED(hierarchy_free) Hierarchy hierarchy = {.chaser = {job}};
    if (!chaser_open(&hierarchy.chaser, err))
        return false;
    for (size_t i = 0, declared = job->case_count; i < declared; i++) {
        Case *c = job->cases[i];
        Error failure;
        if (c->pending && !run_case(&hierarchy, c, &failure))
            case_fail(c, &failure);
    }
    return true;
}

static void precompile(const Target *target) {
    SCOPED(chaser_close) Chaser chaser = {&(Job){.target = target}};
    chaser_open(&chaser, &(Error){0});
}

const Part hierarchy_part = {"hierarchy", list, plan_jobs, run, precompile};
