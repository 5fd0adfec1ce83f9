// A user's workload with arrays and scalars of its own. Its outputs are the buffers with no contents, and those that a
// run under thread-mapped changes. That run is the reference, beside any check that the workload has.
#include "base/host.h"
#include "workloads/balance/users/description.h"
#include "workloads/balance/users/users.h"

#include <math.h>
#include <stdatomic.h>

typedef struct {
    Description description; // a Buffer's `result` is the reference's
    struct {
        CUdeviceptr buffer;
        CUdeviceptr initial; // a copy, where the workload changes its contents
    } * on_device;
} Described;

static Invocation *invocation_of(const Problem *problem) {
    return &((Described *)problem->own)->description.invocation;
}

static void release(Problem *problem) {
    Described *described = problem->own;
    description_free(&described->description);
    free(described->on_device);
    *described = (Described){0};
}

static bool read_description(Problem *problem, LaunchReading reading, Error *err) {
    const Csr *csr = problem->matrix;
    DescribedMatrix matrix = {
        csr->rows,           csr->cols, csr->nnz, problem->f64, problem->wide, problem->offsets, problem->work.columns,
        problem->work.values};
    SCOPED_FREE char *path = description_path(problem->file);
    release(problem);
    return path ? description_read(path, &matrix, reading, problem->job->options->seed,
                                   &((Described *)problem->own)->description, err)
                : FAIL(err, "the description of %s is gone", problem->file);
}

static bool admit(Problem *problem, Error *err) {
    problem->own = xcalloc(1, sizeof(Described));
    if (problem->matrix->nnz == 0)
        return FAIL_AS(err, ERROR_SKIPPED, "the matrix has no entries");
    if (!read_description(problem, READ_SHAPES, err))
        return false;
    problem->steps = ((Described *)problem->own)->description.steps;
    return true;
}

static void design(Engine *engine) {
    const Description *description = &((Described *)engine->problem->own)->description;
    users_design(engine);
    engine_define_number(engine, "WORK_STEP", engine->step);
    engine_define_number(engine, "WORK_STEPS", description->steps);
    engine_define(engine, "WORK_FIELDS", description->fields.data);
    engine_define(engine, "WORK_NAMES", description->names.data);
}

static bool allocate(Problem *problem, Error *err) {
    const Csr *matrix = problem->matrix;
    if (!problem_alloc_reals(problem, matrix->nnz, &problem->work.values, err) ||
        !problem_upload_reals(problem, problem->work.values, matrix->values, matrix->nnz, err) ||
        !read_description(problem, READ_DATA, err))
        return false;
    Described *described = problem->own;
    const Invocation *invocation = invocation_of(problem);
    described->on_device = xcalloc(invocation->buffer_count, sizeof *described->on_device);
    for (size_t i = 0; i < invocation->buffer_count; i++) {
        const Buffer *buffer = &invocation->buffers[i];
        CUdeviceptr *address = &described->on_device[i].buffer;
        if (!(buffer->initial ? arena_upload(&problem->arena, buffer->initial, buffer->bytes, address, err)
                              : arena_alloc(&problem->arena, buffer->bytes, address, err)))
            return FAIL_IN(err, "%s", buffer->name);
    }
    const Value *work = invocation->arguments;
    for (const struct Pointer *at = work->pointers; at < work->pointers + work->pointer_count; at++)
        memcpy(work->bytes.data + at->offset, &described->on_device[at->buffer].buffer, sizeof(CUdeviceptr));
    return true;
}

static bool poison(Problem *problem, Error *err) {
    const Described *described = problem->own;
    const Invocation *invocation = invocation_of(problem);
    for (size_t i = 0; i < invocation->buffer_count; i++)
        if (!invocation->buffers[i].initial && !gpu_fill(problem->job->gpu, described->on_device[i].buffer, POISON_BYTE,
                                                         invocation->buffers[i].bytes, err))
            return false;
    return true;
}

static bool reset(Problem *problem, Error *err) {
    const Described *described = problem->own;
    const Invocation *invocation = invocation_of(problem);
    for (size_t i = 0; i < invocation->buffer_count; i++)
        if (described->on_device[i].initial &&
            !gpu_copy(problem->job->gpu, described->on_device[i].buffer, described->on_device[i].initial,
                      invocation->buffers[i].bytes, err))
            return false;
    return true;
}

static const void *work_of(const Problem *problem) {
    return invocation_of(problem)->arguments->bytes.data;
}

static bool repeat(Engine *engine, Error *err) {
    for (Engine *step = engine; step; step = step->next_step)
        if (!engine_launch(step, work_of(engine->problem), err))
            return false;
    return true;
}

typedef struct {
    const Buffer *buffer;
    const void *actual;
    atomic_llong first_wrong;
} Search;

static void search_range(int64_t begin, int64_t end, void *state) {
    Search *search = state;
    const Buffer *buffer = search->buffer;
    for (int64_t i = begin; i < end; i++) {
        Number actual = element_load(buffer->type, search->actual, (size_t)i);
        Number expected = element_load(buffer->type, buffer->result, (size_t)i);
        Number bound = isinf(expected) ? 0 : buffer->absolute_tolerance + buffer->relative_tolerance * fabsl(expected);
        if (actual == expected || fabsl(actual - expected) <= bound)
            continue;
        for (long long seen = search->first_wrong;
             i < seen && !atomic_compare_exchange_weak(&search->first_wrong, &seen, i);)
            ;
        return;
    }
}

// The first element that is out of tolerance or NaN, or -1.
static int64_t first_wrong(const Buffer *buffer, const void *actual) {
    Search search = {buffer, actual, INT64_MAX};
    parallel_ranges((int64_t)(buffer->bytes / element_bytes(buffer->type)), 1 << 16, search_range, &search);
    return search.first_wrong < INT64_MAX ? search.first_wrong : -1;
}

static bool keep_reference(Problem *problem, size_t index, Error *err) {
    Described *described = problem->own;
    Buffer *buffer = &invocation_of(problem)->buffers[index];
    buffer->result = xmalloc(buffer->bytes);
    if (!gpu_download(problem->job->gpu, buffer->result, described->on_device[index].buffer, buffer->bytes, err))
        return false;
    if (buffer->initial && memcmp(buffer->initial, buffer->result, buffer->bytes) == 0) {
        free(buffer->result);
        buffer->result = NULL;
        return true;
    }
    int64_t nan = buffer->ignored ? -1 : first_wrong(buffer, buffer->result);
    if (nan >= 0)
        return FAIL_AS(err, ERROR_WRONG, "under thread-mapped, %s[%lld] is NaN or was never written", buffer->name,
                       (long long)nan);
    return !buffer->initial ||
           arena_upload(&problem->arena, buffer->initial, buffer->bytes, &described->on_device[index].initial, err);
}

static bool stage(Problem *problem, __attribute__((unused)) Pass pass, Error *err) {
    bool ok = engine_run_reference(problem, err);
    for (size_t i = 0; ok && i < invocation_of(problem)->buffer_count; i++)
        ok = keep_reference(problem, i, err);
    return ok;
}

static bool compare_buffer(const Problem *problem, size_t index, Error *err) {
    const Buffer *buffer = &invocation_of(problem)->buffers[index];
    SCOPED_FREE void *actual = xmalloc(buffer->bytes);
    if (!gpu_download(problem->job->gpu, actual, ((Described *)problem->own)->on_device[index].buffer, buffer->bytes,
                      err))
        return false;
    int64_t at = memcmp(actual, buffer->result, buffer->bytes) == 0 ? -1 : first_wrong(buffer, actual);
    bool strict = buffer->type >= TYPE_F32 && buffer->absolute_tolerance + buffer->relative_tolerance == 0;
    return at < 0 || FAIL_AS(err, ERROR_WRONG, "%s[%lld] is %.17Lg, and %.17Lg under thread-mapped%s", buffer->name,
                             (long long)at, element_load(buffer->type, actual, (size_t)at),
                             element_load(buffer->type, buffer->result, (size_t)at),
                             strict ? "; if that is rounding, give the buffer a relative_tolerance" : "");
}

static bool inspect(const Engine *engine, Error *err) {
    const Problem *problem = engine->problem;
    const Invocation *invocation = invocation_of(problem);
    bool checked;
    if (!users_own_check(engine, work_of(problem), &checked, err))
        return false;
    for (size_t i = 0; i < invocation->buffer_count; i++) {
        bool compared = invocation->buffers[i].result && !invocation->buffers[i].ignored;
        if (compared && !compare_buffer(problem, i, err))
            return false;
        checked |= compared;
    }
    return checked || FAIL(err, "nothing can be checked: it writes no buffer that is compared, and has no check");
}

const Workload described_workload = {
    .name = "",
    .one_pass = true,
    .admit = admit,
    .design = design,
    .allocate = allocate,
    .stage = stage,
    .poison = poison,
    .reset = reset,
    .repeat = repeat,
    .inspect = inspect,
    .release = release,
};
