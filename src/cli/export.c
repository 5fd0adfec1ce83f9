// gpuchar export: a simulator's configuration, from saved records.
#include "base/file.h"
#include "base/protect.h"
#include "cli/command.h"
#include "microbench/export/accel_sim.h"

#include <unistd.h>

typedef struct {
    Text texts[ACCEL_SIM_FILES];
    Strings paths, notes;
} Files;

static void files_free(Files *files) {
    for (int i = 0; i < ACCEL_SIM_FILES; i++)
        text_free(&files->texts[i]);
    strings_free(&files->paths);
    strings_free(&files->notes);
}

static bool export(const Invocation *call, Error *err) {
    const Options *options = &call->options;
    const char *folder = json_text(options->axes, "output");
    if (!equal(options->operands.items[0], "accel-sim"))
        return FAIL_AS(err, ERROR_USAGE, "\"%s\" is not a simulator; the valid one is accel-sim",
                       options->operands.items[0]);
    if (!*folder)
        return FAIL_AS(err, ERROR_USAGE, "export needs -o DIR");
    SCOPED(files_free) Files files = {0};
    for (int i = 0; i < ACCEL_SIM_FILES; i++) {
        strings_add(&files.paths, "%s/%s", folder, accel_sim_names[i]);
        if (!check_not_input(files.paths.items[i], err))
            return false;
        if (!json_flag(options->axes, "force") && access(files.paths.items[i], F_OK) == 0)
            return FAIL_AS(err, ERROR_USAGE, "%s exists; --force overwrites it", files.paths.items[i]);
    }
    SCOPED_RECORDS Records *records = records_create(err);
    if (!records)
        return false;
    for (size_t i = 1; i < options->operands.count; i++)
        if (!records_load(records, options->operands.items[i], err))
            return false;
    if (!accel_sim_configure(records, files.texts, &files.notes, err) || !folder_create(folder, err))
        return false;
    for (size_t i = 0; i < files.notes.count; i++)
        notice("%s", files.notes.items[i]);
    for (int i = 0; i < ACCEL_SIM_FILES; i++) {
        if (!file_replace(files.paths.items[i], files.texts[i].data, files.texts[i].length, err))
            return false;
        printf("%s\n", files.paths.items[i]);
    }
    return true;
}

static const Axis axes[] = {
    {.name = "output",
     .letter = 'o',
     .kind = AXIS_TEXT,
     .argument = "DIR",
     .help = "where to write gpgpusim.config and trace.config",
     .path = PATH_WRITTEN},
    {.name = "force", .kind = AXIS_FLAG, .help = "overwrite them"},
    {0},
};

const Command export_command = {
    .name = "export",
    .summary = "Write a simulator's configuration from the latency records of one GPU",
    .operands = "accel-sim RECORDS...",
    .min_operands = 2,
    .axes = axes,
    .run = export,
};
