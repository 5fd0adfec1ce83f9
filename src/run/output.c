#include "run/output.h"

#include "record/reader.h"
#include "record/record.h"
#include "record/utf8.h"
#include "run/resume.h"

#include <errno.h>
#include <limits.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

// Everything typed that decides which cases there are and what they measure, as it will read back from a file.
static cJSON *describe_choices(const Settings *settings, const SuiteChoice *choices, size_t count) {
    SCOPED_JSON cJSON *described = json_set_integer(cJSON_CreateObject(), "seed", (int64_t)settings->seed);
    json_set_flag(described, "quick", settings->quick);
    json_set(described, "filter", settings->filters ? cJSON_Duplicate(settings->filters, true) : cJSON_CreateArray());
    cJSON *by_suite = cJSON_AddObjectToObject(described, "suites");
    for (size_t i = 0; i < count; i++) {
        cJSON *axes = cJSON_AddObjectToObject(by_suite, choices[i].suite->name);
        for (const Axis *axis = choices[i].suite->axes; axis && axis->name; axis++)
            if (!axis->incidental && json_get(choices[i].options->axes, axis->name))
                record_copy_field(axes, choices[i].options->axes, axis->name);
    }
    SCOPED_FREE char *line = record_line(described);
    return cJSON_Parse(line);
}

static bool stays(const cJSON *record, void *state) {
    const Output *output = state;
    return !output->settings->retry_failed || !record_is(record, "result") || !record_failed(record) ||
           !completed_plans_input(&output->completed, record);
}

static bool restore_record(Output *output, const cJSON *record, Error *err) {
    if (!stays(record, output)) {
        output->retry_count++;
        return true;
    }
    if (record_is(record, "run")) {
        if (!resume_check_settings(record, output->choices, output->settings, output->plan_id.text, err))
            return FAIL_IN(err, "cannot resume %s", output->settings->output);
    } else if (cJSON_GetArraySize(records_runs(output->records)) == 0) {
        return FAIL(err, "cannot resume %s: it does not start with a run record", output->settings->output);
    } else {
        completed_restore(&output->completed, record);
        output->restored_count++;
        output->failed_count += record_failed(record);
    }
    return records_add(output->records, record, err);
}

static bool restore(Output *output, Error *err) {
    SCOPED(reader_close) Reader reader = {0};
    if (!reader_open(&reader, output->settings->output, err))
        return false;
    while (reader_next(&reader, err)) {
        if (!reader.record) {
            // With no whole record to go by, only how it starts tells our file from one that must not be cut.
            const char *start = "{\"schema\":";
            if (reader.count == 0 &&
                strncmp(text_string(&reader.text), start, MIN(reader.text.length, strlen(start))) != 0)
                return FAIL(err, "cannot resume %s: it is not a record file", reader.path);
            output->whole_bytes = reader.whole_bytes;
            output->array = reader.array;
            output->torn = reader.torn;
            return true;
        }
        if (!restore_record(output, reader.record, err))
            return false;
    }
    return false;
}

bool output_open(Output *output, const Settings *settings, const SuiteChoice *choices, size_t choice_count,
                 const Plan *plan, HashText plan_id, Error *err) {
    *output = (Output){.settings = settings,
                       .records = records_create(err),
                       .choices = describe_choices(settings, choices, choice_count),
                       .plan_id = plan_id};
    completed_plan(&output->completed, plan);
    WriteMode mode = settings->resume ? WRITE_RESUME : settings->force ? WRITE_OVER : WRITE_NEW;
    return output->records && (!settings->output || writer_open(&output->writer, settings->output, mode, err)) &&
           (!settings->resume || restore(output, err));
}

// The file is first touched here, once nothing can refuse it any more.
static bool take_up(Output *output, const cJSON *run, Error *err) {
    const Settings *settings = output->settings;
    if (!resume_check_machine(records_runs(output->records), run, err))
        return FAIL_IN(err, "cannot resume %s", settings->output);
    if (!writer_continue(&output->writer, output->whole_bytes, output->array, err) ||
        (output->retry_count > 0 && !writer_rewrite(&output->writer, stays, output, err)))
        return false;
    if (output->torn)
        notice("%s: dropped a last record that was cut short", settings->output);
    if (output->restored_count > 0)
        notice("resuming %s, which has %zu cases", settings->output, output->restored_count);
    if (output->retry_count > 0)
        notice("retrying the %zu that did not succeed", output->retry_count);
    else if (output->failed_count > 0)
        notice("%zu of them did not succeed; --retry-failed runs those again", output->failed_count);
    if (settings->format == FORMAT_JSONL)
        export_records(output->records, FORMAT_JSONL, stdout);
    return true;
}

static bool emit(Output *output, const cJSON *record, Error *err) {
    if (output->writer.path && !writer_append(&output->writer, record, err))
        return false;
    if (output->settings->format == FORMAT_JSONL) {
        export_line(record, stdout);
        if (fflush(stdout) != 0 || ferror(stdout)) {
            clearerr(stdout); // or it would be told again at exit, with whatever errno then holds
            return FAIL(err, "cannot write to standard output: %s", strerror(errno));
        }
    }
    return records_add(output->records, record, err);
}

static cJSON *run_record(const Output *output, const cJSON *facts, uint64_t id) {
    const Settings *settings = output->settings;
    SCOPED_FREE char *run_id = xformat("%016llx", (unsigned long long)id);
    char started[32], host[HOST_NAME_MAX + 1] = "";
    struct tm parts;
    strftime(started, sizeof started, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    gethostname(host, sizeof host - 1);

    cJSON *run = json_set_text(record_create("run"), "run_id", run_id);
    json_set_text(run, "started", started);
    json_set_text(run, "host", host);
    json_set(run, "arguments", cJSON_Duplicate(settings->arguments, true));
    json_set_text(run, "version", settings->version);
    json_set_text(run, "commit", settings->commit);
    record_set_text(run, "gpu", NULL);
    record_set_text(run, "arch", NULL);
    record_copy_fields(run, facts);
    json_set(run, "settings", cJSON_Duplicate(output->choices, true));
    json_set_number(run, "timeout_s", settings->timeout_s);
    json_set_text(run, "plan_id", output->plan_id.text);
    json_set_integer(run, "shard", settings->shard);
    json_set_integer(run, "shard_count", settings->shard_count);
    json_set_integer(run, "resumed_cases", (int64_t)output->restored_count);
    return json_set_integer(run, "planned_cases", (int64_t)output->completed.planned_count);
}

bool output_begin(Output *output, const cJSON *facts, const cJSON **run, Error *err) {
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        return FAIL(err, "cannot make a run id: %s", strerror(errno));
    SCOPED_JSON cJSON *record = run_record(output, facts, id);
    if (!output->begun && output->settings->resume && !take_up(output, record, err))
        return false;
    output->begun = true;
    if (!emit(output, record, err))
        return false;
    const cJSON *runs = records_runs(output->records);
    *run = cJSON_GetArrayItem(runs, cJSON_GetArraySize(runs) - 1);
    return true;
}

// An input that cannot be read fails all its cases with one reason, which is told once.
static void tell_failure(Output *output, const cJSON *record) {
    const char *reason = json_text(record, "reason");
    output->failed_count++;
    SCOPED_FREE char *told = xformat("%s\n%s", json_text(record, "input"), reason);
    if (output->last_reason && equal(told, output->last_reason))
        return;
    free(output->last_reason);
    output->last_reason = xstrdup(told);
    SCOPED_FREE char *raw_name = record_case_name(record), *name = utf8_one_line(raw_name);
    SCOPED_FREE char *lines = utf8_lines(reason);
    notice("%s: %s: %s", name, json_text(record, "status"), lines);
}

bool output_result(Output *output, const cJSON *run, const cJSON *identity, const char *input_hash,
                   const cJSON *outcome, Error *err) {
    SCOPED_JSON cJSON *record = record_create("result");
    record_copy_field(record, run, "run_id");
    record_copy_field(record, run, "gpu");
    record_copy_field(record, run, "arch");
    record_copy_field(record, identity, "suite");
    record_copy_field(record, identity, "benchmark");
    record_copy_field(record, identity, "variant");
    record_copy_field(record, identity, "input");
    record_set_text(record, "input_hash", input_hash);
    json_set_integer(record, "seed", (int64_t)output->settings->seed);
    record_copy_field(record, identity, "params");
    record_copy_field(record, identity, "unit");
    record_copy_fields(record, outcome);
    if (!completed_admit(&output->completed, record))
        return true;
    if (record_failed(record))
        tell_failure(output, record);
    return emit(output, record, err);
}

bool output_close(Output *output, Error *err) {
    return writer_close(&output->writer, err);
}

void output_free(Output *output) {
    Error ignored;
    writer_close(&output->writer, &ignored);
    records_release(&output->records);
    completed_free(&output->completed);
    json_release(&output->choices);
    free(output->last_reason);
    *output = (Output){0};
}
