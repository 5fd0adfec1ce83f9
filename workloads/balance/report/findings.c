// The sweep in a few sentences: how far the winners are ahead and who they are or, with no GPU, how full the warps are.
#include "workloads/balance/report/groups.h"
#include "workloads/balance/report/summary.h"

#include <math.h>

enum { NAMED_WINNERS = 3 };

static void say_speedup(const Division *division, const char *title, Report *report) {
    const char *baseline = division_baseline(division);
    Speedup best = league_speedup(&division->times, BEST_CSR, baseline);
    Speedup chosen = league_speedup(&division->times, "auto", baseline);
    if (!best.counted || equal(baseline, BEST_CSR))
        return;
    SCOPED_FREE char *basis = speedup_basis(best), *of_auto = xformat(" and auto %.2f×", chosen.geomean);
    report_text(report, "%s: winner %.2f×%s over %s%s.", title, best.geomean,
                chosen.counted == best.counted ? of_auto : "", entrant_label(baseline), basis);
}

static void say_winners(const Divisions *all, Report *report) {
    SCOPED_JSON cJSON *wins = cJSON_CreateObject();
    size_t contests = 0;
    for (size_t i = 0; i < all->titles.list.count; i++)
        for (size_t contest = 0; contest < all->divisions[i].times.contests.list.count; contest++) {
            double us;
            const char *winner = division_winner(&all->divisions[i], contest, false, &us);
            if (winner)
                json_set_integer(wins, winner, json_integer(wins, winner) + 1);
            contests += winner != NULL;
        }
    SCOPED(strings_free) Strings leaders = {0};
    while (wins->child && leaders.count < NAMED_WINNERS) {
        cJSON *most = wins->child, *other;
        cJSON_ArrayForEach (other, wins)
            most = other->valuedouble > most->valuedouble ? other : most;
        strings_add(&leaders, "%s %.0f", most->string, most->valuedouble);
        cJSON_Delete(cJSON_DetachItemViaPointer(wins, most));
    }
    SCOPED_FREE char *list = strings_join(&leaders, ", ");
    if (contests)
        report_text(report, "Most wins on CSR as given, of %zu: %s.", contests, list);
}

// A schedule that is given several settings counts with its best.
static void say_lanes(Records *records, Report *report) {
    static const char IDEAL[] = " every lane";
    SCOPED(league_free) League steps = {0}; // as a multiple of the ideal's
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        const char *variant = json_text(record, "variant");
        double share = json_number(json_get(record, "metrics"), "lane_utilisation");
        if (!record_static(record) || !record_ok(record) || isnan(share))
            continue;
        SCOPED_FREE char *dataset = dataset_key(record);
        league_add(&steps, dataset, IDEAL, 1);
        league_add(&steps, dataset, variant, 1 / share);
    }
    const char *worst = NULL, *best = NULL;
    Speedup low = {.geomean = INFINITY}, high = {0};
    for (size_t i = 0; i < steps.entrants.list.count; i++) {
        const char *variant = steps.entrants.list.items[i];
        if (equal(variant, IDEAL))
            continue;
        Speedup share = league_speedup(&steps, variant, IDEAL);
        if (share.geomean < low.geomean) {
            worst = variant;
            low = share;
        }
        if (share.geomean > high.geomean) {
            best = variant;
            high = share;
        }
    }
    if (!worst || !best)
        return;
    SCOPED(text_free) Text line = {0};
    text_printf(&line, "%s keeps %.0f%% of its lanes busy", worst, 100 * low.geomean);
    if (best != worst)
        text_printf(&line, ", and %s %.0f%%", best, 100 * high.geomean);
    SCOPED_FREE char *basis = speedup_basis(low);
    report_text(report, "%s%s.", line.data, basis);
    if (low.counted > 1)
        report_text(report, "On its worst dataset, %s keeps %.1f%% busy.", worst, 100 * low.lowest);
}

void sweep_findings(Records *records, Report *report) {
    SCOPED(divisions_free) Divisions all = divisions_read(records);
    for (size_t i = 0; i < all.titles.list.count; i++)
        say_speedup(&all.divisions[i], all.titles.list.items[i], report);
    say_winners(&all, report);
    say_lanes(records, report);
}
