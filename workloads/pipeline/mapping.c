#include "workloads/pipeline/mapping.h"

const char *const model_names[MODEL_COUNT] = {"rtc", "kbk", "kbk-graph", "dynamic", "megakernel", "fused", "fine"};

const VariantInfo variants[VARIANT_COUNT] = {
    {"rtc", "all stages in one kernel, each block running its seeds to completion", ROLE_BASELINE},
    {"kbk", "a kernel per stage, with the host driving the loops", ROLE_BASELINE},
    {"kbk-graph", "the same kernels as a CUDA graph with conditional loops", ROLE_BASELINE},
    {"dynamic", "a launch from the device for each item", ROLE_BASELINE},
    {"megakernel", "one persistent kernel that polls every queue", ROLE_BASELINE},
    {"coarse", "a persistent kernel per stage, each on its own SMs", ROLE_BASELINE},
    {"fine", "a persistent kernel per stage, with a quota of blocks on every SM", ROLE_BASELINE},
    {"hybrid", "the tuner's choice of groups of stages, each with its own model and SMs"},
    {"online-off", "the best mapping of two or more groups that keep their SMs"},
    {"online-on", "the best one in which a drained group's SMs go to the group that is most behind"},
};

Variant variant_named(const char *name) {
    Variant variant = 0;
    while (variant < VARIANT_COUNT && !equal(variants[variant].name, name))
        variant++;
    return variant;
}

const Group *group_of(const Mapping *mapping, int stage) {
    const Group *group = mapping->groups;
    while (group->last < stage)
        group++;
    return group;
}

const Entry *group_kernel(const Program *program, const Group *group, int stage) {
    switch (group->model) {
    case RTC:
        return &program->all_stages;
    case KBK:
    case KBK_GRAPH:
        return &program->stages[stage];
    case DYNAMIC:
        return &program->items[stage];
    case FINE:
        return &program->groups[stage][stage];
    default:
        return &program->groups[group->first][group->last];
    }
}

int stage_blocks(const Mapping *mapping, int stage) {
    const Group *group = group_of(mapping, stage);
    return mapping->blocks[model_has_kernel_per_stage(group->model) ? stage : group->first];
}

bool stage_can_keep(const Program *program, const Group *group, int stage) {
    return group->model == FUSED && program_targets(program, stage_range(group->first, group->last)) >> stage & 1;
}

int group_shared_bytes(const Program *program, const Group *group) {
    int bytes = 0;
    for (int s = group->first; s <= group->last; s++)
        bytes = MAX(bytes, group_kernel(program, group, s)->shared_bytes);
    return bytes;
}

int64_t quotas_shared_bytes(const Mapping *mapping, const Program *program, const Group *group) {
    int64_t bytes = 0, common = group_shared_bytes(program, group) + program->target->shared_reserved_bytes;
    for (int s = group->first; s <= group->last; s++)
        bytes += mapping->blocks[s] * round_up(common + group_kernel(program, group, s)->resources->shared_bytes, 128);
    return bytes;
}

// Whether one SM holds the quotas of all the group's kernels. A thread's registers go by eights.
static bool quotas_fit(const Mapping *mapping, const Program *program, const Group *group) {
    int64_t blocks = 0, most_blocks = 0, registers = 0;
    for (int s = group->first; s <= group->last; s++) {
        const Entry *kernel = group_kernel(program, group, s);
        blocks += mapping->blocks[s];
        most_blocks = MAX(most_blocks, kernel->resident);
        registers += mapping->blocks[s] * round_up(kernel->resources->registers, 8) * program->shape.block_threads;
    }
    return blocks <= most_blocks && registers <= program->target->registers_per_sm &&
           quotas_shared_bytes(mapping, program, group) <= program->target->shared_per_sm_bytes;
}

static double work_of(const double *work, int first, int last) {
    double sum = 0;
    for (int s = first; s <= last; s++)
        sum += work ? work[s] : 1;
    return sum;
}

// Each further block goes to the stage with the most work for each that it has.
static void fill_quotas(Mapping *mapping, const Program *program, const Group *group, const double *work) {
    for (int s = group->first; s <= group->last; s++)
        mapping->blocks[s] = 1;
    for (;;) {
        int neediest = group->first;
        for (int s = group->first; s <= group->last; s++)
            if (work_of(work, s, s) / mapping->blocks[s] >
                work_of(work, neediest, neediest) / mapping->blocks[neediest])
                neediest = s;
        mapping->blocks[neediest]++;
        if (!quotas_fit(mapping, program, group) ||
            mapping->blocks[neediest] > group_kernel(program, group, neediest)->resident) {
            mapping->blocks[neediest]--;
            return;
        }
    }
}

// SMs are shared out in the same way.
static void share_sms(Mapping *mapping, int sm_count, const double *work) {
    Group *groups = mapping->groups;
    for (int g = 0; g < mapping->group_count; g++)
        groups[g].sms = 1;
    for (int given = mapping->group_count; given < sm_count; given++) {
        Group *neediest = groups;
        for (Group *group = groups; group < groups + mapping->group_count; group++)
            if (work_of(work, group->first, group->last) / group->sms >
                work_of(work, neediest->first, neediest->last) / neediest->sms)
                neediest = group;
        neediest->sms++;
    }
}

void mapping_complete(Mapping *mapping, const Program *program, int sm_count, const double *work) {
    share_sms(mapping, sm_count, work);
    for (int s = 0; s < program->stage_count; s++) {
        const Group *group = group_of(mapping, s);
        const StageShape *stage = &program->shape.stages[s];
        if (group->model == DYNAMIC)
            continue;
        mapping->batch[s] = (int)MIN(stage->teams, MAX_BATCH);
        mapping->keep[s] = stage_can_keep(program, group, s) ? (int)MIN(stage->teams, stage->buffer) : 0;
        if (s == group->first || model_has_kernel_per_stage(group->model))
            mapping->blocks[s] = group_kernel(program, group, s)->resident;
        if (s == group->last && group->model == FINE)
            fill_quotas(mapping, program, group, work);
    }
    mapping->rounds = model_is_kbk(mapping->groups[0].model) ? 2 : 0;
}

Mapping mapping_default(Variant variant, const Program *program, int sm_count, const double *work) {
    static const Model models[VARIANT_COUNT] = {
        [VARIANT_RTC] = RTC,         [VARIANT_KBK] = KBK,   [VARIANT_KBK_GRAPH] = KBK_GRAPH,
        [VARIANT_DYNAMIC] = DYNAMIC, [VARIANT_FINE] = FINE, [VARIANT_MEGAKERNEL] = MEGAKERNEL,
        [VARIANT_HYBRID] = FUSED,
    };
    Mapping mapping = {1, {{0, program->stage_count - 1, models[variant]}}, .online = variant == VARIANT_ONLINE_ON};
    if (variant == VARIANT_COARSE || variant > VARIANT_HYBRID) {
        mapping.group_count = program->stage_count;
        for (int s = 0; s < program->stage_count; s++)
            mapping.groups[s] = (Group){s, s, MEGAKERNEL};
    }
    mapping_complete(&mapping, program, sm_count, work);
    return mapping;
}

static bool stage_fits(const Mapping *mapping, const Program *program, int s, Error *err) {
    const char *name = program->names.items[s];
    const Entry *kernel = group_kernel(program, group_of(mapping, s), s);
    int blocks = stage_blocks(mapping, s), buffer = (int)program->shape.stages[s].buffer;
    if (!kernel->resident)
        return FAIL_AS(err, ERROR_SKIPPED,
                       "the kernel of %s needs %d bytes of shared memory and %d registers, which no SM has", name,
                       kernel->shared_bytes + kernel->resources->shared_bytes, kernel->resources->registers);
    if (blocks < 1 || blocks > kernel->resident)
        return FAIL_AS(err, ERROR_SKIPPED, "%s has %d blocks on each SM, which holds 1 to %d", name, blocks,
                       kernel->resident);
    if (mapping->batch[s] < 1 || mapping->batch[s] > MAX_BATCH)
        return FAIL_AS(err, ERROR_SKIPPED, "%s has a batch of %d, and not 1 to %d", name, mapping->batch[s], MAX_BATCH);
    if (mapping->keep[s] < 0 || mapping->keep[s] > buffer)
        return FAIL_AS(err, ERROR_SKIPPED, "%s keeps %d items, and its buffer holds %d", name, mapping->keep[s],
                       buffer);
    return true;
}

bool mapping_fits(const Mapping *mapping, const Program *program, int sm_count, Error *err) {
    Model model = mapping->groups[0].model;
    if (model == DYNAMIC)
        return true;
    if (mapping->group_count > sm_count)
        return FAIL_AS(err, ERROR_SKIPPED, "%d groups need an SM each, and the GPU has %d", mapping->group_count,
                       sm_count);
    if (model == RTC && !program_runs_to_completion(program, err))
        return false;
    if (model_is_kbk(model) && (mapping->rounds < 1 || mapping->rounds > MAX_ROUNDS))
        return FAIL_AS(err, ERROR_SKIPPED, "kbk has %d rounds, and not 1 to %d", mapping->rounds, MAX_ROUNDS);
    for (int s = 0; s < program->stage_count; s++)
        if (!stage_fits(mapping, program, s, err))
            return false;
    int sms = 0;
    for (const Group *group = mapping->groups; group < mapping->groups + mapping->group_count; group++) {
        if (group->sms < 1)
            return FAIL_AS(err, ERROR_SKIPPED, "the group of %s has no SM", program->names.items[group->first]);
        if (group->model == FINE && !quotas_fit(mapping, program, group))
            return FAIL_AS(err, ERROR_SKIPPED, "one SM cannot hold the blocks of all stages from %s to %s",
                           program->names.items[group->first], program->names.items[group->last]);
        sms += group->sms;
    }
    return sms <= sm_count ||
           FAIL_AS(err, ERROR_SKIPPED, "the mapping needs %d SMs, and the GPU has %d", sms, sm_count);
}

bool mapping_belongs_to(const Mapping *mapping, Variant variant) {
    bool apart = !mapping->online;
    for (const Group *group = mapping->groups; group < mapping->groups + mapping->group_count; group++)
        apart &= group->first == group->last && group->model == MEGAKERNEL;
    switch (variant) {
    case VARIANT_HYBRID:
        return mapping->groups[0].model != DYNAMIC;
    case VARIANT_COARSE:
        return apart;
    case VARIANT_ONLINE_OFF:
    case VARIANT_ONLINE_ON:
        return mapping->group_count > 1 && mapping->online == (variant == VARIANT_ONLINE_ON);
    default:
        return mapping->group_count == 1 && equal(model_names[mapping->groups[0].model], variants[variant].name);
    }
}
