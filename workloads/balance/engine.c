// The engine of every portable variant: let it choose, compile what it chose, let it plan, and run it.
#include "workloads/balance/engine.h"

#include "base/host.h"
#include "workloads/balance/portable/scheduled.h"

const EngineKind *engine_kind(const Engine *engine) {
    return schedule_kind(engine->variant);
}

bool engine_launch(Engine *engine, const WorkArgument *work, Error *err) {
    return engine_kind(engine)->launch(engine, work, err);
}

bool engine_repeat(Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    return problem->workload->repeat ? problem->workload->repeat(engine, err)
                                     : engine_launch(engine, &problem->work, err);
}

void engine_free(Engine *engine) {
    if (engine->next_step)
        engine_free(engine->next_step);
    free(engine->next_step);
    if (engine->own && engine_kind(engine)->close)
        engine_kind(engine)->close(engine);
    free(engine->own);
    free((void *)engine->kernels);
    arena_free(&engine->arena);
    binary_free(&engine->binary);
    strings_free(&engine->defines);
}

void engine_define(Engine *engine, const char *name, const char *value) {
    size_t slot = engine->defines.count;
    strings_add(&engine->defines, "%s=%s", name, value);
    engine->unit.source.defines[slot] = engine->defines.items[slot];
}

void engine_define_number(Engine *engine, const char *name, int value) {
    SCOPED_FREE char *text = xformat("%d", value);
    engine_define(engine, name, text);
}

Task problem_task(const Problem *problem) {
    const Csr *matrix = problem->matrix;
    return (Task){
        .workload = problem->workload->name,
        .precision = problem->precision,
        .wide = problem->wide,
        .dense_columns = problem->panel * problem->slices,
        .column_major = problem->column_major,
        .rows = matrix->rows,
        .cols = matrix->cols,
        .nnz = matrix->nnz,
        .max_row = problem->rows.max_row,
        .empty_rows = problem->rows.empty_rows,
        .mean_row = problem->rows.mean_row,
        .row_cv = problem->rows.row_cv,
        .host_offsets = matrix->offsets,
        .host_columns = matrix->columns,
    };
}

GpuFacts problem_facts(const Problem *problem) {
    const Target *target = problem->job->target;
    return (GpuFacts){target->sm,
                      sm_count_of(problem),
                      target->threads_per_sm,
                      target->registers_per_sm,
                      target->shared_per_sm_bytes,
                      target->shared_per_block_bytes,
                      (int64_t)l2_bytes_of(problem)};
}

static void define_schedule(Engine *engine) {
    const Problem *problem = engine->problem;
    const GpuFacts *gpu = &engine->device.gpu;
    Choice *choice = &engine->choice;
    bool traverses = problem->workload->traverses;
    choice->files[0] = "gpuchar/tiles.cuh";
    choice->files[FILE_OF_WORKLOAD] = problem->file;
    choice->files[FILE_OF_SCHEDULE] = engine->schedule->file;
    if (engine->schedule->type)
        choice_define(choice, "GPUCHAR_SCHEDULE", engine->schedule->type);
    choice->files[FILE_OF_DRIVER] = "workloads/balance/reduce.cu";
    if (problem_matrix_bytes(problem) > (double)gpu->l2_bytes && engine->schedule->coalesced)
        choice_define(choice, "STREAMING", "");
    if (engine->tuning.fills_sm)
        choice->registers = target_full_occupancy_registers(problem->job->target);
    // A few classes, so that datasets share kernels.
    static const int classes[] = {4, 32, 128, 512, INT32_MAX};
    const int *longest = classes;
    while (*longest < MIN(problem->rows.max_row, INT32_MAX))
        longest++;
    choice_set(choice, "LONGEST", *longest);
    if (json_get(problem->job->options->axes, "emit"))
        choice_define(choice, "ANY_SCALARS", "");
    choice_set(choice, "PANEL", problem->panel);
    if (traverses)
        choice_define(choice, "WORK_TRAVERSES", "");
}

static bool choose(Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    const Schedule *variant = engine->variant;
    Choice *choice = &engine->choice;
    Tuning *tuning = &engine->tuning;
    engine->schedule = variant->choose ? schedule_named(variant->choose(problem)) : variant;
    engine->code = variant->code             ? variant->code
                   : engine->schedule->code  ? engine->schedule->code
                   : problem->workload->code ? problem->workload->code
                                             : &scheduled_variant;
    engine->device = (Device){problem_task(problem), problem_facts(problem), choice};
    engine->device.task.algorithm = json_text(engine->c ? engine->c->params : NULL, "algorithm");
    choice_define(choice, "Real", problem->f64 ? "double" : "float");
    if (stored_bytes(problem) == 2)
        choice_define(choice, "Stored", stored_type(problem->precision));
    if (problem->column_major)
        choice_define(choice, "COLUMN_MAJOR", "");
    choice_define(choice, "Offset", problem->wide ? "Offset64" : "int");
    if (engine->schedule->file) {
        if (!schedule_tune(variant, problem, &engine->schedule, tuning, err))
            return false;
        define_schedule(engine);
    }
    const struct {
        const char *name;
        int *value;
    } settings[] = {{"BLOCK", &tuning->block}, {"GROUP", &tuning->group}, {"ITEMS", &tuning->items}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (*settings[i].value)
            choice_set(choice, settings[i].name, *settings[i].value);
    if (engine->code->choose && !engine->code->choose(&engine->device.task, &engine->device.gpu, choice, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        *settings[i].value = choice_get(choice, settings[i].name);
    return true;
}

static bool build_next_step(Engine *engine, Error *err) {
    Engine *next = memcpy(xmalloc(sizeof *next), engine, sizeof *next);
    engine->next_step = next;
    next->step++;
    return portable_design(next, err) && build_unit(engine->problem->job->target, &next->unit, &next->binary, err);
}

bool portable_design(Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    if ((engine->step + 1 < problem->steps && !build_next_step(engine, err)) || !choose(engine, err))
        return false;
    Choice *choice = &engine->choice;
    Unit *unit = &engine->unit;
    memcpy((void *)unit->source.files, (const void *)choice->files, sizeof choice->files);
    unit->source.device_launches = engine->schedule->device_launches;
    for (size_t i = 0; choice->macros[i].name[0]; i++)
        engine_define(engine, choice->macros[i].name, choice->macros[i].value);
    choice->registers = unit->cap.registers ? unit->cap.registers : choice->registers;
    if (choice->registers || unit->cap.spill != SPILL_LOCAL)
        unit->cap = (RegisterCap){"run", choice->registers, engine->tuning.block, unit->cap.spill};
    if (problem->workload->design)
        problem->workload->design(engine);
    return true;
}

// Every kernel is loaded first, so that loading is no part of `setup_us`.
bool portable_open(Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    const Binary *binary = &engine->binary;
    if (!arena_module(&engine->arena, binary, &engine->module, err))
        return false;
    engine->kernels = (CUfunction *)xcalloc(binary->kernel_count, sizeof *engine->kernels);
    for (size_t i = 0; i < binary->kernel_count; i++)
        if (!starts_with(binary->kernels[i].name, "_") &&
            !module_kernel(engine->arena.gpu, engine->module, binary->kernels[i].name, &engine->kernels[i], err))
            return false;
    Device *device = &engine->device;
    device->task.offsets = problem->offsets;
    device->task.columns = problem->work.columns;
    device->task.values = problem->work.values;
    device->task.host_offsets = NULL;
    device->task.host_columns = NULL;
    device->error_word = problem->error_word;
    device->state = engine->own = xcalloc(1, engine->code->state_bytes);
    Engine *next = engine->next_step;
    bool ok = engine_set_up(engine, engine->code->plan, err) && (!next || portable_open(next, err));
    engine->setup_us += next ? next->setup_us : 0;
    return ok;
}

bool portable_refresh(Engine *engine, Error *err) {
    return !engine->code->take_values || engine_set_up(engine, engine->code->take_values, err);
}

bool portable_launch(Engine *engine, const WorkArgument *work, Error *err) {
    return engine->code->run(&engine->device, work, err);
}

const EngineKind scheduled_engine = {PORTABLE_ENGINE}, prepared_engine = {PORTABLE_ENGINE, .prepared = true};
const EngineKind fixed_prepared_engine = {PORTABLE_ENGINE, .prepared = true, .fixed_block = true};

bool engine_run_reference(Problem *problem, Error *err) {
    Gpu *gpu = problem->job->gpu;
    SCOPED(engine_free)
    Engine engine = {problem, .variant = schedule_named("thread-mapped"), .tuning.block = DEFAULT_BLOCK,
                     .arena.gpu = gpu};
    return portable_design(&engine, err) && build_unit(&gpu->target, &engine.unit, &engine.binary, err) &&
           portable_open(&engine, err) && problem_poison(problem, err) && engine_repeat(&engine, err) &&
           gpu_wait(gpu, err);
}
