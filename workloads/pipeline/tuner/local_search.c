// What the resources rule out is never run, and the device abandons a trial once it is slower than the one to beat.
// A step is taken only if its gain shows again when both mappings run in turns, so that noise does not steer the
// search.
#include "workloads/pipeline/tuner/local_search.h"

#include "base/host.h"
#include "measure/search.h"
#include "workloads/pipeline/plain/plain.h"

#include <math.h>

enum { TRIAL_SAMPLES = 3, CONFIRMING_SAMPLES = 5, MAX_PASSES = 6 };
static const double NOISE = 1.05, LEAST_GAIN = 0.99, LEAST_RESTART_GAIN = 0.98;
static const double COLD_START_US = 20; // the most that a first launch takes longer
static const double HOPELESS = 30;      // times what is known; a run that stalls ends there

typedef struct Memory {
    Scored scored;
    double to_beat_us;
} Memory;

bool out_of_time(const Tuner *tuner) {
    return tuner->broken || host_seconds() >= tuner->stop_at;
}

static bool same_mapping(const Mapping *a, const Mapping *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

// Trials

static bool open_limited(Execution *execution, const Tuner *tuner, const Mapping *mapping, double limit_us) {
    bool ok = execution_open(execution, tuner->engine, mapping, &(Error){0});
    execution->run.limit_ns =
        (unsigned long long)fmin((double)execution->run.limit_ns, 1e3 * (limit_us + COLD_START_US));
    return ok;
}

static double run_trial(Tuner *tuner, const Mapping *mapping, double to_beat_us) {
    SCOPED(execution_close) Execution execution = {0};
    if (!open_limited(&execution, tuner, mapping, NOISE * to_beat_us))
        return INFINITY;
    tuner->charged->trials++;
    Contender contender = execution_contender(&execution, tuner->charged->c);
    Budget budget = {TRIAL_SAMPLES, NOISE * to_beat_us, tuner->stop_at, .bare = true};
    Error err;
    case_enter(contender.c);
    // A first launch uploads a graph, and fetches the kernels' code. It is timed only where that cannot matter.
    bool warm_up = mapping_has_graph(mapping) || (NOISE - 1) * to_beat_us < COLD_START_US || isinf(to_beat_us);
    if ((!warm_up || launch_untimed(&contender, &err)) && search_estimate(&contender, 1, budget, &err))
        return contender.last_us > budget.give_up_us ? INFINITY : contender.estimate_us;
    tuner->broken |= gpu_poisoned(tuner->engine->gpu);
    return INFINITY;
}

Scored tuner_score(Tuner *tuner, const Mapping *mapping, double to_beat_us) {
    Scored scored = {*mapping, INFINITY};
    for (const Memory *old = tuner->tried; old < tuner->tried + tuner->tried_count; old++)
        if (same_mapping(&old->scored.mapping, mapping) && (isfinite(old->scored.us) || to_beat_us <= old->to_beat_us))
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

void tuner_rescore(Tuner *tuner, Scored *const *rivals, size_t count, int samples) {
    SCOPED_FREE Execution *executions = xcalloc(count, sizeof *executions);
    SCOPED_FREE Contender *contenders = xcalloc(count, sizeof *contenders);
    Error err;
    bool open = !out_of_time(tuner);
    for (size_t i = 0; open && i < count; i++) {
        open = open_limited(&executions[i], tuner, &rivals[i]->mapping, HOPELESS * rivals[i]->us);
        contenders[i] = execution_contender(&executions[i], tuner->charged->c);
        contenders[i].poison = NULL;
    }
    if (open && !search_estimate(contenders, count, (Budget){samples, .stop_at = tuner->stop_at}, &err))
        tuner->broken |= gpu_poisoned(tuner->engine->gpu);
    for (size_t i = 0; i < count; i++) {
        execution_close(&executions[i]);
        rivals[i]->us = open ? contenders[i].estimate_us : rivals[i]->us;
        for (Memory *old = tuner->tried; old < tuner->tried + tuner->tried_count; old++)
            if (same_mapping(&old->scored.mapping, &rivals[i]->mapping))
                old->scored.us = rivals[i]->us;
    }
}

// A large gain needs no second look.
static bool replace_if_faster(Tuner *tuner, Scored *best, Scored rival, double least_gain) {
    if (rival.us < least_gain * best->us && NOISE * rival.us > best->us)
        tuner_rescore(tuner, (Scored *[]){best, &rival}, 2, CONFIRMING_SAMPLES);
    bool faster = rival.us < least_gain * best->us;
    if (faster)
        *best = rival;
    return faster;
}

bool tuner_prefer(Tuner *tuner, Scored *best, Scored rival) {
    return replace_if_faster(tuner, best, rival, LEAST_RESTART_GAIN);
}

static bool improves(Tuner *tuner, Scored *best, const Mapping *mapping) {
    return replace_if_faster(tuner, best, tuner_score(tuner, mapping, best->us), LEAST_GAIN);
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

// Settings that no kernel reads stay as they are, or they would differ from run to run for nothing.
static bool takes_batches(const Program *program, const Mapping *mapping, int s) {
    const Group *group = group_of(mapping, s);
    bool queued = mapping_queues(mapping, program) >> s & 1;
    return mapping->batch[s] && queued && (!model_is_kbk(group->model) || stage_kernel(program, mapping, s)->targets);
}

static bool has_grid(const Program *program, const Mapping *mapping, int s) {
    return mapping->blocks[s] &&
           (!model_is_kbk(group_of(mapping, s)->model) || mapping_queues(mapping, program) >> s & 1);
}

static void tune_stage(Tuner *tuner, Scored *best, int s) {
    const Program *program = tuner->program;
    Mapping *mapping = &best->mapping;
    const Group group = *group_of(mapping, s);
    const StageShape *stage = &program->shape.stages[s];
    int keep = mapping->keep[s], batch = mapping->batch[s], blocks = mapping->blocks[s];
    if (stage_can_keep(mapping, program, s))
        TRY_VALUES(tuner, best, &mapping->keep[s], (int)stage->buffer, (int)stage->teams, 2 * keep, keep / 2, 1, 0);
    if (takes_batches(program, mapping, s))
        TRY_VALUES(tuner, best, &mapping->batch[s], 2 * batch, 4 * batch, batch / 2, batch / 4,
                   batch + (int)stage->teams);
    if (has_grid(program, mapping, s))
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
                if (takes_batches(tuner->program, &larger, s))
                    larger.batch[s] = MIN(2 * larger.batch[s], MAX_BATCH);
            improves(tuner, best, &larger);
        }
}

// Moves SMs from one group to another, many at a time and then ever fewer.
static void tune_shares(Tuner *tuner, Scored *best, int first_step) {
    int first = persistent_first(&best->mapping), count = persistent_groups(&best->mapping);
    for (int step = first_step; step >= 1; step /= 2)
        for (int pair = 0; pair < count * count; pair++) {
            Mapping moved = best->mapping;
            do {
                moved.groups[first + pair / count].sms += step;
                moved.groups[first + pair % count].sms -= step;
            } while (improves(tuner, best, &moved));
        }
}

static bool tests_a_loop(const Program *program, const Mapping *mapping) {
    SCOPED(schedule_free) Schedule schedule = schedule_of(mapping, program);
    return mapping->groups[0].model == PLAIN ? plain_of(program->app, mapping->chained)->loop != 0
                                             : schedule_loops(&schedule);
}

void local_search(Tuner *tuner, Scored *best) {
    Mapping before = {0};
    for (int pass = 0; pass < MAX_PASSES && isfinite(best->us) && !same_mapping(&before, &best->mapping); pass++) {
        before = best->mapping;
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
        if (same_mapping(&before, &best->mapping)) // taken sooner, this large step can lead away from the top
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
        if (takes_batches(tuner->program, &mapping, s))
            changed.batch[s] = halve_keep_or_double(mapping.batch[s], random);
        changed.keep[s] = halve_keep_or_double(mapping.keep[s], random);
        mapping = mapping_fits(&changed, tuner->program, sm_count, &(Error){0}) ? changed : mapping;
    }
    for (int first = persistent_first(&mapping), g = first + 1; g < persistent_end(&mapping); g++) {
        Mapping changed = mapping;
        int moved = (int)random_between(random, -sm_count / 12.0, sm_count / 12.0);
        changed.groups[g].sms -= moved;
        changed.groups[first + (int)random_below(random, (uint64_t)(g - first))].sms += moved;
        mapping = mapping_fits(&changed, tuner->program, sm_count, &(Error){0}) ? changed : mapping;
    }
    return mapping;
}

static bool same_structure(const Mapping *a, const Mapping *b) {
    return a->chained == b->chained && memcmp(a->groups, b->groups, sizeof a->groups) == 0;
}

static void forget_trials(Tuner *tuner, const Mapping *like) {
    size_t kept = 0;
    for (size_t i = 0; i < tuner->tried_count; i++)
        if (!same_structure(&tuner->tried[i].scored.mapping, like))
            tuner->tried[kept++] = tuner->tried[i];
    tuner->tried_count = kept;
}

// From the same start, a search would only remember each step, so one unlucky trial would stand for good.
bool restart_search(Tuner *tuner, Scored *best, Random *random) {
    Mapping start = shaken(tuner, best->mapping, random);
    if (same_mapping(&start, &best->mapping))
        forget_trials(tuner, &start);
    Scored end = search_from(tuner, &start);
    return !same_mapping(&end.mapping, &best->mapping) && tuner_prefer(tuner, best, end);
}
