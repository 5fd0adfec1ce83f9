// Running another program, with no shell between.
#pragma once

#include "base/text.h"

// Runs arguments[0], found on PATH, to its end and appends its standard output and error to `output`. Unless it exits
// with 0, the error holds what it printed. Safe to call from several threads.
bool process_run(const Strings *arguments, Text *output, Error *err);

// Runs it with our standard streams, and leaves Ctrl-C to it. The code is 128 plus the signal where one ended it.
bool process_run_attached(const Strings *arguments, int *exit_code, Error *err);

// A file that lives in memory and vanishes with this process, for programs that insist on paths.
typedef struct {
    int descriptor;
    char path[48];
} Scratch;

bool scratch_open(Scratch *scratch, const void *bytes, size_t count, Error *err);
void scratch_close(Scratch *scratch); // also fine on {0}
