// Expands INPUT operands into datasets: files, directories, generators (gen:…) and named suites (@…).
#pragma once

#include "base/names.h"
#include "data/capacity.h"
#include "data/read_options.h"

typedef struct {
    char *name;         // its records' `input`
    char *source;       // a path, or a generator's spec
    const char *format; // "unknown" where the file does not show one
    Shape shape;        // an estimate, the same on every machine
} Input;

typedef struct {
    ReadOptions options;
    Input *items;
    size_t count;
    Names known;                  // each item by name and real path
    Strings not_data, companions; // the files passed over in directories
} Inputs;                         // start from {0}

// A file that cannot be read is still added, to fail when it is loaded. What was added before is not added again.
bool inputs_add(Inputs *inputs, const char *operand, Error *err);

void inputs_free(Inputs *inputs);
