// The way out of `gpuchar spill`: putting the builds that --emit wrote into a program, as that is compiled.
//
// The change is made where PTX goes into ptxas. The PTX that the program carries stays as it was, for other GPUs.
#pragma once

#include "base/json.h"

enum { TUNED_SCHEMA = 1 };

typedef struct {
    char *stem; // NAME of NAME.best.json
    cJSON *manifest;
    char *ptx;
} TunedBuild;

typedef struct {
    const char *folder;
    TunedBuild *builds;
    size_t count;
} Tuned;

// It is an error if the folder has no build. Free the result, which starts as {0}, either way.
bool tuned_read(const char *folder, Tuned *tuned, Error *err);
void tuned_free(Tuned *tuned);

// Whether a build was timed on `arch`. A suffix, as in sm_90a, makes no difference.
bool tuned_for(const TunedBuild *build, const char *arch);

// Each runs the command, with our standard streams, and sets its exit code. A kernel that cannot take its tuned build
// is compiled as it is, with a warning.
bool tuned_run_ptxas(const Tuned *tuned, const Strings *command, int *exit_code, Error *err);
bool tuned_run_nvcc(const Tuned *tuned, const Strings *command, int *exit_code, Error *err);

// Writes FOLDER/ptxas, a program that stands in for `ptxas` and applies the builds of `tuned_folder`, or with NULL
// those beside it.
bool tuned_write_ptxas(const char *folder, const char *tuned_folder, const char *ptxas, Error *err);
