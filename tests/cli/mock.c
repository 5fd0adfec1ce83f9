// Test-only suites, whose cases succeed, fail, crash and hang to order. `mock` needs no toolkit. `device` is the same
// but takes a GPU or static mode, and on a real GPU its cases launch the kernels of mock.cu.
#include "base/file.h"
#include "base/hash.h"
#include "gpu/arena.h"
#include "run/suite.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const Axis axes[] = {
    {.name = "cases",
     .kind = AXIS_NAMES,
     .help = "what the cases do",
     .choices = "ok,fine,wrong,skip,crash,exit,hang,turns,forget,nan,bytes,then-crash,always-hang,fault,spin,greedy,"
                "elapsed,allocate,cdp",
     .fallback = "ok,fine",
     .quick = "ok"},
    {.name = "size", .kind = AXIS_INTEGERS, .help = "a param", .choices = "auto", .fallback = "1", .min = 1, .max = 99},
    {.name = "prepare", .kind = AXIS_TEXT, .help = "how input b fails", .choices = "crash,error,unavailable"},
    {.name = "find", .kind = AXIS_NAMES, .help = "cases that the worker adds", .choices = "ok,fine,crash"},
    {.name = "inputs", .kind = AXIS_NUMBER, .whole = true, .help = "make up this many inputs"},
    {.name = "value", .kind = AXIS_NUMBER, .help = "the time to report", .fallback = "10", .incidental = true},
    {.name = "case-ms", .kind = AXIS_NUMBER, .help = "sleep in each case", .incidental = true},
    {.name = "prepare-ms", .kind = AXIS_NUMBER, .help = "sleep before the cases", .incidental = true},
    {.name = "cured", .kind = AXIS_FLAG, .help = "every case succeeds", .incidental = true},
    {.name = "log", .kind = AXIS_TEXT, .help = "note what the worker does here", .incidental = true},
    {.name = "kernels", .kind = AXIS_TEXT, .help = "the path of mock.cu", .incidental = true},
    {.name = "source", .kind = AXIS_TEXT, .help = "a user's code", .path = PATH_SOURCE},
    {.name = "write", .kind = AXIS_TEXT, .help = "a file that the worker writes unannounced"},
    {.name = "room", .kind = AXIS_BYTES, .help = "a size"},
    {0},
};

static void plan_input(Plan *plan, const Options *options, const char *input, const char *path, double weight) {
    PlannedJob *job = plan_job(plan, input, path ? json_set_text(cJSON_CreateObject(), "path", path) : NULL, weight);
    plan_memory(job, 1024 * weight, 2048 * weight);
    if (option_list(options, "find"))
        plan_open_ended(job);
    const cJSON *variant, *size;
    cJSON_ArrayForEach (variant, option_list(options, "cases")) {
        cJSON_ArrayForEach (size, option_list(options, "size"))
            plan_case(job, "declared", variant->valuestring, "us",
                      json_set(cJSON_CreateObject(), "size", cJSON_Duplicate(size, false)));
    }
}

// An operand with a slash is a file, known by its last component; any other is only a name.
static bool plan(Plan *plan, const Options *options, Error *err) {
    (void)err;
    for (size_t i = 0; i < options->operands.count; i++) {
        const char *operand = options->operands.items[i], *slash = strrchr(operand, '/');
        struct stat status = {0};
        if (slash)
            stat(operand, &status);
        plan_input(plan, options, slash ? slash + 1 : operand, slash ? operand : NULL, (double)status.st_size);
    }
    for (int64_t i = 1; i <= json_integer(options->axes, "inputs"); i++) {
        SCOPED_FREE char *name = xformat("input-%lld", (long long)i);
        plan_input(plan, options, name, NULL, (double)i);
    }
    if (options->operands.count == 0 && !json_get(options->axes, "inputs"))
        plan_input(plan, options, NULL, NULL, 1);
    return true;
}

static void note(const Job *job, const char *what) {
    int log = open(json_text(job->options->axes, "log"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        return;
    dprintf(log, "%d %s %s\n", getpid(), job->input ? job->input : "-", what);
    close(log);
}

static void sleep_for(const Job *job, const char *axis) {
    usleep(1000 * (useconds_t)json_integer(job->options->axes, axis));
}

// Not SIGSEGV or SIGABRT, which a sanitizer reports and a system may dump core for.
static void crash(void) {
    raise(SIGUSR1);
}

static bool launch(Case *c, Error *err) {
    Job *job = c->job;
    Unit unit = {.source = {.files = {json_text(job->options->axes, "kernels")}}};
    SCOPED(binary_free) Binary binary = {0};
    SCOPED(arena_free) Arena arena = {.gpu = job->gpu};
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr buffer;
    const char *name = equal(c->variant, "fault") || equal(c->variant, "spin") ? c->variant : "store";
    job_preparing(job);
    if (!build_unit(job->target, &unit, &binary, err) || !arena_module(&arena, &binary, &module, err) ||
        !module_kernel(job->gpu, module, name, &kernel, err) || !arena_zeros(&arena, sizeof(int), &buffer, err))
        return false;
    case_enter(c);
    return gpu_launch(job->gpu, &(Launch){kernel, {1}, {1}}, ARGUMENTS(&buffer), err) && gpu_wait(job->gpu, err);
}

// For the mock driver.
static bool pretend_to_launch(Case *c, Error *err) {
    SCOPED(arena_free) Arena arena = {.gpu = c->job->gpu};
    SCOPED(binary_free) Binary binary = {0};
    const cJSON *flags = c->job->options->axes;
    Unit unit = {.source = {.files = {json_text(flags, "source")}, .device_launches = true}};
    if (equal(c->variant, "elapsed"))
        return CU(err, cuEventElapsedTime, &(float){0}, NULL, NULL);
    if (equal(c->variant, "allocate"))
        return arena_alloc(&arena, (size_t)json_integer(flags, "room"), &(CUdeviceptr){0}, err);
    if (equal(c->variant, "cdp"))
        return build_unit(c->job->target, &unit, &binary, err) && arena_module(&arena, &binary, &(CUmodule){0}, err);
    return (!equal(c->variant, "fault") || CU(err, cuMemsetD8, 0, 0, 1)) && gpu_wait(c->job->gpu, err);
}

static void succeed(Case *c) {
    const Job *job = c->job;
    Error err;
    if (job->gpu && !(json_get(job->options->axes, "kernels") ? launch : pretend_to_launch)(c, &err)) {
        case_fail(c, &err);
        return;
    }
    double samples[7];
    for (int i = 0; i < 7; i++)
        samples[i] = json_number(job->options->axes, "value") + 0.0123456 * (3 - i);
    json_set_number(c->metrics, "setup_us", 1.23456789);
    if (job->target && !job->gpu)
        case_static(c);
    else
        case_timed(c, samples, COUNT_OF(samples), 0.032, &(Timing){.verdict = VERDICT_BEST});
}

// Each turn is far below any time limit, and their sum is not.
static void take_turns(Case *c) {
    while (c->pending) {
        case_enter(c);
        usleep(1000);
        job_preparing(c->job);
    }
}

static void run_case(Case *c) {
    const char *what = json_flag(c->job->options->axes, "cured") ? "ok" : c->variant;
    case_enter(c);
    note(c->job, c->variant);
    sleep_for(c->job, "case-ms");
    if (equal(what, "wrong"))
        case_fail(c, &(Error){ERROR_WRONG, "y[3] is 4, not 5"});
    else if (equal(what, "skip"))
        case_fail(c, &(Error){ERROR_SKIPPED, "it does not apply"});
    else if (equal(what, "bytes"))
        case_fail(c, &(Error){ERROR_FAILED, "caf\xE9 \xED\xA0\x80 \xF4\x90\x80\x80 \033[31m\nend"});
    else if (equal(what, "crash"))
        crash();
    else if (equal(what, "greedy"))
        free(xmalloc((size_t)1 << 30));
    else if (equal(what, "exit"))
        _exit(0);
    else if (ends_with(what, "hang"))
        pause();
    else if (equal(what, "turns"))
        take_turns(c);
    else if (equal(what, "nan"))
        case_measured(c, (double[]){1, NAN}, 2, 0);
    else if (!equal(what, "forget"))
        succeed(c);
    if (equal(what, "then-crash"))
        crash();
}

static bool prepare(Job *job, Error *err) {
    const char *how = job->input && equal(job->input, "b") ? json_text(job->options->axes, "prepare") : "";
    note(job, "prepare");
    sleep_for(job, "prepare-ms");
    if (equal(how, "crash"))
        crash();
    if (*how)
        return FAIL_AS(err, equal(how, "error") ? ERROR_FAILED : ERROR_UNAVAILABLE, "b cannot be prepared");
    if (json_get(job->options->axes, "write") && !file_replace(json_text(job->options->axes, "write"), "", 0, err))
        return false;
    if (!job->spec)
        return true;
    SCOPED(text_free) Text text = {0};
    if (!file_read(json_text(job->spec, "path"), &text, err))
        return false;
    Hash hash = {0};
    hash_string(&hash, text_string(&text));
    job_set_input_hash(job, hash_text(hash).text);
    return true;
}

static bool run(Job *job, Error *err) {
    if (!prepare(job, err))
        return false;
    const cJSON *variant;
    cJSON_ArrayForEach (variant, option_list(job->options, "find"))
        job_add_case(job, "found", variant->valuestring, "us", NULL);
    for (size_t i = 0; i < job->case_count; i++)
        if (job->cases[i]->pending || equal(job->cases[i]->variant, "always-hang"))
            run_case(job->cases[i]);
    return true;
}

static void prefetch(const Job *next) {
    note(next, "prefetch");
}

static void summarise(Records *records, Report *report) {
    size_t count = 0, with_run = 0, changes = 0;
    SCOPED_FREE char *input = NULL;
    for (const cJSON *record; (record = records_next(records)); count++) {
        with_run += equal(json_text(records_run(records), "run_id"), json_text(record, "run_id"));
        changes += !input || !equal(input, json_text(record, "input"));
        free(input);
        input = xstrdup(json_text(record, "input"));
    }
    report_text(report, "Summary of %zu results of %zu inputs, %zu with their run.", count, changes, with_run);
}

static void findings(Records *records, Report *report) {
    report_text(report, "The first finding is %s.", json_text(records_next(records), "variant"));
    report_text(report, "The second is %s.", "short");
}

#define MOCK(suite_name)                                                                                               \
    .name = (suite_name), .summary = "Do as the test says", .operands = "[INPUT...]", .axes = axes, .plan = plan,      \
    .run = run, .prefetch = prefetch, .summarise = summarise, .findings = findings

const Suite mock_suite = {MOCK("mock"), .host_only = true};
const Suite device_suite = {MOCK("device")};
const Suite second_suite = {MOCK("second")};
