#include "workloads/nested/run/tune.h"

#include "measure/search.h"
#include "workloads/nested/run/lists.h"
#include "workloads/nested/run/settings.h"

#include <math.h>
#include <stdio.h>

enum {
    FIRST_THRESHOLD = 32,
    FEW_LAUNCHES = 2000,
    FEW_LAUNCHES_A_ROUND = 32,
    MOST_PENDING_LAUNCHES = 131000, // beyond this CDP takes tens of milliseconds and gigabytes
    MOST_BLOCKS = 1 << 24,
    MOST_PIECES = 1 << 26,
    TRIAL_SAMPLES = 3,
    CDP_TRIAL_SAMPLES = 7, // with fewer, the noise of device launches often picks the shape
    SETTING_PASSES = 4,
    SETTING_PATIENCE = 2, // values of a setting
    PATIENCE = 3,         // thresholds in a row that gain nothing
};
static const double HOPELESS = 1.25;       // times the best so far; the search goes no further that way
static const double FAR_BEHIND = 1.5;      // the same, where no shape would make up for it
static const double CLOSE = 1.1;           // the same, for a second threshold to start from
static const double LEVEL = 1.015;         // a shape that gains less is not taken, so that noise does not steer
static const double BEHIND = 1.05;         // the same; one such sample is enough to drop a choice
static const double LONG_TRIAL_US = 2000;  // one sample of such a trial is steady enough
static const double COSTLY_TRIAL_US = 1e4; // the search of such trials has one start and one pass
static const double SLOW_TRIAL_US = 5e4;   // one thread's long loop sets such a time, and no shape helps

typedef struct {
    Choice choice;
    double us;
} Trial;

typedef struct {
    Runner *runner;
    const Census *census;
    bool any_threshold;
    Trial *trials; // all so far; none is timed twice
    size_t trial_count;
    Error failure; // of the last that failed
} Search;

static void search_free(Search *search) {
    free(search->trials);
}

static uint64_t launches_bound(const Runner *runner, const Census *census, unsigned threshold) {
    const Scenario *scenario = runner->scenario;
    uint64_t children = census_children(census, threshold);
    if (runner->mode->family != FAMILY_CDP)
        return 0;
    if (scenario->application->depth > 1)
        return runner->mode->team_threads ? MIN(children, MOST_PENDING_LAUNCHES) : children;
    // A round's children end before the next round starts.
    unsigned team = MAX(runner->mode->team_threads, 1);
    return MIN(children, (uint64_t)ceil_div(scenario->app.parents, team));
}

uint64_t runner_pending_launches(const Runner *runner, const Census *census) {
    return launches_bound(runner, census, runner->choice.threshold);
}

static bool choose(Runner *runner, const Census *census, Choice choice, Error *err) {
    return runner_choose(runner, choice, census_blocks(census, choice.threshold, choice.shape.span), err) &&
           (runner->mode->family != FAMILY_CDP || allow_pending_launches(runner_pending_launches(runner, census), err));
}

// Infinite for a choice that fails, as by running out of room.
static double time_choice(Search *search, Choice choice, double best_us) {
    Runner *runner = search->runner;
    Contender contender = runner_contender(runner);
    bool cdp = runner->mode->family == FAMILY_CDP;
    contender.last_us = cdp && isfinite(best_us) ? best_us : 0;
    Budget budget = {cdp && !runner->scenario->job->options->quick ? CDP_TRIAL_SAMPLES : TRIAL_SAMPLES,
                     fmin((cdp ? HOPELESS : BEHIND) * best_us, LONG_TRIAL_US)};
    if (!choose(runner, search->census, choice, &search->failure) ||
        !search_estimate(&contender, 1, budget, &search->failure))
        return INFINITY;
    return contender.estimate_us;
}

// It becomes the best if it is `least_gain` times as fast.
static double try_choice(Search *search, Trial *best, Choice choice, double least_gain) {
    size_t i = 0;
    while (i < search->trial_count && memcmp(&search->trials[i].choice, &choice, sizeof choice) != 0)
        i++;
    if (i == search->trial_count) {
        double us = time_choice(search, choice, best->us);
        *PUSH(search->trials, search->trial_count) = (Trial){choice, us};
    }
    if (search->trials[i].us * least_gain < best->us)
        *best = search->trials[i];
    return search->trials[i].us;
}

static void note_threshold(const Search *search, unsigned threshold, double us) {
    char key[16] = "never";
    if (threshold != NEVER)
        snprintf(key, sizeof key, "%u", threshold);
    if (search->any_threshold)
        json_set_rounded(json_get(search->runner->c->metrics, "trial_us_by_threshold"), key, us, 4);
}

static double try_threshold(Search *search, Trial *best, unsigned threshold) {
    double us = try_choice(search, best, (Choice){threshold, runner_shapes(search->runner)[0]}, 1);
    note_threshold(search, threshold, us);
    return us;
}

static bool affordable(const Search *search, Choice choice) {
    const Mode *mode = search->runner->mode;
    // Under recursion few children may share a launch, and a trial with far too many takes seconds to fail.
    if (mode->team_threads && search->runner->scenario->application->depth > 1 &&
        census_children(search->census, choice.threshold) > 2L * MOST_PENDING_LAUNCHES)
        return false;
    return launches_bound(search->runner, search->census, choice.threshold) <= MOST_PENDING_LAUNCHES &&
           (mode->shares || (mode->family == FAMILY_DTBL && !mode->follows_up) ||
            census_blocks(search->census, choice.threshold, choice.shape.span) <=
                (choice.shape.span ? MOST_PIECES : MOST_BLOCKS));
}

// The powers of two that differ in what they launch, less those that launch far too much.
static size_t list_thresholds(const Search *search, unsigned thresholds[SIZE_CLASSES]) {
    const Census *census = search->census;
    size_t count = 0;
    for (unsigned threshold = LOWEST_THRESHOLD; threshold && census_children(census, threshold); threshold *= 2)
        if (census_children(census, threshold) != census_children(census, 2 * threshold) &&
            affordable(search, (Choice){threshold, *runner_shapes(search->runner)}))
            thresholds[count++] = threshold;
    return count;
}

// Whether a threshold is a good place to start. Under CDP it must leave few launches, where that can be foreseen.
static bool likely(const Search *search, unsigned threshold) {
    const Runner *runner = search->runner;
    bool foreseeable = !runner->mode->team_threads || runner->scenario->application->depth == 1;
    uint64_t few = FEW_LAUNCHES + (uint64_t)FEW_LAUNCHES_A_ROUND * runner->scenario->rounds;
    return threshold >= FIRST_THRESHOLD && (!foreseeable || launches_bound(runner, search->census, threshold) <= few);
}

// Whether a threshold of 0 has less to do than one that launches the same loops.
static bool weighs_zero(const Search *search, GridShape shape) {
    return search->any_threshold && (search->runner->parents[FORM_ALWAYS] || ideal_skips_parents(search->runner)) &&
           affordable(search, (Choice){0, shape});
}

// Walks up from a likely threshold and then down, each way until the time is well over the best or stays level.
static void search_thresholds(Search *search, Trial *best) {
    unsigned thresholds[SIZE_CLASSES];
    ptrdiff_t count = (ptrdiff_t)list_thresholds(search, thresholds), start = 0;
    while (start < count && !likely(search, thresholds[start]))
        start++;
    for (ptrdiff_t step = 1; step >= -1; step -= 2)
        for (ptrdiff_t i = step > 0 ? start : start - 1, idle = 0; i >= 0 && i < count && idle < PATIENCE; i += step) {
            double before_us = best->us, us = try_threshold(search, best, thresholds[i]);
            idle = isinf(us) || us > HOPELESS * before_us ? PATIENCE : us > 0.98 * before_us ? idle + 1 : 0;
        }
    if (weighs_zero(search, *runner_shapes(search->runner)))
        try_threshold(search, best, 0);
}

// The threshold moves to the next that launches other loops.
static bool stepped(const Search *search, Choice *choice, Setting setting, bool up) {
    uint64_t before = census_children(search->census, choice->threshold), children;
    do {
        if (!setting_step(search->runner, choice, setting, up))
            return false;
        children = census_children(search->census, choice->threshold);
    } while (setting == THRESHOLD && children == before);
    return affordable(search, *choice) && (setting != THRESHOLD || (search->any_threshold && children));
}

// Moves each setting one way for as long as that gains, or else the other way, until none gains.
static void search_settings(Search *search, Trial *best) {
    double before_us = INFINITY;
    if (search->runner->mode->family == FAMILY_CDP || search->runner->scenario->children || best->us > SLOW_TRIAL_US)
        return;
    for (int pass = 0; pass < (best->us < COSTLY_TRIAL_US ? SETTING_PASSES : 1) && best->us < before_us; pass++) {
        before_us = best->us;
        for (Setting setting = 0; setting < SETTINGS; setting++) {
            double start_us = best->us;
            for (int up = 1; up >= 0 && best->us == start_us; up--) {
                Choice choice = best->choice;
                for (int idle = 0; idle < SETTING_PATIENCE && stepped(search, &choice, setting, up);) {
                    double best_us = best->us, us = try_choice(search, best, choice, LEVEL);
                    idle = us > LEVEL * best_us ? SETTING_PATIENCE : us > best_us / LEVEL ? idle + 1 : 0;
                }
            }
        }
    }
}

// Goes on from the best of the shapes.
static void search_shapes(Search *search, Trial *best, const GridShape *shapes) {
    for (const GridShape *shape = shapes + 1; shape->threads && best->us < SLOW_TRIAL_US; shape++) {
        Choice choice = {best->choice.threshold, *shape};
        if ((!search->any_threshold || choice.threshold == NEVER || affordable(search, choice)) &&
            try_choice(search, best, choice, LEVEL) > HOPELESS * best->us && shape->blocks_per_sm)
            break;
    }
    search_settings(search, best);
}

// Where a search of many settings ends depends on where it starts. If it had only the fastest start, noise would choose
// that. So it goes on from each shape that comes close, and from a second threshold that launches very different loops.
static void search_from_other_starts(Search *search, Trial *best, Trial first) {
    const GridShape *shapes = runner_shapes(search->runner);
    double children = (double)census_children(search->census, first.choice.threshold);
    Trial second = {.us = CLOSE * first.us};
    for (const Trial *trial = search->trials; trial < search->trials + search->trial_count; trial++)
        if (trial->us < second.us && memcmp(&trial->choice.shape, shapes, sizeof *shapes) == 0 &&
            fabs(log2((double)census_children(search->census, trial->choice.threshold) / children)) >= 1)
            second = *trial;
    for (const GridShape *shape = shapes;; shape++) {
        Trial other = {.us = INFINITY};
        Choice start = shape->threads ? (Choice){first.choice.threshold, *shape} : second.choice;
        if (start.shape.threads && affordable(search, start) &&
            try_choice(search, &other, start, 1) < FAR_BEHIND * best->us)
            search_settings(search, &other);
        if (other.us < best->us)
            *best = other;
        if (!shape->threads)
            return;
    }
}

static void search_launching(Search *search, Trial *best) {
    Trial first = *best;
    search_shapes(search, best, runner_shapes(search->runner));
    if (!first.choice.shape.span || search->runner->scenario->children || best->us > COSTLY_TRIAL_US)
        return;
    search_from_other_starts(search, best, first);
    if (weighs_zero(search, best->choice.shape))
        try_choice(search, best, (Choice){0, best->choice.shape}, 1);
    // A gain too small to steer by is still worth having at the end.
    for (const Trial *trial = search->trials; trial < search->trials + search->trial_count; trial++)
        if (trial->us < best->us)
            *best = *trial;
}

// Whether launching nothing is to run the kernel of `flat`.
static bool can_be_flat(const Runner *runner) {
    return runner->parents[FORM_NEVER] || !mode_has_threshold(runner->mode);
}

// The first mode that can be flat tunes that kernel for the others too, unless it is far behind.
static void search_never(Search *search, Trial *best, FlatChoice *flat) {
    bool shared = can_be_flat(search->runner);
    const GridShape *shapes = shared ? mode_named("flat")->shapes : runner_shapes(search->runner);
    Trial never = {{NEVER, *shapes}, INFINITY};
    if (shared && flat->tuned) {
        never = (Trial){{NEVER, flat->shape}, flat->us};
    } else if (flat->us < FAR_BEHIND * best->us) {
        bool tuned = try_choice(search, &never, never.choice, 1) < FAR_BEHIND * best->us;
        if (tuned)
            search_shapes(search, &never, shapes);
        if (shared && isfinite(never.us))
            *flat = (FlatChoice){never.choice.shape, never.us, tuned};
    } else {
        return;
    }
    note_threshold(search, NEVER, never.us);
    if (never.us < best->us)
        *best = never;
}

// NEVER is weighed apart, since the cost of a launch can rise and fall on the way to it.
static bool search_choices(Search *search, Trial *best, FlatChoice *flat, Error *err) {
    bool weighs_never = search->any_threshold || best->choice.threshold == NEVER;
    if (search->any_threshold)
        search_thresholds(search, best);
    else if (!weighs_never)
        try_choice(search, best, best->choice, 1);
    if (isfinite(best->us) && !(weighs_never && flat->us && best->us > FAR_BEHIND * flat->us))
        search_launching(search, best);
    if (weighs_never)
        search_never(search, best, flat);
    if (isinf(best->us))
        *err = search->failure;
    return isfinite(best->us);
}

bool runner_tune(Runner *runner, const Census *census, FlatChoice *flat, Error *err) {
    const cJSON *given = json_get(runner->c->params, "threshold");
    SCOPED(search_free) Search search = {runner, census, equal(json_text(runner->c->params, "threshold"), "best")};
    Trial best = {{cJSON_IsNumber(given) ? (unsigned)given->valuedouble : NEVER, runner_shapes(runner)[0]}, INFINITY};
    case_enter(runner->c);
    if (search.any_threshold)
        json_set(runner->c->metrics, "trial_us_by_threshold", cJSON_CreateObject());
    if ((mode_has_parents(runner->mode) && !search_choices(&search, &best, flat, err)) ||
        !choose(runner, census, best.choice, err))
        return false;
    settings_describe(runner);
    return true;
}
