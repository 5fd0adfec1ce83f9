#include "record/compare.h"

#include "base/hash_index.h"
#include "record/change.h"
#include "record/record.h"

enum { NONE = -1 };

static const char *const CHANGE_NAMES[CHANGE_KINDS] = {
    "slower",   "stopped",       "faster",        "started",  "within-noise", "static",
    "never-ok", "mixed-sources", "input-changed", "only-old", "only-new",
};

// What matching needs of one result, with hashes in place of text, since there may be a million.
typedef struct {
    Figure figure;
    uint64_t input;
    uint32_t sass, seed; // 0 for none
    uint32_t id, kernel; // numbered over both sides
    int32_t position;
    int32_t previous; // the result before it with the same id: another dataset of the same name
    uint16_t machine;
    bool ok, measured, matched;
} Result;

typedef struct {
    Result *results;
    int32_t *last; // by id
    size_t count, id_count;
} Side;

// A variant in a benchmark.
typedef struct {
    size_t suite;
    uint32_t pools[POOL_KINDS];
} Kernel;

typedef struct {
    Pairs *pairs;
    Side old, new;
    HashIndex ids, kernel_ids, pool_ids;
    Kernel *kernels;
    Names machines;
} Matching;

static void matching_free(Matching *matching) {
    for (Side *side = &matching->old; side; side = side == &matching->old ? &matching->new : NULL) {
        free(side->results);
        free(side->last);
    }
    hash_index_free(&matching->ids);
    hash_index_free(&matching->kernel_ids);
    hash_index_free(&matching->pool_ids);
    free(matching->kernels);
    names_free(&matching->machines);
}

static uint32_t short_hash(const cJSON *value) {
    Hash hash = {0};
    record_hash_value(&hash, value);
    return value && !cJSON_IsNull(value) ? (uint32_t)hash.low | 1 : 0;
}

static Hash hash_of(const char *suite, const char *benchmark, const char *variant) {
    Hash hash = {0};
    hash_string(&hash, suite);
    hash_string(&hash, benchmark);
    hash_string(&hash, variant);
    return hash;
}

static uint32_t kernel_of(Matching *matching, const cJSON *record) {
    const char *suite = json_text(record, "suite"), *benchmark = json_text(record, "benchmark"),
               *variant = json_text(record, "variant");
    size_t count = matching->kernel_ids.count;
    size_t number = hash_index_add(&matching->kernel_ids, hash_of(suite, benchmark, variant));
    if (number == count) {
        Kernel *kernel = PUSH(matching->kernels, count);
        const Hash pools[] = {hash_of(suite, benchmark, variant), hash_of(suite, "", variant),
                              hash_of(suite, benchmark, "")};
        kernel->suite = names_add(&matching->pairs->suites, suite);
        for (int kind = 0; kind < POOL_KINDS; kind++)
            kernel->pools[kind] = (uint32_t)hash_index_add(&matching->pool_ids, pools[kind]);
    }
    return (uint32_t)number;
}

static Result result_of(Matching *matching, const Records *records, const cJSON *record) {
    Hash input = {0};
    hash_string(&input, record_data_hash(record));
    const char *machine = json_text(record, *json_text(record, "gpu") ? "gpu" : "arch");
    return (Result){.figure = figure_of(record),
                    .input = input.low,
                    .sass = short_hash(json_get(json_get(record, "metrics"), "sass")),
                    .seed = short_hash(json_get(record, "seed")),
                    .id = (uint32_t)hash_index_add(&matching->ids, record_case_hash(record)),
                    .kernel = kernel_of(matching, record),
                    .position = (int32_t)records_position(records),
                    .machine = (uint16_t)names_add(&matching->machines, machine),
                    .ok = record_ok(record),
                    .measured = !record_static(record)};
}

static int32_t last_with_id(const Side *side, uint32_t id) {
    return id < side->id_count ? side->last[id] : NONE;
}

static Result *same_input(const Side *side, const Result *wanted) {
    for (int32_t i = last_with_id(side, wanted->id); i != NONE; i = side->results[i].previous)
        if (side->results[i].input == wanted->input)
            return &side->results[i];
    return NULL;
}

static bool side_load(Matching *matching, Side *side, Records *records, const char *name, Error *err) {
    size_t repeats = 0;
    records_select(records, NULL);
    for (const cJSON *record; (record = records_next(records));) {
        Result result = result_of(matching, records, record), *known = same_input(side, &result);
        if (known && known->machine != result.machine)
            return FAIL(err, "%s has the same cases for %s and for %s; give it one GPU's records", name,
                        matching->machines.list.items[known->machine], matching->machines.list.items[result.machine]);
        result.previous = known ? known->previous : last_with_id(side, result.id);
        if (known) {
            *known = result;
            repeats++;
            continue;
        }
        while (side->id_count <= result.id)
            *PUSH(side->last, side->id_count) = NONE;
        side->last[result.id] = (int32_t)side->count;
        *PUSH(side->results, side->count) = result;
    }
    if (repeats)
        notice("%s repeats %zu cases; the last of each is compared", name, repeats);
    return true;
}

// The same input if it is there, else one of that name which has no exact match of its own.
static Result *partner(const Side *old, const Side *new, const Result *wanted) {
    Result *exact = same_input(old, wanted);
    for (int32_t i = last_with_id(old, wanted->id); !exact && i != NONE; i = old->results[i].previous)
        if (!old->results[i].matched && !same_input(new, &old->results[i]))
            return &old->results[i];
    return exact;
}

// CHANGE_WITHIN_NOISE where the two have values, which are still to be judged.
static Change change_of(const Result *old, const Result *new) {
    if (!old || !new)
        return old ? CHANGE_ONLY_OLD : CHANGE_ONLY_NEW;
    if (old->measured != new->measured)
        return CHANGE_MIXED_SOURCES;
    if (!old->ok || !new->ok)
        return old->ok ? CHANGE_STOPPED : new->ok ? CHANGE_STARTED : CHANGE_NEVER_OK;
    if (old->input != new->input)
        return CHANGE_INPUT_CHANGED;
    return old->measured ? CHANGE_WITHIN_NOISE : CHANGE_STATIC;
}

static Change add_pair(const Matching *matching, const Result *old, const Result *new) {
    Pairs *pairs = matching->pairs;
    Pair pair = {old ? old->position : NONE, new ? new->position : NONE, NAN, (uint8_t)change_of(old, new)};
    if (old && new) {
        pair.sass_changed = old->sass && new->sass && old->sass != new->sass;
        pair.seed_changed = old->seed && new->seed && old->seed != new->seed;
        if (pair.change == CHANGE_WITHIN_NOISE && old->figure.value > 0 && new->figure.value > 0)
            pair.ratio = (float)(new->figure.value / old->figure.value);
    }
    speedup_add(&pairs->means[matching->kernels[(new ? new : old)->kernel].suite], (double)pair.ratio);
    *PUSH(pairs->pairs, pairs->count) = pair;
    return pair.change;
}

bool compare_records(Pairs *pairs, double threshold, Error *err) {
    SCOPED(matching_free) Matching matching = {pairs};
    const Side *old = &matching.old, *new = &matching.new;
    if (!side_load(&matching, &matching.old, pairs->old, "OLD", err) ||
        !side_load(&matching, &matching.new, pairs->new, "NEW", err))
        return false;
    pairs->means = xcalloc(pairs->suites.list.count, sizeof *pairs->means);
    for (size_t i = 0; i < pairs->suites.list.count; i++)
        pairs->means[i] = NO_SPEEDUP;

    SCOPED_FREE FigurePair *figures = NULL;
    size_t figure_count = 0;
    for (const Result *after = new->results; after < new->results + new->count; after++) {
        Result *before = partner(old, new, after);
        if (before)
            before->matched = true;
        if (add_pair(&matching, before, after) != CHANGE_WITHIN_NOISE)
            continue;
        FigurePair *pair = PUSH(figures, figure_count);
        *pair = (FigurePair){&before->figure, &after->figure};
        memcpy(pair->pools, matching.kernels[after->kernel].pools, sizeof pair->pools);
    }
    judge_changes(figures, figure_count, threshold);
    for (size_t i = 0, judged = 0; judged < figure_count; i++)
        if (pairs->pairs[i].change == CHANGE_WITHIN_NOISE && figures[judged++].change)
            pairs->pairs[i].change = figures[judged - 1].change > 0 ? CHANGE_SLOWER : CHANGE_FASTER;
    for (size_t i = 0; i < old->count; i++)
        if (!old->results[i].matched)
            add_pair(&matching, &old->results[i], NULL);
    return true;
}

void pairs_free(Pairs *pairs) {
    records_release(&pairs->old);
    records_release(&pairs->new);
    free(pairs->pairs);
    names_free(&pairs->suites);
    free(pairs->means);
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

// "FFMA=1 MOV=2", sorted, so that equal mixes of opcodes have equal text.
static char *sass_text(const cJSON *sass) {
    if (!cJSON_IsObject(sass))
        return record_value_text(sass);
    SCOPED_FREE char *fields = record_fields_text(sass);
    SCOPED(strings_free) Strings opcodes = strings_split(fields, " ");
    if (opcodes.count > 1)
        qsort(opcodes.items, opcodes.count, sizeof(char *), by_text);
    return strings_join(&opcodes, " ");
}

static cJSON *describe_side(const cJSON *record) {
    static const char *const names[] = {"status", "reason", "value", "input_hash", "seed"};
    SCOPED_FREE char *sass = sass_text(json_get(json_get(record, "metrics"), "sass"));
    cJSON *side = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        record_copy_field(side, record, names[i]);
    record_set_text(side, "sass", sass);
    return side;
}

cJSON *pair_record(const Pairs *pairs, const Pair *pair) {
    static const char *const names[] = {"suite", "benchmark", "variant", "input", "params", "unit"};
    const cJSON *old = pair->old == NONE ? NULL : records_at(pairs->old, (size_t)pair->old);
    const cJSON *new = pair->new == NONE ? NULL : records_at(pairs->new, (size_t)pair->new);
    cJSON *record = record_create("comparison");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        record_copy_field(record, new ? new : old, names[i]);
    json_set_text(record, "verdict", CHANGE_NAMES[pair->change]);
    json_set_rounded(record, "ratio", (double)pair->ratio, 5);
    json_set_flag(record, "sass_changed", pair->sass_changed);
    json_set_flag(record, "seed_changed", pair->seed_changed);
    return json_set(json_set(record, "old", describe_side(old)), "new", describe_side(new));
}

cJSON *geomean_record(const Pairs *pairs, size_t suite) {
    const Speedup *mean = &pairs->means[suite];
    cJSON *record = json_set_text(record_create("geomean"), "suite", pairs->suites.list.items[suite]);
    json_set_rounded(record, "ratio", mean->geomean, 5);
    json_set_integer(record, "counted", (int64_t)mean->counted);
    return json_set_integer(record, "left_out", (int64_t)mean->left_out);
}
