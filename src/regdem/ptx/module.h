// The outline of a PTX module: where its kernels are, and its constant and dynamic shared variables.
#pragma once

#include "regdem/ptx/tokens.h"

typedef struct {
    const Token *start; // of the definition, with its .visible
    const Token *name;
    const Token *open, *close; // the braces of its body
} PtxEntry;

// One declared name: a variable or a parameter.
typedef struct {
    const Token *name, *type; // `type` is NULL for an opaque one, such as .texref
    int64_t bytes, alignment;
    bool aggregate, pointer;
} PtxVariable;

typedef struct {
    const char *text;
    Token *tokens;
    PtxEntry *entries;
    size_t entry_count;
    PtxVariable *constants;
    size_t constant_count;
    const Token *architecture; // of its .target, or NULL
    int64_t dynamic_alignment; // the largest among its .extern .shared arrays; 0 where it has none
} PtxModule;

// `ptx` must outlive the module. Free the module, which starts as {0}, either way.
bool module_read(const char *ptx, PtxModule *module, Error *err);
void module_free(PtxModule *module);

// The name that ptxas needs for it on `arch`: the same, but for PTX written for sm_90a or the like.
ShortText module_architecture(const PtxModule *module, const char *arch);

bool module_mentions(const PtxModule *module, const char *names); // any of these, blank-separated

// Reads from the directives at `*at` to the end of one name's dimensions. With no directives, as after a comma, the
// type already in `variable` holds.
bool variable_read(const Token **at, PtxVariable *variable, Error *err);
