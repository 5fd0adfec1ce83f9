// How a pipeline's stages are laid on the GPU. Every variant of the suite is a family of mappings.
#pragma once

#include "measure/verdict.h"
#include "workloads/pipeline/program.h"

// The first four take the whole pipeline and the whole GPU. The rest are persistent, and can be one group of several.
typedef enum { RTC, KBK, KBK_GRAPH, DYNAMIC, MEGAKERNEL, FUSED, FINE, MODEL_COUNT } Model;
extern const char *const model_names[MODEL_COUNT];

typedef enum {
    VARIANT_RTC,
    VARIANT_KBK,
    VARIANT_KBK_GRAPH,
    VARIANT_DYNAMIC,
    VARIANT_MEGAKERNEL,
    VARIANT_COARSE,
    VARIANT_FINE,
    VARIANT_HYBRID, // those before it are the fixed models
    VARIANT_ONLINE_OFF,
    VARIANT_ONLINE_ON,
    VARIANT_COUNT
} Variant;

typedef struct {
    const char *name, *summary;
    Role role;
} VariantInfo;
extern const VariantInfo variants[VARIANT_COUNT];
Variant variant_named(const char *name); // VARIANT_COUNT where there is none

enum { MAX_ROUNDS = 256 };

typedef struct {
    int first, last;
    Model model;
    int sms;
} Group;

// All ints, and zero where unused, so that equal mappings are equal bytes.
typedef struct {
    int group_count;
    Group groups[MAX_STAGES];
    int blocks[MAX_STAGES]; // per SM, of the kernel that starts at this stage
    int batch[MAX_STAGES];  // items that a block takes at once
    int keep[MAX_STAGES];   // fused: items that a block holds back for itself
    int rounds;             // kbk: times round a loop between two tests of whether it has ended
    int online;             // the SMs of a drained group go to the group that is most behind
} Mapping;

static inline bool model_persistent(Model model) {
    return model >= MEGAKERNEL;
}

static inline bool model_has_kernel_per_stage(Model model) {
    return model != RTC && model != MEGAKERNEL && model != FUSED;
}

static inline bool model_is_kbk(Model model) {
    return model == KBK || model == KBK_GRAPH;
}

const Group *group_of(const Mapping *mapping, int stage);
const Entry *group_kernel(const Program *program, const Group *group, int stage); // the one that runs the stage
int stage_blocks(const Mapping *mapping, int stage);
bool stage_can_keep(const Program *program, const Group *group, int stage);

// Kernels share an SM only if the driver splits its memory between L1 and shared memory alike for them all. It goes by
// their shared memory as well as their preference, so each kernel of a fine group takes as much as the largest.
int group_shared_bytes(const Program *program, const Group *group);
int64_t quotas_shared_bytes(const Mapping *mapping, const Program *program, const Group *group); // of one SM

// Gives groups whose stages and models are set their first settings. `work` (may be NULL) weighs each stage, for the
// shares of SMs.
void mapping_complete(Mapping *mapping, const Program *program, int sm_count, const double *work);

// The untuned mapping of a variant. It may not fit.
Mapping mapping_default(Variant variant, const Program *program, int sm_count, const double *work);

// ERROR_SKIPPED, with the reason, where the pipeline or the GPU cannot run it.
bool mapping_fits(const Mapping *mapping, const Program *program, int sm_count, Error *err);

bool mapping_belongs_to(const Mapping *mapping, Variant variant);
