// A worker process, from the parent's side.
#pragma once

#include "run/workers/channel.h"

#include <sys/types.h>

enum { WORKER_OUT_OF_MEMORY = 12 }; // its exit status, which is ENOMEM's number

#define WORKER_ARGUMENT "--internal-worker"

typedef struct {
    pid_t pid; // 0 where there is none
    Channel channel;
} Child;

// Starts this program again as a worker, in a process group of its own, which Ctrl-C does not reach.
bool child_start(Child *child, Error *err);

// Kills it and whatever it started. What it had sent can still be read.
void child_kill(const Child *child);

// Closes the channel and lets it exit by itself, so that a profiler or sanitizer around it can report. Unless it exits
// with 0, the error says how it ended.
bool child_finish(Child *child, Error *err);

// Sends one request (taken) to a worker of its own, and gives the facts of its answer, which the caller frees.
bool child_ask(cJSON *request, cJSON **facts, Error *err);

// The error that a `fatal` message carries. Always false.
bool fatal_error(const cJSON *message, Error *err);
