#include "run/workers/worker.h"

#include "base/file.h"
#include "base/protect.h"
#include "compile/toolkit.h"
#include "record/record.h"
#include "run/workers/child.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define DEFAULT_ARCH "sm_90"

typedef struct {
    Channel channel;
    Gpu opened;
    Target named;
    Gpu *gpu;
    const Target *target;
} Worker;

static bool open_gpu(Worker *worker, const char *device, cJSON *facts, Error *err) {
    if (!driver_present())
        return FAIL_AS(err, ERROR_UNAVAILABLE,
                       "this machine has no NVIDIA driver, so there is no GPU to use; --arch sm_XX runs without one");
    if (!gpu_open(device, &worker->opened, err))
        return false;
    worker->gpu = &worker->opened;
    worker->target = &worker->opened.target;
    gpu_describe(worker->gpu, facts);
    return true;
}

static bool open_target(Worker *worker, const cJSON *request, cJSON *facts, Error *err) {
    const char *arch = cJSON_GetStringValue(json_get(request, "arch"));
    const char *device = cJSON_GetStringValue(json_get(request, "device"));
    if (json_flag(request, "host_only"))
        return true;
    if (!arch && (device || json_flag(request, "require_gpu") || driver_present())) {
        if (!open_gpu(worker, device, facts, err))
            return false;
    } else {
        if (!target_named(arch ? arch : DEFAULT_ARCH, &worker->named, err))
            return false;
        worker->target = &worker->named;
        json_set_text(facts, "arch", worker->named.arch);
    }
    if (!toolkit_check(worker->target, worker->gpu ? worker->gpu->driver_cuda : 0, err))
        return false;
    if (worker->target->assumed)
        notice("%s is newer than this gpuchar, so occupancy is worked out from an older architecture's limits",
               worker->target->arch);
    toolkit_describe(facts);
    return true;
}

static bool survey_gpus(cJSON *gpus, Error *err) {
    int count = 0;
    if (driver_present() && !gpu_count(&count, err))
        return false;
    for (int i = 0; i < count; i++) {
        Gpu gpu = {0};
        if (!gpu_query(i, &gpu, err))
            return false;
        cJSON *facts = json_set_integer(record_create("device"), "index", i);
        cJSON_AddItemToArray(gpus, facts);
        gpu_describe(&gpu, facts);
        Error problem;
        if (!toolkit_check(&gpu.target, gpu.driver_cuda, &problem))
            json_set_text(facts, "problem", problem.message);
    }
    return true;
}

static void survey(cJSON *facts) {
    Error err;
    json_set_flag(facts, "driver", driver_present());
    if (!survey_gpus(cJSON_AddArrayToObject(facts, "gpus"), &err))
        json_set_text(facts, "problem", err.message);
    cJSON *parts = cJSON_AddArrayToObject(facts, "parts");
    for (int i = 0; i < PART_COUNT; i++) {
        const PartInfo *info = toolkit_part((Part)i);
        cJSON *part = json_set_text(record_create("part"), "name", info->name);
        record_set_text(part, "version", info->version);
        record_set_text(part, "path", info->path);
        record_set_text(part, "purpose", info->purpose);
        record_set_text(part, "cure", info->path ? NULL : info->cure);
        cJSON_AddItemToArray(parts, part);
    }
    SCOPED(strings_free) Strings names = {0};
    if (toolkit_architectures(&names, &err))
        json_set(facts, "architectures", cJSON_CreateStringArray((const char *const *)names.items, (int)names.count));
}

// False where the worker must then exit.
static bool serve(Worker *worker, const cJSON *message) {
    if (message_is(message, "job")) {
        const cJSON *next = json_get(message, "next");
        if (next)
            job_prefetch(suite_named(json_text(next, "suite")), next);
        return job_serve(&worker->channel, suite_named(json_text(message, "suite")), message, worker->gpu,
                         worker->target);
    }
    cache_root_set(cJSON_GetStringValue(json_get(message, "cache_dir")));
    SCOPED(strings_free) Strings inputs = json_strings(message, "protected");
    for (size_t i = 0; i < inputs.count; i++)
        protect_input(inputs.items[i]);
    cJSON *facts = cJSON_CreateObject();
    Error err;
    if (message_is(message, "survey")) {
        survey(facts);
    } else if (!open_target(worker, message, facts, &err)) {
        cJSON_Delete(facts);
        send_fatal(&worker->channel, &err);
        return false;
    }
    channel_send(&worker->channel, json_set(message_create("ready"), "facts", facts));
    return true;
}

int worker_main(int descriptor, int parent) {
    // Even a parent killed with SIGKILL must not leave a worker on the GPU.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (kill(parent, 0) != 0)
        return EXIT_FAILURE;
    out_of_memory_status = WORKER_OUT_OF_MEMORY;
    prctl(PR_SET_NAME, "gpuchar-worker");
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);

    static Worker worker; // the GPU stays open until the process ends
    worker.channel.descriptor = descriptor;
    for (bool goes_on = true; goes_on;) {
        SCOPED_JSON cJSON *message = channel_receive(&worker.channel);
        goes_on = message && serve(&worker, message);
    }
    return EXIT_SUCCESS;
}
