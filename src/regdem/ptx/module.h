// The outline of a PTX module: where its kernels and functions are, and its variables.
#pragma once

#include "regdem/ptx/tokens.h"

#define SLOTS_PREFIX "regdem" // of the names that demotion adds

typedef struct {
    const Token *start; // of the definition, with its .visible
    const Token *name;
    const Token *open, *close; // the braces of its body
} PtxFunction;

// One declared name: a variable or a parameter.
typedef struct {
    const Token *name, *type; // `type` is NULL for an opaque one, such as .texref
    int64_t bytes, alignment;
    bool aggregate, pointer;
} PtxVariable;

typedef struct {
    const char *text;
    Token *tokens;
    const Token *end;                 // the last of them
    PtxFunction *entries, *functions; // its kernels, and the other functions that it defines
    size_t entry_count, function_count;
    PtxVariable *constants, *globals;
    size_t constant_count, global_count;
    const Token *architecture; // of its .target, or NULL
    const Token *version;      // the number after .version, or NULL
    const Token *slots;        // the declaration of a demoted kernel's slots in dynamic shared memory, or NULL
    int64_t dynamic_alignment; // the largest among its .extern .shared arrays; 0 where it has none
} PtxModule;

// `ptx` must outlive the module. Free the module, which starts as {0}, either way.
bool module_read(const char *ptx, PtxModule *module, Error *err);
void module_free(PtxModule *module);

const PtxFunction *function_named(const PtxFunction *functions, size_t count, const char *name); // or NULL
const PtxFunction *module_kernel_named(const PtxModule *module, const char *name, Error *err);   // or NULL

int module_version(const PtxModule *module); // 87 for 8.7; 0 where it has none

// The name that ptxas needs for it on `arch`: the same, but for PTX written for sm_90a or the like.
ShortText module_architecture(const PtxModule *module, const char *arch);

bool module_mentions(const PtxModule *module, const char *names); // any of these, blank-separated

// Reads from the directives at `*at` to the end of one name's dimensions. With no directives, as after a comma, the
// type already in `variable` holds.
bool variable_read(const Token **at, PtxVariable *variable, Error *err);
