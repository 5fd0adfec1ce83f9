#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// A message cut at the buffer's end must not end inside a UTF-8 sequence, or its record would not be valid JSON.
static void store(Error *err, const char *text) {
    size_t length = strnlen(text, sizeof err->message - 1);
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    memcpy(err->message, text, length);
    err->message[length] = '\0';
}

void error_set(Error *err, ErrorKind kind, const char *format, ...) {
    char text[sizeof err->message + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    err->kind = kind;
    store(err, text);
}

void error_context(Error *err, const char *format, ...) {
    char context[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(context, sizeof context, format, args);
    va_end(args);
    error_set(err, err->kind, "%s: %s", context, err->message);
}

void notice(const char *format, ...) {
    char text[4096];
    int cause = errno; // isatty sets it, and the caller may yet have to report it
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    // On a terminal, first wipe the progress line.
    fprintf(stderr, "%sgpuchar: %s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", text);
    errno = cause;
}
