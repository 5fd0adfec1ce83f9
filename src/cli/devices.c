// gpuchar devices: the GPUs and the toolkit, as a worker finds them.
#include "cli/command.h"
#include "record/record.h"
#include "run/workers/child.h"

static void gpu_table(const cJSON *gpu, Report *report) {
    Table *table = report_table(report, "GPU %lld", (long long)json_integer(gpu, "index"));
    TABLE_COLUMNS(table, ALIGN_LEFT, "fact", "value");
    const cJSON *fact;
    cJSON_ArrayForEach (fact, gpu) {
        if (equal(fact->string, "schema") || equal(fact->string, "type") || equal(fact->string, "index"))
            continue;
        SCOPED_FREE char *value = record_value_text(fact);
        TABLE_ROW(table, fact->string, ends_with(fact->string, "_bytes") ? human_bytes(fact->valuedouble).text : value);
    }
}

static void toolkit_table(const cJSON *facts, Report *report) {
    Table *table = report_table(report, "CUDA toolkit");
    TABLE_COLUMNS(table, ALIGN_LEFT, "part", "version", "path");
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(facts, "parts")) {
        TABLE_ROW(table, json_text(item, "name"), json_text(item, "version"),
                  *json_text(item, "path") ? json_text(item, "path") : "missing");
        if (*json_text(item, "cure"))
            report_text(report, "%s is missing (needed for %s): %s", json_text(item, "name"),
                        json_text(item, "purpose"), json_text(item, "cure"));
    }
    SCOPED(strings_free) Strings names = {0};
    cJSON_ArrayForEach (item, json_get(facts, "architectures"))
        strings_add(&names, "%s", item->valuestring);
    SCOPED_FREE char *architectures = strings_join(&names, ", ");
    if (names.count > 0)
        report_text(report, "--arch takes %s.", architectures);
}

static bool print_report(const cJSON *facts, Format format, Error *err) {
    SCOPED_REPORT Report *report = report_create();
    const cJSON *gpu;
    cJSON_ArrayForEach (gpu, json_get(facts, "gpus"))
        gpu_table(gpu, report);
    if (!json_flag(facts, "driver"))
        report_text(report, "This machine has no NVIDIA driver, so the suites run in static mode.");
    toolkit_table(facts, report);
    return report_write(report, format, stdout, err);
}

static bool print_records(const cJSON *facts, Format format, Error *err) {
    SCOPED_RECORDS Records *records = records_create(err);
    if (!records)
        return false;
    const cJSON *lists[] = {json_get(facts, "gpus"), json_get(facts, "parts")}, *record;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        cJSON_ArrayForEach (record, lists[i]) {
            if (!records_add(records, record, err))
                return false;
        }
    }
    export_records(records, format, stdout);
    return true;
}

static bool devices(const Invocation *call, Error *err) {
    SCOPED_JSON cJSON *facts = NULL;
    if (!child_ask(message_create("survey"), &facts, err) ||
        !(format_is_data(call->format) ? print_records : print_report)(facts, call->format, err))
        return false;
    if (json_get(facts, "problem"))
        return FAIL_AS(err, ERROR_UNAVAILABLE, "%s", json_text(facts, "problem"));
    return !json_flag(call->options.axes, "require-gpu") || cJSON_GetArraySize(json_get(facts, "gpus")) > 0 ||
           FAIL_AS(err, ERROR_UNAVAILABLE, "this machine has no GPU");
}

static const Axis axes[] = {
    {.name = "require-gpu", .kind = AXIS_FLAG, .help = "exit with 3 where there is no GPU"},
    FORMAT_AXIS,
    {0},
};

const Command devices_command = {
    .name = "devices",
    .summary = "Show the GPUs, the driver and the toolkit's parts, and how to get any that is missing",
    .axes = axes,
    .run = devices,
};
