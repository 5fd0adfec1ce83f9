// Each model is checked untuned, then tuned or replayed, checked again, observed once, and timed afresh.
#include "workloads/pipeline/contenders.h"

#include "base/file.h"
#include "base/host.h"
#include "workloads/pipeline/config.h"
#include "workloads/pipeline/precompile.h"
#include "workloads/pipeline/trace.h"
#include "workloads/pipeline/tuner/tuner.h"

#include <limits.h>

typedef struct {
    Job *job;
    const cJSON *axes;
    Program program;
    Engine engine;
    Candidate candidates[VARIANT_COUNT];
    Execution executions[VARIANT_COUNT];
    const Candidate *shown; // by --trace and --image
    double tuning_s;
} Models;

static void models_free(Models *models) {
    for (Variant variant = 0; variant < VARIANT_COUNT; variant++)
        execution_close(&models->executions[variant]);
    engine_close(&models->engine);
    program_free(&models->program);
}

static void withdraw(Candidate *candidate, const Error *err) {
    case_fail(candidate->c, err);
    candidate->c = NULL;
}

// Records

static cJSON *describe_kernel(const Entry *kernel, cJSON *json) {
    json_set_integer(json, "registers", kernel->resources->registers);
    json_set_integer(json, "shared_bytes", kernel->resources->shared_bytes + kernel->shared_bytes);
    json_set_integer(json, "local_bytes", kernel->resources->local_bytes);
    return json_set_integer(json, "resident_blocks", kernel->resident);
}

// `control` is that of an observed run, or NULL.
static cJSON *describe_stages(const Program *program, const Mapping *mapping, const Control *control) {
    cJSON *stages = cJSON_CreateArray();
    for (int s = 0; s < program->stage_count; s++) {
        const Group *group = group_of(mapping, s);
        cJSON *stage = json_set_text(cJSON_CreateObject(), "name", program->names.items[s]);
        cJSON_AddItemToArray(stages, describe_kernel(group_kernel(program, group, s), stage));
        if (!control)
            continue;
        const QueueState *queue = &control->queues[s];
        if (group->model != DYNAMIC)
            json_set_integer(stage, "resident_blocks", stage_blocks(mapping, s));
        json_set_integer(stage, "items", (int64_t)queue->done.value + queue->kept);
        json_set_integer(stage, "kept_items", queue->kept);
        json_set_integer(stage, "peak_queue_depth", queue->peak_depth);
    }
    return stages;
}

// Every kernel that the tuner could choose from.
static cJSON *describe_groups(const Program *program) {
    cJSON *groups = cJSON_CreateArray();
    for (int first = 0; first < program->stage_count; first++)
        for (int last = first; last < program->stage_count; last++) {
            SCOPED_FREE char *name =
                strings_join(&(Strings){program->names.items + first, (size_t)(last - first) + 1}, "+");
            cJSON_AddItemToArray(groups, describe_kernel(&program->groups[first][last],
                                                         json_set_text(cJSON_CreateObject(), "name", name)));
        }
    return groups;
}

// Choosing mappings

static const cJSON *saved_mapping(const Models *models, Variant variant) {
    return json_get(json_get(models->job->spec, "mappings"), variants[variant].name);
}

static bool replay(Models *models, Variant variant, const cJSON *saved, Error *err) {
    Candidate *candidate = &models->candidates[variant];
    int sm_count = models->job->gpu ? models->engine.sm_count : INT_MAX; // an architecture has no such limit
    candidate->replayed = true;
    if (mapping_from_json(saved, &models->program, &candidate->mapping, err) &&
        (mapping_belongs_to(&candidate->mapping, variant) || FAIL(err, "this is another model's mapping")) &&
        mapping_fits(&candidate->mapping, &models->program, sm_count, err))
        return true;
    err->kind = ERROR_FAILED;
    return FAIL_IN(err, "%s, %s of %s", json_text(models->axes, "config"), variants[variant].name,
                   candidate->c->benchmark);
}

// A model that is wrong untuned is not worth tuning. The searches for several groups need not start from this mapping.
static bool check_default(Models *models, Variant variant, Error *err) {
    Candidate *candidate = &models->candidates[variant];
    Engine *engine = &models->engine;
    bool tuned = json_number(models->axes, "tune-seconds") > 0;
    if (variant > VARIANT_HYBRID && models->program.stage_count == 1)
        return FAIL_AS(err, ERROR_SKIPPED, "a pipeline of one stage cannot have two groups");
    candidate->mapping = mapping_default(variant, &models->program, engine->sm_count, NULL);
    if (!tuned || variant == VARIANT_DYNAMIC || variant >= VARIANT_HYBRID)
        return true;
    SCOPED(execution_close) Execution execution = {0};
    if (!mapping_fits(&candidate->mapping, &models->program, engine->sm_count, err) ||
        !execution_open(&execution, engine, &candidate->mapping, err))
        return false;
    Contender contender = execution_contender(&execution, candidate->c);
    return contender_check(&contender, err);
}

static void choose_mappings(Models *models) {
    for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
        const cJSON *mapping = saved_mapping(models, variant);
        Error err;
        if (models->candidates[variant].c &&
            !(mapping ? replay(models, variant, mapping, &err) : check_default(models, variant, &err)))
            withdraw(&models->candidates[variant], &err);
    }
    double start = host_seconds();
    tune(&models->engine, models->candidates, json_number(models->axes, "tune-seconds"));
    models->tuning_s = host_seconds() - start;
    job_preparing(models->job);
}

// Measuring

static const Candidate *choose_shown(const Models *models) {
    const Candidate *shown = &models->candidates[VARIANT_HYBRID];
    for (int variant = VARIANT_COUNT - 1; variant >= 0 && !shown->c; variant--)
        shown = &models->candidates[variant];
    return shown;
}

static bool save_picture(const Models *models, Error *err) {
    const App *app = models->program.app;
    const char *folder = json_text(models->axes, "image");
    if (!*folder || !app || !app->draw)
        return true;
    SCOPED_FREE char *path = xformat("%s/%s.ppm", folder, app->name);
    return folder_create(folder, err) &&
           picture_save(app->draw(&models->engine.problem, models->engine.output), path, err);
}

static bool save_files(const Models *models, const Candidate *candidate, Error *err) {
    const Case *c = candidate->c;
    const char *config = json_text(models->axes, "save-config"), *trace = json_text(models->axes, "trace");
    SCOPED_JSON cJSON *mappings = cJSON_CreateObject();
    json_set(mappings, c->variant, mapping_to_json(&candidate->mapping, &models->program));
    bool shown = candidate == models->shown;
    return (!*config || config_save(config, c->benchmark, mappings, err)) && (!shown || save_picture(models, err)) &&
           (!shown || !*trace || trace_save(&models->engine, c, trace, err));
}

static bool prepare(Models *models, Variant variant, Contender *contender, Error *err) {
    const Candidate *candidate = &models->candidates[variant];
    Engine *engine = &models->engine;
    Execution *execution = &models->executions[variant];
    cJSON *metrics = candidate->c->metrics;
    job_preparing(models->job);
    if (!mapping_fits(&candidate->mapping, &models->program, engine->sm_count, err) ||
        !execution_open(execution, engine, &candidate->mapping, err))
        return false;
    json_set(metrics, "mapping", mapping_to_json(&candidate->mapping, &models->program));
    *contender = execution_contender(execution, candidate->c);
    contender->role = variants[variant].role;
    int64_t repetitions = json_integer(models->axes, "repeat");
    if (!contender_repeat(contender, repetitions, err) || !execution_observe(execution, candidate->c, err))
        return false;
    json_set(metrics, "stages", describe_stages(&models->program, &candidate->mapping, engine->control));
    if (repetitions)
        json_set_integer(metrics, "checked_repetitions", repetitions);
    if (candidate->mapping.online)
        json_set_integer(metrics, "moved_sms", engine->control->moved_sms);
    json_set_flag(metrics, "replayed", candidate->replayed);
    json_set_integer(metrics, "tuning_trials", candidate->trials);
    json_set_rounded(metrics, "tuning_s", models->tuning_s, 3);
    return save_files(models, candidate, err);
}

// `dynamic` is hundreds of times slower, and takes much memory for its launches, so it runs alone and last.
static void measure(Models *models) {
    Contender contenders[VARIANT_COUNT];
    size_t count = 0;
    for (int dynamic = 0; dynamic <= 1; dynamic++) {
        for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
            Error err;
            if (!models->candidates[variant].c || (variant == VARIANT_DYNAMIC) != dynamic)
                continue;
            if (prepare(models, variant, &contenders[count], &err))
                count++;
            else
                withdraw(&models->candidates[variant], &err);
        }
        measure_contenders(models->job, contenders, count);
    }
    for (size_t i = 0; i < count; i++)
        json_set_integer(contenders[i].c->metrics, "launches", ((Execution *)contenders[i].state)->launches);
    record_contenders(contenders, count);
}

// The job

static void end_static(Models *models, Variant variant) {
    Program *program = &models->program;
    Case *c = models->candidates[variant].c;
    const cJSON *saved = saved_mapping(models, variant);
    Error err;
    if ((variant == VARIANT_RTC && !program_runs_to_completion(program, &err)) ||
        (variant == VARIANT_DYNAMIC && !program_build_dynamic(program, &err)) ||
        (saved && !replay(models, variant, saved, &err))) {
        case_fail(c, &err);
        return;
    }
    Mapping mapping = mapping_default(variant, program, program->stage_count, NULL);
    json_set(c->metrics, "stages",
             variant >= VARIANT_HYBRID ? describe_groups(program) : describe_stages(program, &mapping, NULL));
    case_static(c);
}

static unsigned kernels_needed(const Models *models) {
    static const unsigned untuned[VARIANT_COUNT] = {
        [VARIANT_RTC] = BUILD_RTC,
        [VARIANT_KBK] = BUILD_KBK,
        [VARIANT_KBK_GRAPH] = BUILD_KBK,
        [VARIANT_MEGAKERNEL] = BUILD_ALL_STAGES,
        [VARIANT_COARSE] = BUILD_SINGLE_STAGES,
        [VARIANT_FINE] = BUILD_SINGLE_STAGES,
        [VARIANT_HYBRID] = BUILD_ALL_STAGES,
        [VARIANT_ONLINE_OFF] = BUILD_SINGLE_STAGES,
        [VARIANT_ONLINE_ON] = BUILD_SINGLE_STAGES,
    };
    bool tuned = json_number(models->axes, "tune-seconds") > 0;
    bool any_mapping = tuned || !models->job->gpu || json_get(models->job->spec, "mappings");
    unsigned kinds = tuned ? BUILD_KBK : 0; // the tuner weighs the stages with it
    for (Variant variant = 0; variant < VARIANT_COUNT; variant++)
        if (models->candidates[variant].c)
            kinds |= variant >= VARIANT_HYBRID && any_mapping ? BUILD_EVERYTHING : untuned[variant];
    return kinds;
}

static bool prepare_input(Models *models, Error *err) {
    Engine *engine = &models->engine;
    const cJSON *params = models->job->cases[0]->params;
    *engine = (Engine){models->job->gpu, .program = &models->program};
    engine->problem = (Problem){.size = (int)json_integer(params, "size"),
                                .width = (int)json_integer(params, "width"),
                                .height = (int)json_integer(params, "height"),
                                .seed = models->job->options->seed};
    SCOPED(text_free) Text source = {0};
    if (!engine_prepare(engine, err) || (!models->program.app && !file_read(models->program.file, &source, err)))
        return false;
    hash_bytes(&engine->problem.hash, source.data, source.length);
    job_set_input_hash(models->job, hash_text(engine->problem.hash).text);
    return true;
}

static void find_pending(Models *models) {
    for (size_t i = 0; i < models->job->case_count; i++) {
        Case *c = models->job->cases[i];
        models->candidates[variant_named(c->variant)].c = c->pending ? c : NULL;
    }
}

bool pipeline_measure(Job *job, Error *err) {
    const App *app = app_named(json_text(job->spec, "app"));
    SCOPED(models_free) Models models = {job, job->options->axes};
    models.program = (Program){app, app ? app->file : json_text(job->spec, "file"), job->target};
    find_pending(&models);
    bool dynamic = models.candidates[VARIANT_DYNAMIC].c != NULL;
    if (!program_build_and_precompile(&models.program, kernels_needed(&models), dynamic, job->options, err))
        return false;
    if (!job->gpu) {
        for (Variant variant = 0; variant < VARIANT_COUNT; variant++)
            if (models.candidates[variant].c)
                end_static(&models, variant);
        return true;
    }
    Limits limits = {json_integer(models.axes, "capacity"), json_number(models.axes, "deadline")};
    if (!prepare_input(&models, err) || !engine_open(&models.engine, limits, err))
        return false;
    find_pending(&models); // --resume may have ended more, now that the input is known
    choose_mappings(&models);
    models.shown = choose_shown(&models);
    measure(&models);
    return true;
}
