#include "workloads/balance/report/groups.h"

#include <math.h>

void divisions_free(Divisions *all) {
    for (size_t i = 0; i < all->titles.list.count; i++) {
        league_free(&all->divisions[i].times);
        league_free(&all->divisions[i].marked);
        names_free(&all->divisions[i].prepared);
    }
    free(all->divisions);
    names_free(&all->titles);
}

void append_problem(Text *text, const cJSON *record) {
    const cJSON *params = json_get(record, "params");
    text_append(text, json_text(record, "benchmark"));
    if (!equal(json_text(params, "precision"), "none"))
        text_printf(text, " %s", json_text(params, "precision"));
    static const char *const counts[] = {"columns", "sources", "offset_bits"};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (json_get(params, counts[i]))
            text_printf(text, ", %s %g", counts[i], json_number(params, counts[i]));
    text_printf(text, ", %s", json_text(params, "cache"));
}

static Division *division_of(Divisions *all, const cJSON *record, const cJSON *run) {
    SCOPED(text_free) Text title = {0};
    append_problem(&title, record);
    // By entries alone, so that a dataset is in the same class for every workload and precision.
    double bytes = 8 * json_number(json_get(record, "metrics"), "nnz");
    const char *size = isnan(bytes) ? "not run" : bytes > json_number(run, "l2_bytes") ? "larger than L2" : "within L2";
    text_printf(&title, ", %s", size);
    size_t count = all->titles.list.count, index = names_add(&all->titles, title.data);
    if (index == count)
        *PUSH(all->divisions, count) = (Division){0};
    return &all->divisions[index];
}

char *dataset_key(const cJSON *record) {
    return xformat("%s\n%s", json_text(record, "input"), json_text(record, "input_hash"));
}

static bool is_baseline(const char *variant) {
    return starts_with(variant, "cusparse-");
}

bool entrant_competes(const char *entrant) {
    return entrant[0] != ' ' && !is_baseline(entrant) && !equal(entrant, "auto") && !equal(entrant, "heuristic");
}

const char *division_winner(const Division *division, size_t contest, bool any_layout, double *us) {
    const League *leagues[] = {&division->marked, &division->times};
    const char *winner = NULL;
    *us = NAN;
    for (size_t l = 0; l < COUNT_OF(leagues) && !winner; l++)
        for (size_t i = 0; i < leagues[l]->entrants.list.count; i++) {
            const char *variant = leagues[l]->entrants.list.items[i];
            double value = league_value(leagues[l], contest, variant);
            bool prepared = names_find(&division->prepared, variant) >= 0;
            if (!entrant_competes(variant) || isnan(value) || (prepared && !any_layout))
                continue;
            // A marked prepared layout has already beaten the marked schedule, on other samples.
            bool winner_prepared = winner && names_find(&division->prepared, winner) >= 0;
            if (!winner || (l == 0 && prepared != winner_prepared ? prepared : value < *us)) {
                winner = variant;
                *us = value;
            }
        }
    return winner;
}

static void add_winners(Division *division) {
    for (size_t contest = 0; contest < division->times.contests.list.count; contest++)
        for (int any_layout = 0; any_layout <= (division->prepared.list.count > 0); any_layout++) {
            double us;
            division_winner(division, contest, any_layout, &us);
            league_add(&division->times, division->times.contests.list.items[contest], any_layout ? BEST_ANY : BEST_CSR,
                       us);
        }
}

Divisions divisions_read(Records *records) {
    Divisions all = {0};
    for (const cJSON *record; (record = records_next(records));) {
        if (record_static(record))
            continue;
        Division *division = division_of(&all, record, records_run(records));
        const cJSON *metrics = json_get(record, "metrics");
        const char *variant = json_text(record, "variant");
        SCOPED_FREE char *contest = dataset_key(record);
        double us = json_number(record, "value");
        league_add(&division->times, contest, variant, us);
        league_add(&division->marked, contest, variant, json_flag(metrics, "winner") ? us : NAN);
        if (is_baseline(variant) && !isnan(us))
            league_add(&division->times, contest, CUSPARSE, us);
        if (equal(json_text(metrics, "layout"), "prepared"))
            names_add(&division->prepared, variant);
    }
    for (size_t i = 0; i < all.titles.list.count; i++)
        add_winners(&all.divisions[i]);
    return all;
}

const char *division_baseline(const Division *division) {
    static const char *const preferred[] = {CUSPARSE, "thread-mapped"};
    for (size_t i = 0; i < COUNT_OF(preferred); i++)
        if (league_entered(&division->times, preferred[i]))
            return preferred[i];
    return BEST_CSR;
}
