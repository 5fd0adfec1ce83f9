// gpuchar capture: launch files from a run of an unmodified program.
#include "capture/capture.h"
#include "base/file.h"
#include "cli/command.h"

#include <math.h>

enum { LISTED_KERNELS = 20, NAME_COLUMNS = 60 };

static void list_kernels(const Capture *capture, size_t most, Report *report) {
    double total_us = 0;
    for (size_t i = 0; i < capture->count; i++)
        total_us += capture->kernels[i].total_us;
    Table *table = report_table(report, "Kernels by their time on the GPU");
    table_column(table, ALIGN_LEFT, "kernel");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "ms", "%", "launches", "registers", "local B", "spill B");
    table_column(table, ALIGN_LEFT, "launch file, or why it has none");
    size_t unlisted = 0;
    for (size_t i = 0; i < capture->count; i++) {
        const CapturedKernel *kernel = &capture->kernels[i];
        if (i >= most && !kernel->file) {
            unlisted++;
            continue;
        }
        bool cut = most < capture->count + 1 && strlen(kernel->name) > NAME_COLUMNS;
        table_row(table);
        table_cell(table, "%.*s%s", cut ? NAME_COLUMNS : (int)strlen(kernel->name), kernel->name, cut ? "..." : "");
        table_number(table, kernel->total_us > 0 ? kernel->total_us / 1e3 : NAN, 3);
        table_number(table, 100 * kernel->total_us / total_us, 1);
        table_number(table, (double)kernel->launches, 0);
        table_number(table, kernel->registers ? (double)kernel->registers : NAN, 0);
        table_number(table, kernel->local_bytes, 0);
        table_number(table, kernel->spill_bytes < 0 ? NAN : (double)kernel->spill_bytes, 0);
        table_cell(table, "%s", kernel->file ? kernel->file : kernel->reason);
    }
    if (unlisted)
        report_text(report, "%zu more are in kernels.txt, beside the launch files.", unlisted);
}

// The list goes to standard error, since standard output is the program's.
static bool present(const Capture *capture, const char *folder, Error *err) {
    SCOPED_REPORT Report *shown = report_create(), *whole = report_create();
    list_kernels(capture, MIN(capture->count, LISTED_KERNELS), shown);
    list_kernels(capture, SIZE_MAX, whole);
    size_t saved = 0;
    for (size_t i = 0; i < capture->count; i++)
        saved += capture->kernels[i].file != NULL;
    if (saved)
        report_text(shown, "To tune %s, give the folder %s to gpuchar spill.", saved == 1 ? "it" : "them", folder);
    else
        report_text(shown, capture->count ? "No launch was saved." : "The program launched no kernel.");
    SCOPED_FREE char *text = report_render(whole, FORMAT_TABLE), *path = xformat("%s/kernels.txt", folder);
    return report_write(shown, FORMAT_TABLE, stderr, err) &&
           (!capture->count || file_replace(path, text, strlen(text), err));
}

static bool capture(const Invocation *call, Error *err) {
    const cJSON *flags = call->options.axes;
    CaptureSettings settings = {json_text(flags, "output"), json_get(flags, "kernel"), json_integer(flags, "skip"),
                                json_integer(flags, "max-size"), (size_t)json_integer(flags, "top")};
    if (!*settings.folder)
        return FAIL_AS(err, ERROR_USAGE, "it needs a folder, as in: gpuchar capture -o DIR -- ./program");
    Capture made = {0};
    bool ok = capture_run(&settings, &call->options.operands, &made, err) && present(&made, settings.folder, err);
    capture_free(&made);
    return exit_as_program(made.exit_code, ok, err);
}

static const Axis axes[] = {
    {"output", AXIS_TEXT, "a new or empty folder for the launch files and their buffers", "DIR", .letter = 'o'},
    {"kernel", AXIS_TEXTS, "save only the kernels whose names match", "GLOB"},
    {"top", AXIS_NUMBER, "how many kernels to keep, by their total time", .fallback = "5", .min = 1, .max = 1000,
     .whole = true},
    {"skip", AXIS_NUMBER, "launches of each kernel to let pass before one is saved", .fallback = "0", .max = 1e12,
     .whole = true},
    {"max-size", AXIS_BYTES, "the most memory that one launch may reach", .fallback = "4GiB"},
    CACHE_DIR_AXIS,
    {0},
};

const Command capture_command = {
    .name = "capture",
    .summary = "Run a program, list its kernels by time, and save their launches for spill",
    .operands = "-- PROGRAM [ARG...]",
    .min_operands = 1,
    .axes = axes,
    .run = capture,
};
