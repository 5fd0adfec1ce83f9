// gpuchar nvcc and gpuchar ptxas: those compilers, with the builds that spill chose.
#include "cli/command.h"
#include "compile/tuned/tuned.h"

static bool compile(const Invocation *call, Error *err) {
    const char *folder = json_text(call->options.axes, "tuned"), *name = call->command->name;
    if (!*folder)
        return FAIL_AS(err, ERROR_USAGE, "it needs --tuned, as in: gpuchar %s --tuned DIR -- %s ARG...", name, name);
    Tuned tuned = {0};
    int exit_code = 0;
    bool ok = tuned_read(folder, &tuned, err) && (equal(name, "nvcc") ? tuned_run_nvcc : tuned_run_ptxas)(
                                                     &tuned, &call->options.operands, &exit_code, err);
    tuned_free(&tuned);
    return exit_as_program(exit_code, ok, err);
}

static const Axis axes[] = {
    {"tuned", AXIS_TEXT, "the folder that spill --emit wrote", "DIR"},
    {0},
};

const Command nvcc_command = {
    .name = "nvcc",
    .summary = "Run nvcc, and put the builds that spill chose in place of their kernels",
    .operands = "-- nvcc [ARG...]",
    .min_operands = 1,
    .axes = axes,
    .run = compile,
};

const Command ptxas_command = {
    .name = "ptxas",
    .summary = "The same for ptxas, as Triton runs it",
    .operands = "-- ptxas [ARG...]",
    .min_operands = 1,
    .axes = axes,
    .run = compile,
};
