// Trials of mappings, and the local search from one mapping to the best settings near it.
#pragma once

#include "base/random.h"
#include "workloads/pipeline/tuner/tuner.h"

typedef struct {
    Mapping mapping;
    double us; // infinite where it failed or was cut off
} Scored;

typedef struct {
    Engine *engine;
    const Program *program;
    Candidate *candidates;
    bool tries_groups;
    Candidate *charged;         // whose time and trials these are
    double stop_at, fastest_us; // the latter of any trial, or 0
    bool broken;
    double work[MAX_STAGES];
    struct Memory *tried; // from malloc
    size_t tried_count;
} Tuner;

bool out_of_time(const Tuner *tuner);

// Infinite for a mapping that does not fit, fails or is well over `to_beat_us`. A known answer is not measured again.
Scored tuner_score(Tuner *tuner, const Mapping *mapping, double to_beat_us);

// Runs them again in turns, as the fastest trial of many is partly luck. With no time left they keep their scores.
void tuner_rescore(Tuner *tuner, Scored *const *rivals, size_t count, int samples);

// Replaces `best` by the end of another search, if that is clearly faster.
bool tuner_prefer(Tuner *tuner, Scored *best, Scored rival);

// Improves the settings by small steps until none helps.
void local_search(Tuner *tuner, Scored *best);
Scored search_from(Tuner *tuner, const Mapping *mapping);

// Searches from a random neighbour of `best` that differs in several settings, and gives whether that gained.
// Where there is none, it tries the steps from `best` afresh.
bool restart_search(Tuner *tuner, Scored *best, Random *random);
