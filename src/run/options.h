// What the user asked of one suite: the common flags, the suite's own axes, and the operands.
#pragma once

#include "base/json.h"

typedef enum {
    AXIS_NAMES,    // comma-separated names from `choices`; "all" means each of them
    AXIS_INTEGERS, // comma-separated integers from `min` to `max`, or a word from `choices`, kept as a string
    AXIS_TEXTS,    // any text; the flag may be repeated
    AXIS_NUMBER,   // one number from `min` to `max`
    AXIS_BYTES,    // one size, such as 512M or 20GiB
    AXIS_TEXT,     // one text, such as a path, or one of `choices` where it has them
    AXIS_FLAG,     // no argument
} AxisKind;

// What is done with the file or folder that a flag names. No output may be an input or another output.
typedef enum {
    PATH_NONE,
    PATH_READ,
    PATH_SOURCE, // a user's code: with all that it includes, it is part of every job's input
    PATH_WRITTEN,
    PATH_UPDATED, // read and added to, so a PATH_READ flag may name it too
} PathUse;

// One flag of a suite. Parsing, validation, help, `list` and completion all come from it.
typedef struct {
    const char *name; // without the dashes
    AxisKind kind;
    const char *help;
    const char *argument;                 // its name in help, where LIST, N or TEXT will not do
    const char *fallback;                 // the default, as a user would type it; NULL for none
    const char *quick;                    // the default under --quick, where it differs
    const char *choices;                  // comma-separated, or
    void (*list_choices)(Strings *names); // taken from a registry
    const char *file_suffix; // AXIS_NAMES also takes the path of an existing file that ends so: a PATH_SOURCE
    double min, max;
    bool incidental; // it changes no case and no figure, so --resume ignores it
    bool whole;      // AXIS_NUMBER takes no fraction
    PathUse path;
    char letter; // its short form, if any
} Axis;

typedef struct {
    Strings operands; // for `plan`; empty in the worker
    cJSON *axes;      // by name: an array for the three plural kinds, else one value; absent with no default
    cJSON *given;     // by name: true where the user typed the flag
    uint64_t seed;
    bool quick;
} Options;

// The values of a plural axis, for cJSON_ArrayForEach.
static inline const cJSON *option_list(const Options *options, const char *axis) {
    return json_get(options->axes, axis);
}

// Whether a plural axis holds `name`.
bool option_has(const Options *options, const char *axis, const char *name);

// Adds the paths that the flag was given, if this is their use.
void option_paths(const Options *options, const Axis *axis, PathUse use, Strings *paths);

// The rest is for the command line, and for tests.

Options options_create(void);
void options_free(Options *options);

// Takes one use of the flag; `text` is NULL for AXIS_FLAG. An error is ERROR_USAGE and says what is valid.
bool option_parse(Options *options, const Axis *axis, const char *text, Error *err);

// Gives each of `axes` (may be NULL) that was not typed its default, by options->quick.
bool options_default(Options *options, const Axis *axes, Error *err);

// What help says of a flag. The caller frees the strings.
Strings axis_choices(const Axis *axis);
const char *axis_argument(const Axis *axis); // NULL for AXIS_FLAG
char *axis_description(const Axis *axis);    // its help, values and default
