// The command of each suite, and `gpuchar all`: plan, run, print.
#include "cli/command.h"
#include "cli/dry_run.h"
#include "cli/present.h"
#include "run/workers/supervisor.h"

#include <signal.h>

enum { MAX_SHARDS = 10000 };

const Axis run_axes[] = {
    {.name = "output",
     .letter = 'o',
     .kind = AXIS_TEXT,
     .argument = "FILE",
     .path = PATH_WRITTEN,
     .help = "also save the records: as JSON Lines, or as one array if FILE ends in .json"},
    {.name = "force", .kind = AXIS_FLAG, .help = "overwrite the file of -o"},
    {.name = "resume", .kind = AXIS_FLAG, .help = "run only the cases that the file of -o lacks"},
    {.name = "retry-failed",
     .kind = AXIS_FLAG,
     .help = "with --resume, also run the cases that were wrong, failed or timed out"},
    FORMAT_AXIS,
    {.name = "filter", .kind = AXIS_TEXTS, .argument = "GLOB", .help = "only the variants that match; may be repeated"},
    {.name = "device",
     .kind = AXIS_TEXT,
     .argument = "N|UUID|all",
     .help = "the GPU to use (default 0), or a worker on each"},
    {.name = "arch",
     .kind = AXIS_TEXT,
     .argument = "sm_XX",
     .help = "static mode: compile and analyse for this architecture, with no GPU"},
    {.name = "require-gpu", .kind = AXIS_FLAG, .help = "exit with 3 where there is no GPU, in place of static mode"},
    {.name = "quick", .kind = AXIS_FLAG, .help = "fewer and smaller cases"},
    {.name = "dry-run", .kind = AXIS_FLAG, .help = "list the cases and their memory, and run nothing"},
    {.name = "shard", .kind = AXIS_TEXT, .argument = "I/N", .help = "run part I, from 1, of N parts of like size"},
    {.name = "timeout",
     .kind = AXIS_NUMBER,
     .argument = "SECONDS",
     .help = "the time that one case may take, loading and compiling apart",
     .fallback = "60",
     .min = 0.001,
     .max = 1e6},
    SEED_AXIS,
    CACHE_DIR_AXIS,
    {0},
};

static bool parse_shard(const char *text, Settings *settings, Error *err) {
    SCOPED(strings_free) Strings parts = strings_split(text, "/");
    int64_t shard, count;
    if (parts.count != 2 || !parse_integer(parts.items[0], &shard) || !parse_integer(parts.items[1], &count) ||
        shard < 1 || shard > count || count > MAX_SHARDS)
        return FAIL_AS(err, ERROR_USAGE, "--shard cannot be \"%s\"; it takes I/N, with I from 1 to N and N up to %d",
                       text, MAX_SHARDS);
    settings->shard = (int)shard;
    settings->shard_count = (int)count;
    return true;
}

static bool check_settings(const Settings *settings, Error *err) {
    if (settings->output && equal(settings->output, "-"))
        return FAIL_AS(err, ERROR_USAGE, "-o takes a file; --format jsonl prints the records");
    if (settings->output && ends_with(settings->output, ".csv"))
        notice("%s will hold JSON Lines; `gpuchar show FILE --format csv` makes CSV of it", settings->output);
    if (settings->resume && !settings->output)
        return FAIL_AS(err, ERROR_USAGE, "--resume needs -o FILE");
    if (settings->resume && settings->force)
        return FAIL_AS(err, ERROR_USAGE, "--resume keeps the file and --force overwrites it; give one of them");
    if (settings->retry_failed && !settings->resume)
        return FAIL_AS(err, ERROR_USAGE, "--retry-failed needs --resume");
    if (settings->arch && (settings->device || settings->require_gpu))
        return FAIL_AS(err, ERROR_USAGE, "--arch runs with no GPU, so it cannot go with %s",
                       settings->device ? "--device" : "--require-gpu");
    Target target;
    return !settings->arch || target_named(settings->arch, &target, err);
}

static bool read_settings(const Invocation *call, Settings *settings, Error *err) {
    const cJSON *flags = call->options.axes;
    *settings = (Settings){.output = cJSON_GetStringValue(json_get(flags, "output")),
                           .device = cJSON_GetStringValue(json_get(flags, "device")),
                           .arch = cJSON_GetStringValue(json_get(flags, "arch")),
                           .cache_dir = cJSON_GetStringValue(json_get(flags, "cache-dir")),
                           .filters = json_get(flags, "filter"),
                           .arguments = call->arguments,
                           .version = gpuchar_version,
                           .commit = gpuchar_commit,
                           .format = call->format,
                           .timeout_s = json_number(flags, "timeout"),
                           .seed = call->options.seed,
                           .quick = call->options.quick,
                           .force = json_flag(flags, "force"),
                           .resume = json_flag(flags, "resume"),
                           .retry_failed = json_flag(flags, "retry-failed"),
                           .require_gpu = json_flag(flags, "require-gpu")};
    return parse_shard(json_get(flags, "shard") ? json_text(flags, "shard") : "1/1", settings, err) &&
           check_settings(settings, err);
}

typedef struct {
    Settings settings;
    SuiteChoice *choices;
    Options *defaults; // those of each suite of `all`
    size_t count;
    Plan plan;
    Output output;
} Run;

static void run_free(Run *run) {
    output_free(&run->output);
    plan_free(&run->plan);
    for (size_t i = 0; run->defaults && i < run->count; i++)
        options_free(&run->defaults[i]);
    free(run->defaults);
    free(run->choices);
}

static bool choose_suites(Run *run, const Invocation *call, Error *err) {
    if (call->command->suite) {
        *PUSH(run->choices, run->count) = (SuiteChoice){call->command->suite, &call->options};
        return true;
    }
    for (const Suite *const *suite = suites; *suite; suite++)
        if (!(*suite)->host_only)
            *PUSH(run->choices, run->count) = (SuiteChoice){*suite};
    run->defaults = xcalloc(run->count, sizeof *run->defaults);
    for (size_t i = 0; i < run->count; i++) {
        Options *options = &run->defaults[i];
        *options = options_create();
        options->seed = call->options.seed;
        options->quick = call->options.quick;
        run->choices[i].options = options;
        if (!options_default(options, run->choices[i].suite->axes, err))
            return false;
    }
    return true;
}

static bool make_plan(Run *run, Error *err) {
    run->plan.filters = run->settings.filters;
    for (size_t i = 0; i < run->count; i++) {
        if (!plan_suite(&run->plan, run->choices[i], err)) {
            err->kind = err->kind == ERROR_USAGE ? ERROR_USAGE : ERROR_FAILED;
            return false;
        }
    }
    if (run->plan.count == 0 && run->settings.filters)
        return FAIL_AS(err, ERROR_USAGE, "--filter matches no variant of this run; --dry-run without it lists them");
    if (run->plan.count == 0)
        return FAIL(err, "there is no case to run");
    plan_split(&run->plan, run->settings.shard_count);
    return true;
}

static bool print_results(const Run *run, bool one_suite, Error *err) {
    Format format = run->settings.format;
    if (format == FORMAT_JSONL) // printed as they came
        return true;
    if (format_is_data(format)) {
        export_records(run->output.records, format, stdout);
        return true;
    }
    SCOPED_REPORT Report *report = report_create();
    present_records(run->output.records, one_suite ? VIEW_FULL : VIEW_FINDINGS, report);
    if (!one_suite && run->settings.output)
        report_text(report, "For every figure: gpuchar show %s", run->settings.output);
    else if (!one_suite)
        report_text(report, "To keep every figure, run it with -o FILE.");
    return report_write(report, format, stdout, err);
}

static bool finish_suite(const Run *run, const Invocation *call, Error *err) {
    SCOPED_REPORT Report *report = report_create();
    if (!call->command->suite->finish(run->output.records, &call->options, report, err))
        return false;
    bool for_data = format_is_data(run->settings.format);
    SCOPED_FREE char *text = report_render(report, for_data ? FORMAT_TABLE : run->settings.format);
    if (*text)
        fprintf(for_data ? stderr : stdout, "\n%s", text);
    return true;
}

// Ends by the signal itself, so that a shell's loop stops too.
static void stop_by(int signal, const Settings *settings) {
    fflush(stdout);
    if (settings->output)
        notice("stopped; to finish %s, run the same command with --resume%s", settings->output,
               settings->force ? " in place of --force" : "");
    else
        notice("stopped; a run with -o FILE can be resumed");
    raise(signal);
}

bool run_suites(const Invocation *call, Error *err) {
    const Suite *suite = call->command->suite;
    SCOPED(run_free) Run run = {0};
    if (!read_settings(call, &run.settings, err) || !choose_suites(&run, call, err) || !make_plan(&run, err) ||
        !check_output_paths(call, err))
        return false;
    if (json_flag(call->options.axes, "dry-run"))
        return print_plan(&run.plan, &run.settings, err);

    HashText id = plan_id(&run.plan);
    plan_keep_shard(&run.plan, run.settings.shard);
    Ending ending = {0};
    if (!output_open(&run.output, &run.settings, run.choices, run.count, &run.plan, id, err))
        return false;
    bool ok =
        supervise(&run.plan, &run.output, suite && suite->host_only, &ending, err) && output_close(&run.output, err);
    // What was measured before an error is still worth having.
    if (ok)
        ok = print_results(&run, suite, err);
    else if (run.output.begun && !run.settings.output)
        print_results(&run, suite, &(Error){0});
    if (ending.signal)
        stop_by(ending.signal, &run.settings);
    bool is_empty = ok && records_section_count(run.output.records) == 0; // a resumed file's cases count too
    // Jobs that find their cases show only now that none matched. Another shard may have some.
    if (is_empty && run.settings.filters && run.settings.shard_count == 1 && !ending.lost_errors)
        return FAIL_AS(err, ERROR_USAGE, "--filter matches no variant of this run, nor any that its jobs found");
    ok = ok && (!suite || !suite->finish || finish_suite(&run, call, err));
    if (ok && is_empty)
        notice("%s", run.plan.count ? "no case matched --filter" : "this shard has no cases");
    return ok && ((run.output.failed_count == 0 && !ending.lost_errors && !ending.signal) || FAIL(err, "%s", ""));
}

const Command all_command = {
    .name = "all",
    .summary = "Run every suite at its defaults, and end with the findings",
    .common_axes = run_axes,
    .run = run_suites,
};
