// Compile every variant, check it exactly, pick the winners on trial samples, then check and time them all afresh. A
// winner's figure thus owes nothing to the luck that chose it.
#include "workloads/balance/contenders.h"

#include "base/host.h"
#include "measure/timing.h"
#include "workloads/balance/engine.h"

#include <math.h>

typedef struct Entrant {
    Engine engine;
    Schedule users_schedule;
    bool ready;
    Error error;
    double check_us, estimate_us;
    const struct Entrant *fastest_unprepared; // with no set-up, under the same cache setting
} Entrant;

static bool poison(void *state, Error *err) {
    return problem_poison(((Engine *)state)->problem, err);
}

static bool launch(void *state, Error *err) {
    Engine *engine = state;
    const Problem *problem = engine->problem;
    return problem->workload->repeat ? problem->workload->repeat(engine, err)
                                     : engine_launch(engine, &problem->work, err);
}

static bool verify(void *state, Error *err) {
    const Engine *engine = state;
    Problem *problem = engine->problem;
    if (!problem_verify(problem, err))
        return false;
    int levels = 0;
    for (int i = 0; problem->workload->traverses && i < problem->extent; i++) {
        struct FrontierState last;
        if (!gpu_download(problem->job->gpu, &last, problem->work.traversal.state + (size_t)i * sizeof last,
                          sizeof last, err))
            return false;
        json_set_integer(engine->c->metrics, "levels", levels += last.levels);
    }
    return true;
}

static void conclude(void *state, double us) {
    const Entrant *entrant = state, *rival = entrant->fastest_unprepared;
    const Engine *engine = &entrant->engine;
    const Problem *problem = engine->problem;
    cJSON *metrics = engine->c->metrics;
    json_set_rounded(metrics, "setup_us", engine->setup_us, 3);
    if (engine->setup_us > 0 && rival && us < rival->estimate_us)
        json_set_number(metrics, "repay_repetitions", ceil(engine->setup_us / (rival->estimate_us - us)));
    if (problem->edges > 0)
        json_set_rounded(metrics, "edges_per_s", problem->edges / us * 1e6, 4);
    double dram_gbps;
    Error ignored;
    if (problem->bytes_moved > 0 && measure_dram_gbps(problem->job->gpu, &dram_gbps, &ignored))
        json_set_rounded(metrics, "bandwidth_share", problem->bytes_moved / us / 1e3 / dram_gbps, 3);
}

static Trial trial_of(Entrant *entrant) {
    Case *c = entrant->engine.c;
    return (Trial){c,
                   entrant,
                   .poison = poison,
                   .launch = launch,
                   .verify = verify,
                   .conclude = conclude,
                   .cold = equal(json_text(c->params, "cache"), "cold")};
}

static void enter(Entrant *entrant, Problem *problem, Case *c, const cJSON *files) {
    const Schedule *ours = schedule_named(c->variant);
    entrant->users_schedule = (Schedule){c->variant, .file = json_text(files, c->variant), .max_group = 1024};
    entrant->engine = (Engine){
        .problem = problem,
        .c = c,
        .variant = ours ? ours : &entrant->users_schedule,
        .tuning = {(int)json_integer(c->params, "block"), (int)json_integer(c->params, "group"),
                   (int)json_integer(c->params, "items")},
        .unit.cap = {.registers = (int)json_integer(c->params, "regs"),
                     .spill = spill_named(json_text(c->params, "spill"))},
        .arena.gpu = problem->job->gpu,
    };
    entrant->estimate_us = INFINITY;
}

// Runs on any thread, so it ends no case.
static void compile(size_t index, void *state) {
    Entrant *entrant = (Entrant *)state + index;
    Engine *engine = &entrant->engine;
    const Problem *problem = engine->problem;
    Error *err = &entrant->error;
    entrant->ready =
        engine_kind(engine)->design(engine, err) &&
        (!engine->unit.source.files[0] || build_unit(problem->job->target, &engine->unit, &engine->binary, err));
    if (!entrant->ready && strstr(err->message, "uses too much shared data"))
        error_set(err, ERROR_SKIPPED, "a block would need over 48 KiB of shared memory; lower --block or --items");
    if (entrant->ready && engine->schedule && !problem->workload->traverses)
        describe_lanes(problem->matrix, engine->schedule, &engine->tuning, engine->c->metrics);
}

static void describe(const Engine *engine) {
    const Problem *problem = engine->problem;
    cJSON *metrics = engine->c->metrics;
    json_set_text(metrics, "layout", engine_kind(engine)->prepared ? "prepared" : "csr");
    json_set_integer(metrics, "nnz", problem->matrix->nnz);
    json_set_integer(metrics, "rows", problem->matrix->rows);
    json_set_integer(metrics, "max_row", problem->rows.max_row);
    json_set_rounded(metrics, "mean_row", problem->rows.mean_row, 4);
    json_set_rounded(metrics, "row_cv", problem->rows.row_cv, 3);
    if (problem->bytes_moved > 0)
        json_set_number(metrics, "bytes_moved", problem->bytes_moved);
    if (engine->schedule && engine->schedule != engine->variant)
        json_set_text(metrics, "schedule", engine->schedule->name);
    if (engine->tuning.group > 1)
        json_set_integer(metrics, "group", engine->tuning.group);
    const Resources *kernel = binary_kernel(&engine->binary, "run");
    if (kernel) {
        json_set_integer(metrics, "block", engine->tuning.block);
        json_set_integer(metrics, "items", engine->tuning.items);
        resources_describe(kernel, problem->job->target, engine->tuning.block, (int)engine->launch.shared_bytes,
                           metrics);
    }
}

static bool open_engine(Entrant *entrant, Error *err) {
    Engine *engine = &entrant->engine;
    if (!engine_kind(engine)->open(engine, err))
        return false;
    describe(engine); // again, now that its dynamic shared memory is known
    return true;
}

static bool refresh(Entrant *entrant, Error *err) {
    Engine *engine = &entrant->engine;
    double setup_us = engine->setup_us;
    bool ok = !engine_kind(engine)->refresh || engine_kind(engine)->refresh(engine, err);
    if (engine->problem->pass == PASS_EXACT) // a user would take in the values once
        engine->setup_us = setup_us;
    return ok;
}

static bool check(Entrant *entrant, Error *err) {
    Trial trial = trial_of(entrant);
    double start = host_seconds();
    bool ok = trial_check(&trial, err);
    entrant->check_us = 1e6 * (host_seconds() - start);
    return ok;
}

static void for_pending(Entrant *entrants, size_t count, bool (*step)(Entrant *, Error *)) {
    for (Entrant *entrant = entrants; entrant < entrants + count; entrant++) {
        if (!entrant->engine.c->pending)
            continue;
        case_enter(entrant->engine.c);
        if (!step(entrant, &entrant->error))
            case_fail(entrant->engine.c, &entrant->error);
    }
    job_preparing(entrants->engine.problem->job);
}

// A variant that took a very long time to check is not tried again here.
static void estimate(Entrant *entrants, size_t count) {
    double quickest_check_us = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (entrants[i].engine.c->pending)
            quickest_check_us = fmin(quickest_check_us, entrants[i].check_us);
    for (Entrant *entrant = entrants; entrant < entrants + count; entrant++) {
        Trial trial = trial_of(entrant);
        if (trial.c->pending && !engine_kind(&entrant->engine)->baseline &&
            entrant->check_us < 1e4 + 2 * quickest_check_us &&
            !trial_estimate(&trial, 7, 2e3, &entrant->estimate_us, &entrant->error))
            case_fail(trial.c, &entrant->error);
    }
}

typedef enum { ANY_LAYOUT, CSR_LAYOUT, NO_SETUP } Class;

static const Entrant *fastest(const Entrant *entrants, size_t count, const Entrant *like, Class class) {
    const Entrant *best = NULL;
    for (const Entrant *other = entrants; other < entrants + count; other++) {
        const Engine *engine = &other->engine;
        bool prepared = engine_kind(engine)->prepared;
        // `auto` and `heuristic` repeat a schedule, and are judged against the winner.
        if (!isfinite(other->estimate_us) || (prepared ? class != ANY_LAYOUT : engine->variant->choose != NULL) ||
            (class == NO_SETUP && engine->setup_us > 0) ||
            !equal(json_text(engine->c->params, "cache"), json_text(like->engine.c->params, "cache")))
            continue;
        best = !best || other->estimate_us < best->estimate_us ? other : best;
    }
    return best;
}

static bool compete(Problem *problem, Entrant *entrants, size_t count, Error *err) {
    double dram_gbps;
    if (!measure_dram_gbps(problem->job->gpu, &dram_gbps, err) || !problem_upload(problem, err))
        return false;
    for_pending(entrants, count, open_engine);
    for (Pass pass = problem->workload->traverses ? PASS_REAL : PASS_EXACT; pass <= PASS_REAL; pass++) {
        // Staging runs a user's kernel, and a case must bear its time limit.
        for (size_t i = 0; i < count && problem->workload == &users_workload; i++)
            if (entrants[i].engine.c->pending)
                case_enter(entrants[i].engine.c);
        if (!problem_stage(problem, pass, err))
            return false;
        for_pending(entrants, count, refresh);
        if (pass == PASS_EXACT || problem->workload->traverses)
            for_pending(entrants, count, check);
    }
    estimate(entrants, count);
    SCOPED_FREE Trial *trials = xcalloc(count, sizeof *trials);
    for (size_t i = 0; i < count; i++) {
        Entrant *entrant = &entrants[i];
        entrant->fastest_unprepared = fastest(entrants, count, entrant, NO_SETUP);
        if (entrant == fastest(entrants, count, entrant, CSR_LAYOUT) ||
            entrant == fastest(entrants, count, entrant, ANY_LAYOUT))
            json_set_flag(entrant->engine.c->metrics, "winner", true);
        trials[i] = trial_of(entrant);
    }
    time_trials(problem->job, trials, count);
    return true;
}

void contest_run(Problem *problem, Case **cases, size_t count, const cJSON *files) {
    Error err;
    if (!problem_admit(problem, &err)) {
        for (size_t i = 0; i < count; i++)
            case_fail(cases[i], &err);
        return;
    }
    SCOPED_FREE Entrant *entrants = xcalloc(count, sizeof *entrants);
    for (size_t i = 0; i < count; i++)
        enter(&entrants[i], problem, cases[i], files);
    parallel_for(count, compile, entrants);
    bool any_ready = false;
    for (size_t i = 0; i < count; i++) {
        describe(&entrants[i].engine);
        if (!entrants[i].ready)
            case_fail(cases[i], &entrants[i].error);
        else if (!problem->job->gpu)
            case_static(cases[i]);
        any_ready |= cases[i]->pending;
    }
    bool ok = !any_ready || compete(problem, entrants, count, &err);
    for (size_t i = 0; i < count; i++) {
        if (!ok)
            case_fail(cases[i], &err);
        engine_free(&entrants[i].engine);
    }
}
