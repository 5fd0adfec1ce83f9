// Reads a matrix or graph in whichever format it is. The contents decide where they can, and otherwise the name.
#pragma once

#include "data/formats/formats.h"

// `format` is the format's name in records. Errors name the file.
bool read_file(const char *path, Csr *csr, const char **format, Error *err);

// The same from text. `name` is a file name, for its suffix. With `csr` NULL, this stops after the header.
bool read_text(Scanner *scanner, const char *name, Preview *preview, Csr *csr, Error *err);

// Looks at the top of a file, and guesses the shape from its size where no header gives it. False if the file is
// plainly not data; a faulty dataset is still data.
bool preview_file(const char *path, Preview *preview);
