#include "base/memory.h"
#include "gpu/target.h"
#include "tests/unit.h"

static Target named(const char *arch) {
    Target target;
    Error err;
    assert_succeeds(target_named(arch, &target, &err), err);
    return target;
}

static void each_resource_can_limit_residency(UNUSED_STATE) {
    Target hopper = named("sm_90a");
    assert_string_equal(hopper.arch, "sm_90");
    assert_int_equal(target_resident_blocks(&hopper, 256, 32, 0), 8);
    assert_int_equal(target_resident_blocks(&hopper, 256, 33, 0), 6);
    assert_int_equal(target_resident_blocks(&hopper, 32, 16, 0), 32);
    assert_int_equal(target_resident_blocks(&hopper, 256, 32, 57 * 1024), 3);
    assert_int_equal(target_resident_blocks(&hopper, 1024, 72, 0), 0);
    assert_float_equal(target_occupancy(&hopper, 256, 64, 0), 0.5, 0);
}

static void a_future_architecture_borrows_limits_and_a_typo_is_refused(UNUSED_STATE) {
    assert_true(named("sm_130").assumed);
    assert_false(named("sm_120").assumed);
    Target target;
    Error err;
    assert_false(target_named("90", &target, &err) || target_named("sm_90x", &target, &err));
    assert_int_equal(err.kind, ERROR_USAGE);
}

static void the_full_occupancy_cap_is_the_most_that_fills_the_sm(UNUSED_STATE) {
    static const struct {
        const char *arch;
        int registers;
    } caps[] = {{"sm_70", 32}, {"sm_75", 64}, {"sm_86", 40}, {"sm_89", 40}, {"sm_90", 32}, {"sm_120", 40}};
    for (size_t i = 0; i < COUNT_OF(caps); i++) {
        Target target = named(caps[i].arch);
        assert_int_equal(target_full_occupancy_registers(&target), caps[i].registers);
        assert_true(target_occupancy(&target, 256, caps[i].registers, 0) == 1);
        assert_true(target_occupancy(&target, 256, caps[i].registers + 1, 0) < 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_resource_can_limit_residency),
        cmocka_unit_test(the_full_occupancy_cap_is_the_most_that_fills_the_sm),
        cmocka_unit_test(a_future_architecture_borrows_limits_and_a_typo_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
