// Inference, against simulated sectored LRU caches that are walked in the order of the real rings.
#include "microbench/layout.h"
#include "microbench/memory/curve.h"
#include "tests/unit.h"

#include <string.h>

enum { KIB = 1024, WAYS = 8, MISS_CYCLES = 600 };

typedef struct {
    int capacity_bytes, line_bytes, sector_bytes;
    double cycles;
} Cache;

typedef struct {
    uint64_t tag, sectors; // a tag of 0 is an empty way
} Line;

// Each set is kept with its most recent line first.
static bool cache_hits(const Cache *cache, Line *lines, uint64_t address) {
    uint64_t tag = address / cache->line_bytes + 1, sector = 1ULL << address % cache->line_bytes / cache->sector_bytes;
    Line *set = &lines[tag % (cache->capacity_bytes / cache->line_bytes / WAYS) * WAYS];
    int way = 0;
    while (way + 1 < WAYS && set[way].tag != tag)
        way++;
    Line line = set[way].tag == tag ? set[way] : (Line){tag, 0};
    memmove(set + 1, set, way * sizeof *set);
    set[0] = (Line){tag, line.sectors | sector};
    return line.sectors & sector;
}

// `state` is two caches, the nearer first. The second lap is the one that counts.
static bool simulate(void *state, Pattern pattern, double *cycles, Error *err) {
    (void)err;
    const Cache *caches = state;
    SCOPED_FREE Line *near = xcalloc(caches[0].capacity_bytes / caches[0].line_bytes, sizeof *near);
    SCOPED_FREE Line *far = xcalloc(caches[1].capacity_bytes / caches[1].line_bytes, sizeof *far);
    Ring ring = {pattern.footprint_bytes / pattern.stride_bytes, pattern.stride_bytes, 1, pattern.sequential};
    for (int lap = 0; lap < 2; lap++) {
        *cycles = 0;
        for (unsigned position = 0; position < ring.nodes; position++) {
            uint64_t address = ring_offset(&ring, position);
            *cycles += cache_hits(&caches[0], near, address)  ? caches[0].cycles
                       : cache_hits(&caches[1], far, address) ? caches[1].cycles
                                                              : MISS_CYCLES;
        }
    }
    *cycles /= ring.nodes;
    return true;
}

static void finds_capacity_line_and_sector(UNUSED_STATE) {
    Cache hierarchies[][2] = {
        {{28 * KIB, 128, 32, 30}, {640 * KIB, 128, 64, 250}},
        {{16 * KIB, 64, 64, 20}, {384 * KIB, 64, 64, 100}},
    };
    for (size_t h = 0; h < COUNT_OF(hierarchies); h++) {
        const Cache *caches = hierarchies[h];
        Meter meter = {simulate, hierarchies[h]};
        Plateaus plateaus;
        Error err;
        assert_true(
            curve_find_plateaus(&meter, &(Sweep){4L * KIB, 4096L * KIB, caches[0].line_bytes, 48}, &plateaus, &err));
        assert_int_equal(plateaus.count, 3);
        assert_int_equal(plateaus.items[2].capacity_bytes, 0);
        assert_null(plateau_near(&plateaus, caches[0].cycles * 2));
        for (int level = 0; level < 2; level++) {
            const Cache *cache = &caches[level];
            const Plateau *plateau = plateau_near(&plateaus, cache->cycles);
            int line_bytes = 0, sector_bytes = 0;
            assert_in_range(plateau->capacity_bytes, cache->capacity_bytes, cache->capacity_bytes * 1.02);
            assert_true(curve_find_line(&meter, plateau, &line_bytes, &err));
            assert_true(curve_find_fetch(&meter, plateau, 4 * plateau->capacity_bytes, &sector_bytes, &err));
            assert_int_equal(line_bytes, cache->line_bytes);
            assert_int_equal(sector_bytes, cache->sector_bytes);
        }
    }
}

static void a_flat_curve_gives_no_sizes(UNUSED_STATE) {
    Cache caches[2] = {{1024 * KIB, 128, 32, 30}, {1024 * KIB, 128, 32, 250}};
    Meter meter = {simulate, caches};
    Plateaus plateaus;
    Error err;
    int sector_bytes = -1;
    assert_true(curve_find_plateaus(&meter, &(Sweep){4L * KIB, 64L * KIB, 128, 48}, &plateaus, &err));
    assert_true(plateaus.count == 1 && plateaus.items[0].capacity_bytes == 0);
    assert_true(curve_find_fetch(&meter, &plateaus.items[0], 64L * KIB, &sector_bytes, &err));
    assert_int_equal(sector_bytes, 0);
}

static void counts_the_ways_unless_no_set_shows(UNUSED_STATE) {
    Cache caches[2] = {{16 * KIB, 128, 32, 30}, {1024 * KIB, 128, 32, 250}};
    Meter meter = {simulate, caches};
    int ways = 0, most_lines = 0;
    Error err;
    assert_true(curve_find_ways(&meter, &(Plateau){30, .capacity_bytes = 16L * KIB}, 128, 4096L * KIB, &ways,
                                &most_lines, &err));
    assert_int_equal(ways, WAYS);

    caches[0].capacity_bytes = 31 * WAYS * 128; // with a prime number of sets, as if they were hashed
    Plateau hashed = {30, .capacity_bytes = caches[0].capacity_bytes};
    assert_true(curve_find_ways(&meter, &hashed, 128, 4096L * KIB, &ways, &most_lines, &err));
    assert_true(ways == 0 && most_lines > WAYS);
}

static void a_pause_in_a_rise_is_no_level(UNUSED_STATE) {
    Plateaus plateaus = {
        {{10, .capacity_bytes = 5632}, {17, .capacity_bytes = 7680}, {23, .capacity_bytes = 32768}, {150}}, 4};
    plateaus_drop_pauses(&plateaus);
    assert_true(plateaus.count == 3 && plateaus.items[1].cycles == 23 && plateaus.items[2].cycles == 150);
}

static void finds_the_period_of_conflicts(UNUSED_STATE) {
    assert_int_equal(conflict_period((double[]){1, 2, 1, 2, 1, 2, 1, 2}, 8), 2);
    assert_int_equal(conflict_period((double[]){1, 1.05, 1, 1.5, 1, 1, 1, 1.5}, 8), 4);
    assert_int_equal(conflict_period((double[]){1, 1, 1, 1, 1, 1, 1, 1}, 8), 0);
    assert_int_equal(conflict_period((double[]){1, 2, 2, 2, 1, 2, 1, 2}, 8), 0);
}

static void a_ring_read_twice_visits_the_same_lines(UNUSED_STATE) {
    Ring once = {5, 1 << 24, 7, true}, twice = {10, 1 << 24, 7, true, true};
    for (unsigned position = 0; position < twice.nodes; position++)
        assert_int_equal(ring_offset(&twice, position), ring_offset(&once, position / 2) + position % 2 * 8ULL);
}

static void a_ring_visits_every_node_once(UNUSED_STATE) {
    static const unsigned sizes[] = {1, 2, 3, 8, 170, 1023, 1024, 1025, 40000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        Ring ring = {sizes[i], 128, (unsigned)i};
        SCOPED_FREE bool *seen = xcalloc(ring.nodes, sizeof *seen);
        unsigned in_order = 0;
        for (unsigned position = 0; position < ring.nodes; position++) {
            uint64_t offset = ring_offset(&ring, position);
            assert_true(offset % 128 == 0 && offset / 128 < ring.nodes && !seen[offset / 128]);
            seen[offset / 128] = true;
            in_order += ring_next_offset(&ring, position) == offset + 128;
        }
        assert_true(in_order < 8); // a random order has one such pair on average
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_capacity_line_and_sector),
        cmocka_unit_test(a_flat_curve_gives_no_sizes),
        cmocka_unit_test(counts_the_ways_unless_no_set_shows),
        cmocka_unit_test(a_pause_in_a_rise_is_no_level),
        cmocka_unit_test(finds_the_period_of_conflicts),
        cmocka_unit_test(a_ring_read_twice_visits_the_same_lines),
        cmocka_unit_test(a_ring_visits_every_node_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
