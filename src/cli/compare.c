// gpuchar compare: two runs side by side, as a guard for a new driver, toolkit or GPU.
#include "record/compare.h"

#include "base/names.h"
#include "cli/command.h"
#include "record/record.h"

enum { MOST_ROWS = 10000 }; // of a table

static bool load(const char *path, Records **records, Error *err) {
    *records = records_create(err);
    return *records && records_load(*records, path, err) &&
           (records_section_count(*records) > 0 || FAIL(err, "%s has no results to compare", path));
}

static bool verdict_is(const cJSON *comparison, const char *verdict) {
    return equal(json_text(comparison, "verdict"), verdict);
}

static char *distinct_values(const Records *records, const char *key) {
    SCOPED(names_free) Names values = {0};
    const cJSON *run;
    cJSON_ArrayForEach (run, records_runs(records)) {
        const cJSON *field = json_get(run, key);
        SCOPED_FREE char *value = cJSON_IsObject(field) ? record_fields_text(field) : record_value_text(field);
        names_add(&values, *value ? value : "-");
    }
    return strings_join(&values.list, ", ");
}

static void runs_table(const Records *old, const Records *new, Report *report) {
    static const char *const keys[] = {"gpu", "arch", "driver", "toolkit", "version", "commit"};
    Table *table = report_table(report, "How the runs differ");
    TABLE_COLUMNS(table, ALIGN_LEFT, "fact", "old", "new");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        SCOPED_FREE char *before = distinct_values(old, keys[i]), *after = distinct_values(new, keys[i]);
        if (equal(before, after))
            continue;
        TABLE_ROW(table, keys[i], before, after);
    }
}

static void figure_cell(Table *table, const cJSON *side) {
    if (record_ok(side) || !*json_text(side, "status"))
        table_number(table, json_number(side, "value"), 2);
    else
        table_cell(table, "%s", json_text(side, "status"));
}

static Table *case_table(Report *report, const char *title) {
    Table *table = report_table(report, "%s", title);
    TABLE_COLUMNS(table, ALIGN_LEFT, "suite", "case");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "old", "new");
    TABLE_COLUMNS(table, ALIGN_LEFT, "unit");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "new/old");
    TABLE_COLUMNS(table, ALIGN_LEFT, "verdict");
    return table;
}

static void name_cells(Table *table, const cJSON *comparison) {
    SCOPED_FREE char *name = record_case_name(comparison);
    TABLE_ROW(table, json_text(comparison, "suite"), name);
}

static void case_row(Table *table, const cJSON *comparison) {
    name_cells(table, comparison);
    figure_cell(table, json_get(comparison, "old"));
    figure_cell(table, json_get(comparison, "new"));
    table_cell(table, "%s", json_text(comparison, "unit"));
    table_number(table, json_number(comparison, "ratio"), 3);
    SCOPED_FREE char *verdict = xstrdup(json_text(comparison, "verdict"));
    for (char *dash; (dash = strchr(verdict, '-'));)
        *dash = ' ';
    if (verdict_is(comparison, "stopped"))
        table_cell(table, "no longer ok: %.200s", json_text(json_get(comparison, "new"), "reason"));
    else
        table_cell(table, "%s", verdict_is(comparison, "started") ? "now ok" : verdict);
}

// What needs attention comes last, where it stays on the screen.
static void case_tables(const Pairs *pairs, bool changes_only, Report *report) {
    enum { UNCHANGED, APART, BETTER, WORSE, TABLES };
    Table *tables[TABLES] = {case_table(report, "Unchanged"), case_table(report, "Not compared")};
    Table *sass = report_table(report, "Changed SASS, in opcodes per step");
    TABLE_COLUMNS(sass, ALIGN_LEFT, "suite", "case", "old", "new");
    tables[BETTER] = case_table(report, "Better");
    tables[WORSE] = case_table(report, "Worse");
    size_t rows[TABLES] = {0}, left_out = 0;
    for (const Pair *pair = pairs->pairs; pair < pairs->pairs + pairs->count; pair++) {
        int which = pair->change <= CHANGE_STOPPED    ? WORSE
                    : pair->change <= CHANGE_STARTED  ? BETTER
                    : pair->change <= CHANGE_NEVER_OK ? UNCHANGED
                                                      : APART;
        bool wanted = which != UNCHANGED || !changes_only, listed = wanted && rows[which]++ < MOST_ROWS;
        left_out += wanted && !listed;
        SCOPED_JSON cJSON *c = listed || pair->sass_changed ? pair_record(pairs, pair) : NULL;
        if (listed)
            case_row(tables[which], c);
        if (pair->sass_changed) {
            name_cells(sass, c);
            table_cell(sass, "%s", json_text(json_get(c, "old"), "sass"));
            table_cell(sass, "%s", json_text(json_get(c, "new"), "sass"));
        }
    }
    if (left_out)
        report_text(report, "A table lists %d cases at most, which leaves out %zu. --format csv gives them all.",
                    MOST_ROWS, left_out);
}

static void geomean_table(const Pairs *pairs, Report *report) {
    Table *table = report_table(report, "Geomean of new/old; above 1 is slower");
    TABLE_COLUMNS(table, ALIGN_LEFT, "suite");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "geomean", "cases", "left out");
    for (size_t i = 0; i < pairs->suites.list.count; i++) {
        TABLE_ROW(table, pairs->suites.list.items[i]);
        table_number(table, pairs->means[i].geomean, 3);
        table_number(table, (double)pairs->means[i].counted, 0);
        table_number(table, (double)pairs->means[i].left_out, 0);
    }
}

static bool export_pairs(const Pairs *pairs, Format format, Error *err) {
    SCOPED_RECORDS Records *records = records_create(err);
    for (size_t i = 0; records && i < pairs->count + pairs->suites.list.count; i++) {
        SCOPED_JSON cJSON *record =
            i < pairs->count ? pair_record(pairs, &pairs->pairs[i]) : geomean_record(pairs, i - pairs->count);
        if (!records_add(records, record, err))
            return false;
    }
    if (records)
        export_records(records, format, stdout);
    return records;
}

typedef struct {
    size_t of[CHANGE_KINDS], compared, reseeded, resassed;
} Counts;

static Counts count_changes(const Pairs *pairs) {
    Counts counts = {0};
    for (const Pair *pair = pairs->pairs; pair < pairs->pairs + pairs->count; pair++) {
        counts.of[pair->change]++;
        counts.compared += pair->change <= CHANGE_NEVER_OK;
        counts.reseeded += pair->seed_changed;
        counts.resassed += pair->sass_changed;
    }
    return counts;
}

static char *conclusion(const Counts *counts, double percent) {
    const struct {
        size_t count;
        const char *what;
    } notes[] = {
        {counts->of[CHANGE_STOPPED], "No longer ok"},
        {counts->resassed, "With changed SASS"},
        {counts->reseeded, "With a changed seed"},
        {counts->of[CHANGE_INPUT_CHANGED], "Not compared, since the input_hash changed"},
        {counts->of[CHANGE_MIXED_SOURCES], "Not compared, since one side is static and the other measured"},
        {counts->of[CHANGE_ONLY_OLD], "Only in OLD"},
        {counts->of[CHANGE_ONLY_NEW], "Only in NEW"},
    };
    Text text = {0};
    text_printf(&text, "At a threshold of %g%%: %zu slower, %zu faster, %zu within noise.", percent,
                counts->of[CHANGE_SLOWER], counts->of[CHANGE_FASTER], counts->of[CHANGE_WITHIN_NOISE]);
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (notes[i].count)
            text_printf(&text, " %s: %zu.", notes[i].what, notes[i].count);
    return text_take(&text);
}

static bool compare(const Invocation *call, Error *err) {
    const Options *options = &call->options;
    double percent = json_number(options->axes, "threshold");
    SCOPED(pairs_free) Pairs pairs = {0};
    if (!load(options->operands.items[0], &pairs.old, err) || !load(options->operands.items[1], &pairs.new, err) ||
        !compare_records(&pairs, percent / 100, err))
        return false;
    Counts counts = count_changes(&pairs);
    SCOPED_FREE char *last_line = conclusion(&counts, percent);
    if (format_is_data(call->format)) {
        if (!export_pairs(&pairs, call->format, err))
            return false;
        notice("%s", last_line);
    } else {
        SCOPED_REPORT Report *report = report_create();
        case_tables(&pairs, json_flag(options->axes, "changes"), report);
        runs_table(pairs.old, pairs.new, report);
        geomean_table(&pairs, report);
        report_text(report, "%s", last_line);
        if (!report_write(report, call->format, stdout, err))
            return false;
    }
    // A guard that compared nothing must not pass.
    if (!counts.compared)
        return FAIL(err, "no case could be compared%s",
                    counts.of[CHANGE_MIXED_SOURCES] ? ": a static figure is never compared with a measured one" : "");
    return counts.of[CHANGE_SLOWER] + counts.of[CHANGE_STOPPED] == 0 || FAIL(err, "%s", "");
}

static const Axis axes[] = {
    {.name = "threshold",
     .kind = AXIS_NUMBER,
     .argument = "PERCENT",
     .help = "the least change that counts",
     .fallback = "5",
     .max = 1000},
    {.name = "changes", .kind = AXIS_FLAG, .help = "leave the unchanged cases out of the tables"},
    FORMAT_AXIS,
    {0},
};

const Command compare_command = {
    .name = "compare",
    .summary = "Match the cases of two runs; exit with 1 where one is slower or no longer ok",
    .operands = "OLD NEW",
    .min_operands = 2,
    .max_operands = 2,
    .axes = axes,
    .run = compare,
};
