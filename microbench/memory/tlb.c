// How far does each TLB reach, and what does a miss cost?
//
// One thread visits one line in every page of a growing span, past L1, which needs no translation. The lines are few
// enough to stay in L2. Their latencies differ by more than a miss costs, so each walk is timed again with every line
// read twice in a row: the second read cannot miss, and the difference is the translation alone. A page here is what
// one entry covers, which depends on how the driver has mapped the allocation.
#include "measure/statistics.h"
#include "microbench/memory/chase.h"
#include "microbench/part.h"

enum { LEVELS = 3, SAMPLES = 7, LEAST_PAGE = 2 << 20, GREATEST_PAGE = 128 << 20, MAX_ENTRIES = 256 };

// The plateau finder compares by ratios, so it sees a miss's cost plus this: steps of 0.8 cycles are edges, and levels
// are 4 cycles apart.
static const double base_cycles = 20, noise_cycles = 0.4;

static const char *const names[LEVELS + 1] = {"level-1", "level-2", "level-3", "whole-span"};

typedef struct {
    Chaser chaser;
    int64_t span_bytes;
    int page_bytes;
    cJSON *curve; // takes the points while it is set
    Plateaus plateaus;
} Tlb;

static void tlb_free(Tlb *tlb) {
    chaser_close(&tlb->chaser);
    cJSON_Delete(tlb->curve);
}

static bool sample_misses(Tlb *tlb, Pattern pattern, double *samples, Error *err) {
    double twice[SAMPLES];
    pattern.sequential = true;
    if (!chaser_sample(&tlb->chaser, &(Walk){LOAD_L2, pattern}, samples, SAMPLES, err) ||
        !chaser_sample(&tlb->chaser, &(Walk){LOAD_L2, pattern, .twice = true}, twice, SAMPLES, err))
        return false;
    for (int i = 0; i < SAMPLES; i++)
        samples[i] = 2 * (samples[i] - twice[i]);
    return true;
}

static bool measure_point(void *state, Pattern pattern, double *cycles, Error *err) {
    Tlb *tlb = state;
    double samples[SAMPLES];
    pattern.footprint_bytes -= pattern.footprint_bytes % pattern.stride_bytes;
    if (!sample_misses(tlb, pattern, samples, err))
        return false;
    double miss_cycles = estimate_median(samples, SAMPLES, 0).median;
    if (tlb->curve)
        curve_add_point(tlb->curve, pattern.footprint_bytes, miss_cycles);
    *cycles = base_cycles + miss_cycles;
    return true;
}

// While several lines share an entry, the reach does not depend on their stride. Beyond that it doubles with it.
static bool find_page(Tlb *tlb, Error *err) {
    int64_t reach_before = 0;
    tlb->page_bytes = 0;
    for (int stride = GREATEST_PAGE; stride >= LEAST_PAGE && !tlb->page_bytes; stride /= 2) {
        int limit = (int)MIN(MAX_ENTRIES, tlb->span_bytes / stride), nodes = 0;
        if (!curve_count_hits(&(Meter){measure_point, tlb}, (Pattern){0, stride}, limit, base_cycles + 5 * noise_cycles,
                              &nodes, err))
            return false;
        int64_t reach = nodes < limit ? (int64_t)nodes * stride : 0;
        if (reach_before && 4 * reach > 3 * reach_before)
            tlb->page_bytes = 2 * stride;
        reach_before = reach;
    }
    return true;
}

static int stride_bytes(const Tlb *tlb) {
    return tlb->page_bytes ? tlb->page_bytes : LEAST_PAGE;
}

static bool sweep(Tlb *tlb, Error *err) {
    // Another process may want some, and the driver keeps page tables there.
    tlb->span_bytes = gpu_free_bytes(tlb->chaser.job->gpu) / 100 * 98 / GREATEST_PAGE * GREATEST_PAGE;
    if (tlb->span_bytes < 4L * GREATEST_PAGE)
        return FAIL_AS(err, ERROR_SKIPPED, "too little device memory is free");
    if (!chaser_reserve(&tlb->chaser, tlb->span_bytes, err) || !find_page(tlb, err))
        return false;
    tlb->curve = cJSON_CreateArray();
    Sweep range = {2L * stride_bytes(tlb), tlb->span_bytes, stride_bytes(tlb), .edge_parts = 16};
    return curve_find_plateaus(&(Meter){measure_point, tlb}, &range, &tlb->plateaus, err);
}

// A level's cost is what a miss adds to a hit in it, in the middle of the next plateau.
static bool measure_level(Tlb *tlb, int level, Case *c, Error *err) {
    const Plateau *hit = &tlb->plateaus.items[level], *miss = hit + 1;
    int64_t bytes = tlb->span_bytes;
    if (level == LEVELS) {
        json_set(c->metrics, "curve", cJSON_Duplicate(tlb->curve, true));
    } else if (level + 1 >= tlb->plateaus.count || miss->cycles < hit->cycles) {
        return FAIL_AS(err, ERROR_SKIPPED, "the curve has no further clear step within the free memory");
    } else {
        bytes = (miss->first_bytes + miss->last_bytes) / 2 / stride_bytes(tlb) * stride_bytes(tlb);
        json_set_integer(c->metrics, "reach_bytes", hit->capacity_bytes);
        if (tlb->page_bytes && level == 0) {
            json_set_integer(c->metrics, "page_bytes", tlb->page_bytes);
            json_set_integer(c->metrics, "entries", hit->capacity_bytes / tlb->page_bytes);
        }
    }
    double samples[SAMPLES];
    if (!sample_misses(tlb, (Pattern){bytes, stride_bytes(tlb)}, samples, err))
        return false;
    for (int i = 0; i < SAMPLES && level > 0 && level < LEVELS; i++)
        samples[i] -= hit->cycles - base_cycles;
    json_set_integer(json_set_integer(c->metrics, "span_bytes", bytes), "stride_bytes", stride_bytes(tlb));
    case_measured(c, samples, SAMPLES, noise_cycles);
    return true;
}

static bool run(Job *job, Error *err) {
    SCOPED(tlb_free) Tlb tlb = {{job}};
    bool swept = false;
    if (!chaser_open(&tlb.chaser, err))
        return false;
    for (int level = 0; level <= LEVELS; level++) {
        Case *c = pending_case(job, names[level]);
        Error failure;
        if (!c)
            continue;
        if (!chaser_check(&tlb.chaser, LOAD_L2, c->metrics, err))
            return false;
        if (!job->gpu) {
            case_static(c);
            continue;
        }
        case_enter(c);
        if (!swept && !sweep(&tlb, err))
            return false;
        swept = true;
        if (!measure_level(&tlb, level, c, &failure))
            case_fail(c, &failure);
    }
    return true;
}

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    (void)err;
    PlannedJob *job = class_selected(options, "tlb") ? plan_job(plan, NULL, part_spec(&tlb_part), 200) : NULL;
    for (size_t i = 0; job && i < COUNT_OF(names); i++)
        plan_case(job, "tlb", names[i], "cycles", NULL);
    return true;
}

static void list(Listing *listing) {
    for (size_t i = 0; i < COUNT_OF(names); i++)
        listing_add(listing, "tlb", names[i], NULL);
}

const Part tlb_part = {"tlb", list, plan_jobs, run};
