#include "workloads/nested/summary.h"

#include "record/record.h"
#include "report/speedup.h"
#include "workloads/nested/modes.h"
#include "workloads/nested/table_check.h"

#include <math.h>

#define BEST_CDP "best CDP"

// A mode with several thresholds enters with its fastest.
typedef struct {
    League times, registers;    // by application and input
    League costs, waits, calls; // by the children of launch-cost
} Standings;

static void standings_free(Standings *standings) {
    league_free(&standings->times);
    league_free(&standings->registers);
    league_free(&standings->costs);
    league_free(&standings->waits);
    league_free(&standings->calls);
}

// "bfs rmat", and any parameter that makes it another scenario.
static char *contest_name(const cJSON *record) {
    const cJSON *params = json_get(record, "params");
    Text name = {0};
    text_printf(&name, "%s %s", json_text(record, "benchmark"), json_text(record, "input"));
    if (json_get(params, "scale") && json_number(params, "scale") != 1)
        text_printf(&name, " scale=%g", json_number(params, "scale"));
    if (json_get(params, "share"))
        text_printf(&name, " share=%g", json_number(params, "share"));
    return text_take(&name);
}

static bool is_launch_cost(const cJSON *record) {
    return equal(json_text(record, "benchmark"), launch_cost_application.name);
}

static Standings standings_of(Records *records) {
    Standings standings = {0};
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        const char *variant = json_text(record, "variant");
        const cJSON *metrics = json_get(record, "metrics");
        const Mode *mode = mode_named(variant);
        double us = json_number(record, "value");
        SCOPED_FREE char *name = contest_name(record);
        if (record_static(record)) {
            league_add(&standings.registers, name, variant, json_number(metrics, "registers"));
        } else if (is_launch_cost(record)) {
            SCOPED_FREE char *children = record_value_text(json_get(json_get(record, "params"), "children"));
            league_add(&standings.costs, children, variant, us);
            league_add(&standings.waits, children, variant, json_number(metrics, "mean_wait_us"));
            league_add(&standings.calls, children, variant, json_number(metrics, "call_cycles"));
        } else if (!equal(json_text(record, "benchmark"), TABLE_CHECK)) {
            league_add(&standings.times, name, variant, us);
            if (mode && mode->family == FAMILY_CDP)
                league_add(&standings.times, name, BEST_CDP, us);
        }
    }
    return standings;
}

static void table_of_modes(Table *table, const League *league, const char *heading, int decimals) {
    table_column(table, ALIGN_LEFT, "%s", heading);
    for (const Mode *mode = modes; mode->name; mode++)
        if (league_entered(league, mode->name))
            table_column(table, ALIGN_RIGHT, "%s", mode->name);
    for (size_t i = 0; i < league->contests.list.count; i++) {
        TABLE_ROW(table, league->contests.list.items[i]);
        for (const Mode *mode = modes; mode->name; mode++)
            if (league_entered(league, mode->name))
                table_number(table, league_value(league, i, mode->name), decimals);
    }
}

static void tabulate_cases(Records *records, Report *report) {
    static const struct {
        const char *heading, *metric;
        int decimals;
    } columns[] = {
        {"launches", "launches", 0},    {"mean child", "mean_child_size", 0},       {"lanes", "lane_utilisation", 2},
        {"wait µs", "mean_wait_us", 1}, {"pending bytes", "peak_pending_bytes", 0},
    };
    Table *table = report_table(report, "Each mode at its threshold");
    TABLE_COLUMNS(table, ALIGN_LEFT, "case", "mode");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "threshold", "µs");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_column(table, ALIGN_RIGHT, "%s", columns[i].heading);
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        if (!record_ok(record) || record_static(record) || is_launch_cost(record))
            continue;
        const cJSON *metrics = json_get(record, "metrics");
        SCOPED_FREE char *name = contest_name(record);
        SCOPED_FREE char *threshold = record_value_text(json_get(metrics, "threshold"));
        TABLE_ROW(table, name, json_text(record, "variant"), threshold);
        table_number(table, json_number(record, "value"), 1);
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            table_number(table, json_number(metrics, columns[i].metric), columns[i].decimals);
    }
}

void nested_tabulate(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_of(records);
    table_of_modes(report_table(report, "Registers of each mode's first kernel (static: nothing was run)"),
                   &standings.registers, "case", 0);
    tabulate_cases(records, report);
}

typedef struct {
    double fixed, slope;
} Fit;

// A straight line through the points with at most `most_children`. It minimises relative errors, since they may span
// five decades. NaN with under two points.
static Fit fit_line(const League *league, const char *mode, double most_children) {
    double w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0;
    int points = 0;
    for (size_t i = 0; i < league->contests.list.count; i++) {
        double x = strtod(league->contests.list.items[i], NULL), y = league_value(league, i, mode);
        if (!(y > 0) || x > most_children)
            continue;
        double weight = 1 / (y * y);
        w += weight;
        wx += weight * x;
        wy += weight * y;
        wxx += weight * x * x;
        wxy += weight * x * y;
        points++;
    }
    double slope = points < 2 ? NAN : (w * wxy - wx * wy) / (w * wxx - wx * wx);
    return (Fit){(wy - slope * wx) / w, slope};
}

static double value_at(const League *league, const char *contest, const char *mode) {
    ptrdiff_t index = names_find(&league->contests, contest);
    return index < 0 ? NAN : league_value(league, (size_t)index, mode);
}

static void summarise_fits(const Standings *standings, Report *report) {
    Table *table =
        report_table(report, "Launch cost: fits of the whole time and of one warp's call, and a lone child's "
                             "delay to its first instruction");
    TABLE_COLUMNS(table, ALIGN_LEFT, "mode");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "fixed µs", "ns a child", "call cycles", "cycles a lane", "delay µs");
    for (const Mode *mode = modes; mode->name; mode++) {
        Fit whole = fit_line(&standings->costs, mode->name, INFINITY);
        Fit call = fit_line(&standings->calls, mode->name, WARP_THREADS);
        if (isnan(whole.slope))
            continue;
        TABLE_ROW(table, mode->name);
        table_number(table, whole.fixed, 1);
        table_number(table, 1e3 * whole.slope, 2);
        table_number(table, call.fixed, 0);
        table_number(table, call.slope, 1);
        table_number(table, value_at(&standings->waits, "1", mode->name), 2);
    }
}

static void say_launch_cost(const League *costs, Report *report) {
    const char *most = NULL;
    for (size_t i = 0; i < costs->contests.list.count; i++)
        if (!most || strtod(costs->contests.list.items[i], NULL) > strtod(most, NULL))
            most = costs->contests.list.items[i];
    if (!most)
        return;
    double dtbl = value_at(costs, most, "dtbl"), cdp = value_at(costs, most, "cdp"),
           ideal = value_at(costs, most, "ideal");
    if (!isnan(dtbl + cdp + ideal))
        report_text(report, "At %s one-block children, dtbl is %.1f× as fast as cdp and takes %.2f× the time of ideal.",
                    most, cdp / dtbl, dtbl / ideal);
}

static const char *const BASELINES[] = {"flat", "flat-warp", BEST_CDP, "ideal"};

static void say_speedup(const League *times, const char *baseline, bool name_losses, Report *report) {
    Speedup speedup = league_speedup(times, "dtbl", baseline);
    if (!speedup.counted)
        return;
    SCOPED(text_free) Text text = {0};
    SCOPED_FREE char *claim = speedup_text(speedup, "dtbl", baseline);
    text_printf(&text, "%s and loses %zu", claim, speedup.losses);
    const char *separator = ": ";
    for (size_t i = 0; name_losses && i < times->contests.list.count; i++)
        if (league_value(times, i, baseline) < league_value(times, i, "dtbl")) {
            text_printf(&text, "%s%s", separator, times->contests.list.items[i]);
            separator = ", ";
        }
    report_text(report, "%s.", text.data);
}

static void summarise_speedups(const League *times, Report *report) {
    Table *table = report_table(report, "Speed-up of dtbl over");
    TABLE_COLUMNS(table, ALIGN_LEFT, "case");
    for (size_t j = 0; j < COUNT_OF(BASELINES); j++)
        table_column(table, ALIGN_RIGHT, "%s", BASELINES[j]);
    bool comparable = league_entered(times, "dtbl") && times->entrants.list.count > 1;
    for (size_t i = 0; comparable && i < times->contests.list.count; i++) {
        TABLE_ROW(table, times->contests.list.items[i]);
        for (size_t j = 0; j < COUNT_OF(BASELINES); j++)
            table_number(table, league_value(times, i, BASELINES[j]) / league_value(times, i, "dtbl"), 2);
    }
    for (size_t j = 0; j < COUNT_OF(BASELINES); j++)
        say_speedup(times, BASELINES[j], !equal(BASELINES[j], "ideal"), report);
}

void nested_summarise(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_of(records);
    table_of_modes(report_table(report, "Applications, µs"), &standings.times, "case", 0);
    summarise_speedups(&standings.times, report);
    table_of_modes(report_table(report, "Launch cost, µs"), &standings.costs, "children", 1);
    summarise_fits(&standings, report);
    say_launch_cost(&standings.costs, report);
}

void nested_findings(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_of(records);
    say_launch_cost(&standings.costs, report);
    for (size_t i = 0; i + 1 < COUNT_OF(BASELINES); i++)
        say_speedup(&standings.times, BASELINES[i], false, report);
    if (standings.registers.contests.list.count)
        report_text(report, "%zu cases were compiled for each mode. Their times need a GPU.",
                    standings.registers.contests.list.count);
}
