// File names and compilers' messages are bytes; records and tables are UTF-8, whatever the user's locale.
#pragma once

#include "base/text.h"

#include <locale.h>

// The character at *text, which is advanced past it. A byte that starts no valid character gives U+FFFD.
uint32_t utf8_next(const char **text);

static inline bool utf8_is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

// A copy with U+FFFD for each invalid byte. The caller frees it.
char *utf8_mend(const char *text);

// A valid copy with a space for each control character, so that it cannot break a line or drive a terminal.
char *utf8_one_line(const char *text);

// The same, but line breaks stay.
char *utf8_lines(const char *text);

// Columns on a terminal.
size_t utf8_width(const char *text);

// Gives this thread a UTF-8 locale, and returns the one to put back with uselocale.
locale_t use_utf8(void);
