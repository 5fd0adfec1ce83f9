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
    Estimate estimate = {.median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2};
    if (count >= MIN_SAMPLES_FOR_INTERVAL) {
        size_t k = droppable(count);
        estimate.has_interval = true;
        estimate.low = fmin(sorted[k], estimate.median - tick / 2);
        estimate.high = fmax(sorted[count - 1 - k], estimate.median + tick / 2);
    }
    return estimate;
}
