// The common flags of a run.
#pragma once

#include "report/export.h"

typedef struct {
    const char *output, *device, *arch, *cache_dir; // NULL where not given
    const cJSON *filters;                           // an array of globs, or NULL
    const cJSON *arguments;                         // the command line
    const char *version, *commit;
    Format format;
    int shard, shard_count; // 1 of 1 where not given
    double timeout_s;
    uint64_t seed;
    bool quick, force, resume, retry_failed, require_gpu;
} Settings;
