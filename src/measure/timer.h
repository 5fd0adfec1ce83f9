// One timed sample on the device. run/timing.h decides how many to take and checks them.
#pragma once

#include "measure/timing.h"

typedef struct {
    double us;
    bool host_bound; // the GPU started before the host had queued all the work
} Sample;

// Resets the trial's inputs, flushes L2 if it is cold, and times one launch.
bool timer_sample(const Trial *trial, Sample *sample, Error *err);

// The timer's resolution.
bool timer_tick_us(Gpu *gpu, double *tick_us, Error *err);
