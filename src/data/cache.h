// Datasets already read, kept in binary under cache_root(). It is only ever a short cut: an entry that is stale or
// damaged counts as absent, and a failure to store one is a warning.
#pragma once

#include "base/stamp.h"
#include "data/dataset.h"

#define DATASET_CACHE_FOLDER "datasets"

typedef struct {
    int64_t max_bytes;
    char *path; // of the entry; NULL where the source is not to be cached
    FileStamp stamp;
} CacheSlot;

// `stamp` is that of the dataset's files, from before they are read.
CacheSlot cache_slot(const DatasetRequest *request, FileStamp stamp);
void cache_slot_free(CacheSlot *slot);

// The dataset's hash is its csr_hash, which is also the entry's checksum.
bool cache_load(const CacheSlot *slot, Dataset *dataset);

// Makes room by removing the entries that were used longest ago.
void cache_store(const CacheSlot *slot, const Dataset *dataset);
