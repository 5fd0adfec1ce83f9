// A command is one const descriptor in a file of its own, and one row in commands.c. Parsing, help, the man page and
// completion all come from it. Each suite's command is made from the suite's descriptor.
#pragma once

#include "run/suite.h"

typedef enum { EXIT_OK, EXIT_PROBLEM, EXIT_USAGE, EXIT_UNAVAILABLE } ExitCode;

typedef struct Command Command;

typedef struct {
    const Command *command;
    Options options;
    Format format;          // of --format, where the command has it
    const cJSON *arguments; // the whole command line, less the program's name
} Invocation;

struct Command {
    const char *name; // one word or two, as in "data gen"
    const char *summary;
    const char *operands; // for the usage line; NULL where it takes none
    size_t min_operands;
    size_t max_operands; // 0 for any number
    const Axis *axes;    // its flags, ending with {0}; may be NULL
    const Axis *common_axes;
    const Suite *suite;

    // Prints its result. The caller prints an error, and takes the exit code from its kind; an error with an empty
    // message sets only the exit code.
    bool (*run)(const Invocation *call, Error *err);
};

// Flags that several commands share. They take effect before `run`: in call->format, options.seed and cache_root().
#define FORMAT_AXIS                                                                                                    \
    {                                                                                                                  \
        .name = "format", .kind = AXIS_TEXT, .argument = "FORMAT", .help = "what to print", .choices = FORMAT_NAMES,   \
        .fallback = "table"                                                                                            \
    }
#define SEED_AXIS                                                                                                      \
    { .name = "seed", .kind = AXIS_NUMBER, .whole = true, .help = "the seed of all random data", .fallback = "1" }
#define CACHE_DIR_AXIS                                                                                                 \
    {                                                                                                                  \
        .name = "cache-dir", .kind = AXIS_TEXT, .argument = "DIR",                                                     \
        .help = "where compiled code and parsed datasets are kept (default $XDG_CACHE_HOME/gpuchar)"                   \
    }

// Every command, in the order of help, ending with {0}.
const Command *commands(void);
const Command *command_named(const char *name); // NULL where there is none

// Fills call->options and call->format from the words after the command's name. Bad usage and --help exit here.
void arguments_parse(Invocation *call, int count, char **words);

// Protects the files that the operands and flags name as inputs. It takes effect before `run`.
void protect_arguments(const Invocation *call);

// Refuses an output flag that names an input or another output. Call it again once more inputs are protected.
bool check_output_paths(const Invocation *call, Error *err);

// For a command that runs another program: exits with that one's code unless it is 0, and otherwise gives `ok`.
bool exit_as_program(int exit_code, bool ok, const Error *err);

// Runs one suite, or all of them.
bool run_suites(const Invocation *call, Error *err);
extern const Axis run_axes[];

void print_overview(FILE *out);

extern const char gpuchar_version[], gpuchar_commit[];
