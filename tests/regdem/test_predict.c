// The predictor's model on SASS made up here, its ranking, and the reading of latency files.
#include "base/process.h"
#include "regdem/predictor/timeline.h"
#include "tests/unit.h"

enum { NONE = 7 };

typedef struct {
    const char *text; // an instruction, or a label
    uint64_t stall, sets, wait_mask;
} Line;

static Timeline timeline_for(const Line *lines, Latencies latencies) {
    SCOPED(text_free) Text listing = {0};
    text_append(&listing, ".text.k:\n");
    for (unsigned address = 0; lines->text; lines++) {
        if (ends_with(lines->text, ":")) {
            text_printf(&listing, "%s\n", lines->text);
            continue;
        }
        uint64_t control = lines->stall << 41 | lines->sets << 46 | (uint64_t)NONE << 49 | lines->wait_mask << 52;
        text_printf(&listing, "  /*%04x*/ %s ; /* 0x0000000000000000 */\n   /* 0x%016llx */\n", address, lines->text,
                    (unsigned long long)control);
        address += 16;
    }
    SCOPED(sass_free) Sass sass = {0};
    Target target;
    Error err;
    assert_succeeds(sass_parse(listing.data, &sass, &err) && target_named("sm_90", &target, &err), err);
    return timeline_of(sass.kernels, &target, &latencies);
}

static void a_wait_lasts_until_the_load_returns(UNUSED_STATE) {
    const Line code[] = {
        {"LDS R0, [R1]", 2, 3}, {"FADD R2, R2, R2", 4, NONE}, {"FADD R2, R0, R2", 5, NONE, 1 << 3}, {0}};
    assert_int_equal(timeline_for(code, (Latencies){.shared_cycles = 30}).warp_cycles, 30 + 5);
    assert_int_equal(timeline_for(code, (Latencies){.shared_cycles = 3}).warp_cycles, 2 + 4 + 5);
}

static void loops_weigh_more_but_not_for_a_load_ahead_of_them(UNUSED_STATE) {
    const Line load = {"LDS R0, [R1]", 1, 0}, use = {"FADD R2, R0, R2", 4, NONE, 1}, back = {"@P0 BRA `(top)", 1, NONE};
    Latencies latencies = {.shared_cycles = 101};
    Timeline ahead = timeline_for((Line[]){load, {"top:"}, use, back, {0}}, latencies);
    Timeline inside = timeline_for((Line[]){{"top:"}, load, use, back, {0}}, latencies);
    assert_true(ahead.work > 4 && ahead.work == inside.work);
    assert_int_equal(ahead.warp_cycles, 101 + 5 * ahead.work);
    assert_int_equal(inside.warp_cycles, 106 * inside.work);
}

static void a_slow_path_counts_for_little(UNUSED_STATE) {
    const Line code[] = {{"@P0 BRA `(past)", 1, NONE},
                         {"CALL.REL.NOINC `($__internal_0_slowpath)", 1, NONE},
                         {"past:"},
                         {"EXIT", 1, NONE},
                         {"$__internal_0_slowpath:"},
                         {"FADD R2, R0, R2", 15, NONE},
                         {"RET.REL.NODEC R6 `(k)", 1, NONE},
                         {0}};
    double cycles = timeline_for(code, latencies_default()).warp_cycles;
    assert_true(cycles > 2 && cycles < 2.5);
}

static void occupancy_helps_until_a_unit_is_full(UNUSED_STATE) {
    assert_true(occupancy_curve(6400, 1, 32, 3) / occupancy_curve(6400, 1, 64, 3) > 1.99);
    assert_true(occupancy_curve(64, 50, 32, 3) / occupancy_curve(64, 50, 64, 3) < 1.001);
}

static void the_default_stays_the_pick_unless_clearly_beaten(UNUSED_STATE) {
    int ranks[4];
    predict_ranks((Prediction[]){{100}, {99.9}, {120}, {99.9}}, 4, ranks);
    assert_memory_equal(ranks, ((int[]){1, 2, 4, 3}), sizeof ranks);
    predict_ranks((Prediction[]){{100}, {80}, {120}, {70}}, 4, ranks);
    assert_memory_equal(ranks, ((int[]){3, 2, 4, 1}), sizeof ranks);
    predict_ranks((Prediction[]){{100, 2}, {90, 3}, {92, 2}, {94, 1}}, 4, ranks);
    assert_memory_equal(ranks, ((int[]){3, 4, 1, 2}), sizeof ranks);
}

#define RECORD(gpu, variant, source, value)                                                                            \
    "{\"schema\":1,\"type\":\"result\",\"run_id\":\"r\",\"gpu\":\"" gpu "\",\"suite\":\"latency\","                    \
    "\"benchmark\":\"memory\",\"variant\":\"" variant "\",\"source\":\"" source "\",\"status\":\"ok\","                \
    "\"unit\":\"cycles\",\"value\":" value "}\n"

static bool read_latencies(const char *text, Latencies *latencies, Error *err) {
    SCOPED(scratch_close) Scratch file = {0};
    assert_succeeds(scratch_open(&file, text, strlen(text), err), *err);
    *latencies = latencies_default();
    return latencies_read(file.path, latencies, err);
}

static void a_latency_file_replaces_what_it_has_measured(UNUSED_STATE) {
    Latencies latencies;
    Error err;
    assert_succeeds(read_latencies(RECORD("A", "l2", "measured", "200") RECORD("A", "l2-far", "measured", "400")
                                       RECORD("A", "shared", "measured", "19"),
                                   &latencies, &err),
                    err);
    assert_true(latencies.l2_cycles == 200 && latencies.shared_cycles == 19);
    assert_true(latencies.dram_cycles == latencies_default().dram_cycles);

    static const char *const refused[][2] = {
        {RECORD("A", "l2", "static", "null"), "no measured memory latencies"},
        {RECORD("A", "l2", "measured", "-4"), ":1: the latency of l2"},
        {RECORD("A", "l2", "measured", "200") RECORD("B", "l1", "measured", "30"), "both A and B"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(read_latencies(refused[i][0], &latencies, &err));
        assert_contains(err.message, refused[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_lasts_until_the_load_returns),
        cmocka_unit_test(loops_weigh_more_but_not_for_a_load_ahead_of_them),
        cmocka_unit_test(a_slow_path_counts_for_little),
        cmocka_unit_test(occupancy_helps_until_a_unit_is_full),
        cmocka_unit_test(the_default_stays_the_pick_unless_clearly_beaten),
        cmocka_unit_test(a_latency_file_replaces_what_it_has_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
