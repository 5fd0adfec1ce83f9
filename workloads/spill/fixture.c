#include "workloads/spill/fixture.h"

#include "workloads/spill/compare.h"

#include <math.h>

// Buffers that touched in the program touch here, since the end of one is then also the start of the next.
static bool place_buffers(Fixture *fixture, Error *err) {
    const Buffer *buffers = fixture->invocation->buffers;
    for (size_t first = 0, end; first < fixture->invocation->buffer_count; first = end) {
        size_t bytes = buffers[first].bytes;
        for (end = first + 1; end < fixture->invocation->buffer_count && buffers[first].address &&
                              buffers[end].address == buffers[first].address + bytes;)
            bytes += buffers[end++].bytes;
        CUdeviceptr start;
        if (!arena_alloc(&fixture->arena, bytes, &start, err))
            return FAIL_IN(err, "%s", buffers[first].name);
        for (size_t i = first; i < end; i++)
            fixture->buffers[i].working = start + (buffers[i].address - buffers[first].address);
    }
    return true;
}

// Turns the program's addresses among a buffer's words into ours.
static void relocate(const Fixture *fixture, const Buffer *holder) {
    const Buffer *buffers = fixture->invocation->buffers;
    SCOPED_FREE size_t *placed = NULL; // by address
    size_t count = 0;
    for (size_t i = 0; i < fixture->invocation->memory_count; i++)
        if (buffers[i].address)
            *PUSH(placed, count) = i;
    for (uint64_t *word = holder->initial, *end = word + holder->bytes / sizeof *word; count && word < end; word++) {
        size_t low = 0;
        for (size_t high = count; high - low > 1;) {
            size_t middle = (low + high) / 2;
            *(buffers[placed[middle]].address <= *word ? &low : &high) = middle;
        }
        uint64_t offset = *word - buffers[placed[low]].address;
        if (offset <= buffers[placed[low]].bytes)
            *word = fixture->buffers[placed[low]].working + offset;
    }
}

static bool fixture_buffer(Fixture *fixture, const Buffer *buffer, struct DeviceBuffer *staged, Error *err) {
    Arena *arena = &fixture->arena;
    if (buffer->holds_pointers && buffer->initial)
        relocate(fixture, buffer);
    bool ok = buffer->initial ? arena_upload(arena, buffer->initial, buffer->bytes, &staged->initial, err)
                              : arena_alloc(arena, buffer->bytes, &staged->initial, err) &&
                                    gpu_fill(arena->gpu, staged->initial, POISON_BYTE, buffer->bytes, err);
    staged->expected = staged->initial;
    return ok && gpu_copy(arena->gpu, staged->working, staged->initial, buffer->bytes, err);
}

static void write_addresses(const Fixture *fixture, const Value *values, size_t count) {
    for (const Value *value = values; count--; value++) {
        for (size_t i = 0; i < value->pointer_count; i++) {
            CUdeviceptr address;
            memcpy(&address, value->bytes.data + value->pointers[i].offset, sizeof address);
            address += fixture->buffers[value->pointers[i].buffer].working;
            memcpy(value->bytes.data + value->pointers[i].offset, &address, sizeof address);
        }
    }
}

// Each build has its own copy of a __device__ variable. This sets those of one, or fetches them to be compared.
static bool copy_variables(Fixture *fixture, CUmodule module, bool fetch, Error *err) {
    for (size_t i = 0; i < fixture->invocation->memory_count; i++) {
        const Buffer *buffer = &fixture->invocation->buffers[i];
        const struct DeviceBuffer *staged = &fixture->buffers[i];
        CUdeviceptr address;
        if (buffer->variable && !(CU(err, cuModuleGetGlobal, &address, &(size_t){0}, module, buffer->variable) &&
                                  gpu_copy(fixture->arena.gpu, fetch ? staged->working : address,
                                           fetch ? address : staged->initial, buffer->bytes, err)))
            return FAIL_IN(err, "__device__ %s", buffer->variable);
    }
    return true;
}

bool fixture_open(Fixture *fixture, Gpu *gpu, Invocation *invocation, Error *err) {
    *fixture = (Fixture){.invocation = invocation,
                         .arena = {.gpu = gpu},
                         .buffers = xcalloc(invocation->buffer_count, sizeof *fixture->buffers),
                         .arguments = xcalloc(invocation->argument_count, sizeof *fixture->arguments)};
    if (!place_buffers(fixture, err))
        return false;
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

bool fixture_load(Fixture *fixture, const Variants *variants, const Variant *variant, CUmodule *module, Launch *launch,
                  Error *err) {
    const Invocation *invocation = fixture->invocation;
    Gpu *gpu = fixture->arena.gpu;
    *launch = (Launch){.grid = invocation->grid, .block = invocation->block};
    launch->shared_bytes = (unsigned)variant->dynamic_shared_bytes;
    if (!arena_module(&fixture->arena, &variant->binary, module, err) ||
        !module_kernel(gpu, *module, variants->source.kernel, &launch->kernel, err))
        return false;
    for (size_t i = 0; i < invocation->constant_count; i++) {
        const Value *constant = &invocation->constants[i];
        CUdeviceptr address;
        size_t bytes;
        if (!CU(err, cuModuleGetGlobal, &address, &bytes, *module, constant->name) ||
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

static double largest_written(const Buffer *buffer) {
    double largest = 0;
    for (size_t i = 0; i < buffer->bytes / element_bytes(buffer->type); i++) {
        double value = (double)element_load(buffer->type, buffer->result, i);
        if (isfinite(value) && !(buffer->initial && value == element_load(buffer->type, buffer->initial, i)))
            largest = fmax(largest, fabs(value));
    }
    return largest;
}

static bool keep_result(Fixture *fixture, size_t index, Error *err) {
    Buffer *buffer = &fixture->invocation->buffers[index];
    struct DeviceBuffer *staged = &fixture->buffers[index];
    buffer->result = xmalloc(buffer->bytes);
    if (!arena_alloc(&fixture->arena, buffer->bytes, &staged->expected, err) ||
        !gpu_copy(fixture->arena.gpu, staged->expected, staged->working, buffer->bytes, err) ||
        !gpu_download(fixture->arena.gpu, buffer->result, staged->working, buffer->bytes, err))
        return false;
    if (buffer->scaled_tolerance > 0)
        buffer->absolute_tolerance += buffer->scaled_tolerance * largest_written(buffer);
    return buffer->ignored || holds_a_number(buffer) ||
           FAIL(err,
                "%s holds nothing but NaN after the default build, so comparing it would prove nothing. If the kernel "
                "reads it, give it a value or a range; otherwise check the other arguments",
                buffer->name);
}

bool fixture_take_baseline(Fixture *fixture, CUmodule module, const Launch *launch, Error *err) {
    Gpu *gpu = fixture->arena.gpu;
    if (!copy_variables(fixture, module, false, err) || !gpu_launch(gpu, launch, fixture->arguments, err))
        return false;
    if (!gpu_wait(gpu, err))
        return FAIL_IN(err,
                       "the default build faulted; check that its buffers are large enough and its indices in range");
    if (!copy_variables(fixture, module, true, err))
        return false;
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
    // A program often repeats a launch, and a captured one then writes what is there. A wrong value would still show.
    fixture->unchanged = !comparable;
    return comparable || (fixture->invocation->program_registers && fixture->invocation->buffer_count) ||
           FAIL(err, "the kernel changed no buffer that is compared, so no variant could be checked; "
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

bool fixture_reset(Fixture *fixture, CUmodule module, Error *err) {
    return restore(fixture, false, err) && copy_variables(fixture, module, false, err);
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

bool fixture_compare(Fixture *fixture, CUmodule module, bool *exact, Error *err) {
    *exact = true;
    if (!copy_variables(fixture, module, true, err))
        return false;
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
