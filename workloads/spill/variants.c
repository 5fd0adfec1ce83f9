#include "workloads/spill/variants.h"

#include "base/host.h"

#include <pthread.h>

enum { LIGHT_STEPS_AT_ONCE = 2, PROGRESS_SECONDS = 5 };

const char *const variant_kind_names[VARIANT_KINDS] = {"default", "local", "pragma", "demote"};

const Resources *variant_resources(const Variants *variants, const Variant *variant) {
    return binary_kernel(&variant->binary, variants->source.kernel);
}

bool variants_begin(Variants *variants, const Invocation *invocation, const Target *target, const char *arch,
                    Error *err) {
    *variants = (Variants){.invocation = invocation, .target = target};
    Variant *first = PUSH(variants->items, variants->count);
    *first = (Variant){.kind = VARIANT_DEFAULT, .dynamic_shared_bytes = invocation->dynamic_shared_bytes};
    if (!source_build(&variants->source, invocation, target, arch, &first->binary, err))
        return false;
    RegisterCap bounds = {variants->source.kernel, .block_threads = invocation_block_threads(invocation)};
    variants->capped_to_launch =
        !variants->source.signature->max_threads &&
        !target_resident_blocks(target, bounds.block_threads, variant_resources(variants, first)->registers, 0);
    if (variants->capped_to_launch && !source_build_capped(&variants->source, &bounds, &first->binary, err)) {
        err->kind = ERROR_FAILED;
        return FAIL_IN(err, "block: %d threads of this kernel do not fit an SM", bounds.block_threads);
    }
    return first->built = true;
}

static bool build_demoted(const Variants *variants, Variant *variant, Error *err) {
    const Invocation *invocation = variants->invocation;
    const char *without = variant->without ? variant->without : "";
    DemoteRequest request = {.kernel = variants->source.kernel,
                             .registers = variant->registers,
                             .block = {(int)invocation->block.x, (int)invocation->block.y, (int)invocation->block.z},
                             .dynamic_shared_bytes = invocation->dynamic_shared_bytes,
                             .strategy = variant->strategy,
                             .local_bytes_allowed = own_local_bytes(variant_resources(variants, variants->items)),
                             .partial = true,
                             .static_shared_only = invocation->keep_launch,
                             .may_retarget = invocation->keep_launch,
                             .ptxas_options = &variants->source.ptxas_options,
                             .keep_redundant_loads = equal(without, "loads"),
                             .keep_redundant_stores = equal(without, "stores"),
                             .no_hoisting = equal(without, "hoisting")};
    if (!demote_kernel(variants->target, variants->source.ptx, &request, &variant->binary, &variant->demotion, err))
        return false;
    variant->dynamic_shared_bytes = variant->demotion.dynamic_shared_bytes;
    return true;
}

static bool build_capped(const Variants *variants, Variant *variant, Error *err) {
    const Invocation *invocation = variants->invocation;
    RegisterCap cap = {.kernel = variants->source.kernel,
                       .registers = variant->registers,
                       .block_threads = invocation_block_threads(invocation),
                       .spill = variant->kind == VARIANT_PRAGMA ? SPILL_PRAGMA : SPILL_LOCAL};
    return source_build_edited(&variants->source, &cap, &variant->binary, &variant->bounds) ||
           source_build_capped(&variants->source, &cap, &variant->binary, err);
}

typedef struct {
    Variants *variants;
    const Latencies *latencies;
    size_t end;
    pthread_mutex_t lock;
    double told_at;
} Batch;

static void count_build(Batch *batch) {
    Variants *variants = batch->variants;
    pthread_mutex_lock(&batch->lock);
    variants->tried++;
    if (host_seconds() >= batch->told_at + PROGRESS_SECONDS) {
        notice("%s: compiled %zu of at most %zu builds", variants->invocation->name, variants->tried, variants->count);
        batch->told_at = host_seconds();
    }
    pthread_mutex_unlock(&batch->lock);
}

// The lowest caps take longest, so they start first.
static void build_and_predict(size_t index, void *state) {
    Batch *batch = state;
    const Variants *variants = batch->variants;
    Variant *variant = &variants->items[batch->end - 1 - index];
    int threads = invocation_block_threads(variants->invocation);
    if (variant->kind != VARIANT_DEFAULT)
        variant->built =
            (variant->kind == VARIANT_DEMOTE ? build_demoted : build_capped)(variants, variant, &variant->error);
    if (variant->built && !variant->without)
        variant->predicted =
            predict_cost(variants->target, batch->latencies, &variant->binary, variants->source.kernel, threads,
                         variant->dynamic_shared_bytes, &variant->prediction, &variant->error);
    count_build(batch);
}

void variants_build_next(Variants *variants, const Latencies *latencies) {
    Batch batch = {variants, latencies, variants->tried, PTHREAD_MUTEX_INITIALIZER, host_seconds()};
    // A heavy kernel's steps are far apart, so the first often ends the search.
    bool light = variant_resources(variants, variants->items)->registers <= LIGHT_REGISTERS;
    int last_step = MAX(variants->items[batch.end].step, 1) + (light ? LIGHT_STEPS_AT_ONCE - 1 : 0);
    while (batch.end < variants->count && (variants->caps_given || variants->items[batch.end].step <= last_step))
        batch.end++;
    parallel_for(batch.end - variants->tried, build_and_predict, &batch);
}

void variants_rank(Variants *variants) {
    if (!variants->items[0].predicted)
        return;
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

cJSON *variant_params(const Variant *variant) {
    cJSON *params = json_set_integer(cJSON_CreateObject(), "regs", variant->registers);
    json_set_text(params, "strategy", variant->kind == VARIANT_DEMOTE ? strategy_name(variant->strategy) : "none");
    return variant->without ? json_set_text(params, "without", variant->without) : params;
}

// What keeps the SM from holding another block of the default build.
static const char *occupancy_limit(const Variants *variants) {
    int steps[MAX_REGISTERS], threads = invocation_block_threads(variants->invocation);
    if (variants_steps(variants, steps))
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
    if (variant->kind == VARIANT_DEFAULT) {
        json_set_integer(metrics, "block_threads", threads);
        json_set_text(metrics, "limited_by", occupancy_limit(variants));
        if (variants->capped_to_launch)
            json_set_flag(metrics, "capped_to_launch", true);
    } else {
        json_set_integer(metrics, "step", variant->step);
        json_set_integer(metrics, "target_blocks", variants_blocks_at(variants, variant->registers));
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
    else if (variant->kind != VARIANT_DEFAULT && variants->source.text.length)
        json_set_text(metrics, "bounds", variant->bounds.text);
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
    source_free(&variants->source);
    *variants = (Variants){0};
}
