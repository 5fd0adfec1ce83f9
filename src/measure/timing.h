// The timing rules, in one place for every suite: verify, sample in turns until the median is known, verify again.
#pragma once

#include "run/job.h"

// One case's work. The callbacks queue their work on the GPU's stream; only `verify`, and `launch` when host-driven,
// may wait for it. Trials may share buffers.
typedef struct {
    Case *c;
    void *state;
    bool (*poison)(void *state, Error *err); // optional: fill the outputs with what cannot pass `verify`
    bool (*reset)(void *state, Error *err);  // optional: restore the inputs that `launch` changes; never timed
    bool (*launch)(void *state, Error *err); // everything that one repetition needs
    bool (*verify)(void *state, Error *err); // ERROR_WRONG for a wrong result; may add metrics
    // Optional: adds the metrics that follow from the median, just before the record is sent.
    void (*conclude)(void *state, double median_us);
    bool host_driven; // `launch` waits for the device, so it is timed whole, with the host's costs
    bool cold;        // flush L2 before each sample
} Trial;

// Ends the case of every trial whose case is pending. Samples are interleaved and in µs. Adds the metrics `sm_mhz` and
// `stopped` (converged, max-samples or time-cap) and, where they apply, `throttled` and `shared_gpu`.
void time_trials(Job *job, const Trial *trials, size_t count);

// Poisons, resets, launches and verifies once.
bool trial_check(const Trial *trial, Error *err);

// The same several times over, for --repeat. An error says which repetition failed.
bool trial_repeat(const Trial *trial, int64_t repetitions, Error *err);

// For tuners: the median of up to `samples` samples, with no check and no record. It stops early once a sample is over
// `give_up_us`. Time the winner afresh with time_trials.
bool trial_estimate(const Trial *trial, int samples, double give_up_us, double *median_us, Error *err);

// The SM clock as a kernel sees it now, from its cycle counter against the device's nanosecond timer.
bool measure_sm_mhz(Gpu *gpu, double *mhz, Error *err);

// The best rate at which a kernel reads DRAM, in GB/s. It is measured once per worker.
bool measure_dram_gbps(Gpu *gpu, double *gbps, Error *err);
