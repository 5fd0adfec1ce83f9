// The instruction catalog: rows of text that expand into forms. docs/latency-forms.md defines the format.
#pragma once

#include "base/names.h"
#include "microbench/forms/form.h"

typedef struct {
    Form *forms;
    Names names; // numbered like `forms`
    size_t count;
} Catalog; // start from {0}

// Adds the rows of a catalog file. A message names the line.
bool catalog_parse(Catalog *catalog, const char *text, Error *err);

// Adds one form in the class "custom", named by its own text: a row without the name, such as "fma.rn.f32 x,x,a,b;".
bool catalog_add_snippet(Catalog *catalog, const char *snippet, Error *err);

// Takes the form, whose name must be new.
void catalog_add(Catalog *catalog, Form form);

Catalog catalog_built_in(void);
Catalog catalog_embedded(const char *files); // of microbench/catalog, by their blank-separated stems
const Form *catalog_find(const Catalog *catalog, const char *name); // NULL where it has none
const Form *catalogs_find(const Catalog *first, const Catalog *second, const char *name);
void catalog_free(Catalog *catalog);

// Where a step is one instruction with three register operands, one chain for each warp does not reach its issue rate:
// the operands come from the register banks each time, and never from the cache that serves consecutive instructions.
// Nor does it for packed halves, whose steps alternate between two pipes.
bool needs_interleaving(const Form *form);

// This adds a form with INTERLEAVED_CHAINS copies of such a step, each on an x of its own. It is named like the
// original. For a row of the opcode catalog, any step of one instruction on x is interleaved.
enum { INTERLEAVED_CHAINS = 4 };
void catalog_add_interleaved(Catalog *catalog, const Form *form);
