#include "measure/timing.h"

#include "base/host.h"
#include "gpu/monitor.h"
#include "measure/statistics.h"
#include "measure/timer.h"

enum { MIN_SAMPLES = 10, MAX_SAMPLES = 64, QUICK_MAX_SAMPLES = 16 };
static const double TIME_CAP_US = 1e5, QUICK_TIME_CAP_US = 2e4;
static const double LONG_LAUNCH_US = 5e3; // beyond this, the state of the caches is lost in the noise

typedef struct {
    double us[MAX_SAMPLES], total_us, last_us;
    size_t count, host_bound;
} Series;

static bool poison(const Trial *trial, Error *err) {
    return !trial->poison || trial->poison(trial->state, err);
}

static bool launch_untimed(const Trial *trial, Error *err) {
    return (!trial->reset || trial->reset(trial->state, err)) && trial->launch(trial->state, err);
}

// `rough_us` only tells a long launch from a short one.
static bool check_and_time(const Trial *trial, double *rough_us, Error *err) {
    case_enter(trial->c);
    if (!poison(trial, err) || !launch_untimed(trial, err))
        return false;
    double start = host_seconds();
    if (!gpu_wait(trial->c->job->gpu, err))
        return false;
    *rough_us = 1e6 * (host_seconds() - start);
    return trial->verify(trial->state, err);
}

bool trial_check(const Trial *trial, Error *err) {
    double rough_us;
    return check_and_time(trial, &rough_us, err);
}

bool trial_repeat(const Trial *trial, int64_t repetitions, Error *err) {
    for (int64_t i = 0; i < repetitions; i++)
        if (!trial_check(trial, err))
            return FAIL_IN(err, "repetition %lld", (long long)i + 1);
    return true;
}

// Other trials have run since this one's last turn, so an untimed launch brings its data and code back first.
static bool take_sample(const Trial *trial, Series *series, Error *err) {
    bool warm_up = series->last_us < LONG_LAUNCH_US;
    Sample sample;
    if (!poison(trial, err) || (warm_up && !launch_untimed(trial, err)) || !timer_sample(trial, &sample, err))
        return false;
    series->last_us = series->us[series->count++] = sample.us;
    series->total_us += sample.us;
    series->host_bound += sample.host_bound;
    return true;
}

// Why sampling stops, or NULL to go on.
static const char *stop_reason(const Series *series, bool quick, double tick_us) {
    if (series->count >= MIN_SAMPLES) {
        Estimate estimate = estimate_median(series->us, series->count, tick_us);
        if (estimate.low >= 0.99 * estimate.median && estimate.high <= 1.01 * estimate.median)
            return "converged";
    }
    if (series->count == (quick ? QUICK_MAX_SAMPLES : MAX_SAMPLES))
        return "max-samples";
    // An interval is worth some more time, but not minutes.
    double cap_us = (quick ? QUICK_TIME_CAP_US : TIME_CAP_US) * (series->count < MIN_SAMPLES_FOR_INTERVAL ? 3 : 1);
    return series->total_us >= cap_us ? "time-cap" : NULL;
}

// Takes one sample and, after the last, verifies that sample's output and ends the case.
static bool take_turn(const Trial *trial, Series *series, Error *err) {
    Case *c = trial->c;
    Gpu *gpu = c->job->gpu;
    double tick_us, mhz;
    case_enter(c);
    if (!timer_tick_us(gpu, &tick_us, err) || !take_sample(trial, series, err))
        return false;
    const char *reason = stop_reason(series, c->job->options->quick, tick_us);
    if (!reason)
        return true;
    if (!measure_sm_mhz(gpu, &mhz, err))
        return false;
    if (!trial->verify(trial->state, err))
        return FAIL_IN(err, "after timing");
    json_set_rounded(c->metrics, "sm_mhz", mhz, 4);
    json_set_text(c->metrics, "stopped", reason);
    if (2 * series->host_bound > series->count)
        json_set_flag(c->metrics, "host_bound", true);
    monitor_flag(gpu, c->metrics);
    if (trial->conclude)
        trial->conclude(trial->state, estimate_median(series->us, series->count, tick_us).median);
    case_measured(c, series->us, series->count, tick_us);
    return true;
}

void time_trials(Job *job, const Trial *trials, size_t count) {
    Error err;
    SCOPED_FREE Series *series = xcalloc(count, sizeof *series);
    for (size_t i = 0; i < count; i++)
        if (trials[i].c->pending && !check_and_time(&trials[i], &series[i].last_us, &err))
            case_fail(trials[i].c, &err);
    for (bool going = true; going;) {
        going = false;
        for (size_t i = 0; i < count; i++) {
            if (trials[i].c->pending && !take_turn(&trials[i], &series[i], &err))
                case_fail(trials[i].c, &err);
            going |= trials[i].c->pending;
        }
    }
    job_preparing(job);
}

bool trial_estimate(const Trial *trial, int samples, double give_up_us, double *median_us, Error *err) {
    case_enter(trial->c);
    Series series = {0};
    do {
        if (!take_sample(trial, &series, err))
            return false;
    } while (series.count < (size_t)MIN(samples, MAX_SAMPLES) && series.last_us <= give_up_us);
    *median_us = estimate_median(series.us, series.count, 0).median;
    return true;
}
