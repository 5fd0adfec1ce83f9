#include "measure/verdict.h"

#include <math.h>

const char *const role_names[ROLE_COUNT] = {"candidate", "baseline", "bound"};
const char *const verdict_names[VERDICT_NONE] = {"best", "tied", "slower"};

// Where code and buffers happen to lie moves a time by about 1%, however many samples agree.
static const double LEAST_NOISE = 0.005, LEAST_NOISE_OF_FEW_SAMPLES = 0.025;

Timing timing_create(double median, double low, double high, bool is_interval) {
    double noise = median * (is_interval ? LEAST_NOISE : LEAST_NOISE_OF_FEW_SAMPLES);
    return (Timing){median, fmin(low, median - noise), fmax(high, median + noise), median, .verdict = VERDICT_NONE};
}

size_t choose_best(const Timing *const *timings, size_t count) {
    Timing surest = {.high_us = INFINITY};
    for (size_t i = 0; i < count; i++)
        if (timings[i]->role != ROLE_BOUND)
            surest.high_us = fmin(surest.high_us, timings[i]->high_us);
    size_t best = count;
    for (size_t i = 0; i < count; i++)
        if (timings[i]->role != ROLE_BOUND && !clearly_faster(&surest, timings[i]) &&
            (best == count || timings[i]->rank < timings[best]->rank))
            best = i;
    return best;
}

void decide_verdicts(Timing *const *timings, size_t count) {
    size_t best = choose_best((const Timing *const *)timings, count);
    for (size_t i = 0; i < count; i++)
        timings[i]->verdict = timings[i]->role == ROLE_BOUND              ? VERDICT_NONE
                              : i == best                                 ? VERDICT_BEST
                              : clearly_faster(timings[best], timings[i]) ? VERDICT_SLOWER
                                                                          : VERDICT_TIED;
}
