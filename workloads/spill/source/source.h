// A kernel's source and its default build. A user's .cu file goes through nvcc where that is installed, so that the
// default is the build that they ship. NVRTC takes ours, and theirs where nvcc is missing or cannot compile them.
#pragma once

#include "compile/nvcc.h"
#include "regdem/ptx/signature.h"
#include "workloads/common/launch/invocation.h"

typedef enum { COMPILER_NONE, COMPILER_NVRTC, COMPILER_NVCC } Compiler; // the first is for PTX

typedef struct {
    const Invocation *invocation;
    const Target *target;
    ShortText arch; // with the suffix that the code needs, as in sm_90a
    Compiler compiler;
    NvccSettings nvcc;
    Strings ptxas_options;
    Text text;    // a user's source, preprocessed where nvcc compiles it
    char *module; // the PTX of all of it
    char *ptx;    // the same less the other kernels
    char *kernel; // its name there
    Signatures signatures;
    const Signature *signature;
} KernelSource;

// `arch` is what the user asked for, such as "sm_90a", or "". Free both results, which start as {0}, either way.
bool source_build(KernelSource *source, const Invocation *invocation, const Target *target, const char *arch,
                  Binary *binary, Error *err);
void source_free(KernelSource *source);

static inline Assembly source_assembly(const KernelSource *source) {
    return (Assembly){source->arch.text, 3, .options = &source->ptxas_options};
}

// Builds the kernel with a cap that is written into its PTX.
bool source_build_capped(const KernelSource *source, const RegisterCap *cap, Binary *binary, Error *err);

// Builds a user's source with the edit that stands for the cap, and sets `bounds` to the attribute that it adds, such
// as "__launch_bounds__(128, 3)". False where no edit gives that cap.
bool source_build_edited(const KernelSource *source, const RegisterCap *cap, Binary *binary, ShortText *bounds);

// For the parts of this folder.

Source source_for_nvrtc(const KernelSource *source);

// The one of the kernels that `entry` names; NULL stands for any. The error lists the kernels that there are.
const Signature *find_entry(const Signatures *signatures, const char *entry, const char *file, Error *err);

// The module less every other kernel. The caller frees it.
char *ptx_with_only(const char *module, const char *kernel, Error *err);
