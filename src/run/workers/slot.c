#include "run/workers/slot.h"

#include "base/host.h"
#include "base/protect.h"
#include "record/record.h"
#include "run/outcome.h"

#include <math.h>

static void set_if_given(cJSON *message, const char *key, const char *value) {
    if (value)
        json_set_text(message, key, value);
}

static void forget_attempt(Slot *slot) {
    for (size_t i = 0; i < slot->case_count; i++)
        cJSON_Delete(slot->cases[i]);
    free(slot->cases);
    free(slot->input_hash);
    slot->cases = NULL;
    slot->case_count = 0;
    slot->input_hash = NULL;
    slot->entered = NULL;
    slot->deadline = INFINITY;
}

bool slot_start(Slot *slot, Error *err) {
    const Settings *settings = slot->output->settings;
    forget_attempt(slot);
    slot->ready = false;
    if (!child_start(&slot->child, err))
        return false;
    cJSON *message = json_set_flag(message_create("open"), "host_only", slot->host_only);
    json_set_flag(message, "require_gpu", settings->require_gpu || *json_text(slot->run, "gpu"));
    set_if_given(message, "device", slot->device);
    set_if_given(message, "arch", settings->arch);
    set_if_given(message, "cache_dir", settings->cache_dir);
    json_set_strings(message, "protected", protected_inputs());
    channel_send(&slot->child.channel, message);
    return true;
}

static cJSON *describe_job(const PlannedJob *job) {
    const Options *options = job->choice.options;
    cJSON *message = json_set_text(message_create("job"), "suite", job->choice.suite->name);
    set_if_given(message, "input", job->input);
    if (job->spec)
        cJSON_AddItemReferenceToObject(message, "spec", job->spec);
    cJSON_AddItemReferenceToObject(message, "axes", options->axes);
    cJSON_AddItemReferenceToObject(message, "given", options->given);
    json_set_integer(message, "seed", (int64_t)options->seed);
    return json_set_flag(message, "quick", options->quick);
}

static void send_task(Slot *slot) {
    const Settings *settings = slot->output->settings;
    Task *task = slot->task;
    cJSON *message = describe_job(task->job), *cases = planned_cases(task->job);
    cJSON *done = completed_done(&slot->output->completed, task->job);
    for (size_t i = 0; i < task->ended.list.count; i++) {
        SCOPED_FREE char *key = done_key(task->ended.list.items[i], "");
        cJSON_AddItemToArray(done, cJSON_CreateString(key));
    }
    const cJSON *identity;
    cJSON_ArrayForEach (identity, cases)
        *PUSH(slot->cases, slot->case_count) = cJSON_Duplicate(identity, true);
    json_set(json_set(message, "cases", cases), "done", done);
    json_set_strings(message, "sources", &task->job->sources);
    json_set_strings(message, "include_folders", &task->job->include_folders);
    json_set_flag(message, "open_ended", task->job->open_ended);
    json_set_number(message, "timeout_s", settings->timeout_s);
    if (settings->filters)
        json_set(message, "filters", cJSON_Duplicate(settings->filters, true));
    // Not on a later attempt, since loading the next input may be what killed the worker.
    if (task->attempts++ == 0 && (slot->promised = queue_promise(slot->queue)))
        json_set(message, "next", describe_job(slot->promised->job));
    slot->ended_before = task->ended.list.count;
    channel_send(&slot->child.channel, message);
}

static bool has_task(Slot *slot) {
    if (!slot->task)
        slot->task = queue_take(slot->queue, slot->promised);
    return slot->task;
}

static void finish_task(Slot *slot) {
    task_finish(slot->task);
    slot->task = NULL;
    forget_attempt(slot);
}

static void tell_lost_error(Slot *slot, const char *message) {
    const PlannedJob *job = slot->task ? slot->task->job : NULL;
    if (job)
        notice("%s: %s", job->input ? job->input : job->choice.suite->name, message);
    else
        notice("%s", message);
    slot->lost_errors = true;
}

static void go_on(Slot *slot) {
    Error ending;
    if (has_task(slot))
        send_task(slot);
    else if (!child_finish(&slot->child, &ending))
        tell_lost_error(slot, ending.message);
}

static bool end_case(Slot *slot, const cJSON *identity, const cJSON *outcome, Error *err) {
    names_add(&slot->task->ended, record_case_id(identity).text);
    if (identity == slot->entered) {
        slot->entered = NULL;
        slot->deadline = INFINITY;
    }
    return output_result(slot->output, slot->run, identity, slot->input_hash, outcome, err);
}

static bool is_pending(const Slot *slot, const Names *done, const cJSON *identity) {
    HashText id = record_case_id(identity);
    SCOPED_FREE char *any = done_key(id.text, ""), *exact = done_key(id.text, slot->input_hash ? slot->input_hash : "");
    return filter_keeps(slot->output->settings->filters, json_text(identity, "variant")) &&
           names_find(&slot->task->ended, id.text) < 0 && names_find(done, any) < 0 && names_find(done, exact) < 0;
}

// Gives the cause of a worker's end to the case that it had entered. Where there is none, and the attempt ended no
// case, another would do no better, so all that are pending get it.
static bool charge(Slot *slot, const Error *cause, Error *err) {
    SCOPED_JSON cJSON *outcome = outcome_failed(cause, *json_text(slot->run, "gpu"));
    SCOPED_JSON cJSON *keys = completed_done(&slot->output->completed, slot->task->job);
    SCOPED(names_free) Names done = {0};
    const cJSON *key;
    cJSON_ArrayForEach (key, keys)
        names_add(&done, key->valuestring);
    if (slot->entered && is_pending(slot, &done, slot->entered))
        return end_case(slot, slot->entered, outcome, err);
    bool any_pending = false, progressed = slot->task->ended.list.count > slot->ended_before;
    for (size_t i = 0; i < slot->case_count; i++) {
        if (!is_pending(slot, &done, slot->cases[i]))
            continue;
        any_pending = true;
        if (!progressed && !end_case(slot, slot->cases[i], outcome, err))
            return false;
    }
    if (progressed && (any_pending || slot->task->job->open_ended)) {
        notice("%s, between cases; going on with a new one", cause->message);
        return true;
    }
    if (!any_pending)
        tell_lost_error(slot, cause->message);
    finish_task(slot);
    return true;
}

static bool begin(Slot *slot, const cJSON *facts, Error *err) {
    slot->ready = true;
    if (slot->run)
        return true;
    if (!slot->host_only && !slot->output->settings->arch && !*json_text(facts, "gpu"))
        notice("this machine has no NVIDIA driver, so these are static figures for %s, and none is a measurement",
               json_text(facts, "arch"));
    return output_begin(slot->output, facts, &slot->run, err);
}

static const cJSON *case_at(const Slot *slot, const cJSON *message) {
    int64_t index = json_integer(message, "index");
    return index >= 0 && (size_t)index < slot->case_count ? slot->cases[index] : NULL;
}

// What the messages just read say of the worker.
typedef struct {
    bool idle, leaving;
} News;

static bool handle(Slot *slot, const cJSON *message, News *news, Error *err) {
    if (message_is(message, "fatal")) {
        child_finish(&slot->child, err);
        return fatal_error(message, err);
    }
    if (message_is(message, "ready")) {
        news->idle = true;
        return begin(slot, json_get(message, "facts"), err);
    }
    if (message_is(message, "result") && case_at(slot, message))
        return end_case(slot, case_at(slot, message), json_get(message, "outcome"), err);

    if (message_is(message, "enter")) {
        slot->entered = case_at(slot, message);
        slot->deadline = slot->entered ? host_seconds() + json_number(message, "left_s") : INFINITY;
    } else if (message_is(message, "hash")) {
        free(slot->input_hash);
        slot->input_hash = xstrdup(json_text(message, "input_hash"));
    } else if (message_is(message, "case")) {
        *PUSH(slot->cases, slot->case_count) = cJSON_Duplicate(json_get(message, "identity"), true);
    } else if (message_is(message, "restart")) {
        news->leaving = true;
    } else if (message_is(message, "done") && slot->task) {
        if (json_get(message, "error"))
            tell_lost_error(slot, json_text(message, "error"));
        finish_task(slot);
        *news = (News){.idle = true, .leaving = json_flag(message, "last")};
    } else {
        return FAIL(err, "the worker process sent a garbled message");
    }
    return true;
}

static bool handle_all(Slot *slot, News *news, Error *err) {
    while (slot->child.pid) {
        SCOPED_JSON cJSON *message = channel_take(&slot->child.channel);
        if (!message)
            break;
        if (!handle(slot, message, news, err))
            return false;
    }
    return true;
}

static bool start_again(Slot *slot, Error *err) {
    return !has_task(slot) || slot_start(slot, err);
}

static bool handle_overrun(Slot *slot, Error *err) {
    const cJSON *late = slot->entered;
    const Task *task = slot->task;
    size_t ended = task->ended.list.count;
    child_kill(&slot->child);
    channel_fill(&slot->child.channel, false);
    if (!handle_all(slot, &(News){0}, err)) // it may have got further in its last moment
        return false;
    Error cause;
    child_finish(&slot->child, &cause);
    if (slot->task == task && task->ended.list.count == ended) {
        slot->entered = late;
        error_set(&cause, ERROR_TIMEOUT, TIMEOUT_REASON, slot->output->settings->timeout_s);
        if (!charge(slot, &cause, err))
            return false;
    }
    return start_again(slot, err);
}

static bool handle_exit(Slot *slot, const News *news, Error *err) {
    Error cause = {ERROR_FAILED, "the worker process exited in the middle of its work"};
    bool clean = child_finish(&slot->child, &cause);
    if (!slot->ready)
        return FAIL_AS(err, ERROR_UNAVAILABLE, "while opening the GPU and the toolkit: %s", cause.message);
    if (news->leaving || news->idle) {
        if (!clean && !news->leaving)
            tell_lost_error(slot, cause.message);
        // A worker that dies as soon as it is ready would otherwise be started for ever.
        if (!news->leaving && slot->task && slot->case_count == 0)
            return FAIL(err, "%s", cause.message);
    } else if (slot->task && !charge(slot, &cause, err)) {
        return false;
    }
    return start_again(slot, err);
}

bool slot_attend(Slot *slot, Error *err) {
    News news = {0};
    bool open = channel_fill(&slot->child.channel, false);
    if (!handle_all(slot, &news, err))
        return false;
    if (!open || news.leaving)
        return handle_exit(slot, &news, err);
    if (news.idle)
        go_on(slot);
    else if (host_seconds() >= slot->deadline)
        return handle_overrun(slot, err);
    return true;
}

char *slot_activity(const Slot *slot) {
    if (slot->entered)
        return record_case_name(slot->entered);
    const PlannedJob *job = slot->task ? slot->task->job : NULL;
    return job ? xformat("preparing %s", job->input ? job->input : job->choice.suite->name) : xstrdup("starting");
}

void slot_free(Slot *slot) {
    Error ignored;
    if (slot->child.pid) {
        child_kill(&slot->child);
        child_finish(&slot->child, &ignored);
    }
    forget_attempt(slot);
    free(slot->device);
}
