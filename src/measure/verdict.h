// The one rule by which times are told apart and a winner is chosen, for a run and for saved records alike.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    ROLE_CANDIDATE,
    ROLE_BASELINE, // what a good engineer would run instead
    ROLE_BOUND,    // what cannot be had in practice
    ROLE_COUNT,
} Role;

typedef enum { VERDICT_BEST, VERDICT_TIED, VERDICT_SLOWER, VERDICT_NONE } Verdict;

extern const char *const role_names[ROLE_COUNT], *const verdict_names[VERDICT_NONE];

typedef struct {
    double us, low_us, high_us; // the reported median, and what cannot be told from it
    double rank;                // the lowest is chosen; from other samples, where there are any
    Role role;
    Verdict verdict;
} Timing;

// `low` and `high` are the median's interval or, if there is none, the samples' range. Its rank is the median.
Timing timing_create(double median, double low, double high, bool is_interval);

static inline bool clearly_faster(const Timing *a, const Timing *b) {
    return a->high_us < b->low_us;
}

// The index of the lowest rank among those that no other is clearly faster than. `count` where all are bounds.
size_t choose_best(const Timing *const *timings, size_t count);

// Sets the verdicts of one comparison.
void decide_verdicts(Timing *const *timings, size_t count);
