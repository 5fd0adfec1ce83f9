#include "microbench/memory/geometry.h"

#include "measure/statistics.h"
#include "microbench/layout.h"

enum { SAMPLES = 3, WORD_BYTES = 8, WRITTEN_STRIDE = 512, WRITTEN_NODES = 4096 };

static bool median_cycles(Chaser *chaser, const Walk *walk, double *cycles, Error *err) {
    double samples[SAMPLES];
    if (!chaser_sample(chaser, walk, samples, SAMPLES, err))
        return false;
    *cycles = estimate_median(samples, SAMPLES, 0).median;
    return true;
}

typedef struct {
    Chaser *chaser;
    Load load;
} Walker;

static bool measure_walk(void *state, Pattern pattern, double *cycles, Error *err) {
    const Walker *walker = state;
    return median_cycles(walker->chaser, &(Walk){walker->load, pattern}, cycles, err);
}

// L2 fetches several sectors for one miss, so reads do not show their size. But a sector that has been written whole is
// valid with no fetch, and one written in part is not: the sector is the least write after which a read hits.
static bool find_written_sector(Chaser *chaser, int line_bytes, int *sector_bytes, Error *err) {
    Walk walk = {LOAD_L2, {(int64_t)WRITTEN_NODES * WRITTEN_STRIDE, WRITTEN_STRIDE}, .cold = true};
    double miss_cycles = 0, hit_cycles = 0, cycles = 0;
    walk.written_bytes = WORD_BYTES;
    if (!median_cycles(chaser, &walk, &miss_cycles, err))
        return false;
    walk.written_bytes = line_bytes;
    if (!median_cycles(chaser, &walk, &hit_cycles, err))
        return false;
    *sector_bytes = 0;
    for (int bytes = 2 * WORD_BYTES; miss_cycles > 1.2 * hit_cycles && bytes <= line_bytes && !*sector_bytes;
         bytes *= 2) {
        walk.written_bytes = bytes;
        if (!median_cycles(chaser, &walk, &cycles, err))
            return false;
        *sector_bytes = cycles < (hit_cycles + miss_cycles) / 2 ? bytes : 0;
    }
    return true;
}

static bool describe_ways(Walker *walker, const Plateau *level, int line_bytes, cJSON *metrics, Error *err) {
    int64_t limit =
        walker->load == LOAD_CONSTANT ? CHASE_CONSTANT_BYTES : dram_footprint_bytes(walker->chaser->job->gpu->l2_bytes);
    int ways = 0, most_lines = 0;
    if (!curve_find_ways(&(Meter){measure_walk, walker}, level, line_bytes, limit, &ways, &most_lines, err))
        return false;
    SCOPED_FREE char *reason =
        xformat("%d lines a power of two apart all hit, so sets are hashed or there is only one", most_lines);
    if (ways)
        json_set_integer(metrics, "ways", ways);
    else
        json_set_text(metrics, "ways_unknown", reason);
    return true;
}

bool describe_geometry(Chaser *chaser, Load load, const Meter *recorded, const Plateau *level, cJSON *metrics,
                       Error *err) {
    int64_t beyond_bytes =
        load == LOAD_L2 ? dram_footprint_bytes(chaser->job->gpu->l2_bytes) / 2 : 4 * level->capacity_bytes;
    int line_bytes = 0, fetch_bytes = 0;
    bool can_overflow = load != LOAD_CONSTANT || beyond_bytes <= CHASE_CONSTANT_BYTES;
    if (can_overflow && !(curve_find_line(recorded, level, &line_bytes, err) &&
                          curve_find_fetch(recorded, level, beyond_bytes, &fetch_bytes, err)))
        return false;
    int sector_bytes = load == LOAD_L2 ? 0 : fetch_bytes;
    if (load == LOAD_L2 && line_bytes && !find_written_sector(chaser, line_bytes, &sector_bytes, err))
        return false;
    const struct {
        const char *key;
        int bytes;
    } sizes[] = {{"line_bytes", line_bytes}, {"sector_bytes", sector_bytes}, {"fetch_bytes", fetch_bytes}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i].bytes)
            json_set_integer(metrics, sizes[i].key, sizes[i].bytes);
    if (!line_bytes)
        json_set_text(metrics, "ways_unknown", "the walks show no line size");
    return !line_bytes || describe_ways(&(Walker){chaser, load}, level, line_bytes, metrics, err);
}
