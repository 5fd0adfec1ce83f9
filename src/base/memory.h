// Allocation that cannot fail, scope-bound clean-up and small arithmetic.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> // MIN, MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

extern int out_of_memory_status; // 1 unless it is set

// These exit with that status when memory runs out. Check a size that comes from input with host_require_bytes() first.
void *xmalloc(size_t bytes) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *pointer, size_t bytes) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

// Makes room for one more element in an array that only PUSH has grown.
void *grow_array(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

// Appends an element and gives its address: `*PUSH(list, count) = value;`
#define PUSH(items, count) ((items) = grow_array(items, count, sizeof(__typeof__(*(items)))), &(items)[(count)++])

// `SCOPED(text_free) Text text = {0};` calls text_free(&text) on every way out of the scope.
#define SCOPED(release) __attribute__((cleanup(release)))
#define SCOPED_FREE SCOPED(free_pointee)
void free_pointee(void *address_of_pointer);

static inline int64_t ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t round_up(int64_t a, int64_t multiple) {
    return ceil_div(a, multiple) * multiple;
}
