// Text files built into the program: device code, catalogs and dataset suites. A meson.build adds one with
// `embedded += files(...)`. Its name is the one that #include uses: its path without a leading src/ or include/.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name, *text;
} EmbeddedFile;

extern const EmbeddedFile embedded_files[]; // ends with {0}

const char *embedded_text(const char *name); // NULL where there is none

// The embedded files that `text` includes. Text is all that is read, so a file behind a false #if counts too.
Strings embedded_includes(const char *text);
