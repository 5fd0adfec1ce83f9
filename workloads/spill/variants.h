// The builds of one kernel: the default, and at each occupancy step one for each way of getting there.
#pragma once

#include "regdem/demote.h"
#include "regdem/predictor/predict.h"
#include "run/options.h"
#include "workloads/common/launch/invocation.h"

typedef enum { VARIANT_DEFAULT, VARIANT_LOCAL, VARIANT_PRAGMA, VARIANT_DEMOTE, VARIANT_KINDS } VariantKind;
extern const char *const variant_kind_names[VARIANT_KINDS];

// The pass's clean-ups: removing redundant loads, removing redundant stores, and hoisting loads.
#define CLEAN_UP_NAMES "loads,stores,hoisting"

enum { MIN_REGISTERS = 24, MAX_REGISTERS = 255 }; // ptxas takes no cap outside these

typedef struct {
    VariantKind kind;
    int registers; // the cap; 0 for the default
    int step;      // 1 where the cap first lets more blocks in, and so on; 0 where it lets none in
    Strategy strategy;
    const char *without; // the clean-up that is off, or NULL. Such a build is never ranked or chosen.

    bool built;
    Error error; // why not
    Binary binary;
    int dynamic_shared_bytes;
    Demotion demotion;
    bool predicted;
    Prediction prediction;
    int rank; // 0 for none
} Variant;

typedef struct {
    const Invocation *invocation;
    const Target *target;
    char *kernel;   // its name in the PTX
    Variant *items; // the default first
    size_t count;
} Variants;

// Compiles an invocation, or reads its PTX, and assembles it as it is.
bool invocation_build(const Invocation *invocation, const Target *target, Binary *binary, Error *err);

// The name in the PTX of the invocation's entry. The caller frees it. The error lists the kernels that there are.
char *invocation_kernel(const Invocation *invocation, const Binary *binary, Error *err);

// A C++ function's own name, from its mangled one: "blur" from _Z4blurPf. The caller frees it.
char *unmangled_name(const char *mangled);

// The highest register counts below the kernel's own at which an SM holds more blocks, from the top. Gives how many.
size_t occupancy_steps(const Target *target, int block_threads, int registers, int shared_bytes,
                       int steps[MAX_REGISTERS]);

// Starts the list with the default build. Free it either way.
bool variants_begin(Variants *variants, const Invocation *invocation, const Target *target, Error *err);

// Lists the other builds that the options ask for.
void variants_choose(Variants *variants, const Options *options);

// Builds and ranks them on all cores. Each has its own error.
void variants_build(Variants *variants, const Latencies *latencies);

const Resources *variant_resources(const Variants *variants, const Variant *variant);
cJSON *variant_params(const Variant *variant);
void variant_describe(const Variants *variants, const Variant *variant, cJSON *metrics);
void variants_free(Variants *variants);
