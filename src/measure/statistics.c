#include "measure/statistics.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

// How many samples may be dropped from each end: the median lies below sample k only if at most k samples are below
// it, which has the probability P(Binomial(n, 1/2) <= k).
static size_t droppable(size_t count) {
    double n = (double)count, log_term = -n * M_LN2, tail = exp(log_term);
    for (size_t k = 0;; k++) {
        log_term += log((n - (double)k) / ((double)k + 1));
        tail += exp(log_term);
        if (tail > 0.025)
            return k;
    }
}

static double *sorted_copy(const double *samples, size_t count) {
    double *sorted = memcpy(xmalloc(count * sizeof *sorted), samples, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    return sorted;
}

Spread middle_spread(const double *samples, size_t count) {
    SCOPED_FREE double *sorted = sorted_copy(samples, count);
    return (Spread){sorted[count / 10], sorted[count - 1 - count / 10]};
}

Estimate estimate_median(const double *samples, size_t count, double tick) {
    SCOPED_FREE double *sorted = sorted_copy(samples, count);
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    bool has_interval = count >= MIN_SAMPLES_FOR_INTERVAL;
    size_t k = has_interval ? droppable(count) : 0;
    return (Estimate){median, has_interval, fmin(sorted[k], median - tick / 2),
                      fmax(sorted[count - 1 - k], median + tick / 2)};
}

double least_step(const double *times_us, size_t count) {
    static const double ROUNDING_US = 0.0025; // of the driver's floats, and of ours to 1 ns
    SCOPED_FREE double *sorted = sorted_copy(times_us, count);
    double step = sorted[count - 1];
    for (size_t i = 1; i < count; i++)
        if (sorted[i] - sorted[i - 1] > ROUNDING_US)
            step = fmin(step, sorted[i] - sorted[i - 1]);
    return step;
}
