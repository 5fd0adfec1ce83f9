#include "measure/statistics.h"
#include "tests/unit.h"

// The ranks are those of the published tables for the sign test: 1 and 6 of 6, 2 and 9 of 10, 6 and 15 of 20.
static void the_interval_uses_the_sign_tests_ranks(UNUSED_STATE) {
    double samples[20];
    for (int i = 0; i < 20; i++)
        samples[i] = i + 1;
    assert_false(estimate_median(samples, 5, 0).has_interval);
    const int expected[][3] = {{6, 1, 6}, {10, 2, 9}, {20, 6, 15}};
    for (int i = 0; i < 3; i++) {
        Estimate estimate = estimate_median(samples, (size_t)expected[i][0], 0);
        assert_float_equal(estimate.median, (expected[i][0] + 1) / 2.0, 0);
        assert_float_equal(estimate.low, expected[i][1], 0);
        assert_float_equal(estimate.high, expected[i][2], 0);
    }
    Estimate flat = estimate_median((double[]){5, 5, 5, 5, 5, 5}, 6, 0.5);
    assert_float_equal((flat.high - flat.low), 0.5, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_interval_uses_the_sign_tests_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
