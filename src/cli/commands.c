// The table of commands.
#include "cli/command.h"

extern const Command all_command, capture_command, nvcc_command, ptxas_command, compare_command, cache_command,
    data_gen_command, devices_command, export_command, help_command, list_command, show_command;

// These follow the suites and `all`.
static const Command *const others[] = {
    &data_gen_command, &capture_command, &nvcc_command,    &ptxas_command,  &cache_command, &devices_command,
    &list_command,     &show_command,    &compare_command, &export_command, &help_command,
};

static Command suite_command(const Suite *suite) {
    bool is_data = equal(suite->name, "data"); // it shares its first word with `data gen`
    return (Command){.name = is_data ? "data info" : suite->name,
                     .summary = suite->summary,
                     .operands = suite->operands,
                     .min_operands = suite->operands && suite->operands[0] != '[',
                     .axes = suite->axes,
                     .common_axes = run_axes,
                     .suite = suite,
                     .run = run_suites};
}

const Command *commands(void) {
    static Command *table;
    if (table)
        return table;
    size_t count = 0;
    for (const Suite *const *suite = suites; *suite; suite++)
        if (!(*suite)->host_only)
            *PUSH(table, count) = suite_command(*suite);
    *PUSH(table, count) = all_command;
    for (const Suite *const *suite = suites; *suite; suite++)
        if ((*suite)->host_only)
            *PUSH(table, count) = suite_command(*suite);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        *PUSH(table, count) = *others[i];
    *PUSH(table, count) = (Command){0};
    return table;
}

const Command *command_named(const char *name) {
    for (const Command *command = commands(); command->name; command++)
        if (equal(command->name, name))
            return command;
    return NULL;
}

bool exit_as_program(int exit_code, bool ok, const Error *err) {
    if (!exit_code)
        return ok;
    if (!ok)
        notice("%s", err->message);
    exit(exit_code);
}
