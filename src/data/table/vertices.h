// Numbers for vertices that have none that fits: names, and ids too large or sparse to be rows.
#pragma once

#include "data/assemble.h"
#include "data/text/fields.h"

typedef struct Vertices Vertices;

Vertices *vertices_create(void);
void vertices_free(Vertices **vertices);

// A negative stand-in for the name, to be put in a Position. Several threads may call it at once.
bool vertices_add(Vertices *vertices, Span name, int32_t *stand_in, Error *err);

int64_t vertices_count(const Vertices *vertices);

// The stand-in of a name, or 0 where it was never added.
int32_t vertices_find(const Vertices *vertices, const char *name);

// Replaces every stand-in and id in `blocks` by its rank among those in use: shorter names first, then by their bytes.
// So numbers keep their order, and neither the order of the lines nor the number of cores matters.
bool vertices_renumber(Vertices *vertices, Blocks *blocks, Error *err);
