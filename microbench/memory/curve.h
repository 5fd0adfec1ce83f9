// Infers cache levels from latency against footprint and stride. It knows nothing of GPUs, only of a way to measure.
#pragma once

#include "base/json.h"

typedef struct {
    int64_t footprint_bytes;
    int stride_bytes;
    bool sequential; // in address order and not at random
} Pattern;

typedef struct {
    bool (*measure)(void *state, Pattern pattern, double *cycles, Error *err);
    void *state;
} Meter;

// A range of footprints with one latency.
typedef struct {
    double cycles;
    int64_t first_bytes, last_bytes;
    int64_t capacity_bytes; // the greatest footprint at which nine loads in ten hit; 0 for the last
} Plateau;

enum { MAX_PLATEAUS = 8 };
typedef struct {
    Plateau items[MAX_PLATEAUS]; // by footprint
    int count;
} Plateaus;

typedef struct {
    int64_t first_bytes, last_bytes;
    int stride_bytes;
    int edge_parts;    // edges are refined until neighbouring footprints differ by one part in this many
    double miss_share; // of the way to the next plateau, at which a capacity ends; 0 for a tenth
} Sweep;

bool curve_find_plateaus(const Meter *meter, const Sweep *sweep, Plateaus *plateaus, Error *err);

// Adds [bytes, cycles] to an array of such points, which stays in the order of bytes.
void curve_add_point(cJSON *points, int64_t bytes, double cycles);

// Removes each plateau that holds less than twice the one before, which makes it a pause in a rise and not a cache.
void plateaus_drop_pauses(Plateaus *plateaus);

// The plateau whose latency is within 10% of `cycles`, or NULL.
const Plateau *plateau_near(const Plateaus *plateaus, double cycles);

// These give 0 where the curve shows no such size.

// The bytes that one miss fetches: the least stride at which a sequential walk over `footprint_bytes`, which must be
// well beyond the level, misses every time.
bool curve_find_fetch(const Meter *meter, const Plateau *level, int64_t footprint_bytes, int *fetch_bytes, Error *err);

// The bytes under one tag: the greatest stride at which one and a half times the capacity still does not fit.
bool curve_find_line(const Meter *meter, const Plateau *level, int *line_bytes, Error *err);

// The lines of one set: the most that stay in the cache when they lie a large power of two apart, if that is the same
// at two such strides. `footprint_limit` bounds the walks. Where lines never conflict, `*most_lines` is how many fit.
bool curve_find_ways(const Meter *meter, const Plateau *level, int line_bytes, int64_t footprint_limit, int *ways,
                     int *most_lines, Error *err);

// The most nodes, up to `limit`, with which a walk at this stride takes at most `hit_cycles`; 0 where not even one
// does.
bool curve_count_hits(const Meter *meter, Pattern pattern, int limit, double hit_cycles, int *nodes, Error *err);

// A power of two at which few loads hit an L2 of this size.
static inline int64_t dram_footprint_bytes(int64_t l2_bytes) {
    int64_t bytes = 64 << 20;
    while (bytes < 4 * l2_bytes)
        bytes *= 2;
    return bytes;
}

// Where `cycles[d - 1]` is the time of two accesses that are d apart: the p of which exactly the multiples are slow.
// 0 where there is no such pattern.
int conflict_period(const double *cycles, int count);
