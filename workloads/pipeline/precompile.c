#include "workloads/pipeline/precompile.h"

#include "base/host.h"

typedef struct {
    Program *program;
    bool dynamic, ok;
    Error error;
} Compilation;

typedef struct {
    Compilation *compilations;
    size_t count;
    unsigned kinds;
} Batch;

static void compile_one(size_t index, void *state) {
    const Batch *batch = state;
    Compilation *one = &batch->compilations[index];
    one->ok = program_read(one->program, &one->error) &&
              (one->dynamic ? program_build_dynamic(one->program, &one->error)
                            : program_build(one->program, batch->kinds, &one->error));
}

// No more than there are cores, so that nothing waits for work that a shard or a resumed run may not need.
static void add_spare(Batch *batch, const App *const *app, const Target *target, bool dynamic) {
    static uint64_t tried; // by this worker: two bits for each application
    uint64_t bit = UINT64_C(1) << (2 * (app - apps) + dynamic);
    if (batch->count >= (size_t)host_cores() || tried & bit)
        return;
    tried |= bit;
    Program *program = xmalloc(sizeof *program);
    *program = (Program){*app, (*app)->file, target};
    *PUSH(batch->compilations, batch->count) = (Compilation){program, dynamic};
}

bool program_build_and_precompile(Program *program, unsigned kinds, bool dynamic, const Options *options, Error *err) {
    Batch batch = {.kinds = kinds};
    *PUSH(batch.compilations, batch.count) = (Compilation){program};
    const App *const *own = apps;
    while (*own && *own != program->app)
        own++;
    for (const App *const *app = own; *app; app++) {
        if (!option_has(options, "app", (*app)->name))
            continue;
        if (app != own)
            add_spare(&batch, app, program->target, false);
        if (dynamic)
            add_spare(&batch, app, program->target, true);
    }
    parallel_for(batch.count, compile_one, &batch);

    // Another application's error comes again in its own turn.
    for (size_t i = 1; i < batch.count; i++) {
        program_free(batch.compilations[i].program);
        free(batch.compilations[i].program);
    }
    SCOPED_FREE Compilation *first = batch.compilations;
    if (!first->ok)
        *err = first->error;
    return first->ok;
}
