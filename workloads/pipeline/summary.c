// Models are compared within one pipeline at one size. Geomeans count every pipeline, losses included.
#include "workloads/pipeline/summary.h"

#include "report/speedup.h"
#include "workloads/pipeline/config.h"

#include <math.h>

static const char BEST_FIXED[] = "the best fixed model"; // an entrant of our own making

typedef struct {
    League times;
    Strings winners; // the hybrid's mapping, by contest
    double *tuning_s;
    size_t tuning_count;
} Standings;

static void standings_free(Standings *standings) {
    league_free(&standings->times);
    strings_free(&standings->winners);
    free(standings->tuning_s);
}

static char *contest_name(const cJSON *record) {
    const cJSON *params = json_get(record, "params");
    SCOPED(text_free) Text name = {0};
    text_append(&name, json_text(record, "benchmark"));
    if (json_get(params, "size"))
        text_printf(&name, " %.0f", json_number(params, "size"));
    if (json_get(params, "width") && (json_integer(params, "width") != 1280 || json_integer(params, "height") != 720))
        text_printf(&name, " at %gx%g", json_number(params, "width"), json_number(params, "height"));
    return text_take(&name);
}

static bool is_fixed(const char *variant) {
    return variant_named(variant) < VARIANT_HYBRID;
}

static Standings standings_of(Records *records) {
    Standings standings = {0};
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        if (record_static(record))
            continue;
        SCOPED_FREE char *name = contest_name(record);
        const char *variant = json_text(record, "variant");
        const cJSON *metrics = json_get(record, "metrics");
        league_add(&standings.times, name, variant, json_number(record, "value"));
        if (is_fixed(variant))
            league_add(&standings.times, name, BEST_FIXED, json_number(record, "value"));
        size_t contest = (size_t)names_find(&standings.times.contests, name);
        if (contest == standings.winners.count) {
            strings_add(&standings.winners, "-");
            *PUSH(standings.tuning_s, standings.tuning_count) = NAN;
        }
        standings.tuning_s[contest] = fmax(standings.tuning_s[contest], json_number(metrics, "tuning_s"));
        if (equal(variant, "hybrid") && record_ok(record)) {
            free(standings.winners.items[contest]);
            standings.winners.items[contest] = mapping_summary(json_get(metrics, "mapping"));
        }
    }
    return standings;
}

static void tabulate_resources(Records *records, Report *report) {
    static const char *const fields[] = {"registers", "shared_bytes", "local_bytes", "resident_blocks"};
    Table *table = report_table(report, "Resources of each kernel (static: from the compiler, with no run)");
    TABLE_COLUMNS(table, ALIGN_LEFT, "pipeline", "model", "stages");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        table_column(table, ALIGN_RIGHT, "%s", fields[i]);
    for (const cJSON *record, *stage; (record = records_next(records));) {
        Variant variant = variant_named(json_text(record, "variant"));
        bool one_kernel = variant == VARIANT_RTC || variant == VARIANT_MEGAKERNEL;
        if (!record_static(record) || variant > VARIANT_HYBRID)
            continue;
        cJSON_ArrayForEach (stage, json_get(json_get(record, "metrics"), "stages")) {
            TABLE_ROW(table, json_text(record, "benchmark"), json_text(record, "variant"),
                      one_kernel ? "all" : json_text(stage, "name"));
            for (size_t i = 0; i < COUNT_OF(fields); i++)
                table_number(table, json_number(stage, fields[i]), 0);
            if (one_kernel)
                break;
        }
    }
}

static void tabulate_times(const League *times, Report *report) {
    Table *table = report_table(report, "Time of one run, in us");
    table_column(table, ALIGN_LEFT, "model");
    for (size_t contest = 0; contest < times->contests.list.count; contest++)
        table_column(table, ALIGN_RIGHT, "%s", times->contests.list.items[contest]);
    for (Variant variant = 0; variant < VARIANT_COUNT; variant++) {
        if (!league_entered(times, variants[variant].name))
            continue;
        TABLE_ROW(table, variants[variant].name);
        for (size_t contest = 0; contest < times->contests.list.count; contest++)
            table_number(table, league_value(times, contest, variants[variant].name), 1);
    }
}

void pipeline_tabulate(Records *records, Report *report) {
    tabulate_resources(records, report);
    SCOPED(standings_free) Standings standings = standings_of(records);
    tabulate_times(&standings.times, report);
}

typedef struct {
    const char *title, *entrant, *baseline;
} Comparison;

static const Comparison comparisons[] = {
    {"over kbk", "hybrid", "kbk"},
    {"over kbk-graph", "hybrid", "kbk-graph"},
    {"over megakernel", "hybrid", "megakernel"},
    {"over best fixed", "hybrid", BEST_FIXED},
    {"online on over off", "online-on", "online-off"},
};

static void summarise_speedups(const League *times, Report *report) {
    Table *table = report_table(report, "Speed-up of hybrid, and of online adaptation");
    table_column(table, ALIGN_LEFT, "pipeline");
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        table_column(table, ALIGN_RIGHT, "%s", comparisons[i].title);
    for (size_t contest = 0; contest < times->contests.list.count; contest++) {
        TABLE_ROW(table, times->contests.list.items[contest]);
        for (const Comparison *c = comparisons; c < comparisons + COUNT_OF(comparisons); c++)
            table_number(table, league_value(times, contest, c->baseline) / league_value(times, contest, c->entrant),
                         2);
    }
    if (times->contests.list.count < 2)
        return;
    TABLE_ROW(table, "geomean");
    for (const Comparison *c = comparisons; c < comparisons + COUNT_OF(comparisons); c++) {
        Speedup speedup = league_speedup(times, c->entrant, c->baseline);
        if (speedup.counted && speedup.left_out)
            table_cell(table, "%.2f (of %zu)", speedup.geomean, speedup.counted);
        else
            table_number(table, speedup.geomean, 2);
    }
}

void pipeline_summarise(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_of(records);
    const League *times = &standings.times;
    size_t comparable = 0;
    for (const Comparison *c = comparisons; c < comparisons + COUNT_OF(comparisons); c++)
        comparable += league_speedup(times, c->entrant, c->baseline).counted;
    if (comparable)
        summarise_speedups(times, report);
    Table *table = report_table(report, "What the tuner chose");
    TABLE_COLUMNS(table, ALIGN_LEFT, "pipeline", "best fixed model");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "hybrid, us", "tuning, s");
    table_column(table, ALIGN_LEFT, "hybrid's mapping");
    for (size_t contest = 0; contest < times->contests.list.count; contest++) {
        const char *fixed = league_winner(times, contest, is_fixed);
        if (isnan(league_value(times, contest, "hybrid")))
            continue;
        TABLE_ROW(table, times->contests.list.items[contest], fixed ? fixed : "-");
        table_number(table, league_value(times, contest, "hybrid"), 1);
        table_number(table, standings.tuning_s[contest], 1);
        table_cell(table, "%s", standings.winners.items[contest]);
    }
}

// What a megakernel pays for holding every stage.
static void say_registers(Records *records, Report *report) {
    SCOPED(league_free) League registers = {0}; // of each model's leanest kernel
    records_rewind(records);
    for (const cJSON *record, *stage; (record = records_next(records));)
        if (record_static(record))
            cJSON_ArrayForEach (stage, json_get(json_get(record, "metrics"), "stages"))
                league_add(&registers, json_text(record, "benchmark"), json_text(record, "variant"),
                           json_number(stage, "registers"));
    SCOPED(strings_free) Strings parts = {0};
    for (size_t i = 0; i < registers.contests.list.count; i++) {
        double whole = league_value(&registers, i, "megakernel"), leanest = league_value(&registers, i, "kbk");
        if (!isnan(whole + leanest))
            strings_add(&parts, "%s %.0f (%.0f)", registers.contests.list.items[i], whole, leanest);
    }
    SCOPED_FREE char *list = strings_join(&parts, ", ");
    if (parts.count)
        report_text(report, "Registers of the megakernel (and of the leanest stage alone): %s.", list);
}

void pipeline_findings(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_of(records);
    for (const Comparison *c = comparisons; c < comparisons + COUNT_OF(comparisons); c++) {
        Speedup speedup = league_speedup(&standings.times, c->entrant, c->baseline);
        SCOPED_FREE char *claim = speedup_text(speedup, c->entrant, c->baseline);
        if (speedup.counted > 1)
            report_text(report, "%s, from %.2f× to %.2f×.", claim, speedup.lowest, speedup.highest);
        else if (speedup.counted)
            report_text(report, "%s.", claim);
    }
    say_registers(records, report);
}
