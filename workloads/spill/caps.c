// Which builds of a kernel are worth making.
#include "workloads/spill/variants.h"

enum { ROOMY_CAPS = 2 };

size_t occupancy_steps(const Target *target, int block_threads, int registers, int shared_bytes,
                       int steps[MAX_REGISTERS]) {
    size_t count = 0;
    for (int cap = MIN(registers, MAX_REGISTERS) - 1; cap >= MIN_REGISTERS; cap--)
        if (target_resident_blocks(target, block_threads, cap, shared_bytes) >
            target_resident_blocks(target, block_threads, cap + 1, shared_bytes))
            steps[count++] = cap;
    return count;
}

static int own_shared_bytes(const Variants *variants) {
    return variant_resources(variants, variants->items)->shared_bytes + variants->invocation->dynamic_shared_bytes;
}

int variants_blocks_at(const Variants *variants, int registers) {
    return target_resident_blocks(variants->target, invocation_block_threads(variants->invocation), registers,
                                  own_shared_bytes(variants));
}

size_t variants_steps(const Variants *variants, int steps[MAX_REGISTERS]) {
    return occupancy_steps(variants->target, invocation_block_threads(variants->invocation),
                           variant_resources(variants, variants->items)->registers, own_shared_bytes(variants), steps);
}

// Where nothing spills the kinds of build are all the same, so one stands for them.
static void add_variants_at(Variants *variants, const Options *options, int registers, int step, bool spills) {
    Variant variant = {.registers = registers, .step = step};
    variant.dynamic_shared_bytes = variants->invocation->dynamic_shared_bytes;
    for (variant.kind = VARIANT_LOCAL; variant.kind < (spills ? VARIANT_DEMOTE : VARIANT_PRAGMA); variant.kind++)
        if (option_has(options, "spill", variant_kind_names[variant.kind]))
            *PUSH(variants->items, variants->count) = variant;
    for (variant.strategy = 0; spills && variant.strategy < STRATEGY_COUNT; variant.strategy++) {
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

static bool spills_at(const Variants *variants, int registers) {
    SCOPED(binary_free) Binary binary = {0};
    RegisterCap cap = {variants->source.kernel, registers, invocation_block_threads(variants->invocation)};
    return source_build_capped(&variants->source, &cap, &binary, &(Error){0}) &&
           binary_kernel(&binary, cap.kernel)->spill_store_bytes > 0;
}

// The kernel's own count if it spills there, and the top of each step from its own up, until two have room to spare.
static void add_own_and_higher(Variants *variants, const Options *options) {
    const Resources *own = variant_resources(variants, variants->items);
    const Signature *signature = variants->source.signature;
    int registers = (int)MIN(round_up(own->registers, 8), MAX_REGISTERS); // as an SM gives them out
    bool spills = own->spill_store_bytes > 0 || strstr(variants->source.ptx, SPILL_PRAGMA_NAME);
    bool bounded = signature->min_blocks || signature->max_registers || variants->source.ptxas_options.count;
    if (!spills && !bounded && registers <= LIGHT_REGISTERS)
        return;
    if (spills)
        add_variants_at(variants, options, registers, 0, true);
    else
        registers = own->registers;
    int roomy = 0;
    for (int cap = registers + 1; cap <= MAX_REGISTERS && roomy < ROOMY_CAPS && variants_blocks_at(variants, cap);
         cap++) {
        if (cap < MAX_REGISTERS && variants_blocks_at(variants, cap) == variants_blocks_at(variants, cap + 1))
            continue;
        spills = spills && spills_at(variants, cap);
        roomy += !spills;
        add_variants_at(variants, options, cap, 0, spills);
    }
}

void variants_choose(Variants *variants, const Options *options) {
    int steps[MAX_REGISTERS];
    size_t step_count = variants_steps(variants, steps);
    const cJSON *caps = option_list(options, "regs"), *cap;
    cJSON_ArrayForEach (cap, caps) {
        size_t step = 0;
        while (step < step_count && steps[step] >= cap->valueint)
            step++;
        add_variants_at(variants, options, cap->valueint, (int)step, true);
    }
    variants->caps_given = cJSON_GetArraySize(caps) > 0;
    if (variants->caps_given)
        return;
    add_own_and_higher(variants, options);
    for (size_t i = 0; i < step_count; i++)
        add_variants_at(variants, options, steps[i], (int)i + 1, true);
}
