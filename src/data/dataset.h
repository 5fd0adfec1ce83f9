// Loads one dataset from wherever it comes: a generator, the cache or a file.
#pragma once

#include "data/csr.h"
#include "data/read_options.h"

typedef struct {
    const char *source; // a path, or a generator's spec
    uint64_t seed;
    bool symmetrize;
    int64_t cache_max_bytes; // 0 leaves the cache alone
    ReadOptions options;
} DatasetRequest;

typedef struct {
    Csr csr;
    Hash hash;       // its `input_hash`
    char format[24]; // a DataFormat's name, or "generated"
    Remarks remarks;
} Dataset;

// A file that changes while it is read is refused. Free the matrix with csr_free.
bool dataset_load(const DatasetRequest *request, Dataset *dataset, Error *err);
