// The types of number that a kernel's buffers and arguments hold.
#pragma once

#include "base/random.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    TYPE_I8,
    TYPE_U8,
    TYPE_I16,
    TYPE_U16,
    TYPE_I32,
    TYPE_U32,
    TYPE_I64,
    TYPE_U64,
    TYPE_F16,
    TYPE_BF16,
    TYPE_F32,
    TYPE_F64,
    TYPE_COUNT
} ElementType;

#define ELEMENT_NAMES "i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64"

// It holds every value of every type exactly, 64-bit integers included, on x86-64 and on AArch64.
typedef long double Number;

bool element_named(const char *name, ElementType *type);
const char *element_name(ElementType type);
size_t element_bytes(ElementType type);

static inline bool element_is_float(ElementType type) {
    return type >= TYPE_F16;
}

// Whether the number is in the type's range and, for an integer type, whole.
bool element_holds(ElementType type, Number number);

// Rounds to nearest, ties to even.
void element_store(ElementType type, void *elements, size_t index, Number number);
Number element_load(ElementType type, const void *elements, size_t index);

// Fills the array uniformly from `low` to `high`, both included, on all cores.
void element_fill_random(ElementType type, void *elements, size_t count, Number low, Number high, uint64_t seed);
