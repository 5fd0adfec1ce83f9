#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int out_of_memory_status = EXIT_FAILURE;

static void *checked(void *pointer) {
    if (!pointer) {
        notice("out of host memory");
        _exit(out_of_memory_status);
    }
    return pointer;
}

void *xmalloc(size_t bytes) {
    return checked(malloc(MAX(bytes, 1)));
}

void *xcalloc(size_t count, size_t size) {
    return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xrealloc(void *pointer, size_t bytes) {
    return checked(realloc(pointer, MAX(bytes, 1)));
}

char *xstrdup(const char *text) {
    return checked(strdup(text));
}

char *xformat(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *grow_array(void *items, size_t count, size_t size) {
    bool full = (count & (count - 1)) == 0; // the capacity is the next power of two
    return full ? xrealloc(items, MAX(2 * count, 1) * size) : items;
}

void free_pointee(void *address_of_pointer) {
    void *pointer;
    memcpy(&pointer, address_of_pointer, sizeof pointer);
    free(pointer);
}
