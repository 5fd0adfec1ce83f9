#include "workloads/spill/kernels.h"

#include "base/host.h"

#include <math.h>
#include <stdatomic.h>

extern const SpillKernel cfd_kernel, qtc_kernel, md5hash_kernel, md_kernel, gaussian_kernel, conv_kernel, nn_kernel,
    pc_kernel, vp_kernel, sgemm_kernel, attention_kernel, wave_kernel, lbm_kernel, chemistry_kernel, rsa_kernel;

const SpillKernel *const spill_kernels[] = {&cfd_kernel,      &qtc_kernel,       &md5hash_kernel,   &md_kernel,
                                            &gaussian_kernel, &conv_kernel,      &nn_kernel,        &pc_kernel,
                                            &vp_kernel,       &sgemm_kernel,     &attention_kernel, &wave_kernel,
                                            &lbm_kernel,      &chemistry_kernel, &rsa_kernel,       NULL};

const SpillKernel *spill_kernel_named(const char *name) {
    const SpillKernel *const *kernel = spill_kernels;
    while (*kernel && !equal((*kernel)->name, name))
        kernel++;
    return *kernel;
}

Invocation spill_kernel_invocation(const SpillKernel *kernel) {
    return (Invocation){.name = xstrdup(kernel->name),
                        .file = xformat("workloads/spill/%s/%s.cu", kernel->heavy ? "heavy" : "kernels", kernel->name),
                        .entry = xstrdup(kernel->name),
                        .grid = {1, 1, 1},
                        .block = {kernel->block.x, MAX(kernel->block.y, 1), 1}};
}

void *random_input(Invocation *invocation, const char *name, ElementType type, size_t count, double low, double high,
                   uint64_t seed) {
    void *elements = xcalloc(count, element_bytes(type));
    element_fill_random(type, elements, count, low, high, random_stream(seed, invocation->buffer_count).state);
    invocation_input(invocation, name, type, count, elements);
    return elements;
}

int argument_int(const Invocation *invocation, size_t index) {
    return (int)element_load(TYPE_I32, invocation->arguments[index].bytes.data, 0);
}

bool expect_near(const char *what, double found, double expected, double tolerance, Error *err) {
    return fabs(found - expected) <= tolerance ||
           FAIL_AS(err, ERROR_WRONG, "%s is %.17g, but the CPU finds %.17g", what, found, expected);
}

// No workload's output holds a word of all ones, so one that does was never written. Any bits may make a limb or the
// low half of a double, so there it takes two such words.
static bool all_written(const Buffer *buffer, Error *err) {
    const uint32_t *words = buffer->result;
    size_t word = 0, count = buffer->bytes / sizeof *words;
    size_t partner = count % 2 == 0 && (buffer->type == TYPE_F64 || buffer->type == TYPE_U32);
    while (words && word < count && (words[word] & words[word ^ partner]) != UINT32_MAX)
        word++;
    return word == count || FAIL_AS(err, ERROR_WRONG, "the kernel did not write %s[%zu]", buffer->name,
                                    word * sizeof *words / element_bytes(buffer->type));
}

typedef struct {
    const SpillKernel *kernel;
    const Invocation *invocation;
    size_t items, checked;
    uint64_t seed;
    atomic_bool wrong;
    Error *err;
} Checking;

// A sample has the first item, the last, and one from each equal stretch between.
static size_t sampled_item(const Checking *checking, size_t index) {
    size_t begin = index * checking->items / checking->checked, end = (index + 1) * checking->items / checking->checked;
    Random random = random_stream(checking->seed, index);
    return index == 0 ? begin : end == checking->items ? end - 1 : begin + random_below(&random, end - begin);
}

static void check_range(int64_t begin, int64_t end, void *state) {
    Checking *checking = state;
    Error err;
    for (int64_t i = begin; i < end && !checking->wrong; i++) {
        size_t item = sampled_item(checking, (size_t)i);
        if (!checking->kernel->item_is_right(checking->invocation, item, &err) &&
            !atomic_exchange(&checking->wrong, true)) {
            error_context(&err, "item %zu", item);
            *checking->err = err;
        }
    }
}

bool spill_kernel_check(const SpillKernel *kernel, const Invocation *invocation, uint64_t seed, cJSON *metrics,
                        Error *err) {
    for (size_t i = 0; i < invocation->buffer_count; i++)
        if (!invocation->buffers[i].initial && !all_written(&invocation->buffers[i], err))
            return false;
    size_t items = invocation->buffers[invocation->buffer_count - 1].bytes / kernel->item_bytes;
    size_t checked = kernel->sample_items ? MIN(items, kernel->sample_items) : items;
    Checking checking = {kernel, invocation, items, checked, seed, false, err};
    parallel_ranges((int64_t)checked, ceil_div((int64_t)checked, 256), check_range, &checking);
    json_set_integer(metrics, "items", (int64_t)items);
    json_set_integer(metrics, "items_checked", (int64_t)checked);
    return !checking.wrong;
}
