// The sweep in a few sentences: how far the winners are ahead and who they are or, with no GPU, how full the warps are.
#include "workloads/balance/report/groups.h"
#include "workloads/balance/report/summary.h"
#include "workloads/balance/report/traversals.h"

#include <math.h>

enum { NAMED_WINNERS = 3 };

static void say_speedup(const Group *group, const char *title, Report *report) {
    static const char *const columns[] = {"auto", "auto-prepared", BEST_CSR, BEST_ANY};
    SCOPED(text_free) Text text = {0}, over_csr = {0}, batched = {0};
    size_t first_counted = 0;
    for (size_t i = 0; i < COUNT_OF(columns) - !group->our_layouts; i++) {
        Speedup speedup = times_speedup(&group->times, columns[i], BEST_BASELINE);
        Speedup in_a_row = times_speedup(&group->batched, columns[i], BEST_BASELINE);
        if (!speedup.counted)
            continue;
        SCOPED_FREE char *headline = times_headline(&group->times, columns[i]), *basis = speedup_basis(speedup);
        if (text.length)
            text_printf(&text, "; %s %.2f×%s", column_label(columns[i]), speedup.geomean,
                        speedup.counted == first_counted ? "" : basis);
        else
            text_append(&text, headline);
        first_counted = first_counted ? first_counted : speedup.counted;
        if (group->other_formats)
            text_printf(&over_csr, "%s%.2f×", over_csr.length ? ", " : " Over the best baseline on CSR: ",
                        times_speedup(&group->times, columns[i], CSR_BASELINE).geomean);
        if (in_a_row.counted == speedup.counted)
            text_printf(&batched, "%s%.2f×", batched.length ? ", " : " Back to back: ", in_a_row.geomean);
    }
    if (text.length)
        report_text(report, "%s: %s.%s%s%s%s", title, text.data, text_string(&over_csr), over_csr.length ? "." : "",
                    text_string(&batched), batched.length ? "." : "");
}

static void say_winners(const Groups *all, Report *report) {
    SCOPED_JSON cJSON *wins = cJSON_CreateObject();
    size_t decided = 0, ties = 0;
    for (size_t i = 0; i < all->titles.list.count; i++)
        for (size_t row = 0; row < all->groups[i].times.rows.list.count; row++) {
            SCOPED(strings_free) Strings best = group_leaders(&all->groups[i], row);
            if (best.count == 1)
                json_set_integer(wins, best.items[0], json_integer(wins, best.items[0]) + 1);
            decided += best.count > 0;
            ties += best.count > 1;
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
    if (decided > 1)
        report_text(report, "Of %zu comparisons, %zu end%s in a tie.%s%s%s", decided, ties, ties == 1 ? "s" : "",
                    *list ? " Most clear wins: " : "", list, *list ? "." : "");
}

// A schedule that is given several settings counts with its best.
static void say_lanes(Records *records, Report *report) {
    static const char IDEAL[] = " every lane";
    SCOPED(times_free) Times steps = {0}; // as a multiple of the ideal's
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        const char *variant = json_text(record, "variant");
        double share = json_number(json_get(record, "metrics"), "lane_utilisation");
        if (!record_static(record) || !record_ok(record) || isnan(share))
            continue;
        SCOPED_FREE char *dataset = dataset_key(record);
        times_add(&steps, dataset, IDEAL, 1);
        times_add(&steps, dataset, variant, 1 / share);
    }
    const char *worst = NULL, *best = NULL;
    Speedup low = {.geomean = INFINITY}, high = {0};
    for (size_t i = 0; i < steps.columns.list.count; i++) {
        const char *variant = steps.columns.list.items[i];
        if (equal(variant, IDEAL))
            continue;
        Speedup share = times_speedup(&steps, variant, IDEAL);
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
    if (low.counted > 1)
        text_printf(&line, " (geomean of %zu)", low.counted);
    report_text(report, "%s.", line.data);
    if (low.counted > 1)
        report_text(report, "On its worst dataset, %s keeps %.1f%% busy.", worst, 100 * low.lowest);
}

void sweep_findings(Records *records, Report *report) {
    SCOPED(groups_free) Groups all = groups_read(records);
    for (size_t i = 0; i < all.titles.list.count; i++)
        say_speedup(&all.groups[i], all.titles.list.items[i], report);
    traversals_findings(records, report);
    say_winners(&all, report);
    say_lanes(records, report);
}
