// The jobs of a run, as the parent process holds them, and their split into shards.
#pragma once

#include "base/hash.h"
#include "base/names.h"
#include "run/suite.h"

typedef struct {
    const Suite *suite;
    const Options *options;
} SuiteChoice;

struct PlannedJob {
    SuiteChoice choice;
    char *input;
    cJSON *spec;
    double weight, host_bytes, device_bytes;
    bool open_ended;
    Strings sources, include_folders;
    int shard; // from 1

    // Each case's identity, as JSON text, which takes a tenth of the memory of a tree.
    Strings cases;
    size_t wanted_count; // of those that --filter keeps
    const cJSON *filters;
};

struct Plan {
    const cJSON *filters; // globs on the variant; NULL keeps every case
    PlannedJob **jobs;
    size_t count;
    SuiteChoice choice; // the suite that is planning
};

// Lets the suite add its jobs.
bool plan_suite(Plan *plan, SuiteChoice choice, Error *err);

// Gives each job its shard. The jobs of one input stay together, and the split depends only on names and weights.
void plan_split(Plan *plan, int shard_count);

void plan_keep_shard(Plan *plan, int shard);

// Stands for every case and its shard.
HashText plan_id(const Plan *plan);

size_t plan_case_count(const Plan *plan);
void plan_free(Plan *plan);

// What identifies a case: the fields suite, benchmark, variant, input, params and unit of its record. Takes `params`.
cJSON *identity_create(const char *suite, const char *input, const char *benchmark, const char *variant,
                       const char *unit, cJSON *params);

// The identities of the job's declared cases: an array, which the caller frees.
cJSON *planned_cases(const PlannedJob *job);

bool filter_keeps(const cJSON *filters, const char *variant);
