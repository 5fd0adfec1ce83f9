// The builds of one kernel: the default, and at each cap that is worth trying one for each way of meeting it.
#pragma once

#include "regdem/demote.h"
#include "regdem/predictor/predict.h"
#include "run/options.h"
#include "workloads/spill/source/source.h"

typedef enum { VARIANT_DEFAULT, VARIANT_LOCAL, VARIANT_PRAGMA, VARIANT_DEMOTE, VARIANT_KINDS } VariantKind;
extern const char *const variant_kind_names[VARIANT_KINDS];

// The pass's clean-ups: removing redundant loads, removing redundant stores, and hoisting loads.
#define CLEAN_UP_NAMES "loads,stores,hoisting"

enum { MIN_REGISTERS = 24, MAX_REGISTERS = 255 }; // ptxas takes no cap outside these
enum { LIGHT_REGISTERS = 64 };                    // up to this, ptxas gives a kernel with no bounds all that it can use

typedef struct {
    VariantKind kind;
    int registers; // the cap; 0 for the default
    int step;      // 1 where the cap first lets more blocks in, and so on; 0 where it lets none in
    Strategy strategy;
    const char *without; // the clean-up that is off, or NULL. Such a build is never ranked or chosen.

    bool built;
    Error error; // why not
    Binary binary;
    ShortText bounds; // of the edit to the source that it was built from; "" where the cap is in the PTX
    int dynamic_shared_bytes;
    Demotion demotion;
    bool predicted;
    Prediction prediction;
    int rank; // 0 for none
} Variant;

typedef struct {
    const Invocation *invocation;
    const Target *target;
    KernelSource source;
    Variant *items; // the default first, and the steps last, from the top
    size_t count;
    size_t tried; // these have been built, or have their error
    bool caps_given;
    bool capped_to_launch; // the default has launch bounds that the source lacks, since its block needs them
} Variants;

// The highest register counts below the kernel's own at which an SM holds more blocks, from the top. Gives how many.
size_t occupancy_steps(const Target *target, int block_threads, int registers, int shared_bytes,
                       int steps[MAX_REGISTERS]);

// Starts the list with the default build; `arch` is as for source_build. Free it either way.
bool variants_begin(Variants *variants, const Invocation *invocation, const Target *target, const char *arch,
                    Error *err);

// Lists the other builds that the options ask for.
void variants_choose(Variants *variants, const Options *options);

// Builds the next few caps' variants on all cores, and advances `tried`. Each has its own error.
void variants_build_next(Variants *variants, const Latencies *latencies);

#define SEARCH_STOPPED "the search stopped" // how the reason starts for the caps that it did not reach

void variants_rank(Variants *variants);

size_t variants_steps(const Variants *variants, int steps[MAX_REGISTERS]); // the default build's
int variants_blocks_at(const Variants *variants, int registers);           // with the default build's shared memory

const Resources *variant_resources(const Variants *variants, const Variant *variant);
cJSON *variant_params(const Variant *variant);
void variant_describe(const Variants *variants, const Variant *variant, cJSON *metrics);
void variants_free(Variants *variants);
