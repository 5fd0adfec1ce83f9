// gpuchar show: saved records in any format, or their summary.
#include "cli/command.h"
#include "cli/present.h"
#include "record/record.h"
#include "report/coverage.h"
#include "run/plan.h"

static Strings chosen_classes(const Options *options) {
    SCOPED(text_free) Text all = {0};
    const cJSON *list = NULL;
    cJSON_ArrayForEach (list, option_list(options, "class"))
        text_printf(&all, "%s,", list->valuestring);
    return strings_split(text_string(&all), ",");
}

// Copies the run records, and the results that --class and --filter keep.
static bool narrow(Records *from, const Options *options, Records *to, Error *err) {
    SCOPED(strings_free) Strings classes = chosen_classes(options), present = {0};
    bool all_classes = !option_list(options, "class") || strings_contain(&classes, "all");
    records_select(from, NULL);
    for (const cJSON *record; (record = records_next_any(from));) {
        const char *benchmark = json_text(record, "benchmark");
        bool is_result = record_is(record, "result");
        if (is_result && !strings_contain(&present, benchmark))
            strings_add(&present, "%s", benchmark);
        bool is_kept = (all_classes || strings_contain(&classes, benchmark)) &&
                       filter_keeps(option_list(options, "filter"), json_text(record, "variant"));
        if ((!is_result || is_kept) && !records_add(to, record, err))
            return false;
    }
    SCOPED_FREE char *valid = strings_join(&present, ", ");
    for (size_t i = 0; i < MAX(classes.count, 1) && !all_classes; i++)
        if (!classes.count || !strings_contain(&present, classes.items[i]))
            return FAIL_AS(err, ERROR_USAGE, "--class cannot be \"%s\"; these records have %s",
                           classes.count ? classes.items[i] : "", *valid ? valid : "none");
    return records_section_count(to) > 0 || FAIL_AS(err, ERROR_USAGE, "--filter matches no variant of these records");
}

static bool show(const Invocation *call, Error *err) {
    const Options *options = &call->options;
    SCOPED_RECORDS Records *records = records_create(err);
    if (!records)
        return false;
    for (size_t i = 0; i < options->operands.count; i++)
        if (!records_load(records, options->operands.items[i], err))
            return false;
    if (records_section_count(records) == 0 && !records_runs(records)->child)
        return FAIL(err, "there are no records to show");

    SCOPED(strings_free) Strings warnings = {0};
    coverage_check(records, &warnings);
    if (option_list(options, "class") || option_list(options, "filter")) {
        SCOPED_RECORDS Records *all = records;
        records = records_create(err);
        if (!records || !narrow(all, options, records, err))
            return false;
    }
    View view = json_flag(options->axes, "findings")  ? VIEW_FINDINGS
                : json_flag(options->axes, "summary") ? VIEW_SUMMARY
                                                      : VIEW_FULL;
    if (view == VIEW_FULL && format_is_data(call->format)) {
        export_records(records, call->format, stdout);
        for (size_t i = 0; i < warnings.count; i++)
            notice("%s", warnings.items[i]);
        return true;
    }
    SCOPED_REPORT Report *report = report_create();
    present_records(records, view, report);
    for (size_t i = 0; i < warnings.count; i++)
        report_text(report, "%s", warnings.items[i]);
    return report_write(report, call->format, stdout, err);
}

static const Axis axes[] = {
    {.name = "summary", .kind = AXIS_FLAG, .help = "only each suite's summary, over all the files"},
    {.name = "findings", .kind = AXIS_FLAG, .help = "only the few lines that `gpuchar all` ends with"},
    {.name = "class",
     .kind = AXIS_TEXTS,
     .argument = "LIST",
     .help = "only these benchmarks, such as fp32,memory or spmv"},
    {.name = "filter", .kind = AXIS_TEXTS, .argument = "GLOB", .help = "only the variants that match; may be repeated"},
    FORMAT_AXIS,
    {0},
};

const Command show_command = {
    .name = "show",
    .summary = "Print saved records in any format, or their summary; shards are merged",
    .operands = "FILE...",
    .min_operands = 1,
    .axes = axes,
    .run = show,
};
