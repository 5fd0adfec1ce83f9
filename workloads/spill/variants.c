#include "workloads/spill/variants.h"

#include "base/file.h"
#include "base/host.h"
#include "compile/embedded.h"

#include <ctype.h>

const char *const variant_kind_names[VARIANT_KINDS] = {"default", "local", "pragma", "demote"};

static bool is_ptx(const Invocation *invocation) {
    return ends_with(invocation->file, ".ptx");
}

static Source source_of(const Invocation *invocation) {
    // NVRTC finds a C++ name for us, and instantiates it if it is a template's.
    bool looked_up = invocation->entry && !embedded_text(invocation->file) && !starts_with(invocation->entry, "_Z");
    Source source = {.files = {invocation->file}, .instance = looked_up ? invocation->entry : NULL};
    for (size_t i = 0; i < invocation->defines.count; i++)
        source.defines[i] = invocation->defines.items[i];
    for (size_t i = 0; i < invocation->includes.count; i++)
        source.includes[i] = invocation->includes.items[i];
    return source;
}

// A user's PTX may be for sm_90a, which ptxas assembles under that name alone.
static bool assemble_users_ptx(const Target *target, const RegisterCap *cap, Binary *binary, Error *err) {
    SCOPED_FREE char *specific = xformat(".target %sa", target->arch);
    const char *arch = strstr(binary->ptx, specific) ? specific + strlen(".target ") : target->arch;
    if (cap->kernel && !ptx_cap_registers(&binary->ptx, cap, err))
        return false;
    if (assemble_ptx(&(Assembly){.arch = arch, .opt = 3}, binary, err))
        return true;
    if (cap->spill == SPILL_PRAGMA && strstr(err->message, "enable_smem_spilling"))
        err->kind = ERROR_SKIPPED;
    return false;
}

// Leaves room for the advice, which follows a log that may be of any length.
static bool suggest_nvcc(const Invocation *invocation, const Target *target, Error *err) {
    enum { LOG_BYTES = 1200 };
    SCOPED_FREE char *log = xformat("%.*s", LOG_BYTES, err->message);
    if (invocation->entry && strstr(log, "__nv_name_map"))
        return FAIL(err,
                    "entry: %s is not a __global__ function of %s. Give a template its arguments, as in "
                    "scan<float, 4>. NVRTC says:\n%s",
                    invocation->entry, invocation->file, log);
    return FAIL(err,
                "NVRTC cannot compile %s, and takes no host code or host header. If nvcc can, run "
                "`nvcc -ptx -arch=%s` on it and name the .ptx file as the source. NVRTC says:\n%s",
                invocation->file, target->arch, log);
}

bool invocation_build(const Invocation *invocation, const Target *target, Binary *binary, Error *err) {
    if (is_ptx(invocation)) {
        SCOPED(text_free) Text text = {0};
        if (!file_read_text(invocation->file, &text, err))
            return false;
        binary->ptx = xstrdup(text_string(&text));
        return assemble_users_ptx(target, &(RegisterCap){0}, binary, err) || FAIL_IN(err, "%s", invocation->file);
    }
    if (build_unit(target, &(Unit){.source = source_of(invocation)}, binary, err))
        return true;
    return !binary->ptx && err->kind == ERROR_FAILED && !embedded_text(invocation->file) &&
           suggest_nvcc(invocation, target, err);
}

char *unmangled_name(const char *mangled) {
    if (!starts_with(mangled, "_Z"))
        return xstrdup(mangled);
    // _Z, then N if it is in a namespace, then each name after its length.
    bool nested = mangled[2] == 'N';
    Text name = {0};
    char *at = (char *)mangled + 2 + nested;
    while (isdigit((unsigned char)*at) && (nested || !name.length)) {
        size_t length = strtoul(at, &at, 10);
        length = strnlen(at, length);
        text_printf(&name, "%s%.*s", name.length ? "::" : "", (int)length, at);
        at += length;
    }
    return name.data ? text_take(&name) : xstrdup(mangled);
}

char *invocation_kernel(const Invocation *invocation, const Binary *binary, Error *err) {
    const char *wanted = binary->instance ? binary->instance : invocation->entry, *match = NULL;
    if (wanted && binary_kernel(binary, wanted))
        return xstrdup(wanted);
    SCOPED(strings_free) Strings names = {0};
    size_t matches = 0;
    for (size_t i = 0; i < binary->kernel_count; i++) {
        SCOPED_FREE char *plain = unmangled_name(binary->kernels[i].name);
        strings_add(&names, "%s", binary->kernels[i].name);
        if (!wanted || equal(plain, wanted)) {
            match = binary->kernels[i].name;
            matches++;
        }
    }
    if (matches == 1)
        return xstrdup(match);
    SCOPED_FREE char *list = strings_join(&names, ", ");
    if (names.count)
        error_set(err, ERROR_FAILED, "entry: name one of the kernels of %s: %s", invocation->file, list);
    else
        error_set(err, ERROR_FAILED,
                  "entry: %s has no kernel; if it is a template, name an instance such as "
                  "scan<float, 4>",
                  invocation->file);
    return NULL;
}

size_t occupancy_steps(const Target *target, int block_threads, int registers, int shared_bytes,
                       int steps[MAX_REGISTERS]) {
    size_t count = 0;
    for (int cap = MIN(registers, MAX_REGISTERS) - 1; cap >= MIN_REGISTERS; cap--)
        if (target_resident_blocks(target, block_threads, cap, shared_bytes) >
            target_resident_blocks(target, block_threads, cap + 1, shared_bytes))
            steps[count++] = cap;
    return count;
}

const Resources *variant_resources(const Variants *variants, const Variant *variant) {
    return binary_kernel(&variant->binary, variants->kernel);
}

static size_t default_steps(const Variants *variants, int steps[MAX_REGISTERS]) {
    const Resources *resources = variant_resources(variants, &variants->items[0]);
    return occupancy_steps(variants->target, invocation_block_threads(variants->invocation), resources->registers,
                           resources->shared_bytes + variants->invocation->dynamic_shared_bytes, steps);
}

bool variants_begin(Variants *variants, const Invocation *invocation, const Target *target, Error *err) {
    *variants = (Variants){.invocation = invocation, .target = target};
    Variant *first = PUSH(variants->items, variants->count);
    *first = (Variant){.kind = VARIANT_DEFAULT, .dynamic_shared_bytes = invocation->dynamic_shared_bytes};
    first->built = invocation_build(invocation, target, &first->binary, err) &&
                   (variants->kernel = invocation_kernel(invocation, &first->binary, err));
    return first->built;
}

static void add_variants_at(Variants *variants, const Options *options, int registers, int step) {
    Variant variant = {.registers = registers, .step = step};
    variant.dynamic_shared_bytes = variants->invocation->dynamic_shared_bytes;
    for (variant.kind = VARIANT_LOCAL; variant.kind < VARIANT_DEMOTE; variant.kind++)
        if (option_has(options, "spill", variant_kind_names[variant.kind]))
            *PUSH(variants->items, variants->count) = variant;
    for (variant.strategy = 0; variant.strategy < STRATEGY_COUNT; variant.strategy++) {
        if (!option_has(options, "spill", "demote") ||
            !option_has(options, "strategy", strategy_name(variant.strategy)))
            continue;
        variant.without = NULL;
        *PUSH(variants->items, variants->count) = variant;
        const cJSON *clean_up;
        cJSON_ArrayForEach (clean_up, option_list(options, "without")) {
            variant.without = clean_up->valuestring;
            *PUSH(variants->items, variants->count) = variant;
        }
    }
}

void variants_choose(Variants *variants, const Options *options) {
    int steps[MAX_REGISTERS];
    size_t step_count = default_steps(variants, steps);
    const cJSON *caps = option_list(options, "regs"), *cap;
    cJSON_ArrayForEach (cap, caps) {
        size_t step = 0;
        while (step < step_count && steps[step] >= cap->valueint)
            step++;
        add_variants_at(variants, options, cap->valueint, (int)step);
    }
    for (size_t i = 0; !cJSON_GetArraySize(caps) && i < step_count; i++)
        add_variants_at(variants, options, steps[i], (int)i + 1);
}

static bool build_demoted(const Variants *variants, Variant *variant, Error *err) {
    const Invocation *invocation = variants->invocation;
    const char *without = variant->without ? variant->without : "";
    DemoteRequest request = {.kernel = variants->kernel,
                             .registers = variant->registers,
                             .block = {(int)invocation->block.x, (int)invocation->block.y, (int)invocation->block.z},
                             .dynamic_shared_bytes = invocation->dynamic_shared_bytes,
                             .strategy = variant->strategy,
                             .local_bytes_allowed = variant_resources(variants, &variants->items[0])->local_bytes,
                             .keep_redundant_loads = equal(without, "loads"),
                             .keep_redundant_stores = equal(without, "stores"),
                             .no_hoisting = equal(without, "hoisting")};
    if (!demote_kernel(variants->target, variants->items[0].binary.ptx, &request, &variant->binary, &variant->demotion,
                       err))
        return false;
    variant->dynamic_shared_bytes = variant->demotion.dynamic_shared_bytes;
    return true;
}

static bool build_capped(const Variants *variants, Variant *variant, Error *err) {
    const Invocation *invocation = variants->invocation;
    RegisterCap cap = {.kernel = variants->kernel,
                       .registers = variant->registers,
                       .block_threads = invocation_block_threads(invocation),
                       .spill = variant->kind == VARIANT_PRAGMA ? SPILL_PRAGMA : SPILL_LOCAL};
    if (!is_ptx(invocation))
        return build_unit(variants->target, &(Unit){source_of(invocation), cap}, &variant->binary, err);
    variant->binary.ptx = xstrdup(variants->items[0].binary.ptx);
    return assemble_users_ptx(variants->target, &cap, &variant->binary, err);
}

typedef struct {
    Variants *variants;
    const Latencies *latencies;
} Batch;

// The lowest caps take longest, so they start first.
static void build_and_predict(size_t index, void *state) {
    const Batch *batch = state;
    const Variants *variants = batch->variants;
    Variant *variant = &variants->items[variants->count - 1 - index];
    if (variant->kind != VARIANT_DEFAULT)
        variant->built =
            (variant->kind == VARIANT_DEMOTE ? build_demoted : build_capped)(variants, variant, &variant->error);
    if (variant->built && !variant->without)
        variant->predicted = predict_cost(variants->target, batch->latencies, &variant->binary, variants->kernel,
                                          invocation_block_threads(variants->invocation), variant->dynamic_shared_bytes,
                                          &variant->prediction, &variant->error);
}

static void rank(Variants *variants) {
    SCOPED_FREE Prediction *predictions = xcalloc(variants->count, sizeof *predictions);
    SCOPED_FREE int *ranks = xcalloc(variants->count, sizeof *ranks);
    size_t count = 0;
    for (size_t i = 0; i < variants->count; i++)
        if (variants->items[i].predicted)
            predictions[count++] = variants->items[i].prediction;
    predict_ranks(predictions, count, ranks);
    for (size_t i = 0, next = 0; i < variants->count; i++)
        if (variants->items[i].predicted)
            variants->items[i].rank = ranks[next++];
}

void variants_build(Variants *variants, const Latencies *latencies) {
    parallel_for(variants->count, build_and_predict, &(Batch){variants, latencies});
    if (variants->items[0].predicted)
        rank(variants);
}

cJSON *variant_params(const Variant *variant) {
    cJSON *params = json_set_integer(cJSON_CreateObject(), "regs", variant->registers);
    json_set_text(params, "strategy", variant->kind == VARIANT_DEMOTE ? strategy_name(variant->strategy) : "none");
    return variant->without ? json_set_text(params, "without", variant->without) : params;
}

// What keeps the SM from holding another block of the default build.
static const char *occupancy_limit(const Variants *variants) {
    int steps[MAX_REGISTERS], threads = invocation_block_threads(variants->invocation);
    if (default_steps(variants, steps))
        return "registers";
    const Target *target = variants->target;
    int shared_bytes =
        variant_resources(variants, variants->items)->shared_bytes + variants->items->dynamic_shared_bytes;
    int blocks = target_resident_blocks(target, threads, MIN_REGISTERS, shared_bytes);
    if (blocks < target_resident_blocks(target, threads, MIN_REGISTERS, 0))
        return "shared memory";
    return blocks == target->blocks_per_sm ? "blocks per SM" : "threads per SM";
}

void variant_describe(const Variants *variants, const Variant *variant, cJSON *metrics) {
    int threads = invocation_block_threads(variants->invocation);
    const Resources *plain = variant_resources(variants, &variants->items[0]);
    if (variant->kind == VARIANT_DEFAULT) {
        json_set_integer(metrics, "block_threads", threads);
        json_set_text(metrics, "limited_by", occupancy_limit(variants));
    } else {
        json_set_integer(metrics, "step", variant->step);
        json_set_integer(metrics, "target_blocks",
                         target_resident_blocks(variants->target, threads, variant->registers,
                                                plain->shared_bytes + variants->invocation->dynamic_shared_bytes));
    }
    if (!variant->built)
        return;
    const Resources *resources = variant_resources(variants, variant);
    resources_describe(resources, variants->target, threads, variant->dynamic_shared_bytes, metrics);
    json_set_integer(metrics, "dynamic_shared_bytes", variant->dynamic_shared_bytes);
    json_set_integer(metrics, "blocks",
                     target_resident_blocks(variants->target, threads, resources->registers,
                                            resources->shared_bytes + variant->dynamic_shared_bytes));
    if (variant->kind == VARIANT_DEMOTE)
        demotion_describe(&variant->demotion, metrics);
    if (variant->rank) {
        prediction_describe(&variant->prediction, metrics);
        json_set_integer(metrics, "predicted_rank", variant->rank);
    } else if (*variant->error.message) {
        json_set_text(metrics, "unranked", variant->error.message);
    }
}

void variants_free(Variants *variants) {
    for (size_t i = 0; i < variants->count; i++)
        binary_free(&variants->items[i].binary);
    free(variants->items);
    free(variants->kernel);
    *variants = (Variants){0};
}
