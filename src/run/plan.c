#include "run/plan.h"

#include "base/protect.h"
#include "record/record.h"
#include "run/sources.h"

#include <fnmatch.h>
#include <math.h>

bool filter_keeps(const cJSON *filters, const char *variant) {
    const cJSON *glob;
    cJSON_ArrayForEach (glob, filters) {
        if (equal(glob->valuestring, variant) || fnmatch(glob->valuestring, variant, 0) == 0)
            return true;
    }
    return cJSON_GetArraySize(filters) == 0;
}

cJSON *identity_create(const char *suite, const char *input, const char *benchmark, const char *variant,
                       const char *unit, cJSON *params) {
    cJSON *identity = json_set_text(cJSON_CreateObject(), "suite", suite);
    json_set_text(identity, "benchmark", benchmark);
    json_set_text(identity, "variant", variant);
    record_set_text(identity, "input", input);
    record_set_text(identity, "unit", unit);
    return json_set(identity, "params", params ? params : cJSON_CreateObject());
}

PlannedJob *plan_job(Plan *plan, const char *input, cJSON *spec, double weight) {
    PlannedJob *job = xmalloc(sizeof *job);
    *job = (PlannedJob){.choice = plan->choice,
                        .input = input ? xstrdup(input) : NULL,
                        .spec = spec,
                        .weight = isfinite(weight) && weight > 0 ? weight : 1,
                        .shard = 1,
                        .filters = plan->filters};
    for (const Axis *axis = plan->choice.suite ? plan->choice.suite->axes : NULL; axis && axis->name; axis++)
        option_paths(plan->choice.options, axis, PATH_SOURCE, &job->sources);
    *PUSH(plan->jobs, plan->count) = job;
    return job;
}

void plan_case(PlannedJob *job, const char *benchmark, const char *variant, const char *unit, cJSON *params) {
    SCOPED_JSON cJSON *identity =
        identity_create(job->choice.suite->name, job->input, benchmark, variant, unit, params);
    *PUSH(job->cases.items, job->cases.count) = cJSON_PrintUnformatted(identity);
    job->wanted_count += filter_keeps(job->filters, variant);
}

void plan_open_ended(PlannedJob *job) {
    job->open_ended = true;
}

void plan_source(PlannedJob *job, const char *path, const Strings *folders) {
    strings_add(&job->sources, "%s", path);
    for (size_t i = 0; folders && i < folders->count; i++)
        strings_add(&job->include_folders, "%s", folders->items[i]);
}

void plan_may_find(PlannedJob *job, const char *variant) {
    job->open_ended |= filter_keeps(job->filters, variant);
}

void plan_memory(PlannedJob *job, double host_bytes, double device_bytes) {
    job->host_bytes = host_bytes;
    job->device_bytes = device_bytes;
}

cJSON *planned_cases(const PlannedJob *job) {
    cJSON *cases = cJSON_CreateArray();
    for (size_t i = 0; i < job->cases.count; i++)
        cJSON_AddItemToArray(cases, cJSON_Parse(job->cases.items[i]));
    return cases;
}

static void job_free(PlannedJob *job) {
    free(job->input);
    cJSON_Delete(job->spec);
    strings_free(&job->cases);
    strings_free(&job->sources);
    strings_free(&job->include_folders);
    free(job);
}

void plan_keep_shard(Plan *plan, int shard) {
    size_t kept = 0;
    for (size_t i = 0; i < plan->count; i++) {
        PlannedJob *job = plan->jobs[i];
        if (job->shard == shard && (job->wanted_count > 0 || job->open_ended))
            plan->jobs[kept++] = job;
        else
            job_free(job);
    }
    plan->count = kept;
}

static void protect_sources(const Plan *plan) {
    SCOPED(names_free) Names seen = {0}; // the jobs of a sweep all have the same
    for (size_t i = 0; i < plan->count; i++) {
        const PlannedJob *job = plan->jobs[i];
        SCOPED_FREE char *files = strings_join(&job->sources, "\n"),
                         *folders = strings_join(&job->include_folders, "\n");
        SCOPED_FREE char *both = xformat("%s\n%s", files, folders);
        size_t known = seen.list.count;
        if (names_add(&seen, both) < known)
            continue;
        SCOPED(strings_free) Strings reached = sources_reached(&job->sources, &job->include_folders);
        for (size_t f = 0; f < reached.count; f++)
            protect_input(reached.items[f]);
    }
}

bool plan_suite(Plan *plan, SuiteChoice choice, Error *err) {
    plan->choice = choice;
    if (!choice.suite->plan(plan, choice.options, err))
        return false;
    protect_sources(plan);
    plan_keep_shard(plan, 1); // drops the jobs that --filter has emptied
    return true;
}

// What cannot be split: the jobs of one input, or one job that has no input.
typedef struct {
    const char *name;
    double weight;
    int shard;
} Lot;

static int heaviest_first(const void *left, const void *right) {
    const Lot *a = *(Lot *const *)left, *b = *(Lot *const *)right;
    return a->weight != b->weight ? (a->weight < b->weight) - (a->weight > b->weight) : strcmp(a->name, b->name);
}

// Longest processing time first: each lot in turn goes to the shard that has least.
static void deal(Lot *lots, size_t count, int shard_count) {
    SCOPED_FREE Lot **order = xcalloc(count, sizeof(Lot *));
    for (size_t i = 0; i < count; i++)
        order[i] = &lots[i];
    qsort(order, count, sizeof(Lot *), heaviest_first);
    SCOPED_FREE double *loads = xcalloc((size_t)shard_count, sizeof *loads);
    for (size_t i = 0; i < count; i++) {
        int lightest = 0;
        for (int shard = 1; shard < shard_count; shard++)
            if (loads[shard] < loads[lightest])
                lightest = shard;
        loads[lightest] += order[i]->weight;
        order[i]->shard = lightest + 1;
    }
}

void plan_split(Plan *plan, int shard_count) {
    SCOPED(names_free) Names names = {0};
    SCOPED_FREE Lot *lots = xcalloc(plan->count, sizeof *lots);
    SCOPED_FREE size_t *lot_of = xcalloc(plan->count, sizeof *lot_of);
    for (size_t i = 0; i < plan->count; i++) {
        const PlannedJob *job = plan->jobs[i];
        SCOPED_FREE char *name = job->input ? xformat("input %s", job->input) : xformat("job %zu", i);
        lot_of[i] = names_add(&names, name);
        lots[lot_of[i]].name = names.list.items[lot_of[i]];
        lots[lot_of[i]].weight += job->weight;
    }
    deal(lots, names.list.count, shard_count);
    for (size_t i = 0; i < plan->count; i++)
        plan->jobs[i]->shard = lots[lot_of[i]].shard;
}

HashText plan_id(const Plan *plan) {
    Hash sum = {0}; // the order of the jobs does not matter
    for (size_t i = 0; i < plan->count; i++) {
        const PlannedJob *job = plan->jobs[i];
        Hash hash = {0};
        hash_bytes(&hash, &job->shard, sizeof job->shard);
        for (size_t c = 0; c < job->cases.count; c++)
            hash_string(&hash, job->cases.items[c]);
        sum.low += hash.low;
        sum.high += hash.high;
    }
    return hash_text(sum);
}

size_t plan_case_count(const Plan *plan) {
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++)
        count += plan->jobs[i]->wanted_count;
    return count;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        job_free(plan->jobs[i]);
    free(plan->jobs);
    *plan = (Plan){0};
}
