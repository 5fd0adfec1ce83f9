#include "workloads/nested/contenders.h"

#include "workloads/nested/tune.h"

typedef struct {
    Scenario *scenario;
    Strings defines;
    Runner *runners; // one for each case, and then one to take the census
    Build *builds;   // as many
    size_t count;    // of cases
    Census census;
} Contest;

static void contest_free(Contest *contest) {
    for (size_t i = 0; i <= contest->count; i++) {
        runner_free(&contest->runners[i]);
        binary_free(&contest->builds[i].binary);
    }
    free(contest->runners);
    free(contest->builds);
    strings_free(&contest->defines);
}

static bool built(const Build *build, Error *err) {
    if (!build->ok)
        *err = build->error;
    return build->ok;
}

static bool describe_resources(const Runner *runner, const Build *build, unsigned threads, Error *err) {
    if (!built(build, err))
        return false;
    const Resources *kernel = binary_kernel(&build->binary, mode_has_parents(runner->mode) ? "parents" : "children");
    unsigned bytes = mode_shared_bytes(runner->mode, runner->scenario->application, runner->share != NEVER, threads);
    resources_describe(kernel, runner->scenario->job->target, (int)threads, (int)bytes, runner->c->metrics);
    return true;
}

static bool open_runner(Contest *contest, size_t index, Error *err) {
    return built(&contest->builds[index], err) &&
           runner_open(&contest->runners[index], &contest->builds[index].binary, err);
}

// It gives the thresholds that are worth trying, and the room that launches need.
static bool needs_census(const Runner *runner) {
    Family family = runner->mode->family;
    return equal(json_text(runner->c->params, "threshold"), "best") || (family != FAMILY_FLAT && family != FAMILY_DTBL);
}

static bool take_census(Contest *contest, Error *err) {
    Runner *runner = &contest->runners[contest->count];
    return open_runner(contest, contest->count, err) &&
           runner_choose(runner, (Choice){WARP_THREADS, {CHILD_THREADS}}, 0, err) &&
           census_take(runner, &contest->census, err);
}

static bool get_ready(Contest *contest, size_t index, double *never_us, Error *err) {
    Runner *runner = &contest->runners[index];
    Trial trial = runner_trial(runner);
    json_set_integer(runner->c->metrics, "rounds", contest->scenario->rounds);
    job_preparing(contest->scenario->job);
    return open_runner(contest, index, err) && runner_tune(runner, &contest->census, never_us, err) &&
           describe_resources(runner, &contest->builds[index], runner->choice.shape.threads, err) &&
           count_launches(runner, err) && trial_repeat(&trial, json_integer(runner->c->params, "repeat"), err);
}

// The limit on pending launches belongs to the context. A mode that needs it raised is timed alone, so that the others
// are timed under the limit that they were tuned under.
static void measure(Contest *contest) {
    Job *job = contest->scenario->job;
    SCOPED_FREE Trial *together = xcalloc(contest->count, sizeof *together);
    size_t count = 0;
    double never_us = 0;
    Error err;
    for (size_t i = 0; i < contest->count; i++) {
        Runner *runner = &contest->runners[i];
        Trial trial = runner_trial(runner);
        if (!get_ready(contest, i, &never_us, &err))
            case_fail(runner->c, &err);
        else if (runner_pending_launches(runner, &contest->census) > USUAL_PENDING_LAUNCHES)
            time_trials(job, &trial, 1);
        else
            together[count++] = trial;
    }
    if (!allow_pending_launches(0, &err))
        for (size_t i = 0; i < count; i++)
            case_fail(together[i].c, &err);
    time_trials(job, together, count);
}

static void describe_statically(const Contest *contest) {
    Error err;
    for (size_t i = 0; i < contest->count; i++) {
        const Runner *runner = &contest->runners[i];
        if (describe_resources(runner, &contest->builds[i], runner->mode->shapes->threads, &err))
            case_static(runner->c);
        else
            case_fail(runner->c, &err);
    }
}

void nested_contest(Scenario *scenario, Case **cases, size_t count) {
    Job *job = scenario->job;
    const cJSON *given = json_get(job->options->axes, "share");
    unsigned share = given ? (unsigned)given->valuedouble : NEVER;
    SCOPED(contest_free)
    Contest contest = {scenario, .runners = xcalloc(count + 1, sizeof(Runner)),
                       .builds = xcalloc(count + 1, sizeof(Build)), .count = count};
    bool census = false;
    for (size_t i = 0; i <= count; i++) {
        Runner *runner = &contest.runners[i];
        *runner = (Runner){scenario, cases[i % count], mode_named(i < count ? cases[i]->variant : "flat-warp"),
                           .share = share};
        contest.builds[i].unit.source = runner_source(runner, &contest.defines);
        census |= job->gpu && i < count && needs_census(runner);
    }
    build_all(job->target, contest.builds, count + census);
    Error err;
    if (!job->gpu)
        describe_statically(&contest);
    else if (scenario_open(scenario, &err) && (!census || take_census(&contest, &err)))
        measure(&contest);
    else
        for (size_t i = 0; i < count; i++)
            case_fail(cases[i], &err);
    job_preparing(job);
}
