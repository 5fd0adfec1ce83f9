// Reads what plain CUDA C says of a kernel's parameters. It is no parser: its findings are only --init's first guesses.
#pragma once

#include "base/text.h"
#include "workloads/common/launch/element.h"

typedef struct {
    char name[64];      // "" where it has none
    char type_name[64]; // the last word of its type
    bool pointer;
    bool known; // whether `type` and `lanes` are
    ElementType type;
    int lanes;  // 4 for float4
    int extent; // 3 for x[3]; 1 for no array, and 0 where the size is not a plain number
} Declaration;

Declaration declaration_read(const char *text);
Declaration declaration_resolve(const char *text, const char *source); // the same, through the source's typedefs

// The declarations of a `__global__ ... name(...)` that has `count`, or of the members of `struct name {...}`. Either
// list is empty where the source has no such thing.
Strings declared_parameters(const char *source, const char *name, size_t count);
Strings declared_members(const char *source, const char *name);
