// The files that this command reads, which none of its outputs may replace, by any path or link. file_replace and the
// writer of records refuse them. Operands and the files that flags name are protected already.
#pragma once

#include "base/text.h"

// Does nothing unless it is a regular file. Call it while planning; the worker is told of them.
void protect_input(const char *path);

const Strings *protected_inputs(void);

// Fails with ERROR_USAGE where `path` leads to one of them.
bool check_not_input(const char *path, Error *err);

// Whether two paths lead to one regular file, or would once it is made.
bool same_file(const char *one, const char *other);
