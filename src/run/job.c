#include "run/job.h"

#include "base/host.h"
#include "base/stamp.h"
#include "measure/timer.h"
#include "record/comparison.h"
#include "record/record.h"
#include "run/completed.h"
#include "run/outcome.h"
#include "run/sources.h"
#include "run/workers/worker.h"

#include <math.h>

typedef struct {
    Case c; // first, so that a Case is its CaseState
    cJSON *identity;
    HashText id;
    size_t index;
    bool wanted, ended;
    double spent_s;
} CaseState;

typedef struct JobLink {
    Channel *channel;
    const Suite *suite;
    const cJSON *filters;
    double timeout_s;
    Names done;
    char *input_hash, *data_hash; // with the user's sources, and without
    Strings sources;
    FileStamp sources_stamp;
    Hash sources_hash;
    size_t declared_count;
    CaseState *entered;
    double entered_at;
} JobLink;

static bool is_done(const JobLink *link, const CaseState *state, const char *input_hash) {
    SCOPED_FREE char *key = done_key(state->id.text, input_hash);
    return names_find(&link->done, key) >= 0;
}

static void update_case(CaseState *state) {
    const JobLink *link = state->c.job->link;
    free(state->c.comparison);
    state->c.comparison = comparison_name(state->identity, link->input_hash, link->suite->work_params);
    state->c.pending =
        state->wanted && !state->ended && !is_done(link, state, "") && !is_done(link, state, link->input_hash);
}

// Takes `identity`.
static Case *add_case(Job *job, cJSON *identity) {
    CaseState *state = xmalloc(sizeof *state);
    *state = (CaseState){.c = {.job = job,
                               .benchmark = json_text(identity, "benchmark"),
                               .variant = json_text(identity, "variant"),
                               .unit = json_text(identity, "unit"),
                               .params = json_get(identity, "params"),
                               .metrics = cJSON_CreateObject()},
                         .identity = identity,
                         .id = record_case_id(identity),
                         .index = job->case_count,
                         .wanted = filter_keeps(job->link->filters, json_text(identity, "variant"))};
    update_case(state);
    *PUSH(job->cases, job->case_count) = &state->c;
    return &state->c;
}

Case *job_add_case(Job *job, const char *benchmark, const char *variant, const char *unit, cJSON *params) {
    cJSON *identity = identity_create(job->link->suite->name, job->input, benchmark, variant, unit, params);
    channel_send(job->link->channel, json_set(message_create("case"), "identity", cJSON_Duplicate(identity, true)));
    return add_case(job, identity);
}

Case **job_rivals(const Job *job, const Case *like, const char *const *params, size_t *count) {
    Case **rivals = NULL;
    *count = 0;
    for (size_t i = 0; i < job->case_count; i++) {
        Case *c = job->cases[i];
        bool agrees = c->pending && equal(c->benchmark, like->benchmark);
        for (const char *const *key = params; agrees && *key; key++) {
            const cJSON *own = json_get(c->params, *key), *wanted = json_get(like->params, *key);
            agrees = own == wanted || cJSON_Compare(own, wanted, true);
        }
        if (agrees)
            *PUSH(rivals, *count) = c;
    }
    return rivals;
}

void job_set_input_hash(Job *job, const char *hash) {
    JobLink *link = job->link;
    Hash both = link->sources_hash;
    hash_string(&both, hash);
    free(link->input_hash);
    free(link->data_hash);
    link->data_hash = xstrdup(hash);
    link->input_hash = xstrdup(link->sources.count ? hash_text(both).text : hash);
    channel_send(link->channel, json_set_text(message_create("hash"), "input_hash", link->input_hash));
    for (size_t i = 0; i < job->case_count; i++)
        update_case((CaseState *)job->cases[i]);
}

static void end_turn(JobLink *link) {
    if (link->entered)
        link->entered->spent_s += host_seconds() - link->entered_at;
    link->entered = NULL;
}

// Takes `outcome`.
static void end_case(Case *c, cJSON *outcome) {
    CaseState *state = (CaseState *)c;
    JobLink *link = c->job->link;
    if (link->entered == state)
        end_turn(link);
    state->ended = true;
    c->pending = false;
    // There is no telling which text was compiled.
    Error changed;
    if (link->sources.count && !files_unchanged(&link->sources, link->sources_stamp, &changed)) {
        cJSON_Delete(outcome);
        outcome = outcome_failed(&changed, c->job->gpu);
    }
    if (link->sources.count)
        json_set_text(c->metrics, "data_hash", link->data_hash);
    outcome_set_metrics(outcome, c->metrics);
    cJSON *message = json_set_integer(message_create("result"), "index", (int64_t)state->index);
    channel_send(link->channel, json_set(message, "outcome", outcome));
}

static _Noreturn void restart(JobLink *link) {
    channel_send(link->channel, message_create("restart"));
    exit(EXIT_SUCCESS);
}

void case_enter(Case *c) {
    CaseState *state = (CaseState *)c;
    JobLink *link = c->job->link;
    if (link->entered == state)
        return;
    end_turn(link);
    // Turns can be too short for the parent to catch one past the limit.
    if (c->pending && state->spent_s >= link->timeout_s) {
        Error err;
        error_set(&err, ERROR_TIMEOUT, TIMEOUT_REASON, link->timeout_s);
        end_case(c, outcome_failed(&err, c->job->gpu));
        restart(link);
    }
    // A case that has its record may still be run for the others' sake, as a baseline is.
    double left_s = link->timeout_s - (c->pending ? state->spent_s : 0);
    cJSON *message = json_set_integer(message_create("enter"), "index", (int64_t)state->index);
    channel_send(link->channel, json_set_number(message, "left_s", left_s));
    link->entered = state;
    link->entered_at = host_seconds();
}

void job_preparing(Job *job) {
    if (job->link->entered)
        channel_send(job->link->channel, json_set_integer(message_create("enter"), "index", -1));
    end_turn(job->link);
}

void case_measured(Case *c, const double *samples, size_t count, double tick) {
    if (c->pending)
        end_case(c, outcome_measured(samples, count, tick, c->unit));
}

void case_timed(Case *c, const double *samples, size_t count, double tick, const Timing *timing) {
    if (!c->pending)
        return;
    cJSON *outcome = outcome_measured(samples, count, tick, c->unit);
    if (record_ok(outcome)) {
        json_set_text(json_set_text(outcome, "role", role_names[timing->role]), "comparison", c->comparison);
        if (timing->verdict != VERDICT_NONE)
            json_set_text(outcome, "verdict", verdict_names[timing->verdict]);
        if (isinf(timing->rank))
            json_set_flag(outcome, "secondary", true);
    }
    end_case(c, outcome);
}

void case_static(Case *c) {
    if (c->pending)
        end_case(c, outcome_static());
}

static bool poisoned(const Job *job) {
    return job->gpu && gpu_poisoned(job->gpu);
}

void case_fail(Case *c, const Error *err) {
    if (!c->pending)
        return;
    bool must_restart = poisoned(c->job); // it waits for the GPU, so ask while the time limit still holds
    end_case(c, outcome_failed(err, c->job->gpu));
    if (must_restart)
        restart(c->job->link);
}

void send_fatal(Channel *channel, const Error *err) {
    cJSON *message = json_set_integer(message_create("fatal"), "kind", err->kind);
    channel_send(channel, json_set_text(message, "message", err->message));
}

static Options options_of(const cJSON *message) {
    return (Options){.axes = json_get(message, "axes"),
                     .given = json_get(message, "given"),
                     .seed = (uint64_t)json_integer(message, "seed"),
                     .quick = json_flag(message, "quick")};
}

static Job job_of(const cJSON *message, const Options *options) {
    return (Job){.options = options,
                 .input = cJSON_GetStringValue(json_get(message, "input")),
                 .spec = json_get(message, "spec")};
}

void job_prefetch(const Suite *suite, const cJSON *message) {
    Options options = options_of(message);
    Job job = job_of(message, &options);
    if (suite->prefetch)
        suite->prefetch(&job);
}

// Gives the error to the cases that the suite left pending, and says whether any took it.
static bool fail_pending(Job *job, const Error *err) {
    bool taken = false;
    for (size_t i = 0; i < job->case_count; i++) {
        if (job->cases[i]->pending) {
            end_case(job->cases[i], outcome_failed(err, job->gpu));
            taken = true;
        }
    }
    return taken;
}

static bool run_job(Job *job, const Suite *suite, bool open_ended) {
    JobLink *link = job->link;
    Error err = {ERROR_FAILED, ""};
    bool ok = suite->run(job, &err);
    if (!ok && err.kind == ERROR_UNAVAILABLE) {
        send_fatal(link->channel, &err);
        return false;
    }
    bool last = poisoned(job);
    if (!ok && last && link->entered)
        case_fail(&link->entered->c, &err); // a fault is its case's alone

    if (!ok && open_ended && job->case_count == link->declared_count && job->case_count > 0) {
        CaseState *first = (CaseState *)job->cases[0];
        first->wanted = true; // --filter must not hide that the cases it wants were never found
        update_case(first);
    }
    if (ok)
        error_set(&err, ERROR_FAILED, "the suite gave it no result");
    cJSON *message = json_set_flag(message_create("done"), "last", last);
    if (!fail_pending(job, &err) && !ok && err.kind != ERROR_SKIPPED)
        json_set_text(message, "error", err.message);
    channel_send(link->channel, message);
    return !last;
}

// Even a case that fails to compile gets a hash, so that it runs again once the source is mended.
static void take_sources(Job *job, const cJSON *message) {
    JobLink *link = job->link;
    SCOPED(strings_free)
    Strings files = json_strings(message, "sources"), folders = json_strings(message, "include_folders");
    link->sources = sources_reached(&files, &folders);
    if (link->sources.count == 0)
        return;
    link->sources_stamp = files_stamp(&link->sources);
    link->sources_hash = sources_hash(&link->sources);
    job_set_input_hash(job, "");
}

bool job_serve(Channel *channel, const Suite *suite, const cJSON *message, Gpu *gpu, const Target *target) {
    JobLink link = {.channel = channel,
                    .suite = suite,
                    .filters = json_get(message, "filters"),
                    .timeout_s = json_number(message, "timeout_s"),
                    .input_hash = xstrdup("")};
    Options options = options_of(message);
    Job job = job_of(message, &options);
    job.gpu = gpu;
    job.target = target;
    job.clock = &gpu_clock;
    job.link = &link;
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(message, "done"))
        names_add(&link.done, item->valuestring);
    cJSON_ArrayForEach (item, json_get(message, "cases"))
        add_case(&job, cJSON_Duplicate(item, true));
    link.declared_count = job.case_count;
    take_sources(&job, message);

    bool goes_on = run_job(&job, suite, json_flag(message, "open_ended"));

    for (size_t i = 0; i < job.case_count; i++) {
        cJSON_Delete(job.cases[i]->metrics);
        free(job.cases[i]->comparison);
        cJSON_Delete(((CaseState *)job.cases[i])->identity);
        free(job.cases[i]);
    }
    free(job.cases);
    free(link.input_hash);
    free(link.data_hash);
    strings_free(&link.sources);
    names_free(&link.done);
    return goes_on;
}
