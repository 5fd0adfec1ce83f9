// Recording another program's launches. The driver loads library/ into the program, and that writes to a staging
// folder: for each process PID.json, which lists its kernels, and for each kernel that it could save a launch file and
// its PTX. Once the program has ended, the kernels with the most time are kept.
#pragma once

#include "base/json.h"

// The settings reach the library as JSON in this variable.
#define CAPTURE_VARIABLE "GPUCHAR_CAPTURE"
#define CAPTURE_LIBRARY "libgpuchar-capture.so"
#define MEMORY_FOLDER "memory" // buffers are named by their contents, so kernels share those that they have in common

typedef struct {
    const char *folder;
    const cJSON *kernels; // globs; none stands for all
    int64_t skip;         // launches of each kernel to let pass
    int64_t max_bytes;    // of one launch's memory
    size_t top;
} CaptureSettings;

typedef struct {
    char *name;
    double total_us;
    int64_t launches;
    int registers, local_bytes;
    int spill_bytes; // -1 where it is not known
    char *file;      // its launch file's name in the folder, or NULL
    char *reason;    // why it has none
    cJSON *found;    // what the library wrote of it
} CapturedKernel;

typedef struct {
    int exit_code;           // the program's; 128 plus the signal that ended it
    CapturedKernel *kernels; // the longest first
    size_t count;
} Capture;

// Runs the program with our standard streams. Free the result, which starts as {0}, either way.
bool capture_run(const CaptureSettings *settings, const Strings *command, Capture *capture, Error *err);
void capture_free(Capture *capture);

// The second half of capture_run.
bool capture_collect(const CaptureSettings *settings, const char *staging, Capture *capture, Error *err);
