// Assembly, transposing and symmetrizing, against a plain sort and plain look-ups.
#include "base/random.h"
#include "data/generators/generate.h"
#include "tests/data/support.h"
#include "tests/unit.h"

typedef struct {
    Position at;
    int64_t order;
    double value;
} Listed;

static int by_place_then_order(const void *one, const void *other) {
    const Listed *a = one, *b = other;
    if (a->at.row != b->at.row)
        return a->at.row < b->at.row ? -1 : 1;
    if (a->at.column != b->at.column)
        return a->at.column < b->at.column ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

// A third of the entries crowd into the last row, so that one bucket is large and holds repeats.
static void check_assembly(int64_t rows, int64_t cols, int64_t count, int64_t block_entries) {
    Random random = random_stream((uint64_t)rows, (uint64_t)count);
    SCOPED_FREE Listed *listed = xcalloc((size_t)count, sizeof *listed);
    Blocks blocks = {0};
    for (int64_t i = 0; i < count; i++) {
        if (i % block_entries == 0)
            *PUSH(blocks.items, blocks.count) = block_allocate(block_entries, false);
        Block *block = &blocks.items[blocks.count - 1];
        Position at = {(int32_t)(i % 3 ? (int64_t)random_below(&random, (uint64_t)rows) : rows - 1),
                       (int32_t)random_below(&random, (uint64_t)cols)};
        listed[i] = (Listed){at, i, random_unit(&random)};
        block->positions[block->count] = at;
        block->values[block->count++] = listed[i].value;
    }
    SCOPED(csr_free) Csr csr = assemble(&blocks, (Assembly){rows, cols});
    assert_true(csr_valid(&csr));

    qsort(listed, (size_t)count, sizeof *listed, by_place_then_order);
    int64_t entry = 0;
    for (int64_t i = 0; i < count; entry++) {
        Position at = listed[i].at;
        double sum = 0;
        for (; i < count && listed[i].at.row == at.row && listed[i].at.column == at.column; i++)
            sum += listed[i].value;
        assert_true(csr.offsets[at.row] <= entry && entry < csr.offsets[at.row + 1]);
        assert_true(csr.columns[entry] == at.column && csr.values[entry] == sum);
    }
    assert_int_equal(csr.nnz, entry);
}

static void assembly_sorts_and_sums_in_order(UNUSED_STATE) {
    check_assembly(0, 0, 0, 1);
    check_assembly(5, 0, 0, 1);
    check_assembly(1, 1, 100, 7);
    check_assembly(3, MAX_DIMENSION, 40000, 1000);
    check_assembly(2049, 2048, 70000, 100);
    check_assembly(300000, 3, 50000, 50000);
}

static Csr generated(const char *spec) {
    Csr csr;
    Error err;
    assert_succeeds(generate(spec, 1, &csr, &err), err);
    return csr;
}

static void transposing_swaps_every_entry(UNUSED_STATE) {
    SCOPED(csr_free) Csr csr = generated("gen:power-law,rows=20000,cols=3000,degree=2");
    SCOPED(csr_free) Csr flipped = csr_transpose(&csr);
    assert_true(csr_valid(&flipped) && flipped.rows == 3000 && flipped.cols == 20000 && flipped.nnz == csr.nnz);
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t i = csr.offsets[row]; i < csr.offsets[row + 1]; i++)
            assert_true(csr_at(&flipped, csr.columns[i], row) == csr.values[i]);
}

static void symmetrizing_adds_only_what_is_missing(UNUSED_STATE) {
    SCOPED(csr_free) Csr csr = generated("gen:rmat,scale=6,degree=6");
    SCOPED(csr_free) Csr both = csr_symmetrize(&csr);
    assert_true(csr_valid(&both) && both.nnz > csr.nnz && both.nnz < 2 * csr.nnz);
    for (int i = 0; i < csr.rows; i++) {
        for (int j = 0; j < csr.rows; j++) {
            double expected = isnan(csr_at(&csr, i, j)) ? csr_at(&csr, j, i) : csr_at(&csr, i, j);
            assert_true(isnan(expected) ? isnan(csr_at(&both, i, j)) : csr_at(&both, i, j) == expected);
        }
    }
}

static void row_statistics_are_right(UNUSED_STATE) {
    RowStatistics statistics = csr_row_statistics(&(Csr){4, 9, 8, (int64_t[]){0, 0, 4, 4, 8}});
    assert_true(statistics.max_row == 4 && statistics.empty_rows == 2);
    assert_true(statistics.mean_row == 2 && statistics.row_cv == 1);
    statistics = csr_row_statistics(&(Csr){2, 9, 0, (int64_t[]){0, 0, 0}});
    assert_true(statistics.empty_rows == 2 && statistics.mean_row == 0 && statistics.row_cv == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assembly_sorts_and_sums_in_order),
        cmocka_unit_test(transposing_swaps_every_entry),
        cmocka_unit_test(symmetrizing_adds_only_what_is_missing),
        cmocka_unit_test(row_statistics_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
