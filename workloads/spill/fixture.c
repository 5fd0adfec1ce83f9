#include "workloads/spill/fixture.h"

#include "workloads/spill/compare.h"

#include <math.h>

static bool fixture_buffer(Fixture *fixture, const Buffer *buffer, struct DeviceBuffer *staged, Error *err) {
    Arena *arena = &fixture->arena;
    bool ok = buffer->initial ? arena_upload(arena, buffer->initial, buffer->bytes, &staged->initial, err)
                              : arena_alloc(arena, buffer->bytes, &staged->initial, err) &&
                                    gpu_fill(arena->gpu, staged->initial, POISON_BYTE, buffer->bytes, err);
    staged->expected = staged->initial;
    return ok && arena_alloc(arena, buffer->bytes, &staged->working, err) &&
           gpu_copy(arena->gpu, staged->working, staged->initial, buffer->bytes, err);
}

static void write_addresses(const Fixture *fixture, const Value *values, size_t count) {
    for (const Value *value = values; count--; value++)
        for (size_t i = 0; i < value->pointer_count; i++)
            memcpy(value->bytes.data + value->pointers[i].offset, &fixture->buffers[value->pointers[i].buffer].working,
                   sizeof(CUdeviceptr));
}

bool fixture_open(Fixture *fixture, Gpu *gpu, Invocation *invocation, Error *err) {
    *fixture = (Fixture){.invocation = invocation,
                         .arena = {.gpu = gpu},
                         .buffers = xcalloc(invocation->buffer_count, sizeof *fixture->buffers),
                         .arguments = xcalloc(invocation->argument_count, sizeof *fixture->arguments)};
    for (size_t i = 0; i < invocation->buffer_count; i++)
        if (!fixture_buffer(fixture, &invocation->buffers[i], &fixture->buffers[i], err))
            return FAIL_IN(err, "%s", invocation->buffers[i].name);
    write_addresses(fixture, invocation->arguments, invocation->argument_count);
    write_addresses(fixture, invocation->constants, invocation->constant_count);
    for (size_t i = 0; i < invocation->argument_count; i++)
        fixture->arguments[i] = invocation->arguments[i].bytes.data;
    return arena_compile(&fixture->arena, &(Source){.files = {"workloads/spill/compare.cu"}}, &fixture->comparisons,
                         err) &&
           arena_alloc(&fixture->arena, sizeof(Differences), &fixture->differences, err);
}

void fixture_close(Fixture *fixture) {
    arena_free(&fixture->arena);
    free(fixture->buffers);
    free(fixture->arguments);
    *fixture = (Fixture){0};
}

bool fixture_load(Fixture *fixture, const Variants *variants, const Variant *variant, Launch *launch, Error *err) {
    const Invocation *invocation = fixture->invocation;
    Gpu *gpu = fixture->arena.gpu;
    CUmodule module;
    *launch = (Launch){.grid = invocation->grid, .block = invocation->block};
    launch->shared_bytes = (unsigned)variant->dynamic_shared_bytes;
    if (!arena_module(&fixture->arena, &variant->binary, &module, err) ||
        !module_kernel(gpu, module, variants->kernel, &launch->kernel, err))
        return false;
    for (size_t i = 0; i < invocation->constant_count; i++) {
        const Value *constant = &invocation->constants[i];
        CUdeviceptr address;
        size_t bytes;
        if (!CU(err, cuModuleGetGlobal, &address, &bytes, module, constant->name) ||
            !gpu_upload(gpu, address, constant->bytes.data, MIN(bytes, constant->bytes.length), err))
            return FAIL_IN(err, "__constant__ %s", constant->name);
    }
    return true;
}

static bool find_differences(Fixture *fixture, size_t index, Differences *differences, Error *err) {
    const Buffer *buffer = &fixture->invocation->buffers[index];
    struct DeviceBuffer *staged = &fixture->buffers[index];
    Gpu *gpu = fixture->arena.gpu;
    unsigned long long count = buffer->bytes / element_bytes(buffer->type);
    double relative = buffer->relative_tolerance, absolute = buffer->absolute_tolerance;
    SCOPED_FREE char *name = xformat("compare_%zu", element_bytes(buffer->type));
    Launch launch = {.grid = {(unsigned)MIN(ceil_div((int64_t)count, 4096), 8 * gpu->sm_count)}, .block = {256}};
    return module_kernel(gpu, fixture->comparisons, name, &launch.kernel, err) &&
           gpu_fill(gpu, fixture->differences, 0xFF, sizeof *differences, err) &&
           gpu_launch(
               gpu, &launch,
               ARGUMENTS(&staged->working, &staged->expected, &count, &relative, &absolute, &fixture->differences),
               err) &&
           gpu_download(gpu, differences, fixture->differences, sizeof *differences, err);
}

static bool holds_a_number(const Buffer *buffer) {
    for (size_t i = 0; i < buffer->bytes / element_bytes(buffer->type); i++)
        if (!isnan(element_load(buffer->type, buffer->result, i)))
            return true;
    return false;
}

static bool keep_result(Fixture *fixture, size_t index, Error *err) {
    Buffer *buffer = &fixture->invocation->buffers[index];
    struct DeviceBuffer *staged = &fixture->buffers[index];
    buffer->result = xmalloc(buffer->bytes);
    if (!arena_alloc(&fixture->arena, buffer->bytes, &staged->expected, err) ||
        !gpu_copy(fixture->arena.gpu, staged->expected, staged->working, buffer->bytes, err) ||
        !gpu_download(fixture->arena.gpu, buffer->result, staged->working, buffer->bytes, err))
        return false;
    return buffer->ignored || holds_a_number(buffer) ||
           FAIL(err,
                "%s holds nothing but NaN after the default build, so comparing it would prove nothing. If the kernel "
                "reads it, give it a value or a range; otherwise check the other arguments",
                buffer->name);
}

bool fixture_take_baseline(Fixture *fixture, const Launch *launch, Error *err) {
    Gpu *gpu = fixture->arena.gpu;
    if (!gpu_launch(gpu, launch, fixture->arguments, err))
        return false;
    if (!gpu_wait(gpu, err))
        return FAIL_IN(err,
                       "the default build faulted; check that its buffers are large enough and its indices in range");
    bool comparable = false;
    for (size_t i = 0; i < fixture->invocation->buffer_count; i++) {
        Differences differences;
        if (!find_differences(fixture, i, &differences, err))
            return false;
        bool changed = differences.first_inexact != UINT64_MAX;
        if (changed && !keep_result(fixture, i, err))
            return false;
        comparable |= changed && !fixture->invocation->buffers[i].ignored;
    }
    return comparable || FAIL(err, "the kernel changed no buffer that is compared, so no variant could be checked; "
                                   "check its grid and arguments");
}

static bool restore(Fixture *fixture, bool all, Error *err) {
    for (size_t i = 0; i < fixture->invocation->buffer_count; i++) {
        const struct DeviceBuffer *staged = &fixture->buffers[i];
        if ((all || staged->expected != staged->initial) &&
            !gpu_copy(fixture->arena.gpu, staged->working, staged->initial, fixture->invocation->buffers[i].bytes, err))
            return false;
    }
    return true;
}

bool fixture_reset(Fixture *fixture, Error *err) {
    return restore(fixture, false, err);
}

// A wrong build may have written to an input too, so every buffer is put back for the next one.
static bool report_difference(Fixture *fixture, size_t index, size_t element, Error *err) {
    const Buffer *buffer = &fixture->invocation->buffers[index];
    size_t bytes = element_bytes(buffer->type);
    uint64_t found, expected;
    int digits = !element_is_float(buffer->type) ? 20 : bytes == sizeof(double) ? 17 : 9;
    return gpu_download(fixture->arena.gpu, &found, fixture->buffers[index].working + element * bytes, bytes, err) &&
           gpu_download(fixture->arena.gpu, &expected, fixture->buffers[index].expected + element * bytes, bytes,
                        err) &&
           restore(fixture, true, err) &&
           FAIL_AS(err, ERROR_WRONG, "element %zu of %s is %.*Lg, where the default build wrote %.*Lg", element,
                   buffer->name, digits, element_load(buffer->type, &found, 0), digits,
                   element_load(buffer->type, &expected, 0));
}

bool fixture_compare(Fixture *fixture, bool *exact, Error *err) {
    *exact = true;
    for (size_t i = 0; i < fixture->invocation->buffer_count; i++) {
        Differences differences;
        if (fixture->invocation->buffers[i].ignored)
            continue;
        if (!find_differences(fixture, i, &differences, err))
            return false;
        if (differences.first_wrong != UINT64_MAX)
            return report_difference(fixture, i, differences.first_wrong, err);
        *exact &= differences.first_inexact == UINT64_MAX;
    }
    return true;
}
