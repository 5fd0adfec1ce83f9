#include "record/compare.h"

#include "base/names.h"
#include "measure/statistics.h"
#include "record/record.h"
#include "report/speedup.h"

enum { NONE = -1 };

// What a comparison needs of one result.
typedef struct {
    char *identity; // as JSON text
    HashText id;
    char *machine, *input_hash, *status, *reason, *sass;
    double seed, value, low, high; // the last two bound its noise
    bool measured;
    ptrdiff_t previous; // the figure before it with the same id: another dataset of the same name
    bool matched;
} Figure;

typedef struct {
    Figure *figures;
    size_t count;
    Names ids;
    ptrdiff_t *last; // by id
    size_t id_count;
} Side;

static void figure_free(Figure *figure) {
    free(figure->identity);
    free(figure->machine);
    free(figure->input_hash);
    free(figure->status);
    free(figure->reason);
    free(figure->sass);
}

static void side_free(Side *side) {
    for (size_t i = 0; i < side->count; i++)
        figure_free(&side->figures[i]);
    free(side->figures);
    free(side->last);
    names_free(&side->ids);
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

// The interval of the median supposes independent samples. But a GPU or its host can stay in a faster or slower state
// for many samples, and the next run may dwell in any state that this one saw. So their spread counts as noise too.
static void widen_to_noise(Figure *figure, const cJSON *record) {
    SCOPED_FREE double *samples = NULL;
    size_t count = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(record, "samples"))
        *PUSH(samples, count) = item->valuedouble;
    Spread spread = count ? middle_spread(samples, count) : (Spread){figure->value, figure->value};
    figure->low = fmin(figure->value, spread.low);
    figure->high = fmax(figure->value, spread.high);
    cJSON_ArrayForEach (item, json_get(record, "ci95")) {
        figure->low = fmin(figure->low, item->valuedouble);
        figure->high = fmax(figure->high, item->valuedouble);
    }
}

static Figure figure_of(const cJSON *record) {
    static const char *const names[] = {"suite", "benchmark", "variant", "input", "params", "unit"};
    SCOPED_JSON cJSON *identity = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        record_copy_field(identity, record, names[i]);
    Figure figure = {.identity = cJSON_PrintUnformatted(identity),
                     .id = record_case_id(record),
                     .machine = xformat("%s", json_text(record, *json_text(record, "gpu") ? "gpu" : "arch")),
                     .input_hash = xstrdup(record_data_hash(record)),
                     .status = xstrdup(json_text(record, "status")),
                     .reason = xstrdup(json_text(record, "reason")),
                     .sass = sass_text(json_get(json_get(record, "metrics"), "sass")),
                     .seed = json_number(record, "seed"),
                     .value = json_number(record, "value"),
                     .measured = !record_static(record)};
    widen_to_noise(&figure, record);
    return figure;
}

static ptrdiff_t last_with_id(const Side *side, HashText id) {
    ptrdiff_t index = names_find(&side->ids, id.text);
    return index < 0 ? NONE : side->last[index];
}

static Figure *same_input(const Side *side, const Figure *wanted) {
    for (ptrdiff_t i = last_with_id(side, wanted->id); i != NONE; i = side->figures[i].previous)
        if (equal(side->figures[i].input_hash, wanted->input_hash))
            return &side->figures[i];
    return NULL;
}

static bool side_load(Side *side, Records *records, const char *name, Error *err) {
    size_t repeats = 0;
    records_select(records, NULL);
    for (const cJSON *record; (record = records_next(records));) {
        Figure figure = figure_of(record), *known = same_input(side, &figure);
        if (known && !equal(known->machine, figure.machine)) {
            error_set(err, ERROR_FAILED, "%s has the same cases for %s and for %s; give it one GPU's records", name,
                      known->machine, figure.machine);
            figure_free(&figure);
            return false;
        }
        if (known) {
            figure.previous = known->previous;
            figure_free(known);
            *known = figure;
            repeats++;
            continue;
        }
        size_t id = names_add(&side->ids, figure.id.text);
        if (id == side->id_count)
            *PUSH(side->last, side->id_count) = NONE;
        figure.previous = side->last[id];
        side->last[id] = (ptrdiff_t)side->count;
        *PUSH(side->figures, side->count) = figure;
    }
    if (repeats)
        notice("%s repeats %zu cases; the last of each is compared", name, repeats);
    return true;
}

// The same input if it is there, else one of that name which has no exact match of its own.
static Figure *partner(const Side *old, const Side *new, const Figure *wanted) {
    Figure *exact = same_input(old, wanted);
    for (ptrdiff_t i = last_with_id(old, wanted->id); !exact && i != NONE; i = old->figures[i].previous)
        if (!old->figures[i].matched && !same_input(new, &old->figures[i]))
            return &old->figures[i];
    return exact;
}

static const char *judge_values(const Figure *old, const Figure *new, double threshold) {
    if (new->value > old->value *(1 + threshold) && new->low > old->high)
        return "slower";
    if (old->value > new->value *(1 + threshold) && old->low > new->high)
        return "faster";
    return "within-noise";
}

// NULL where the two have values to compare.
static const char *judge_standing(const Figure *old, const Figure *new) {
    if (!old || !new)
        return old ? "only-old" : "only-new";
    if (old->measured != new->measured)
        return "mixed-sources";
    bool was_ok = equal(old->status, "ok"), is_ok = equal(new->status, "ok");
    if (!was_ok || !is_ok)
        return was_ok ? "stopped" : is_ok ? "started" : "never-ok";
    if (!equal(old->input_hash, new->input_hash))
        return "input-changed";
    return old->measured ? NULL : "static";
}

static cJSON *describe_figure(const Figure *figure) {
    cJSON *side = cJSON_CreateObject();
    record_set_text(side, "status", figure ? figure->status : NULL);
    record_set_text(side, "reason", figure ? figure->reason : NULL);
    json_set_number(side, "value", figure ? figure->value : NAN);
    record_set_text(side, "input_hash", figure ? figure->input_hash : NULL);
    json_set_number(side, "seed", figure ? figure->seed : NAN);
    record_set_text(side, "sass", figure ? figure->sass : NULL);
    return side;
}

typedef struct {
    Records *verdicts;
    double threshold;
    Names suites;
    Speedup *means; // by suite
    size_t mean_count;
} Comparison;

static bool add_pair(Comparison *comparison, const Figure *old, const Figure *new, Error *err) {
    SCOPED_JSON cJSON *identity = cJSON_Parse(new ? new->identity : old->identity);
    SCOPED_JSON cJSON *record = record_create("comparison");
    record_copy_fields(record, identity);
    const char *verdict = judge_standing(old, new);
    double ratio = old && new && !verdict && old->value > 0 && new->value > 0 ? new->value / old->value : NAN;
    json_set_text(record, "verdict", verdict ? verdict : judge_values(old, new, comparison->threshold));
    json_set_rounded(record, "ratio", ratio, 5);
    json_set_flag(record, "sass_changed", old && new && * old->sass &&*new->sass && !equal(old->sass, new->sass));
    json_set_flag(record, "seed_changed", old && new &&islessgreater(old->seed, new->seed));
    json_set(record, "old", describe_figure(old));
    json_set(record, "new", describe_figure(new));

    size_t suite = names_add(&comparison->suites, json_text(record, "suite"));
    if (suite == comparison->mean_count)
        *PUSH(comparison->means, comparison->mean_count) = NO_SPEEDUP;
    speedup_add(&comparison->means[suite], ratio);
    return records_add(comparison->verdicts, record, err);
}

static bool add_means(const Comparison *comparison, Error *err) {
    for (size_t i = 0; i < comparison->mean_count; i++) {
        const Speedup *mean = &comparison->means[i];
        SCOPED_JSON cJSON *record = json_set_text(record_create("geomean"), "suite", comparison->suites.list.items[i]);
        json_set_rounded(record, "ratio", mean->geomean, 5);
        json_set_integer(record, "counted", (int64_t)mean->counted);
        json_set_integer(record, "left_out", (int64_t)mean->left_out);
        if (!records_add(comparison->verdicts, record, err))
            return false;
    }
    return true;
}

static void comparison_free(Comparison *comparison) {
    names_free(&comparison->suites);
    free(comparison->means);
}

bool compare_records(Records *old_records, Records *new_records, double threshold, Records *verdicts, Error *err) {
    SCOPED(side_free) Side old = {0}, new = {0};
    SCOPED(comparison_free) Comparison comparison = {.verdicts = verdicts, .threshold = threshold};
    if (!side_load(&old, old_records, "OLD", err) || !side_load(&new, new_records, "NEW", err))
        return false;
    for (size_t i = 0; i < new.count; i++) {
        Figure *before = partner(&old, &new, &new.figures[i]);
        if (before)
            before->matched = true;
        if (!add_pair(&comparison, before, &new.figures[i], err))
            return false;
    }
    for (size_t i = 0; i < old.count; i++)
        if (!old.figures[i].matched && !add_pair(&comparison, &old.figures[i], NULL, err))
            return false;
    return add_means(&comparison, err);
}
