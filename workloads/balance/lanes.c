// Why a schedule is slow, from the row lengths alone. A step is one atom for each lane of a warp.
//
// Lane utilisation is the share of all steps' lanes that have an atom. Imbalance is the busiest warp's steps over the
// mean warp's. Neither counts searches, reductions or memory traffic.
#include "workloads/balance/schedules.h"

#include "gpuchar/schedules/bins.h"

typedef struct {
    int64_t warps, steps, most_steps;
} Tally;

static void add_warps(Tally *tally, int64_t warps, int64_t steps_each) {
    tally->warps += warps;
    tally->steps += warps * steps_each;
    tally->most_steps = MAX(tally->most_steps, steps_each);
}

static int64_t atoms_of(const Csr *matrix, int64_t first, int64_t count) {
    return matrix->offsets[MIN(first + count, matrix->rows)] - matrix->offsets[MIN(first, matrix->rows)];
}

// Each group of `threads` takes `tiles` tiles, and the groups of a warp go in step. Work over `limit` is left out.
static void tally_groups(const Csr *matrix, int threads, int tiles, int64_t limit, Tally *tally) {
    int groups_per_warp = MAX(WARP_THREADS / threads, 1);
    for (int64_t first = 0; first < matrix->rows; first += (int64_t)groups_per_warp * tiles) {
        int64_t most = 0;
        for (int64_t group = 0; group < groups_per_warp; group++) {
            int64_t atoms = atoms_of(matrix, first + group * tiles, tiles);
            most = MAX(most, atoms <= limit ? atoms : 0);
        }
        add_warps(tally, MAX(threads / WARP_THREADS, 1), ceil_div(most, threads));
    }
}

static void tally_bins(const Csr *matrix, int block, Tally *tally) {
    tally_groups(matrix, 1, 1, GPUCHAR_THREAD_TILE_ATOMS, tally);
    for (int64_t row = 0; row < matrix->rows; row++) {
        int64_t atoms = atoms_of(matrix, row, 1);
        int threads = atoms > GPUCHAR_WARP_TILE_ATOMS ? block : WARP_THREADS;
        if (atoms > GPUCHAR_THREAD_TILE_ATOMS)
            add_warps(tally, threads / WARP_THREADS, ceil_div(atoms, threads));
    }
}

void describe_lanes(const Csr *matrix, const Schedule *schedule, const Tuning *tuning, cJSON *metrics) {
    Tally tally = {0};
    if (schedule->deals == DEALS_UNKNOWN || matrix->nnz == 0)
        return;
    if (schedule->deals == DEALS_BY_TILE || schedule->deals == DEALS_BY_POOL) {
        tally_groups(matrix, tuning->group, schedule->deals == DEALS_BY_POOL ? tuning->group : 1, INT64_MAX, &tally);
    } else if (schedule->deals == DEALS_BY_BIN) {
        tally_bins(matrix, tuning->block, &tally);
    } else {
        int64_t work = matrix->nnz + (schedule->deals == DEALS_BY_PATH ? matrix->rows : 0);
        add_warps(&tally, ceil_div(work, (int64_t)WARP_THREADS * tuning->items), tuning->items);
    }
    json_set_rounded(metrics, "lane_utilisation", (double)matrix->nnz / WARP_THREADS / (double)tally.steps, 3);
    json_set_rounded(metrics, "imbalance", (double)tally.most_steps * (double)tally.warps / (double)tally.steps, 3);
}
