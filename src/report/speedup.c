#include "report/speedup.h"

struct LeagueRow {
    double *values; // by entrant
    size_t count;
};

void league_add(League *league, const char *contest, const char *entrant, double value) {
    size_t row_count = league->contests.list.count, index = names_add(&league->contests, contest);
    if (index == row_count)
        *PUSH(league->rows, row_count) = (struct LeagueRow){0};
    struct LeagueRow *row = &league->rows[index];
    size_t column = names_add(&league->entrants, entrant);
    while (row->count <= column)
        *PUSH(row->values, row->count) = NAN;
    row->values[column] = fmin(row->values[column], value);
}

double league_value(const League *league, size_t contest, const char *entrant) {
    ptrdiff_t column = names_find(&league->entrants, entrant);
    const struct LeagueRow *row = &league->rows[contest];
    return column >= 0 && (size_t)column < row->count ? row->values[column] : NAN;
}

const char *league_winner(const League *league, size_t contest, bool (*eligible)(const char *entrant)) {
    const struct LeagueRow *row = &league->rows[contest];
    const char *winner = NULL;
    double best = INFINITY;
    for (size_t i = 0; i < row->count; i++) {
        const char *entrant = league->entrants.list.items[i];
        if (row->values[i] < best && (!eligible || eligible(entrant))) {
            best = row->values[i];
            winner = entrant;
        }
    }
    return winner;
}

void speedup_add(Speedup *speedup, double ratio) {
    if (!isfinite(ratio) || ratio <= 0) {
        speedup->left_out++;
        return;
    }
    speedup->counted++;
    speedup->losses += ratio < 1;
    speedup->lowest = fmin(speedup->lowest, ratio);
    speedup->highest = fmax(speedup->highest, ratio);
    speedup->log_sum += log(ratio);
    speedup->geomean = exp(speedup->log_sum / (double)speedup->counted);
}

Speedup league_speedup(const League *league, const char *entrant, const char *baseline) {
    Speedup result = NO_SPEEDUP;
    for (size_t i = 0; i < league->contests.list.count; i++)
        speedup_add(&result, league_value(league, i, baseline) / league_value(league, i, entrant));
    return result;
}

char *speedup_basis(Speedup speedup) {
    if (speedup.left_out)
        return xformat(" (geomean of %zu, with %zu left out)", speedup.counted, speedup.left_out);
    return speedup.counted > 1 ? xformat(" (geomean of %zu)", speedup.counted) : xstrdup("");
}

char *speedup_text(Speedup speedup, const char *entrant, const char *baseline) {
    SCOPED_FREE char *basis = speedup_basis(speedup);
    return xformat("%s is %.2f× as fast as %s%s", entrant, speedup.geomean, baseline, basis);
}

void league_free(League *league) {
    for (size_t i = 0; i < league->contests.list.count; i++)
        free(league->rows[i].values);
    free(league->rows);
    names_free(&league->contests);
    names_free(&league->entrants);
    league->rows = NULL;
}
