// What the resources rule out is never run, and the device abandons a trial once it is slower than the one to beat.
#include "workloads/pipeline/tuner/local_search.h"

#include "base/host.h"
#include "measure/search.h"
#include "workloads/pipeline/plain/plain.h"

#include <math.h>

enum { TRIAL_SAMPLES = 3, MAX_PASSES = 6 };
static const double NOISE = 1.05, LEAST_GAIN = 0.995;
static const double HOPELESS = 30; // times the fastest trial; a first trial that stalls ends there

typedef struct Memory {
    Scored scored;
    double to_beat_us;
} Memory;

bool out_of_time(const Tuner *tuner) {
    return tuner->broken || host_seconds() >= tuner->stop_at;
}

// Trials

static double run_trial(Tuner *tuner, const Mapping *mapping, double to_beat_us) {
    SCOPED(execution_close) Execution execution = {0};
    if (!execution_open(&execution, tuner->engine, mapping, &(Error){0}))
        return INFINITY;
    execution.run.limit_ns = (unsigned long long)fmin((double)execution.run.limit_ns, 1e3 * NOISE * to_beat_us);
    tuner->charged->trials++;
    Contender contender = execution_contender(&execution, tuner->charged->c);
    Budget budget = {TRIAL_SAMPLES, NOISE * to_beat_us, tuner->stop_at, .bare = true};
    Error err;
    case_enter(contender.c);
    // A graph's first launch uploads it, and must not be timed.
    if ((!mapping_has_graph(mapping) || launch_untimed(&contender, &err)) &&
        search_estimate(&contender, 1, budget, &err))
        return contender.last_us > budget.give_up_us ? INFINITY : contender.estimate_us;
    tuner->broken |= gpu_poisoned(tuner->engine->gpu);
    return INFINITY;
}

Scored tuner_score(Tuner *tuner, const Mapping *mapping, double to_beat_us) {
    Scored scored = {*mapping, INFINITY};
    for (const Memory *old = tuner->tried; old < tuner->tried + tuner->tried_count; old++)
        if (memcmp(&old->scored.mapping, mapping, sizeof *mapping) == 0 &&
            (isfinite(old->scored.us) || to_beat_us <= old->to_beat_us))
            return old->scored;
    if (out_of_time(tuner) || !mapping_fits(mapping, tuner->program, tuner->engine->sm_count, &(Error){0}))
        return scored;
    scored.us =
        run_trial(tuner, mapping, tuner->fastest_us > 0 ? fmin(to_beat_us, HOPELESS * tuner->fastest_us) : to_beat_us);
    if (isfinite(scored.us) && (tuner->fastest_us == 0 || scored.us < tuner->fastest_us))
        tuner->fastest_us = scored.us;
    *PUSH(tuner->tried, tuner->tried_count) = (Memory){scored, to_beat_us};
    return scored;
}

static bool improves(Tuner *tuner, Scored *best, const Mapping *mapping) {
    Scored scored = tuner_score(tuner, mapping, best->us);
    bool better = scored.us < LEAST_GAIN * best->us;
    if (better)
        *best = scored;
    return better;
}

// Settings

// Tries each value for one of best->mapping's own fields.
static void try_values(Tuner *tuner, Scored *best, const int *field, const int *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Mapping mapping = best->mapping;
        memcpy((char *)&mapping + ((const char *)field - (const char *)&best->mapping), &values[i], sizeof(int));
        improves(tuner, best, &mapping);
    }
}
#define TRY_VALUES(tuner, best, field, ...)                                                                            \
    try_values(tuner, best, field, (int[]){__VA_ARGS__}, COUNT_OF(((int[]){__VA_ARGS__})))

static void tune_stage(Tuner *tuner, Scored *best, int s) {
    Mapping *mapping = &best->mapping;
    const Group group = *group_of(mapping, s);
    const StageShape *stage = &tuner->program->shape.stages[s];
    int keep = mapping->keep[s], batch = mapping->batch[s], blocks = mapping->blocks[s];
    if (stage_can_keep(tuner->program, &group, s))
        TRY_VALUES(tuner, best, &mapping->keep[s], (int)stage->buffer, 2 * keep, keep / 2, 1, 0);
    bool dealt =
        model_is_kbk(group.model) && !stage->dense_rounds && !stage_kernel(tuner->program, mapping, s)->targets;
    if (batch && !dealt)
        TRY_VALUES(tuner, best, &mapping->batch[s], 2 * batch, 4 * batch, batch / 2, batch / 4,
                   batch + (int)stage->teams);
    if (blocks && !stage_is_ranged(mapping, tuner->program, s))
        TRY_VALUES(tuner, best, &mapping->blocks[s], blocks + 1, blocks - 1, blocks / 2, 1, 2 * blocks, 4 * blocks,
                   16 * blocks);
    // A full SM has room for a block of this stage only at another's cost.
    for (int other = group.first; group.model == FINE && other <= group.last; other++) {
        Mapping traded = *mapping;
        traded.blocks[s]++;
        traded.blocks[other]--;
        improves(tuner, best, &traded);
    }
}

// Where neighbouring stages hold each other up, a larger batch for one alone gains nothing.
static void enlarge_batches_together(Tuner *tuner, Scored *best) {
    int count = tuner->program->stage_count;
    for (int first = 0; first + 1 < count; first++)
        for (int last = first + 1; last < count; last++) {
            Mapping larger = best->mapping;
            for (int s = first; s <= last; s++)
                larger.batch[s] = MIN(2 * larger.batch[s], MAX_BATCH);
            improves(tuner, best, &larger);
        }
}

// Moves SMs from one group to another, many at a time and then ever fewer.
static void tune_shares(Tuner *tuner, Scored *best, int first_step) {
    int count = persistent_groups(&best->mapping);
    for (int step = first_step; step >= 1; step /= 2)
        for (int pair = 0; pair < count * count; pair++) {
            Mapping moved = best->mapping;
            do {
                moved.groups[pair / count].sms += step;
                moved.groups[pair % count].sms -= step;
            } while (improves(tuner, best, &moved));
        }
}

static bool tests_a_loop(const Program *program, const Mapping *mapping) {
    SCOPED(schedule_free) Schedule schedule = schedule_of(mapping, program);
    return mapping->groups[0].model == PLAIN ? plain_of(program->app)->loop != 0 : schedule_loops(&schedule);
}

void local_search(Tuner *tuner, Scored *best) {
    double before_us = INFINITY;
    for (int pass = 0; pass < MAX_PASSES && best->us < before_us; pass++) {
        before_us = best->us;
        int rounds = tests_a_loop(tuner->program, &best->mapping) ? best->mapping.rounds : 0;
        if (ordered_group(&best->mapping) || best->mapping.groups[0].model == PLAIN)
            TRY_VALUES(tuner, best, &best->mapping.overlap, !best->mapping.overlap);
        if (rounds && pass == 0)
            TRY_VALUES(tuner, best, &best->mapping.rounds, 4, 6, 8, 12, 16, 20, 24, 32, 48, 64);
        else if (rounds)
            TRY_VALUES(tuner, best, &best->mapping.rounds, rounds + 2, rounds - 2, 2 * rounds);
        tune_shares(tuner, best, MAX(1, tuner->engine->sm_count / (pass ? 32 : 8)));
        for (int s = 0; s < tuner->program->stage_count; s++)
            tune_stage(tuner, best, s);
        if (best->us == before_us) // taken sooner, this large step can lead away from the top
            enlarge_batches_together(tuner, best);
    }
}

Scored search_from(Tuner *tuner, const Mapping *mapping) {
    Scored best = tuner_score(tuner, mapping, INFINITY);
    local_search(tuner, &best);
    return best;
}

static int halve_keep_or_double(int value, Random *random) {
    return (value << random_below(random, 3)) / 2;
}

// Each change is dropped where the mapping would not fit with it.
static Mapping shaken(const Tuner *tuner, Mapping mapping, Random *random) {
    int sm_count = tuner->engine->sm_count;
    for (int s = 0; s < tuner->program->stage_count; s++) {
        Mapping changed = mapping;
        changed.batch[s] = halve_keep_or_double(mapping.batch[s], random);
        changed.keep[s] = halve_keep_or_double(mapping.keep[s], random);
        mapping = mapping_fits(&changed, tuner->program, sm_count, &(Error){0}) ? changed : mapping;
    }
    for (int g = 1; g < persistent_groups(&mapping); g++) {
        Mapping changed = mapping;
        int moved = (int)random_between(random, -sm_count / 12.0, sm_count / 12.0);
        changed.groups[g].sms -= moved;
        changed.groups[random_below(random, (uint64_t)g)].sms += moved;
        mapping = mapping_fits(&changed, tuner->program, sm_count, &(Error){0}) ? changed : mapping;
    }
    return mapping;
}

void restart_search(Tuner *tuner, Scored *best, Random *random) {
    Mapping start = shaken(tuner, best->mapping, random);
    Scored reached = search_from(tuner, &start);
    if (reached.us < LEAST_GAIN * best->us)
        *best = reached;
}
