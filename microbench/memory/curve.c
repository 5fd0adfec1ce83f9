#include "microbench/memory/curve.h"

#include <math.h>

static const double flat_ratio = 1.04;      // latencies this close are the same
static const double distinct_ratio = 1.2;   // levels are at least this far apart
static const double narrowest_ratio = 1.15; // a plateau spans at least this much in footprint
static const double capacity_miss_share = 0.1;
enum { MAX_POINTS = 400, LEAST_STRIDE = 16, GREATEST_STRIDE = 512, MAX_WAYS = 32 };

typedef struct {
    const Meter *meter;
    const Sweep *sweep;
    int64_t bytes[MAX_POINTS];
    double cycles[MAX_POINTS];
    int count;
} Curve;

static double ratio(double a, double b) {
    return a > b ? a / b : b / a;
}

static bool insert_point(Curve *curve, int index, int64_t bytes, Error *err) {
    for (int i = curve->count++; i > index; i--) {
        curve->bytes[i] = curve->bytes[i - 1];
        curve->cycles[i] = curve->cycles[i - 1];
    }
    curve->bytes[index] = bytes;
    return curve->meter->measure(curve->meter->state, (Pattern){bytes, curve->sweep->stride_bytes},
                                 &curve->cycles[index], err);
}

// Two points in each octave, and then the midpoint of any two neighbours that differ.
static bool measure_curve(Curve *curve, Error *err) {
    const Sweep *sweep = curve->sweep;
    for (int64_t octave = sweep->first_bytes; octave <= sweep->last_bytes; octave *= 2)
        for (int64_t bytes = octave; bytes < 2 * octave && bytes <= sweep->last_bytes; bytes += octave / 2)
            if (!insert_point(curve, curve->count, bytes, err))
                return false;
    if (curve->count && curve->bytes[curve->count - 1] < sweep->last_bytes &&
        !insert_point(curve, curve->count, sweep->last_bytes, err))
        return false;
    for (int i = 0; i + 1 < curve->count && curve->count < MAX_POINTS;) {
        int64_t gap = curve->bytes[i + 1] - curve->bytes[i];
        bool is_edge = ratio(curve->cycles[i], curve->cycles[i + 1]) > flat_ratio;
        if (!is_edge || gap * sweep->edge_parts <= curve->bytes[i] || gap < 2L * sweep->stride_bytes)
            i++;
        else if (!insert_point(curve, i + 1, curve->bytes[i] + gap / 2, err))
            return false;
    }
    return true;
}

static Plateau plateau_from(const Curve *curve, int first) {
    double lowest = curve->cycles[first], highest = lowest;
    int last = first;
    for (; last + 1 < curve->count; last++) {
        lowest = fmin(lowest, curve->cycles[last + 1]);
        highest = fmax(highest, curve->cycles[last + 1]);
        if (highest > lowest * flat_ratio)
            break;
    }
    return (Plateau){curve->cycles[(first + last) / 2], curve->bytes[first], curve->bytes[last]};
}

static double width(const Plateau *plateau) {
    return (double)plateau->last_bytes / (double)plateau->first_bytes;
}

// Adds the widest plateau that is not near one already found, so that the slow end of a slope is not taken for a level.
static bool add_widest(const Curve *curve, Plateaus *plateaus) {
    Plateau widest = {.first_bytes = 1};
    for (int first = 0; first < curve->count; first++) {
        Plateau plateau = plateau_from(curve, first);
        bool is_new = true;
        for (int i = 0; i < plateaus->count; i++)
            is_new &= ratio(plateau.cycles, plateaus->items[i].cycles) >= distinct_ratio;
        if (is_new && width(&plateau) > width(&widest))
            widest = plateau;
    }
    if (width(&widest) < narrowest_ratio || plateaus->count == MAX_PLATEAUS)
        return false;
    int place = plateaus->count++;
    for (; place > 0 && plateaus->items[place - 1].first_bytes > widest.first_bytes; place--)
        plateaus->items[place] = plateaus->items[place - 1];
    plateaus->items[place] = widest;
    return true;
}

static int64_t find_capacity(const Curve *curve, const Plateau *level, const Plateau *next) {
    int64_t capacity_bytes = level->last_bytes;
    for (int i = 0; i < curve->count; i++) {
        if (curve->bytes[i] <= level->last_bytes)
            continue;
        if (curve->cycles[i] >
            level->cycles + (curve->sweep->miss_share ? curve->sweep->miss_share : capacity_miss_share) *
                                (next->cycles - level->cycles))
            break;
        capacity_bytes = curve->bytes[i];
    }
    return capacity_bytes;
}

bool curve_find_plateaus(const Meter *meter, const Sweep *sweep, Plateaus *plateaus, Error *err) {
    Curve curve = {meter, sweep};
    *plateaus = (Plateaus){0};
    if (!measure_curve(&curve, err))
        return false;
    while (add_widest(&curve, plateaus))
        continue;
    for (int i = 0; i + 1 < plateaus->count; i++)
        plateaus->items[i].capacity_bytes = find_capacity(&curve, &plateaus->items[i], &plateaus->items[i + 1]);
    return true;
}

void curve_add_point(cJSON *points, int64_t bytes, double cycles) {
    int place = 0;
    const cJSON *point = NULL;
    cJSON_ArrayForEach (point, points)
        place += point->child->valuedouble < (double)bytes;
    cJSON *added = cJSON_CreateDoubleArray((double[]){(double)bytes, round(100 * cycles) / 100}, 2);
    cJSON_AddItemToArray(points, added);
    for (int later = cJSON_GetArraySize(points) - 1 - place; later > 0; later--)
        cJSON_AddItemToArray(points, cJSON_DetachItemFromArray(points, place));
}

void plateaus_drop_pauses(Plateaus *plateaus) {
    int kept = MIN(plateaus->count, 1);
    for (int i = 1; i < plateaus->count; i++)
        if (i + 1 == plateaus->count ||
            plateaus->items[i].capacity_bytes >= 2 * plateaus->items[kept - 1].capacity_bytes)
            plateaus->items[kept++] = plateaus->items[i];
    plateaus->count = kept;
}

const Plateau *plateau_near(const Plateaus *plateaus, double cycles) {
    for (int i = 0; i < plateaus->count; i++)
        if (ratio(plateaus->items[i].cycles, cycles) <= 1.1)
            return &plateaus->items[i];
    return NULL;
}

// The cycles beyond a hit, at each stride from the least.
enum { STRIDES = 6 };
static bool measure_strides(const Meter *meter, const Plateau *level, int64_t footprint_bytes, double *excess,
                            Error *err) {
    for (int i = 0; i < STRIDES; i++) {
        Pattern pattern = {round_up(footprint_bytes, GREATEST_STRIDE), LEAST_STRIDE << i, .sequential = true};
        if (!meter->measure(meter->state, pattern, &excess[i], err))
            return false;
        excess[i] -= level->cycles;
    }
    return true;
}

// Below that size, the share of loads that miss doubles with the stride.
bool curve_find_fetch(const Meter *meter, const Plateau *level, int64_t footprint_bytes, int *fetch_bytes, Error *err) {
    double excess[STRIDES];
    *fetch_bytes = 0;
    if (!measure_strides(meter, level, footprint_bytes, excess, err))
        return false;
    for (int i = 0; i + 1 < STRIDES; i++) {
        if (excess[i] > level->cycles * (distinct_ratio - 1) && excess[i + 1] < 1.4 * excess[i]) {
            *fetch_bytes = i ? LEAST_STRIDE << i : 0;
            break;
        }
    }
    return true;
}

// At twice the line size only half the lines are touched, and the walk fits again.
bool curve_find_line(const Meter *meter, const Plateau *level, int *line_bytes, Error *err) {
    double excess[STRIDES];
    *line_bytes = 0;
    if (!measure_strides(meter, level, level->capacity_bytes * 3 / 2, excess, err))
        return false;
    for (int i = 0; i + 1 < STRIDES && !*line_bytes; i++)
        if (excess[i] > level->cycles * (distinct_ratio - 1) && excess[i + 1] < excess[i] / 2)
            *line_bytes = LEAST_STRIDE << i;
    return true;
}

bool curve_count_hits(const Meter *meter, Pattern pattern, int limit, double hit_cycles, int *nodes, Error *err) {
    int too_many = limit + 1;
    for (*nodes = 0; *nodes + 1 < too_many;) {
        int tried = too_many > limit ? MIN(MAX(2 * *nodes, 1), limit) : (*nodes + too_many) / 2;
        double cycles = 0;
        pattern.footprint_bytes = (int64_t)tried * pattern.stride_bytes;
        if (!meter->measure(meter->state, pattern, &cycles, err))
            return false;
        *(cycles <= hit_cycles ? nodes : &too_many) = tried;
    }
    return true;
}

bool curve_find_ways(const Meter *meter, const Plateau *level, int line_bytes, int64_t footprint_limit, int *ways,
                     int *most_lines, Error *err) {
    int stride_bytes = line_bytes, lines = (int)(level->capacity_bytes / line_bytes), fitting[2];
    // A stride of the capacity is a multiple of one way's size, but must leave room for more lines than a set has.
    while (stride_bytes < level->capacity_bytes && 4L * stride_bytes * MAX_WAYS <= footprint_limit)
        stride_bytes *= 2;
    int limit = (int)MIN(lines, footprint_limit / (2L * stride_bytes));
    for (int i = 0; i < 2; i++)
        if (!curve_count_hits(meter, (Pattern){0, stride_bytes << i}, limit, level->cycles * distinct_ratio,
                              &fitting[i], err))
            return false;
    *most_lines = MIN(fitting[0], fitting[1]);
    *ways = fitting[0] == fitting[1] && fitting[0] < limit && 2 * fitting[0] <= lines ? fitting[0] : 0;
    return true;
}

int conflict_period(const double *cycles, int count) {
    int period = 0;
    for (int distance = 1; distance <= count; distance++) {
        bool is_slow = cycles[distance - 1] >= cycles[0] * distinct_ratio;
        period = !period && is_slow ? distance : period;
        if (period && is_slow != (distance % period == 0))
            return 0;
    }
    return period;
}
