// Reads a matrix or graph in whichever format it is.
#pragma once

#include "data/formats/formats.h"

// Errors name the file.
bool read_file(const char *path, const ReadOptions *options, Csr *csr, Preview *preview, Error *err);

// Looks at the top of a file, and guesses the shape from its size where no header gives it. False if the file is
// plainly not data; a faulty dataset is still data.
bool preview_file(const char *path, const ReadOptions *options, Preview *preview);

// The files that reading `path` may open: itself first, then any parts beside it.
Strings dataset_files(const char *path);
