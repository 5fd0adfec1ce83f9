// The median of samples with its distribution-free 95% interval, and their spread.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MIN_SAMPLES_FOR_INTERVAL = 6 }; // with fewer, even the extremes cover less than 95%

typedef struct {
    double median;
    bool has_interval;
    double low, high; // the samples' range where there is no interval
} Estimate;

// `count` is at least 1. The interval is made of order statistics, widened to at least one `tick` about the median.
Estimate estimate_median(const double *samples, size_t count, double tick);

typedef struct {
    double low, high;
} Spread;

// The range of at least one sample, less the lowest and the highest tenth, rounded down.
Spread middle_spread(const double *samples, size_t count);

// The least distance between two of the times that differ: the tick of their clock, if they cover a range finely.
double least_step(const double *times_us, size_t count);
