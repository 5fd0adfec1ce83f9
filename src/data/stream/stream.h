// The bytes of a dataset: a file, compressed or not, or the main matrix of an archive. Nothing is written to disk.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <sys/types.h>

typedef struct Stream Stream;

// Errors do not name the file. Close the stream even where this fails.
bool stream_open(const char *path, Stream **opened, Error *err);

// Another file of the archive, or else of the file system, compressed or not. Leaves `*opened` NULL where there is
// none.
bool stream_open_part(const Stream *main, const char *name, Stream **opened, Error *err);

void stream_close(Stream **closed);

// The path within the archive, or NULL where the file is none.
const char *stream_member(const Stream *stream);

// Of a stream that did not open: whether that is because it is a sound archive of other things.
bool stream_holds_no_dataset(const Stream *stream);

bool stream_compressed(const Stream *stream);

// A Scanner's `read`, whose source is the Stream.
ssize_t stream_read(void *state, char *bytes, size_t count, Error *err);

// After the last byte: refuses an archive whose rest is damaged or holds another dataset.
bool stream_finish(Stream *stream, Error *err);
