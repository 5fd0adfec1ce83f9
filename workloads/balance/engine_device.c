// The device_ functions of portable/variant.h, on an engine's arena and module.
#include "base/host.h"
#include "workloads/balance/engine.h"

static Engine *engine_of(Device *device) {
    return (Engine *)((char *)device - offsetof(Engine, device));
}

// A launch starts the clock again.
static bool stop_setup_clock(Engine *engine, Error *err) {
    if (!engine->setup_start_s)
        return true;
    bool ok = gpu_wait(engine->arena.gpu, err);
    engine->setup_us += 1e6 * (host_seconds() - engine->setup_start_s);
    engine->setup_start_s = 0;
    return ok;
}

bool engine_set_up(Engine *engine, bool (*step)(Device *, Error *), Error *err) {
    engine->sets_up = true;
    bool ok = step(&engine->device, err) && stop_setup_clock(engine, err);
    engine->sets_up = false;
    engine->setup_start_s = 0;
    arena_free(&engine->temporaries);
    return ok;
}

static bool allocate(Engine *engine, Arena *arena, size_t bytes, DevicePointer *buffer, Error *err) {
    bool running = engine->setup_start_s != 0;
    arena->gpu = engine->arena.gpu;
    if (!stop_setup_clock(engine, err) || !arena_alloc(arena, bytes, buffer, err))
        return false;
    engine->setup_start_s = running ? host_seconds() : 0;
    return true;
}

bool device_alloc(Device *device, size_t bytes, DevicePointer *buffer, Error *err) {
    device->held_bytes += (int64_t)bytes;
    return allocate(engine_of(device), &engine_of(device)->arena, bytes, buffer, err);
}

bool device_alloc_temporary(Device *device, size_t bytes, DevicePointer *buffer, Error *err) {
    return allocate(engine_of(device), &engine_of(device)->temporaries, bytes, buffer, err);
}

bool device_fill(Device *device, DevicePointer to, unsigned char byte, size_t bytes, Error *err) {
    return gpu_fill(engine_of(device)->arena.gpu, to, byte, bytes, err);
}

bool device_read(Device *device, void *to, DevicePointer from, size_t bytes, Error *err) {
    return gpu_download(engine_of(device)->arena.gpu, to, from, bytes, err);
}

bool device_write(Device *device, DevicePointer to, const void *from, size_t bytes, Error *err) {
    return gpu_upload(engine_of(device)->arena.gpu, to, from, bytes, err);
}

static bool find_kernel(const Engine *engine, const char *name, CUfunction *kernel, Error *err) {
    const Resources *found = binary_kernel(&engine->binary, name);
    *kernel = found ? engine->kernels[found - engine->binary.kernels] : NULL;
    return *kernel || FAIL(err, "there is no extern \"C\" kernel %s", name);
}

bool device_launch(Device *device, const KernelLaunch *wanted, void **arguments, Error *err) {
    Engine *engine = engine_of(device);
    Gpu *gpu = engine->arena.gpu;
    Launch launch = {NULL,
                     {(unsigned)wanted->blocks, (unsigned)wanted->slices},
                     {(unsigned)wanted->threads},
                     (unsigned)wanted->shared_bytes,
                     .cooperative = wanted->cooperative};
    if (!find_kernel(engine, wanted->kernel, &launch.kernel, err))
        return false;
    if (engine->sets_up && !engine->setup_start_s) {
        if (!gpu_wait(gpu, err))
            return false;
        engine->setup_start_s = host_seconds();
    }
    if (launch.shared_bytes != engine->launch.shared_bytes && engine->c && equal(wanted->kernel, "run")) {
        engine->launch.shared_bytes = launch.shared_bytes;
        resources_describe(binary_kernel(&engine->binary, "run"), &gpu->target, wanted->threads, wanted->shared_bytes,
                           engine->c->metrics);
    }
    return gpu_launch(gpu, &launch, arguments, err);
}

bool device_ask(Device *device, const char *kernel, void *argument, void *answer, size_t answer_bytes, Error *err) {
    Engine *engine = engine_of(device);
    Gpu *gpu = engine->arena.gpu;
    Launch launch = {NULL, {1}, {1}};
    DevicePointer buffer;
    return stop_setup_clock(engine, err) && device_alloc_temporary(device, answer_bytes, &buffer, err) &&
           find_kernel(engine, kernel, &launch.kernel, err) &&
           gpu_launch(gpu, &launch, ARGUMENTS(argument, &buffer), err) &&
           gpu_download(gpu, answer, buffer, answer_bytes, err);
}

bool device_resident_blocks(Device *device, const char *kernel, int threads, int shared_bytes, int *blocks,
                            Error *err) {
    CUfunction function;
    return find_kernel(engine_of(device), kernel, &function, err) &&
           gpu_resident_blocks(function, threads, (size_t)shared_bytes, blocks, err) &&
           (*blocks > 0 || FAIL_AS(err, ERROR_SKIPPED, "a block of %d threads does not fit on an SM", threads));
}

void device_note(Device *device, const char *metric, double value) {
    Case *c = engine_of(device)->c;
    if (c)
        json_set_number(c->metrics, metric, value);
}
