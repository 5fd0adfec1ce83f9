// Compares entrants (variants) over contests (such as datasets): who won each, and geomeans that count what they leave
// out. Lower is better.
#pragma once

#include "base/names.h"

#include <math.h>

typedef struct {
    Names contests, entrants; // numbered in order of arrival
    struct LeagueRow *rows;
} League; // start from {0}

// Keeps the lowest value given for the pair. NaN enters both names and no value, as for a case that failed.
void league_add(League *league, const char *contest, const char *entrant, double value);

double league_value(const League *league, size_t contest, const char *entrant); // NaN where it has none

static inline bool league_entered(const League *league, const char *entrant) {
    return names_find(&league->entrants, entrant) >= 0;
}

// The entrant with the lowest value among those that `eligible` accepts (NULL: all), or NULL.
const char *league_winner(const League *league, size_t contest, bool (*eligible)(const char *entrant));

typedef struct {
    double geomean, lowest, highest; // of baseline / entrant, so above 1 is faster; NaN with nothing counted
    size_t counted, losses;          // contests that both finished, and those of them below 1
    size_t left_out;
    double log_sum;
} Speedup;

#define NO_SPEEDUP ((Speedup){.geomean = NAN, .lowest = NAN, .highest = NAN})

// Counts a ratio in, or leaves it out where it is not finite and positive.
void speedup_add(Speedup *speedup, double ratio);

Speedup league_speedup(const League *league, const char *entrant, const char *baseline);

// For a speed-up that counted any. The caller frees these.
char *speedup_basis(Speedup speedup); // " (geomean of 6, with 1 left out)", or "" for a lone contest
char *speedup_text(Speedup speedup, const char *entrant, const char *baseline); // "A is 1.38× as fast as B", and that

void league_free(League *league);
