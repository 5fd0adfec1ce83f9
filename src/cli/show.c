// gpuchar show: saved records in any format, or their summary.
#include "cli/command.h"
#include "cli/present.h"
#include "report/coverage.h"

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
