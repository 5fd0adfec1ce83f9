// A parsed record as bytes, for this process alone. It comes back a fifth as dear as parsing its text again.
#pragma once

#include "base/json.h"

// Appends it, with its strings made valid UTF-8.
void record_pack(const cJSON *record, Text *bytes);

typedef struct {
    Text bytes; // what record_pack appended
    cJSON *nodes;
    size_t capacity;
} Unpacked; // start from {0}

// The tree lies in `unpacked`, until its next use. It must not be given to cJSON to change or free.
cJSON *record_unpack(Unpacked *unpacked);
void unpacked_free(Unpacked *unpacked);
