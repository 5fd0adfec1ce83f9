// Turns forms into checked kernels, many to a module and on all cores. A form that the assembler refuses costs no
// other, and one whose chain ptxas folds is tried again in the other ways of chaining it.
#pragma once

#include "compile/build.h"
#include "microbench/forms/chain.h"
#include "microbench/forms/form.h"

typedef struct {
    const Form *form;
    ChainKind kind;
    char *refusal; // the assembler's message; where it is set, nothing below is
    Chain chain;
    bool folded;    // the chain failed the checker, so another way of chaining may pass
    cJSON *listing; // metrics to add under --show-sass
    size_t module;
    char kernel[24];
} Probe;

typedef struct {
    const Target *target;
    int opt;
    bool keep_listings;
    // Optional. The first changes a kernel's machine code; the second then reads it, and may set `chain.reason` and
    // clear `chain.verified`.
    void (*rewrite)(const Probe *probe, Binary *binary);
    void (*inspect)(Probe *probe, const SassKernel *kernel);
    ShortText version; // of PTX
    Probe *probes;     // one for each form given, in order, and then the further attempts
    size_t probe_count;
    Binary *modules;
    size_t module_count;
} Probes; // set what precedes `version`, then call probes_add and probes_build

// The form's index among the probes. Adding a form again gives the same index.
size_t probes_add(Probes *probes, const Form *form);

bool probes_build(Probes *probes, Error *err);
void probes_free(Probes *probes);

// The newest PTX that this toolkit knows, which is the one that its compiler writes.
bool newest_ptx_version(const Target *target, ShortText *version, Error *err);
