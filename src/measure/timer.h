// The GPU's clock: times between two events, behind a kernel that holds the stream until the host has queued the work.
#pragma once

#include "measure/contender.h"

extern const Clock gpu_clock;

// The SM clock as a kernel sees it now.
bool measure_sm_mhz(Gpu *gpu, double *mhz, Error *err);

// The best rate at which a kernel reads DRAM, in GB/s. It is measured once per worker.
bool measure_dram_gbps(Gpu *gpu, double *gbps, Error *err);
