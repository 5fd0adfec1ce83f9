// The worker process: the only one that touches CUDA.
#pragma once

#include "run/suite.h"
#include "run/workers/channel.h"

// Serves the parent on `descriptor` until it closes the channel, and gives the exit status.
int worker_main(int descriptor, int parent);

// Runs the job of a `job` message. False where the worker must then exit.
bool job_serve(Channel *channel, const Suite *suite, const cJSON *message, Gpu *gpu, const Target *target);

// Tells the suite of the job under a message's `next`.
void job_prefetch(const Suite *suite, const cJSON *message);

void send_fatal(Channel *channel, const Error *err);
