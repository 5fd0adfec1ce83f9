#include "run/completed.h"

#include "record/record.h"

typedef struct CompletedCase {
    size_t job_count; // of the plan's jobs that declare it
    Strings hashes;   // of its records that have one
    size_t unhashed;  // its restored records without one, which no job of this run has yet claimed
    bool recorded;
} CompletedCase;

typedef struct CompletedInput {
    bool planned, has_twins, change_told;
    size_t *recorded; // its cases that have a record
    size_t recorded_count;
} CompletedInput;

static CompletedCase *case_of(Completed *completed, const cJSON *record) {
    size_t index = names_add(&completed->case_ids, record_case_id(record).text);
    if (index == completed->case_count)
        *PUSH(completed->cases, completed->case_count) = (CompletedCase){0};
    return &completed->cases[index];
}

static CompletedInput *input_of(Completed *completed, const cJSON *record) {
    size_t index = names_add(&completed->input_ids, record_input_id(record).text);
    if (index == completed->input_count)
        *PUSH(completed->inputs, completed->input_count) = (CompletedInput){0};
    return &completed->inputs[index];
}

static const CompletedInput *find_input(const Completed *completed, const cJSON *record) {
    ptrdiff_t index = names_find(&completed->input_ids, record_input_id(record).text);
    return index < 0 ? NULL : &completed->inputs[index];
}

void completed_plan(Completed *completed, const Plan *plan) {
    for (size_t i = 0; i < plan->count; i++) {
        SCOPED_JSON cJSON *cases = planned_cases(plan->jobs[i]);
        const cJSON *identity;
        cJSON_ArrayForEach (identity, cases) {
            CompletedInput *input = input_of(completed, identity);
            input->planned = true;
            if (case_of(completed, identity)->job_count++ > 0)
                input->has_twins |= plan->jobs[i]->input != NULL;
            else
                completed->planned_count += filter_keeps(plan->filters, json_text(identity, "variant"));
        }
    }
}

bool completed_plans_input(const Completed *completed, const cJSON *record) {
    const CompletedInput *input = find_input(completed, record);
    return input && input->planned;
}

static void enter(Completed *completed, CompletedInput *input, CompletedCase *c, const char *hash) {
    if (!c->recorded)
        *PUSH(input->recorded, input->recorded_count) = (size_t)(c - completed->cases);
    c->recorded = true;
    if (*hash)
        strings_add(&c->hashes, "%s", hash);
}

void completed_restore(Completed *completed, const cJSON *record) {
    CompletedCase *c = case_of(completed, record);
    const char *hash = json_text(record, "input_hash");
    enter(completed, input_of(completed, record), c, hash);
    c->unhashed += !*hash;
}

bool completed_admit(Completed *completed, const cJSON *record) {
    CompletedInput *input = input_of(completed, record);
    CompletedCase *c = case_of(completed, record);
    const char *hash = json_text(record, "input_hash");
    if (*hash ? strings_contain(&c->hashes, hash) : c->recorded && !input->has_twins)
        return false;
    if (!*hash && c->unhashed > 0) {
        c->unhashed--;
        return false;
    }
    if (c->hashes.count >= MAX(c->job_count, 1) && *hash && !input->change_told &&
        (c->job_count || !input->has_twins)) {
        const char *name = json_text(record, "input");
        notice("%s%s%s has changed since it was recorded (input_hash was %s, is %s), so it runs again; the file keeps "
               "both",
               *name ? "" : "the input of ", *name ? name : json_text(record, "benchmark"),
               json_get(json_get(record, "metrics"), "data_hash") ? ", or the code that it runs," : "",
               c->hashes.items[c->hashes.count - 1], hash);
        input->change_told = true;
    }
    enter(completed, input, c, hash);
    return true;
}

static void add_key(cJSON *keys, const char *case_id, const char *hash) {
    SCOPED_FREE char *key = done_key(case_id, hash);
    cJSON_AddItemToArray(keys, cJSON_CreateString(key));
}

cJSON *completed_done(const Completed *completed, const PlannedJob *job) {
    SCOPED_JSON cJSON *identity = identity_create(job->choice.suite->name, job->input, "", "", NULL, NULL);
    const CompletedInput *input = find_input(completed, identity);
    cJSON *keys = cJSON_CreateArray();
    for (size_t i = 0; input && i < input->recorded_count; i++) {
        const CompletedCase *c = &completed->cases[input->recorded[i]];
        const char *id = completed->case_ids.list.items[input->recorded[i]];
        for (size_t h = 0; h < c->hashes.count; h++)
            add_key(keys, id, c->hashes.items[h]);
        if (c->hashes.count == 0 && !input->has_twins)
            add_key(keys, id, "");
    }
    return keys;
}

JobProgress completed_progress(const Completed *completed, const PlannedJob *job) {
    SCOPED_JSON cJSON *cases = planned_cases(job);
    JobProgress progress = job->open_ended ? JOB_FINISHED_IF_UNCHANGED : JOB_FINISHED;
    const cJSON *identity;
    cJSON_ArrayForEach (identity, cases) {
        if (!filter_keeps(job->filters, json_text(identity, "variant")))
            continue;
        const CompletedCase *c = &completed->cases[names_find(&completed->case_ids, record_case_id(identity).text)];
        if (!c->recorded)
            return JOB_UNFINISHED;
        if (c->hashes.count > 0 || find_input(completed, identity)->has_twins)
            progress = JOB_FINISHED_IF_UNCHANGED;
    }
    return progress;
}

void completed_free(Completed *completed) {
    for (size_t i = 0; i < completed->case_count; i++)
        strings_free(&completed->cases[i].hashes);
    for (size_t i = 0; i < completed->input_count; i++)
        free(completed->inputs[i].recorded);
    free(completed->cases);
    free(completed->inputs);
    names_free(&completed->case_ids);
    names_free(&completed->input_ids);
    *completed = (Completed){0};
}
