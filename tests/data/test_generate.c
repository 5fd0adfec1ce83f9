#include "base/host.h"
#include "data/generators/generate.h"
#include "data/inputs.h"
#include "tests/data/support.h"
#include "tests/unit.h"

static Csr generated(const char *spec, uint64_t seed) {
    Csr csr;
    Error err;
    assert_succeeds(generate(spec, seed, &csr, &err), err);
    assert_true(csr_valid(&csr));
    for (int64_t i = 0; i < csr.nnz; i++)
        assert_true(fabs(csr.values[i]) >= 0.0625 && fabs(csr.values[i]) < 1);
    return csr;
}

static void shapes_are_as_specified(UNUSED_STATE) {
    static const struct {
        const char *spec;
        int64_t rows, cols, nnz, max_row;
        bool symmetric;
    } cases[] = {
        {"gen:stencil,side=5", 125, 125, 13 * 13 * 13, 27, true},
        {"gen:stencil,side=5,points=7", 125, 125, 125 + 6 * 100, 7, true},
        {"gen:stencil,side=5,points=9", 25, 25, 13 * 13, 9, true},
        {"gen:stencil,side=5,points=5", 25, 25, 25 + 4 * 20, 5, true},
        {"gen:stencil,side=0", 0, 0, 0, 0, true},
        {"gen:road,side=9,keep=1", 81, 81, 4 * 72, 4, true},
        {"gen:road,side=9,keep=0", 81, 81, 0, 0, true},
        {"gen:uniform,rows=7,cols=900,degree=300", 7, 900, 2100, 300},
        {"gen:uniform,rows=7,cols=3", 7, 3, 21, 3},
        {"gen:uniform,rows=0,cols=3", 0, 3, 0, 0},
        {"gen:uniform,rows=3,cols=0", 3, 0, 0, 0},
        {"gen:arrow,rows=100", 100, 100, 100 + 99 * 3, 100},
        {"gen:arrow,rows=100,cols=2", 100, 2, 200, 2},
        {"gen:banded,rows=10,width=2", 10, 10, 44, 5},
        {"gen:banded,rows=10,cols=2,width=1", 10, 2, 5, 2},
        {"gen:power-law,rows=1000,degree=5", 1000, 1000, 5000, 500},
        {"gen:fixed-skew,rows=1000,degree=4,skew=1", 1000, 1000, 4000, 4},
        {"gen:fixed-skew,rows=1000,degree=4,skew=30", 1000, 1000, 4000, 120},
        {"gen:fixed-skew,rows=1000,degree=4,skew=250,share=1", 1000, 1000, 4000, 1000},
        {"gen:rmat,scale=0", 1, 1, 1, 1, true},
        {"gen:rmat,scale=3,degree=0", 8, 8, 0, 0, true},
        {"gen:mesh,side=5,dims=3,keep=1,unknowns=3,window=7", 375, 375, 13 * 13 * 13 * 9, 81, true},
        {"gen:mesh,side=5,dims=3,keep=0,unknowns=2,drop=1", 250, 250, 250, 1, true},
        {"gen:mesh,side=20,diagonal=0", 400, 400, 2 * (2 * 20 * 19 + 19 * 19), 8, true},
        {"gen:kkt,side=5", 375, 375, 725 + 125 + 2 * (13 * 13 * 13 + 125), 34, true},
        {"gen:pruned,rows=9,cols=11,sparsity=0", 9, 11, 99, 11},
        {"gen:pruned,rows=9,sparsity=1", 9, 9, 0, 0},
        {"gen:geometric,rows=0", 0, 0, 0, 0, true},
        {"gen:mesh,side=0", 0, 0, 0, 0, true},
        {"gen:lp,rows=0,cols=5", 0, 5, 0, 0},
        {"gen:ratings,rows=5,cols=0", 5, 0, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(csr_free) Csr csr = generated(cases[i].spec, 1);
        SCOPED(csr_free) Csr flipped = csr_transpose(&csr);
        if (csr.rows != cases[i].rows || csr.cols != cases[i].cols || csr.nnz != cases[i].nnz ||
            csr_row_statistics(&csr).max_row != cases[i].max_row || (cases[i].symmetric && !csr_equal(&csr, &flipped)))
            fail_msg("%s has %d entries, up to %d a row", cases[i].spec, (int)csr.nnz,
                     (int)csr_row_statistics(&csr).max_row);
    }
}

static void random_graphs_can_be_symmetric(UNUSED_STATE) {
    const char *const specs[] = {"gen:road,side=100", "gen:rmat,scale=10,symmetric=1"};
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        SCOPED(csr_free) Csr csr = generated(specs[i], 1);
        SCOPED(csr_free) Csr flipped = csr_transpose(&csr);
        assert_true(csr_equal(&csr, &flipped));
        assert_in_range(csr.nnz, 20000, 25000);
    }
}

static void families_have_their_size_and_their_longest_row(UNUSED_STATE) {
    static const struct {
        const char *spec;
        int64_t least_max_row, most_max_row;
        bool symmetric;
    } cases[] = {
        {"gen:geometric,rows=4000", 22, 40, true},     {"gen:circuit,rows=8000", 400, 900, true},
        {"gen:social,rows=4000", 400, 2000, true},     {"gen:web,rows=8000", 200, 4000},
        {"gen:ratings,rows=500,cols=9000", 400, 4000}, {"gen:lp,rows=400,cols=8000", 400, 2000},
        {"gen:lp,rows=8000,cols=400", 16, 50},         {"gen:pruned,rows=300,cols=2000", 240, 400},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(csr_free) Csr csr = generated(cases[i].spec, 1);
        SCOPED(csr_free) Csr flipped = csr_transpose(&csr);
        Shape promised;
        assert_true(generate_preview(cases[i].spec, 1, &promised, &(Hash){0}, &(Error){0}));
        assert_in_range(csr.nnz, promised.nnz * 6 / 10, promised.nnz * 12 / 10); // repeats are merged
        assert_in_range(csr_row_statistics(&csr).max_row, cases[i].least_max_row, cases[i].most_max_row);
        assert_int_equal(csr_equal(&csr, &flipped), cases[i].symmetric);
    }
}

static void the_families_are_two_halves_beyond_l2(UNUSED_STATE) {
    SCOPED(inputs_free) Inputs all = {0};
    SCOPED(inputs_free) Inputs fit = {0};
    SCOPED(inputs_free) Inputs held_out = {0};
    Error err;
    assert_succeeds(inputs_add(&all, "@families", &err) && inputs_add(&fit, "@families-fit", &err) &&
                        inputs_add(&held_out, "@families-held-out", &err),
                    err);
    assert_true(all.count == fit.count + held_out.count && fit.count >= 6 && held_out.count >= fit.count);
    for (size_t i = 0; i < all.count; i++)
        assert_true(all.items[i].shape.nnz > 12000000);
}

static void permuting_rmat_moves_its_hub_and_keeps_its_degrees(UNUSED_STATE) {
    SCOPED(csr_free) Csr plain = generated("gen:rmat,scale=11,permute=0", 1);
    SCOPED(csr_free) Csr permuted = generated("gen:rmat,scale=11", 1);
    RowStatistics before = csr_row_statistics(&plain), after = csr_row_statistics(&permuted);
    assert_true(plain.nnz == permuted.nnz && before.max_row == after.max_row && before.empty_rows == after.empty_rows);
    assert_int_equal(plain.offsets[1], before.max_row);
    assert_true(permuted.offsets[1] < before.max_row);
    assert_in_range(100 * plain.offsets[1024] / plain.nnz, 68, 76); // a + b, less the repeats
    assert_in_range(100 * permuted.offsets[1024] / permuted.nnz, 40, 60);
}

typedef struct {
    const char *spec;
    Csr csr;
} Serial;

// A loop within a loop's body runs on one thread.
static void generate_serially(size_t index, void *state) {
    Serial *serial = state;
    if (index == 0)
        generate(serial->spec, 1, &serial->csr, &(Error){0});
}

static void the_seed_decides_and_the_cores_do_not(UNUSED_STATE) {
    SCOPED(inputs_free) Inputs inputs = {0};
    Error err;
    assert_succeeds(inputs_add(&inputs, "@small", &err), err);
    assert_int_equal(inputs.count, 6);
    for (size_t i = 0; i < inputs.count; i++) {
        Serial serial = {inputs.items[i].source};
        parallel_for(2, generate_serially, &serial);
        SCOPED(csr_free) Csr same = generated(serial.spec, 1);
        SCOPED(csr_free) Csr other = generated(serial.spec, 2);
        assert_true(csr_equal(&serial.csr, &same) && !csr_equal(&same, &other));
        csr_free(&serial.csr);
    }
}

static HashText hash_of_all(const char *const *specs, size_t count) {
    Hash all = {0};
    for (size_t i = 0; i < count; i++) {
        SCOPED(csr_free) Csr csr = generated(specs[i], 1);
        hash_string(&all, hash_text(csr_hash(&csr)).text);
    }
    return hash_text(all);
}

// A generated input is hashed by its spec, so saved records stay comparable only while this holds.
static void matrices_change_only_with_the_generator_version(UNUSED_STATE) {
    const char *const specs[] = {
        "gen:stencil,side=4", "gen:road,side=9",       "gen:uniform,rows=99", "gen:arrow,rows=99",
        "gen:banded,rows=99", "gen:power-law,rows=99", "gen:rmat,scale=6",    "gen:fixed-skew,rows=99,skew=5"};
    const char *const families[] = {"gen:mesh,side=9",
                                    "gen:mesh,side=4,dims=3,unknowns=2,drop=0.1",
                                    "gen:kkt,side=3",
                                    "gen:geometric,rows=99",
                                    "gen:circuit,rows=99",
                                    "gen:web,rows=99",
                                    "gen:social,rows=99,permute=1",
                                    "gen:ratings,rows=99",
                                    "gen:lp,rows=9,cols=99",
                                    "gen:pruned,rows=99"};
    assert_string_equal(hash_of_all(specs, COUNT_OF(specs)).text, "9038affbabf23f4f493df9ff9c517197");
    assert_string_equal(hash_of_all(families, COUNT_OF(families)).text, "83e1dcfa615b4ec47f9205348d7e9df0");
}

static HashText spec_hash(const char *spec, uint64_t seed) {
    Hash hash;
    Error err;
    assert_succeeds(generate_preview(spec, seed, &(Shape){0}, &hash, &err), err);
    return hash_text(hash);
}

static void the_hash_follows_the_meaning_of_a_spec(UNUSED_STATE) {
    HashText hash = spec_hash("gen:rmat,scale=9", 3);
    assert_true(equal(hash.text, spec_hash("gen:rmat, degree=16, scale=9.0, seed=3", 1).text));
    assert_false(equal(hash.text, spec_hash("gen:rmat,scale=9", 4).text));
    assert_false(equal(hash.text, spec_hash("gen:rmat,scale=9,permute=0", 3).text));
}

static void bad_specs_are_refused_with_the_cure(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"gen:", "stencil, road, uniform"},
        {"gen:rmat,size=3", "it takes scale, degree"},
        {"gen:rmat,scale", "NAME=VALUE"},
        {"gen:rmat,scale=31", "from 0 to 30"},
        {"gen:rmat,scale=2.5", "whole number"},
        {"gen:rmat,scale=2,scale=3", "twice"},
        {"gen:rmat,a=0.9", "add up"},
        {"gen:stencil,points=8", "5 or 9"},
        {"gen:stencil,side=2000000000", "past the stated limit"},
        {"gen:fixed-skew,rows=100", "the longest row"},
    };
    Csr csr;
    Error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(generate(cases[i][0], 1, &csr, &err));
        assert_int_equal(err.kind, ERROR_USAGE);
        assert_contains(err.message, cases[i][1]);
    }
    assert_false(generate("gen:rmat,scale=30,degree=90", 1, &csr, &err));
    assert_contains(err.message, "of host memory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_are_as_specified),
        cmocka_unit_test(random_graphs_can_be_symmetric),
        cmocka_unit_test(families_have_their_size_and_their_longest_row),
        cmocka_unit_test(the_families_are_two_halves_beyond_l2),
        cmocka_unit_test(permuting_rmat_moves_its_hub_and_keeps_its_degrees),
        cmocka_unit_test(the_seed_decides_and_the_cores_do_not),
        cmocka_unit_test(matrices_change_only_with_the_generator_version),
        cmocka_unit_test(the_hash_follows_the_meaning_of_a_spec),
        cmocka_unit_test(bad_specs_are_refused_with_the_cure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
