#include "workloads/spill/report/tables.h"

#include "report/speedup.h"
#include "workloads/spill/report/advice.h"
#include "workloads/spill/variants.h"

#include <math.h>

static void metric_cell(Table *table, const cJSON *record, const char *key) {
    table_number(table, json_number(metrics_of(record), key), 0);
}

static void occupancy_cell(Table *table, const cJSON *record) {
    table_number(table, 100 * json_number(metrics_of(record), "occupancy"), 0);
}

static void tabulate_kernel(const Standing *standing, Report *report) {
    bool timed = !record_static(standing->records->child);
    Table *table = report_table(report, "%s", standing->name);
    table_column(table, ALIGN_LEFT, "variant");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "cap", "registers", "local B", "shared B", "occupancy %", "predicted rank");
    if (timed)
        TABLE_COLUMNS(table, ALIGN_RIGHT, "us", "speed-up");
    const cJSON *record;
    cJSON_ArrayForEach (record, standing->records) {
        const char *without = param_text(record, "without");
        ShortText label = variant_label(record);
        table_row(table);
        table_cell(table, "%.*s%s%s", (int)strcspn(label.text, ","), label.text, *without ? " without " : "", without);
        table_number(table, record_cap(record) ? (double)record_cap(record) : NAN, 0);
        if (!record_ok(record)) {
            table_cell(table, "%s", json_text(record, "status"));
            continue;
        }
        metric_cell(table, record, "registers");
        metric_cell(table, record, "local_bytes");
        metric_cell(table, record, "shared_bytes");
        occupancy_cell(table, record);
        metric_cell(table, record, "predicted_rank");
        if (timed) {
            table_number(table, json_number(record, "value"), 2);
            table_number(table, gain_over(record, standing->plain), 3);
        }
    }
}

void spill_tabulate(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_read(records);
    for (size_t i = 0; i < standings.count; i++)
        if (standings.kernels[i].plain || cJSON_GetArraySize(standings.kernels[i].records) > 1)
            tabulate_kernel(&standings.kernels[i], report);
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));)
        if (record_ok(record) && json_get(metrics_of(record), "written"))
            report_text(report, "Wrote %s for the kernel %s. Set its sizes and values, then give it to gpuchar spill.",
                        json_text(metrics_of(record), "written"), json_text(metrics_of(record), "entry"));
}

// The figures of a whole run.
typedef struct {
    League times; // the kernels' default, best and pick, and the best of each kind
    size_t kernels, stepped, reached, clear_wins, identical, tolerated, wrong;
    Strings unlimited, unreached;
    const char *unranked; // why, for the first kernel that has no prediction
    bool small;
} Totals;

static void totals_free(Totals *totals) {
    league_free(&totals->times);
    strings_free(&totals->unlimited);
    strings_free(&totals->unreached);
}

static void count_checks(Totals *totals, const Standing *standing) {
    bool tried = false, reached = false;
    const cJSON *record;
    cJSON_ArrayForEach (record, standing->records) {
        const cJSON *metrics = metrics_of(record);
        if (record == standing->plain)
            continue;
        totals->wrong += equal(json_text(record, "status"), "wrong");
        if (record_ok(record) && json_get(metrics, "bit_identical"))
            *(json_flag(metrics, "bit_identical") ? &totals->identical : &totals->tolerated) += 1;
        if (!equal(json_text(record, "variant"), "demote") || json_integer(metrics, "step") != 1)
            continue;
        tried = true;
        reached |= record_ok(record) && json_integer(metrics, "blocks") >= json_integer(metrics, "target_blocks") &&
                   json_integer(metrics, "local_bytes") <= json_integer(metrics_of(standing->plain), "local_bytes");
    }
    totals->stepped += tried;
    totals->reached += reached;
    if (tried && !reached)
        strings_add(&totals->unreached, "%s", standing->name);
}

static void add_times(Totals *totals, const Standing *standing, const char *contest) {
    const cJSON *best = standing_best(standing, NULL);
    league_add(&totals->times, contest, "best", json_number(best, "value"));
    league_add(&totals->times, contest, "pick", json_number(standing_pick(standing), "value"));
    for (VariantKind kind = 0; kind < VARIANT_KINDS; kind++)
        league_add(&totals->times, contest, variant_kind_names[kind],
                   json_number(standing_best(standing, variant_kind_names[kind]), "value"));
    if (equal(json_text(metrics_of(standing->plain), "limited_by"), "registers"))
        league_add(&totals->times, contest, "best where limited", json_number(best, "value"));
    totals->clear_wins += clearly_faster(best, standing->plain);
}

static Totals totals_of(const Standings *standings) {
    Totals totals = {0};
    for (size_t i = 0; i < standings->count; i++) {
        const Standing *standing = &standings->kernels[i];
        if (!standing->plain)
            continue;
        const cJSON *metrics = metrics_of(standing->plain);
        SCOPED_FREE char *contest = xformat("%zu", i);
        totals.kernels++;
        totals.small |= !standing->users && ends_with(json_text(standing->plain, "input"), "-small");
        if (!totals.unranked && json_get(metrics, "unranked"))
            totals.unranked = json_text(metrics, "unranked");
        if (!equal(json_text(metrics, "limited_by"), "registers"))
            strings_add(&totals.unlimited, "%s (%s)", standing->name, json_text(metrics, "limited_by"));
        count_checks(&totals, standing);
        add_times(&totals, standing, contest);
    }
    return totals;
}

static void kernel_table(const Standings *standings, bool timed, Report *report) {
    Table *table = report_table(report, timed ? "Speed-up over the default build" : "The predictor's picks");
    table_column(table, ALIGN_LEFT, "kernel");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "registers", "occupancy %");
    if (timed) {
        table_column(table, ALIGN_RIGHT, "us");
        for (VariantKind kind = VARIANT_LOCAL; kind < VARIANT_KINDS; kind++)
            table_column(table, ALIGN_RIGHT, "%s", variant_kind_names[kind]);
        table_column(table, ALIGN_LEFT, "best, cap");
    }
    table_column(table, ALIGN_LEFT, "pick, cap");
    table_column(table, ALIGN_RIGHT, timed ? "pick" : "its occupancy %%");
    for (size_t i = 0; i < standings->count; i++) {
        const Standing *standing = &standings->kernels[i];
        const cJSON *plain = standing->plain, *pick = standing_pick(standing);
        if (!plain)
            continue;
        TABLE_ROW(table, standing->name);
        metric_cell(table, plain, "registers");
        occupancy_cell(table, plain);
        if (timed) {
            table_number(table, json_number(plain, "value"), 1);
            for (VariantKind kind = VARIANT_LOCAL; kind < VARIANT_KINDS; kind++)
                table_number(table, gain_over(standing_best(standing, variant_kind_names[kind]), plain), 3);
            table_cell(table, "%s", variant_label(standing_best(standing, NULL)).text);
        }
        table_cell(table, "%s", variant_label(pick).text);
        if (timed)
            table_number(table, gain_over(pick, plain), 3);
        else
            occupancy_cell(table, pick);
    }
}

static Table *speedup_table(Report *report, const char *title, const char *counted) {
    Table *table = report_table(report, "%s", title);
    table_column(table, ALIGN_LEFT, "speed-up of");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "geomean", "lowest", "highest", counted);
    return table;
}

static void speedup_row(Table *table, const char *label, Speedup speedup) {
    if (!speedup.counted)
        return;
    TABLE_ROW(table, label);
    table_number(table, speedup.geomean, 3);
    table_number(table, speedup.lowest, 3);
    table_number(table, speedup.highest, 3);
    table_cell(table, "%zu", speedup.counted);
}

static void geomean_table(const Totals *totals, Report *report) {
    static const char *const rows[][3] = {
        {"the best variant over the default", "best", "default"},
        {"the same, where registers limit occupancy", "best where limited", "default"},
        {"the best local over the default", "local", "default"},
        {"the best pragma over the default", "pragma", "default"},
        {"the best demote over the default", "demote", "default"},
        {"the best demote over the best local", "demote", "local"},
        {"the best demote over the best pragma", "demote", "pragma"},
        {"the predictor's pick over the default", "pick", "default"},
        {"the predictor's pick over the best variant", "pick", "best"},
    };
    Table *table = speedup_table(
        report, "Across kernels (each best is chosen on one set of samples, and timed on another)", "kernels");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        speedup_row(table, rows[i][0], league_speedup(&totals->times, rows[i][1], rows[i][2]));
}

// Compares the demote builds of one kernel and cap: the strategies, and each clean-up with its absence.
static void pass_table(const Standings *standings, Report *report) {
    SCOPED(league_free) League strategies = {0}, clean_ups = {0};
    for (size_t i = 0; i < standings->count; i++) {
        const cJSON *record;
        cJSON_ArrayForEach (record, standings->kernels[i].records) {
            const char *strategy = param_text(record, "strategy"), *without = param_text(record, "without");
            SCOPED_FREE char *cap = xformat("%zu %d", i, record_cap(record)), *build = xformat("%s %s", cap, strategy);
            if (!equal(json_text(record, "variant"), "demote"))
                continue;
            league_add(&clean_ups, build, *without ? without : "all", json_number(record, "value"));
            if (!*without)
                league_add(&strategies, cap, strategy, json_number(record, "value"));
        }
    }
    Table *table = speedup_table(report, "Within demote, at the same cap", "pairs");
    speedup_row(table, "cfg over static", league_speedup(&strategies, "cfg", "static"));
    speedup_row(table, "conflict over static", league_speedup(&strategies, "conflict", "static"));
    speedup_row(table, "removing redundant loads", league_speedup(&clean_ups, "all", "loads"));
    speedup_row(table, "removing redundant stores", league_speedup(&clean_ups, "all", "stores"));
    speedup_row(table, "hoisting loads", league_speedup(&clean_ups, "all", "hoisting"));
}

static void report_checks(const Totals *totals, Report *report) {
    SCOPED(text_free) Text text = {0};
    SCOPED_FREE char *unlimited = strings_join(&totals->unlimited, ", "),
                     *missed = strings_join(&totals->unreached, ", ");
    size_t checked = totals->identical + totals->tolerated + totals->wrong;
    if (checked)
        text_printf(&text, "%zu of %zu variants wrote the same bits as the default build. ", totals->identical,
                    checked);
    if (totals->tolerated)
        text_printf(&text, "%zu more were within the tolerance. ", totals->tolerated);
    if (totals->stepped)
        text_printf(&text,
                    "demote reached the next occupancy step with no more local memory on %zu of %zu kernels%s%s. ",
                    totals->reached, totals->stepped, *missed ? ", but not on " : "", missed);
    if (*unlimited)
        text_printf(&text, "Registers do not limit the occupancy of %s. ", unlimited);
    if (totals->unranked)
        text_printf(&text, "The predictor could not run: %s ", totals->unranked);
    if (text.length)
        report_text(report, "%.*s", (int)text.length - 1, text.data);
}

static const char SMALL_INPUTS[] =
    "Small inputs do not fill the GPU: they check the builds, and their times say little.";

static void report_emitted(const Standing *standing, Report *report) {
    const cJSON *record;
    cJSON_ArrayForEach (record, standing->records)
        if (json_get(metrics_of(record), "emitted"))
            report_text(report, "Wrote the %s build (%s) to %s.ptx, .cubin and .json.%s",
                        record_static(record) ? "predicted best" : "fastest", variant_label(record).text,
                        json_text(metrics_of(record), "emitted"),
                        record_ok(record) ? "" : " It then failed, so do not use it.");
}

void spill_summarise(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_read(records);
    SCOPED(totals_free) Totals totals = totals_of(&standings);
    bool timed = league_speedup(&totals.times, "best", "default").counted > 0;
    if (totals.kernels > 1)
        kernel_table(&standings, timed, report);
    if (totals.kernels > 1 && timed)
        geomean_table(&totals, report);
    pass_table(&standings, report);
    report_checks(&totals, report);
    if (timed && totals.small)
        report_text(report, SMALL_INPUTS);
    for (size_t i = 0; i < standings.count; i++) {
        if (standings.kernels[i].users && standings.kernels[i].plain)
            spill_advise(&standings.kernels[i], report);
        report_emitted(&standings.kernels[i], report);
    }
}

static void say_picks(const Standings *standings, Report *report) {
    SCOPED(strings_free) Strings capped = {0};
    bool ranked = false;
    for (size_t i = 0; i < standings->count; i++) {
        const cJSON *pick = standing_pick(&standings->kernels[i]);
        ranked |= pick != NULL;
        if (record_cap(pick))
            strings_add(&capped, "%s at %d", json_text(pick, "benchmark"), record_cap(pick));
    }
    SCOPED_FREE char *list = strings_join(&capped, ", ");
    if (capped.count)
        report_text(report, "The predictor would cap the registers of %s.", list);
    else if (ranked)
        report_text(report, "The predictor would cap no kernel's registers.");
}

static void say_gains(const Totals *totals, Speedup best, Report *report) {
    Speedup pick = league_speedup(&totals->times, "pick", "best");
    Speedup pragma = league_speedup(&totals->times, "demote", "pragma");
    SCOPED_FREE char *overall = speedup_text(best, "The best build", "the default");
    SCOPED_FREE char *demotion = speedup_text(pragma, "Demotion", "enable_smem_spilling");
    if (totals->clear_wins)
        report_text(report, "%s; %zu gain%s, by up to %.2f×.", overall, totals->clear_wins,
                    totals->clear_wins == 1 ? "s" : "", best.highest);
    else
        report_text(report, "%s; none gains beyond the noise.", overall);
    if (pragma.counted)
        report_text(report, "%s.", demotion);
    if (pick.counted)
        report_text(report, "The predictor's pick reaches %.1f%% of the best build's speed.", 100 * pick.geomean);
}

void spill_findings(Records *records, Report *report) {
    SCOPED(standings_free) Standings standings = standings_read(records);
    SCOPED(totals_free) Totals totals = totals_of(&standings);
    if (!totals.kernels)
        return;
    SCOPED_FREE char *raised = xformat("; demotion raises it on %zu", totals.reached);
    report_text(report, "Registers limit the occupancy of %zu of %zu kernel%s%s.",
                totals.kernels - totals.unlimited.count, totals.kernels, totals.kernels == 1 ? "" : "s",
                totals.stepped ? raised : "");
    Speedup best = league_speedup(&totals.times, "best", "default");
    if (!best.counted)
        say_picks(&standings, report);
    else if (totals.small)
        report_text(report, SMALL_INPUTS);
    else
        say_gains(&totals, best, report);
}
