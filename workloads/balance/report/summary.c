#include "workloads/balance/report/summary.h"

#include "workloads/balance/report/groups.h"

#include <math.h>

enum { MAX_LISTED_DATASETS = 40, MAX_TABULATED_DATASETS = 12 };

static void list_winners(const Division *division, const char *title, Report *report) {
    const League *times = &division->times;
    const char *baseline = division_baseline(division);
    bool layouts = division->prepared.list.count > 0;
    Table *table = report_table(report, "Winners: %s", title);
    table_column(table, ALIGN_LEFT, "dataset");
    table_column(table, ALIGN_RIGHT, "%s µs", entrant_label(baseline));
    for (int any_layout = 0; any_layout <= layouts; any_layout++) {
        table_column(table, ALIGN_LEFT, any_layout ? "any layout" : "CSR as given");
        TABLE_COLUMNS(table, ALIGN_RIGHT, "µs", "speed-up");
    }
    for (size_t contest = 0; contest < times->contests.list.count; contest++) {
        const char *name = times->contests.list.items[contest];
        double baseline_us = league_value(times, contest, baseline), us;
        table_row(table);
        table_cell(table, "%.*s", (int)(strrchr(name, '\n') - name), name);
        table_number(table, baseline_us, 2);
        for (int any_layout = 0; any_layout <= layouts; any_layout++) {
            const char *winner = division_winner(division, contest, any_layout, &us);
            table_cell(table, "%s", winner ? winner : "-");
            table_number(table, us, 2);
            table_number(table, baseline_us / us, 2);
        }
    }
}

static bool is_csr_variant(const Division *division, const char *entrant) {
    return entrant[0] != ' ' && names_find(&division->prepared, entrant) < 0;
}

// The datasets that every variant on CSR finished, leaving aside variants that finished none, so that the geomeans of
// one table are over the same datasets.
static League common_datasets(const Division *division) {
    const League *times = &division->times;
    const Strings *entrants = &times->entrants.list;
    SCOPED_FREE bool *required = xcalloc(entrants->count, sizeof *required);
    for (size_t i = 0; i < entrants->count; i++)
        required[i] = is_csr_variant(division, entrants->items[i]) &&
                      league_speedup(times, entrants->items[i], entrants->items[i]).counted;
    League common = {0};
    for (size_t contest = 0; contest < times->contests.list.count; contest++) {
        bool complete = true;
        for (size_t i = 0; i < entrants->count; i++)
            complete &= !required[i] || !isnan(league_value(times, contest, entrants->items[i]));
        for (size_t i = 0; i < entrants->count; i++)
            league_add(&common, times->contests.list.items[contest], entrants->items[i],
                       complete ? league_value(times, contest, entrants->items[i]) : NAN);
    }
    return common;
}

static size_t count_wins(const Division *division, const League *common, const char *variant) {
    size_t wins = 0;
    for (size_t contest = 0; contest < common->contests.list.count; contest++) {
        double us;
        const char *winner = division_winner(division, contest, !is_csr_variant(division, variant), &us);
        wins += winner && equal(winner, variant) && !isnan(league_value(common, contest, variant));
    }
    return wins;
}

static void list_geomeans(const Division *division, const char *title, Report *report) {
    SCOPED(league_free) League common = common_datasets(division);
    const char *baseline = division_baseline(division);
    Table *table = report_table(report, "Speed-up over %s: %s", entrant_label(baseline), title);
    table_column(table, ALIGN_LEFT, "variant");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "geomean", "lowest", "highest", "of winner", "wins", "datasets", "left out");
    // Schedules, then prepared layouts, then the winners.
    for (int part = 0; part < 3; part++)
        for (size_t i = 0; i < common.entrants.list.count; i++) {
            const char *entrant = common.entrants.list.items[i];
            if (equal(entrant, CUSPARSE) || part != (entrant[0] == ' ' ? 2 : !is_csr_variant(division, entrant)))
                continue;
            Speedup speedup = league_speedup(&common, entrant, baseline);
            table_row(table);
            table_cell(table, "%s%s", entrant_label(entrant), part == 1 ? " (prepared)" : "");
            table_number(table, speedup.geomean, 3);
            table_number(table, speedup.lowest, 2);
            table_number(table, speedup.highest, 2);
            table_number(table, league_speedup(&common, entrant, BEST_CSR).geomean, 3);
            table_number(table, entrant_competes(entrant) ? (double)count_wins(division, &common, entrant) : NAN, 0);
            table_number(table, (double)speedup.counted, 0);
            table_number(table, (double)speedup.left_out, 0);
        }
}

void sweep_summarise(Records *records, Report *report) {
    SCOPED(divisions_free) Divisions all = divisions_read(records);
    for (size_t i = 0; i < all.titles.list.count; i++) {
        const Division *division = &all.divisions[i];
        const char *title = all.titles.list.items[i];
        size_t datasets = division->times.contests.list.count;
        if (!league_speedup(&division->times, BEST_CSR, BEST_CSR).counted &&
            !league_speedup(&division->times, division_baseline(division), division_baseline(division)).counted) {
            report_text(report, "%s: no schedule finished on %zu dataset%s.", title, datasets,
                        datasets == 1 ? "" : "s");
            continue;
        }
        if (datasets <= MAX_LISTED_DATASETS)
            list_winners(division, title, report);
        list_geomeans(division, title, report);
    }
}

static char *settings_of(const cJSON *record) {
    const cJSON *params = json_get(record, "params"), *metrics = json_get(record, "metrics");
    Text text = {0};
    text_append(&text, json_text(metrics, "schedule"));
    if (json_get(metrics, "items"))
        text_printf(&text, "%s%g×%g", text.length ? " " : "", json_number(metrics, "block"),
                    json_number(metrics, "items"));
    if (json_get(metrics, "group"))
        text_printf(&text, " group %g", json_number(metrics, "group"));
    if (json_integer(params, "regs"))
        text_printf(&text, " cap %g %s", json_number(params, "regs"), json_text(params, "spill"));
    return text_take(&text);
}

static Table *start_table(const char *title, bool is_static, Report *report) {
    Table *table = report_table(report, "%s%s", title, is_static ? " (static)" : "");
    TABLE_COLUMNS(table, ALIGN_LEFT, "variant", "threads×items");
    if (!is_static)
        TABLE_COLUMNS(table, ALIGN_RIGHT, "µs", "set-up µs");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "lanes", "imbalance", "regs", "spill B", "occupancy");
    return table;
}

static void add_row(Table *table, const cJSON *record) {
    const cJSON *metrics = json_get(record, "metrics");
    SCOPED_FREE char *settings = settings_of(record);
    table_row(table);
    table_cell(table, "%s%s", json_text(record, "variant"), json_flag(metrics, "winner") ? " *" : "");
    table_cell(table, "%s", record_ok(record) ? settings : json_text(record, "status"));
    if (!record_static(record)) {
        table_number(table, json_number(record, "value"), 2);
        table_number(table, json_number(metrics, "setup_us"), 0);
    }
    table_number(table, json_number(metrics, "lane_utilisation"), 2);
    table_number(table, json_number(metrics, "imbalance"), 1);
    table_number(table, json_number(metrics, "registers"), 0);
    table_number(table, json_number(metrics, "spill_bytes"), 0);
    table_number(table, json_number(metrics, "occupancy"), 2);
}

void sweep_tabulate(Records *records, Report *report) {
    SCOPED(names_free) Names datasets = {0}, keys = {0};
    SCOPED_FREE Table **tables = NULL;
    for (const cJSON *record; (record = records_next(records));) {
        if (record_failed(record) && !*json_text(record, "input_hash")) // it was never read, as the reasons will say
            continue;
        SCOPED_FREE char *dataset = dataset_key(record);
        if (names_find(&datasets, dataset) < 0 && datasets.list.count == MAX_TABULATED_DATASETS) {
            report_text(report, "These are the first %d datasets. `--format csv` lists every case.",
                        MAX_TABULATED_DATASETS);
            return;
        }
        SCOPED(text_free) Text title = {0};
        text_printf(&title, "%s: ", json_text(record, "input"));
        append_problem(&title, record);
        SCOPED_FREE char *key = xformat("%zu %s %s %s", names_add(&datasets, dataset), json_text(record, "gpu"),
                                        json_text(record, "source"), title.data);
        size_t count = keys.list.count, index = names_add(&keys, key);
        if (index == count)
            *PUSH(tables, count) = start_table(title.data, record_static(record), report);
        add_row(tables[index], record);
    }
}
