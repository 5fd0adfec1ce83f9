// Matrices made from a spec such as "gen:rmat,scale=21,degree=16". A spec and a seed give the same matrix on any
// machine and number of cores. Values are random, with 1/16 <= |value| < 1.
#pragma once

#include "base/text.h"
#include "data/capacity.h"
#include "data/csr.h"

#define GENERATOR_PREFIX "gen:"
#define GENERATED_FORMAT "generated" // in records, where a file has the name of its format

// Free the result with csr_free. A bad spec is ERROR_USAGE.
bool generate(const char *spec, uint64_t seed, Csr *csr, Error *err);

// Checks a spec and makes nothing. The entry count is an estimate. The hash stands for the matrix.
bool generate_preview(const char *spec, uint64_t seed, Shape *shape, Hash *hash, Error *err);
