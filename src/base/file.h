// Whole files and folders. Every error names the path.
#pragma once

#include "base/text.h"

// Appends the file's bytes to `text`. Refuses a file over 1 GiB, or one that changes meanwhile.
bool file_read(const char *path, Text *text, Error *err);

// file_read for what a person typed: drops a UTF-8 byte-order mark, turns CRLF into LF, and refuses NUL bytes (UTF-16).
bool file_read_text(const char *path, Text *text, Error *err);

// Writes beside `path` and renames, so that a reader sees the old file or the whole new one. It refuses to replace a
// protected input.
bool file_replace(const char *path, const void *bytes, size_t count, Error *err);

// The same for contents that lie in several places.
typedef struct {
    const void *bytes;
    size_t count;
} FilePiece;
bool file_replace_pieces(const char *path, const FilePiece *pieces, size_t count, Error *err);

bool write_all(int descriptor, const void *bytes, size_t count); // false sets errno
bool folder_create(const char *path, Error *err);                // with its parents

// A new, empty folder under $TMPDIR, or NULL. The other removes it with all that it holds, and frees the name:
// `SCOPED(temporary_folder_remove) char *folder = temporary_folder(err);`
char *temporary_folder(Error *err);
void temporary_folder_remove(char **folder);

// The folder of all caches: the one last given to cache_root_set, or $XDG_CACHE_HOME/gpuchar. It may not exist yet.
const char *cache_root(void);
void cache_root_set(const char *path);
