#include "workloads/balance/users/users.h"

#include "workloads/balance/portable/scheduled.h"
#include "workloads/balance/users/checks.h"
#include "workloads/balance/users/description.h"

void users_design(Engine *engine) {
    engine->unit.source.files[FILE_OF_DRIVER + 1] = "workloads/balance/users/checks.cu";
}

bool users_own_check(const Engine *engine, const void *work, bool *ran, Error *err) {
    const Problem *problem = engine->problem;
    Gpu *gpu = problem->job->gpu;
    OwnCheck found;
    CUdeviceptr answer = problem->first_wrong;
    Launch launch = {NULL, {(unsigned)ceil_div(problem->matrix->rows, OWN_CHECK_THREADS)}, {OWN_CHECK_THREADS}};
    bool ok = gpu_fill(gpu, answer, 0xFF, sizeof found, err);
    for (const Engine *step = engine; ok && step; step = step->next_step)
        ok = module_kernel(gpu, step->module, "own_check", &launch.kernel, err) &&
             gpu_launch(gpu, &launch, ARGUMENTS(&((Scheduled *)step->own)->tiles, (void *)work, &answer), err);
    if (!ok || !gpu_download(gpu, &found, answer, sizeof found, err))
        return false;
    if (ran)
        *ran = !found.absent;
    if (!found.absent)
        json_set_flag(engine->c->metrics, "own_check", true);
    return found.first_wrong == UINT32_MAX ||
           FAIL_AS(err, ERROR_WRONG, "its own check fails on tile %u", found.first_wrong);
}

bool users_inspect(const Engine *engine, Error *err) {
    return users_own_check(engine, &engine->problem->work, NULL, err);
}

const Workload *users_workload_of(const char *file) {
    SCOPED_FREE char *path = description_path(file);
    return path ? &described_workload : &users_workload;
}

bool users_check_descriptions(const Options *options, Error *err) {
    const cJSON *work;
    cJSON_ArrayForEach (work, option_list(options, "workload")) {
        SCOPED_FREE char *path = description_path(work->valuestring);
        SCOPED(description_free) Description description = {0};
        if (path && !description_read(path, &(DescribedMatrix){.f64 = true}, READ_SHAPES, 0, &description, err)) {
            err->kind = ERROR_USAGE;
            return false;
        }
    }
    return true;
}
