#include "report/coverage.h"

#include "base/hash_index.h"
#include "base/names.h"
#include "record/record.h"

#include <math.h>

enum { MAX_SHARDS_CHECKED = 10000, MAX_NAMED = 20 };

typedef struct {
    bool present;
    size_t planned, recorded;
} Shard;

static char *plan_key(const cJSON *run) {
    return xformat("%s\n%s\n%s\n%lld", json_text(run, "plan_id"), json_text(run, "gpu"), json_text(run, "arch"),
                   (long long)json_integer(run, "shard_count"));
}

static char *list_briefly(const Strings *items) {
    char *named = strings_join(&(Strings){items->items, MIN(items->count, MAX_NAMED)}, ", ");
    if (items->count <= MAX_NAMED)
        return named;
    SCOPED_FREE char *start = named;
    return xformat("%s and %zu more", start, items->count - MAX_NAMED);
}

static void report_shards(const Shard *shards, int64_t count, Strings *warnings) {
    SCOPED(strings_free) Strings missing = {0}, unfinished = {0};
    for (int64_t i = 0; i < count; i++) {
        if (!shards[i].present)
            strings_add(&missing, "%lld", (long long)i + 1);
        else if (shards[i].recorded < shards[i].planned)
            strings_add(&unfinished, "%lld (%zu of %zu cases)", (long long)i + 1, shards[i].recorded,
                        shards[i].planned);
    }
    SCOPED_FREE char *missing_list = list_briefly(&missing), *unfinished_list = list_briefly(&unfinished);
    if (missing.count)
        strings_add(warnings, "Missing, of %lld shards: %s.", (long long)count, missing_list);
    if (unfinished.count && count == 1)
        strings_add(warnings, "A run is unfinished, with %zu of %zu cases; --resume finishes it.", shards[0].recorded,
                    shards[0].planned);
    else if (unfinished.count)
        strings_add(warnings, "Unfinished, of %lld shards: %s; --resume finishes them.", (long long)count,
                    unfinished_list);
}

// A shard's cases may lie in several runs: one for each GPU, and one for each time that it was resumed.
static void check_plan(const Records *records, const cJSON *first, const char *key, Strings *warnings) {
    int64_t count = json_integer(first, "shard_count");
    if (count < 1 || count > MAX_SHARDS_CHECKED)
        return;
    SCOPED_FREE Shard *shards = xcalloc((size_t)count, sizeof *shards);
    const cJSON *run;
    cJSON_ArrayForEach (run, records_runs(records)) {
        SCOPED_FREE char *own = plan_key(run);
        int64_t index = json_integer(run, "shard") - 1;
        if (!equal(own, key) || index < 0 || index >= count)
            continue;
        shards[index].present = true;
        shards[index].planned = (size_t)MAX(json_integer(run, "planned_cases"), 0);
        shards[index].recorded += records_of_run(records, json_text(run, "run_id"));
        // A run that resumed with more inputs has a plan of its own, and builds on the cases before it.
        size_t inherited = (size_t)MAX(json_integer(run, "resumed_cases"), 0);
        size_t reached = inherited + records_of_run(records, json_text(run, "run_id"));
        shards[index].recorded = MAX(shards[index].recorded, reached);
    }
    report_shards(shards, count, warnings);
}

static void check_cases(Records *records, Strings *warnings) {
    SCOPED(hash_index_free) HashIndex cases = {0}, inputs = {0}, versions = {0};
    SCOPED(names_free) Names seeds = {0}, repeated_names = {0};
    size_t repeats = 0;
    double last_seed = NAN;
    records_select(records, NULL);
    for (const cJSON *record; (record = records_next(records));) {
        const char *input = json_text(record, "input"), *hash = json_text(record, "input_hash");
        Hash id = record_case_hash(record), version = id;
        hash_string(&version, hash);
        Hash on_machine = version;
        hash_string(&on_machine, json_text(record, "gpu"));
        hash_string(&on_machine, json_text(record, "arch"));
        repeats += record_ok(record) && !hash_index_is_new(&cases, on_machine);
        if (json_number(record, "seed") != last_seed) {
            SCOPED_FREE char *seed = record_value_text(json_get(record, "seed"));
            names_add(&seeds, seed);
            last_seed = json_number(record, "seed");
        }
        if (*input && *hash && hash_index_is_new(&versions, version) && !hash_index_is_new(&inputs, id))
            names_add(&repeated_names, input);
    }
    SCOPED_FREE char *seed_list = list_briefly(&seeds.list), *name_list = list_briefly(&repeated_names.list);
    if (repeats)
        strings_add(warnings,
                    "%zu cases are here more than once, from different runs; gpuchar compare sets runs side "
                    "by side.",
                    repeats);
    if (seeds.list.count > 1)
        strings_add(warnings, "The records have different seeds: %s.", seed_list);
    if (repeated_names.list.count)
        strings_add(warnings, "These names stand for more than one input, which only input_hash tells apart: %s.",
                    name_list);
}

void coverage_check(Records *records, Strings *warnings) {
    SCOPED(names_free) Names plans = {0};
    const cJSON *run;
    cJSON_ArrayForEach (run, records_runs(records)) {
        SCOPED_FREE char *key = plan_key(run);
        size_t known = plans.list.count;
        if (names_add(&plans, key) == known)
            check_plan(records, run, key, warnings);
    }
    check_cases(records, warnings);
}
