// Bytes that come through a stack of decoders. A file may be compressed several times, and so may an archive's member.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <sys/types.h>

typedef struct Layer Layer;
struct archive;
struct archive_entry;

// The bottom of a stack. It leaves the descriptor open.
Layer *layer_of_file(int descriptor);

// Puts a layer on `*top` for each compression there, and sets `*compressed` if there was any. `name` is the file's.
bool layers_decompress(Layer **top, const char *name, bool *compressed, Error *err);

// Puts a layer on it that gives the members of a tar or zip archive one after another, and other bytes as they are.
// Where `descriptor` is not -1, that file is read in place of the layers below, since zip needs to seek.
bool layers_unarchive(Layer **top, int descriptor, struct archive_entry **first, Error *err);

// Of that layer. At the end, `*entry` is NULL.
bool layer_next_member(Layer *layer, struct archive_entry **entry, Error *err);
int layer_archive_format(const Layer *layer);

// Up to `count` bytes; 0 at the end, or -1 with an error.
ssize_t layer_read(Layer *layer, char *bytes, size_t count, Error *err);

// Reads the layers from `top` down to their ends, where their checksums are, short of `stop` or the file.
bool layers_drain(Layer *top, const Layer *stop, Error *err);
Layer *layer_below(const Layer *layer);

void layers_free(Layer *top);
