// How far is each part of L2 from each SM, and is L2 in partitions?
//
// The SMs take turns, and one thread of each times a chain on each of the same few lines. A load may be served by a
// copy in the SM's own partition, but an atomic must go to the line's home, so it is the atomics that show the
// partitions. The lines are a sample: which slice holds an address is not documented, so some slices may have several
// and some none.
#include "microbench/layout.h"
#include "microbench/memory/chase.h"
#include "microbench/memory/partitions.h"
#include "microbench/part.h"

#include <math.h>

enum { BLOCKS_PER_SM = 16 }; // enough that every SM gets one

static const struct { const char *name, *kernel; } maps[] = {{"load", "map_loads"}, {"atomic", "map_atomics"}};

static int by_sm(const void *left, const void *right) {
    const MapRow *a = left, *b = right;
    return (a->sm > b->sm) - (a->sm < b->sm);
}

static bool time_rows(Chaser *chaser, const char *kernel, MapRow *rows, Error *err) {
    Gpu *gpu = chaser->job->gpu;
    SCOPED(arena_free) Arena arena = {.gpu = gpu};
    size_t bytes = (size_t)gpu->sm_count * sizeof *rows;
    Launch launch = {.grid = {(unsigned)gpu->sm_count * BLOCKS_PER_SM}, .block = {1}};
    LineMap map = {.rounds = 2, .repeats = 1};
    if (!chaser_reserve(chaser, (int64_t)MAP_LINES * MAP_STRIDE_BYTES, err) ||
        !module_kernel(gpu, chaser->module, kernel, &launch.kernel, err) ||
        !arena_alloc(&arena, bytes, &map.rows, err) || !gpu_fill(gpu, map.rows, POISON_BYTE, bytes, err))
        return false;
    for (map.lines = chaser->buffer; map.turn < (unsigned)gpu->sm_count; map.turn++)
        if (!gpu_launch(gpu, &launch, ARGUMENTS(&map), err))
            return false;
    if (!gpu_download(gpu, rows, map.rows, bytes, err))
        return false;
    qsort(rows, (size_t)gpu->sm_count, sizeof *rows, by_sm);
    return rows[gpu->sm_count - 1].sm != ~0U || FAIL_AS(err, ERROR_SKIPPED, "some SM was given no block");
}

static void describe_partitions(const double *cycles, int sms, cJSON *metrics) {
    SCOPED(partitions_free) Partitions partitions = partitions_find(cycles, sms, MAP_LINES);
    if (!partitions.count) {
        json_set_text(metrics, "partitions_unknown", "the latencies do not fall into a near and a far group");
        return;
    }
    json_set_integer(metrics, "partitions", partitions.count);
    json_set_rounded(metrics, "near_cycles", partitions.near_cycles, 4);
    json_set_rounded(metrics, "far_cycles", partitions.far_cycles, 4);
    json_set(metrics, "partition_of_sm", cJSON_CreateIntArray(partitions.of_sm, sms));
    json_set(metrics, "partition_of_line", cJSON_CreateIntArray(partitions.of_line, MAP_LINES));
}

// The samples are the SMs' means.
static bool measure_map(Chaser *chaser, const char *kernel, Case *c, Error *err) {
    int sms = chaser->job->gpu->sm_count;
    SCOPED_FREE MapRow *rows = xcalloc(sms, sizeof *rows);
    SCOPED_FREE double *cycles = xcalloc((size_t)sms * MAP_LINES, sizeof *cycles), *means = xcalloc(sms, sizeof *means);
    case_enter(c);
    if (!time_rows(chaser, kernel, rows, err))
        return false;
    cJSON *ids = cJSON_AddArrayToObject(c->metrics, "sms"), *table = cJSON_AddArrayToObject(c->metrics, "cycles_by_sm");
    for (int sm = 0; sm < sms; sm++) {
        double *row = cycles + (size_t)sm * MAP_LINES;
        for (int line = 0; line < MAP_LINES; line++) {
            if (!rows[sm].readings[line].long_end)
                return FAIL_AS(err, ERROR_WRONG, "on SM %u a chain did not end at its line", rows[sm].sm);
            row[line] = round(clock_growth(&rows[sm].readings[line]) / (CHASE_STEPS * (LONG_TO_SHORT - 1)));
            means[sm] += row[line] / MAP_LINES;
        }
        cJSON_AddItemToArray(ids, cJSON_CreateNumber(rows[sm].sm));
        cJSON_AddItemToArray(table, cJSON_CreateDoubleArray(row, MAP_LINES));
    }
    describe_partitions(cycles, sms, c->metrics);
    case_measured(c, means, (size_t)sms, 1.0 / MAP_LINES);
    return true;
}

static bool run(Job *job, Error *err) {
    SCOPED(chaser_close) Chaser chaser = {job};
    if (!chaser_open(&chaser, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        Case *c = pending_case(job, maps[i].name);
        Error failure;
        if (c && !(chaser_check_kernel(&chaser, maps[i].kernel, c->metrics, &failure) &&
                   (!job->gpu || measure_map(&chaser, maps[i].kernel, c, &failure))))
            case_fail(c, &failure);
        else if (c && !job->gpu)
            case_static(c);
    }
    return true;
}

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    (void)err;
    PlannedJob *job = class_selected(options, "l2-map") ? plan_job(plan, NULL, part_spec(&l2_map_part), 100) : NULL;
    for (size_t i = 0; job && i < COUNT_OF(maps); i++)
        plan_case(job, "l2-map", maps[i].name, "cycles", NULL);
    return true;
}

static void list(Listing *listing) {
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        listing_add(listing, "l2-map", maps[i].name, NULL);
}

const Part l2_map_part = {"l2-map", list, plan_jobs, run};
