// Partitions and pipes, from made-up times.
#include "base/random.h"
#include "microbench/memory/partitions.h"
#include "microbench/sm/pipes.h"
#include "tests/unit.h"

enum { SMS = 24, LINES = 48 };

// SM s is in group s % groups, and line l is near to group l / 2 % groups.
static Partitions find_in(int groups, double far_cycles, double spread_cycles) {
    double cycles[SMS * LINES];
    Random random = random_stream(1, 0);
    for (int i = 0; i < SMS * LINES; i++)
        cycles[i] = (i / LINES % groups == i % LINES / 2 % groups ? 200 : far_cycles) +
                    random_between(&random, 0, spread_cycles);
    return partitions_find(cycles, SMS, LINES);
}

static void finds_two_or_four_partitions(UNUSED_STATE) {
    for (int groups = 2; groups <= 4; groups += 2) {
        SCOPED(partitions_free) Partitions found = find_in(groups, 400, 60);
        assert_int_equal(found.count, groups);
        assert_true(fabs(found.near_cycles - 230) < 5 && fabs(found.far_cycles - 430) < 5);
        for (int sm = 0; sm < SMS; sm++)
            assert_int_equal(found.of_sm[sm], sm % groups);
        for (int line = 0; line < LINES; line++)
            assert_int_equal(found.of_line[line], line / 2 % groups);
    }
}

static void finds_none_without_a_gap_or_where_all_sms_agree(UNUSED_STATE) {
    SCOPED(partitions_free) Partitions overlapping = find_in(2, 240, 60);
    assert_int_equal(overlapping.count, 0);
    double cycles[SMS * LINES];
    for (int i = 0; i < SMS * LINES; i++)
        cycles[i] = i % 2 ? 200 : 400;
    SCOPED(partitions_free) Partitions slow_lines = partitions_find(cycles, SMS, LINES);
    assert_int_equal(slow_lines.count, 0);
}

static void loops_share_a_pipe_where_their_times_add_up(UNUSED_STATE) {
    assert_true(pipe_sharing(100, 100, 100, 200) == 1 && pipe_sharing(100, 100, 100, 100) == 0);
    assert_true(pipe_sharing(100, 100, 125, 125) == 0); // the scheduler's own limit
    assert_true(isnan(pipe_sharing(100, 100, 150, 200)));

    SCOPED_JSON cJSON *clear = cJSON_Parse("{\"xu\":0.1, \"alu\":0.95, \"fp64\":0.3}");
    SCOPED_JSON cJSON *both = cJSON_Parse("{\"alu\":0.9, \"fp64\":1.0}");
    assert_string_equal(pipe_shared(clear, NULL), "alu");
    assert_null(pipe_shared(clear, "alu"));
    assert_null(pipe_shared(both, NULL));
    assert_string_equal(pipe_shared(both, "alu"), "fp64");
}

static void ptxas_keeps_the_loops_that_are_set_against_each_other(UNUSED_STATE) {
    static const char *const names[] = {"SHF/alu",  "IMAD/fmaheavy", "DADD/fp64", "MUFU.RSQ/xu",
                                        "SHFL/lsu", "ISETP",         "LDL"};
    Target target;
    Error err;
    assert_succeeds(target_named("sm_90", &target, &err), err);
    Job job = {.options = &(Options){.seed = 1}, .target = &target};
    SCOPED(bench_free) Bench bench = bench_create(&job, catalog_embedded("opcodes"), 3);
    SCOPED(pipes_free) Pipes pipes = {&bench};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        catalog_add_interleaved(&bench.interleaved, bench_form(&bench, names[i])); // as with a GPU
        bench_want(&bench, bench_form(&bench, names[i]));
    }
    assert_succeeds(bench_build(&bench, &err) && pipes_build(&pipes, &err), err);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!pipes_can_test(&pipes, bench_form(&bench, names[i])))
            fail_msg("%s has no whole loop", names[i]);
    assert_false(pipes_can_test(&pipes, bench_form(&bench, "FFMA")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_two_or_four_partitions),
        cmocka_unit_test(finds_none_without_a_gap_or_where_all_sms_agree),
        cmocka_unit_test(loops_share_a_pipe_where_their_times_add_up),
        cmocka_unit_test(ptxas_keeps_the_loops_that_are_set_against_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
