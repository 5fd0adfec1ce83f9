// Whether files have changed, told by their inodes, sizes and times and without reading them.
#pragma once

#include "base/hash.h"
#include "base/text.h"

#define CHANGED_WHILE_READ "changed while it was read; run it again once nothing writes to it"

typedef struct {
    Hash hash;
    bool settled; // any later change will show. Not so just after a write, where a file system keeps whole seconds.
} FileStamp;

// Take it before reading the files. It waits up to 20 ms for one that was just written.
FileStamp files_stamp(const Strings *paths);

// Call it after reading them. The error names the first.
bool files_unchanged(const Strings *paths, FileStamp before, Error *err);
