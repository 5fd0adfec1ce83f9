// Matrix Market, DIMACS and METIS.
#include "tests/data/samples.h"

#define BANNER(words) "%%MatrixMarket matrix " words "\n"
#define GENERAL BANNER("coordinate real general")
#define SYMMETRIC BANNER("coordinate real symmetric")

static void matrix_market_is_read(UNUSED_STATE) {
    static const Sample samples[] = {
        {GENERAL "2 3 3\n2 3 1.5D+03\n1 1 -.5\n2 3 +5d-1", "2x3 0,0=-0.5 1,2=1500.5"},
        {GENERAL "2 2 2\n1 1 0\n\n% note\n 2.0\t1e0  7 % why\n\n", "2x2 0,0=0 1,0=7"},
        {GENERAL "1 3 3\n1 1 1.5e308\n1 2 -inf\n1 3 NaN\n", "1x3 0,0=1.5e+308 0,1=-1 0,2=1"},
        {GENERAL "1 3 3\n1 1 -1.5000000-100\n1 2 3.875+101\n1 3 2.-300\n",
         "1x3 0,0=-1.5e-100 0,1=3.875e+101 0,2=2e-300"},
        {GENERAL "0 4 0\n", "0x4"},
        {"\xEF\xBB\xBF\r\n% MatrixMarket export\r\n %matrixmarket MATRIX Coordinate DOUBLE Symmetric\r2 2 1\r2 1 4\r",
         "2x2 0,1=4 1,0=4"},
        {SYMMETRIC "2 2 2\n1 2 5\n2 2 3\n", "2x2 0,1=5 1,0=5 1,1=3"},
        {BANNER("coordinate pattern symmetric") "2 2 2\n1 1\n2 1\n", "2x2 0,0=1 0,1=1 1,0=1"},
        {BANNER("coordinate integer skew-symmetric") "2 2 1\n2 1 5\n", "2x2 0,1=-5 1,0=5"},
        {BANNER("coordinate complex hermitian") "2 2 1\n2 1 5 9\n", "2x2 0,1=5 1,0=5"},
        {BANNER("array real general") "2 2\n1\n2\n0\n4\n", "2x2 0,0=1 0,1=0 1,0=2 1,1=4"},
        {BANNER("array complex symmetric") "2 2\n1 9\n2 9\n3 9\n", "2x2 0,0=1 0,1=2 1,0=2 1,1=3"},
        {BANNER("array real skew-symmetric") "2 2\n7\n", "2x2 0,0=0 0,1=-7 1,0=7 1,1=0"},
        {BANNER("array real general") "3 0\n", "3x0"},
    };
    CHECK("a.mtx", samples, false);
    CHECK("a.txt", samples, false);
}

static void matrix_market_faults_are_named(UNUSED_STATE) {
    static const Sample samples[] = {
        {"", "empty file"},
        {"% nothing\n\n", "empty file, but for comments"},
        {"\n<html><body>404", "a web page"},
        {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
        {"2 2 1\n2 1 5\n", "no banner"},
        {BANNER("coordinate real") "1 1 0\n", "banner on line 1 must be five words"},
        {BANNER("coordinate real diagonal") "1 1 0\n", "\"diagonal\" in place of general"},
        {BANNER("coordinate quaternion general") "1 1 0\n", "\"quaternion\" in place of real"},
        {"%%MatrixMarket vector coordinate real general\n1 1\n", "\"vector\" in place of matrix"},
        {BANNER("array pattern general") "1 1\n", "needs values"},
        {GENERAL "% only\n", "before the size line"},
        {GENERAL "2 2\n", "size line has no entry count"},
        {GENERAL "2 2 1 -1\n", "line 2 (\"2 2 1 -1\") must be the size"},
        {GENERAL "2 2.5 1\n", "size is not a whole number"},
        {GENERAL "2 2 -1\n", "line 2: negative size"},
        {GENERAL "2147483648 1 0\n", "past the stated limit of 2147483647"},
        {GENERAL "1 1 999999999999999999999999\n", "past the stated limit"},
        {BANNER("array real general") "2000000000 2000000000\n", "past the stated limit"},
        {GENERAL "2000000000 1 1\n1 1 1\n", "per entry"},
        {GENERAL "2000000000 2000000000 90000000000\n", "ends after 0 of 90000000000"},
        {SYMMETRIC "2 3 0\n", "symmetric but not square"},
        {SYMMETRIC "2 2 3\n2 1 5\n1 1 1\n1 2 5\n", "both triangles (lines 3 and 5)"},
        {BANNER("coordinate real skew-symmetric") "2 2 1\n1 1 5\n", "diagonal is not zero on line 3"},
        {GENERAL "2 2 2\n1 1 1\n2 0 1\n", "index 0 on line 4"},
        {GENERAL "2 2 1\n-1 1 1\n", "index -1 on line 3"},
        {GENERAL "2 2 1\n1 3 1\n", "column 3 of 2 on line 3"},
        {GENERAL "2 2 1\n4294967297 1 1\n", "row 4294967297 of 2"},
        {GENERAL "2000 2000 1\n1.000 1 1\n", "not a whole number"},
        {GENERAL "2 2 1\n1 1 1,5\n", "decimal comma on line 3"},
        {GENERAL "2 2 1\n1 1 1.5e\n", "\"1.5e\" on line 3 is not a number"},
        {GENERAL "2 2 1\n1 1 1.5-03\n", "not a number"},
        {GENERAL "2 2 1\n1 1 555-100\n", "not a number"},
        {GENERAL "2 2 1\n1 1 0x10\n", "not a number"},
        {GENERAL "2 2 1\n1 1 1 1\n", "a fourth column on line 3"},
        {GENERAL "2 2 1\n1,1,1\n", "line 3 has no column index"},
        {BANNER("coordinate pattern general") "2 2 1\n1 1 1\n", "a third column on line 3"},
        {BANNER("coordinate complex general") "2 2 1\n1 1 1\n", "line 3 has no imaginary part"},
        {GENERAL "2 2 1\n1 1 1\n%\n2 2 2\n", "more entries than declared: line 5"},
        {GENERAL "2 2 0\n1 1 1\n", "more entries than declared: line 3"},
        {BANNER("array real general") "2 1\n1\n", "ends after 1 of 2 entries"},
        {BANNER("array real symmetric") "2 2\n1\n2\n2\n3\n", "more entries than declared: line 6"},
        {GENERAL "2 2 3\n1 1 1\n1 x 1\n9 9 1\n", "line 4"},
    };
    CHECK("a.mtx", samples, true);
}

static void dimacs_is_read_or_refused(UNUSED_STATE) {
    static const Sample good[] = {
        {"c x\nc\np sp 3 2\nc y\na 1 3 7\n\na 3 1 -2.5", "3x3 0,2=7 2,0=-2.5"},
        {"p sp 2 4\na 1 2 7\na 1 2 3\na 2 1 4\na 1 2 5\n", "2x2 0,1=3 1,0=4"},
        {"p max 3 3\nn 1 s\nn 3 t\na 1 2 7\na 1 2 3\na 2 3 4\n", "3x3 0,1=10 1,2=4"},
        {"p min 2 1\nn 1 4\nn 2 -4\na 1 2 0 9 6\n", "2x2 0,1=6"},
        {"p asn 2 1\nn 1\na 1 2 6\n", "2x2 0,1=6"},
        {"p edge 3 2\nn 1 8\ne 1 2\ne 3 3\n", "3x3 0,1=1 1,0=1 2,2=1", ""},
        {"p col 2 1\ne 1 2 5\n", "2x2 0,1=5 1,0=5"},
        {"p edge 2 2\ne 1 2\n", "2x2 0,1=1 1,0=1", "count twice"},
        {"c PACE\np tw 3 1\n3 1\n", "3x3 0,2=1 2,0=1"},
    };
    static const Sample bad[] = {
        {"c x\n", "no problem line"},
        {"a 1 2 3\n", "line 1 (\"a 1 2 3\") must be the problem line"},
        {"p cnf 2 1\n1 -2 0\n", "must be the problem line"},
        {"p min 2 1\na 1 2 3\n", "a FROM TO LOW HIGH COST"},
        {"p edge 3 3\ne 1 2\n", "ends after 1 of 3"},
        {"p edge 3 2\ne 1 2 5\ne 2 3\n", "line 3 has no weight, though line 2"},
        {"p sp 9999999999 1\n", "past the stated limit"},
        {"p sp 2 2\na 1 2 3\n", "ends after 1 of 2 arcs"},
        {"p sp 2 1\na 1 2 3\na 2 1 3\n", "more arcs than declared: line 3"},
        {"p sp 2 1\na 1 2\n", "line 2 has no weight"},
        {"p sp 2 1\ne 1 2 3\n", "must be an arc"},
        {"p sp 2 1\na 0 1 3\n", "index 0 on line 2: DIMACS counts from 1"},
        {"p sp 2 1\na 1 3 3\n", "vertex 3 of 2 on line 2"},
    };
    CHECK("a.gr", good, false);
    check("a.txt", good, COUNT_OF(good), false, CHUNK_BYTES);
    CHECK("a.gr", bad, true);
}

static void metis_is_read_or_refused(UNUSED_STATE) {
    static const Sample good[] = {
        {"% x\n3 1\n3\n% y\n\n1\n\n\n", "3x3 0,2=1 2,0=1"},
        {"3 1\r\n\r\n3 \r\n2", "3x3 1,2=1 2,1=1"},
        {"3 1\n2\n1\n", "3x3 0,1=1 1,0=1"},
        {"2 1 001\n2 9\n1 9\n", "2x2 0,1=9 1,0=9"},
        {"2 1 10 2\n5 6 2\n7 8 1\n", "2x2 0,1=1 1,0=1"},
        {"2 1 111\n4 5 2 9\n4 5 1 9\n", "2x2 0,1=9 1,0=9"},
        {"2 2\n1 2\n1\n", "2x2 0,0=1 0,1=1 1,0=1"},
        {"3 1 100\n9 2\n2 1\n0\n", "3x3 0,1=1 1,0=1"},
        {"3 5 100\n1 3 3\n\n1 1\n", "3x3 0,0=1 0,2=2 2,0=2"},
    };
    static const Sample bad[] = {
        {"3\n", "must be the header"},
        {"2 2 100\n3\n1\n", "first neighbour on line 2"},
        {"3 1 100\n9 2\n9 1\n\n", "line 4 lacks a vertex size"},
        {"2 1 2\n2\n1\n", "three digits"},
        {"2 1 1 3\n2 1\n1 1\n", "does not suit the format"},
        {"2 -1\n", "negative size"},
        {"2 4000000000000000000\n", "past the stated limit"},
        {"3 2\n2\n1 3\n", "ends after 2 of 3 vertices"},
        {"2 1\n\n2\n1\n", "more vertices than declared: line 4"},
        {"2 2\n2\n1\n", "declares 2 edges, so 4 neighbours, but 2 are listed"},
        {"3 1\n3\n1\n", "vertex 1 lists 3, which does not list it back"},
        {"2 1\n1\n0\n", "index 0 on line 3: METIS counts from 1"},
        {"2 1\n3\n1\n", "vertex 3 of 2 on line 2"},
        {"2 1 1\n2 5\n1\n", "last neighbour on line 3 has no weight"},
        {"2 0 10\n1\n\n", "line 3 lacks a vertex size or weight"},
    };
    CHECK("a.graph", good, false);
    CHECK("a.graph", bad, true);
}

static void long_lines_meet_their_limits(UNUSED_STATE) {
    SCOPED_FREE char *padded = xformat(GENERAL "%%%5000s\n1 1 1\n1%5000s1 2\n", "x", "");
    SCOPED_FREE char *digits = xformat(GENERAL "1 1 1\n1 1 %02000d\n", 2);
    SCOPED_FREE char *endless = xformat("0 1\n0%*s1\n", MAX_LINE_BYTES + 2 * CHUNK_BYTES, "");
    check("a.mtx", &(Sample){padded, "1x1 0,0=2"}, 1, false, CHUNK_BYTES);
    check("a.mtx", &(Sample){digits, "line 3 is past the stated limit of 320 characters"}, 1, true, CHUNK_BYTES);
    check("a.el", &(Sample){endless, "line 2 is past the stated limit of 16 MiB"}, 1, true, CHUNK_BYTES);
}

// 90 G entries would take 2.6 TiB. The fault on the last line shows that the file was not read to its end.
static void a_matrix_too_large_for_memory_is_refused_at_once(UNUSED_STATE) {
    SCOPED(text_free) Text text = {0};
    text_append(&text, GENERAL "9 9 90000000000\n");
    while (text.length < 4 * CHUNK_BYTES)
        text_append(&text, "1 1 1\n");
    text_append(&text, "x\n");
    check("a.mtx", &(Sample){text.data, "of host memory"}, 1, true, CHUNK_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrix_market_is_read),
        cmocka_unit_test(matrix_market_faults_are_named),
        cmocka_unit_test(dimacs_is_read_or_refused),
        cmocka_unit_test(metis_is_read_or_refused),
        cmocka_unit_test(long_lines_meet_their_limits),
        cmocka_unit_test(a_matrix_too_large_for_memory_is_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
