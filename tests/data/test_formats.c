// The formats of collections and of other tools, and those that are only known by name.
#include "tests/data/samples.h"

static void konect_is_read_or_refused(UNUSED_STATE) {
    static const Sample good[] = {
        {"% sym unweighted\n% 2 4 4\n1 2\n3 3\n", "4x4 0,1=1 1,0=1 2,2=1"},
        {"% bip unweighted\n% 2 2 3\n1\t1 \n2\t2 \n", "2x3 0,0=1 1,1=1"},
        {"% bip weighted\n1 3 4.5\n", "1x3 0,2=4.5"},
        {"%asym positive\n% from a log\n2 1 1 1240531631\n2 1 1 1240531632\n", "2x2 1,0=2"},
    };
    static const Sample bad[] = {
        {"% sym unweighted\n0 1\n", "index 0 on line 2: KONECT counts from 1"},
        {"% sym unweighted\n% 2 2 2\n1 2\n", "ends after 1 of 2 edges"},
        {"% sym unweighted\n% 1 2 2\n1 2\n2 2\n", "more edges than declared: line 4"},
        {"% bip unweighted\n% 1 3 2\n1 3\n", "vertex 3 of 2 on line 3"},
        {"% asym dynamic\n1 2 +1 5\n", "come and go"},
    };
    CHECK("out.a", good, false);
    CHECK("a.edges", good, false);
    CHECK("out.a", bad, true);
}

#define IDS "\f\fa.v\n9007199254740993\n7\n9007199254740992\n"
#define PROPERTIES(lines) "\f\fa.properties\n# about a\ngraph.a.meta.vertices = 3\ngraph.a.directed = " lines

static void graphalytics_is_read_or_refused(UNUSED_STATE) {
    static const Sample good[] = {
        {"7 9007199254740993\n" IDS PROPERTIES("false\n"), "3x3 0,1=1 1,0=1"},
        {"7 9007199254740992 5 2.5\n" IDS PROPERTIES("true\ngraph.a.edge-properties.names = age, weight\n"),
         "3x3 1,2=2.5"},
        {"0 1\n", "2x2 0,1=1", "directed edge list"},
    };
    static const Sample bad[] = {
        {"7 8\n" IDS PROPERTIES("true\n"), "vertex 8 on line 1 is not in the .v file"},
        {"7 7\n" IDS PROPERTIES("true\ngraph.a.meta.edges = 2\n"), "lists 1 edges, but its properties declare 2"},
        {"7 7 1.5\n" IDS PROPERTIES("true\n"), "the 0 properties"},
        {"7 7\n\f\fa.v\n7\n" PROPERTIES("true\n"), "a.v: it lists 1 vertices"},
        {"7 7\n\f\fa.v\n7\n8\n7\n" PROPERTIES("true\n"), "vertex 7 twice"},
        {"7 7\n" IDS PROPERTIES("yes\n"), "a.properties: line 3 must say true or false"},
        {"7 7\n" IDS, "the .properties file of this Graphalytics graph is not beside it"},
    };
    CHECK("a.e", good, false);
    CHECK("a.e", bad, true);
}

#define BOEING(type, formats) "# any title\n 3 1 1 1\n" type "\n" formats "\n"

static void rutherford_boeing_is_read_or_refused(UNUSED_STATE) {
    static const Sample good[] = {
        {BOEING("rra 2 3 2 0", "(4I3) (2I3) (2E9.2)") "  1  2  2  3\n  2  1\n 1.50E+00-2.50D+01\n",
         "2x3 0,2=-25 1,0=1.5"},
        {BOEING("PSA 11 11 2", "(12I1) (40I2)") "133333333333\n 111\n", "11x11 0,0=1 0,10=1 10,0=1"},
        {BOEING("RZA 2 2 1 0", "(1X,8I9)(1X,8I9)(3(1P,E24.16))") "1 2 2\n2\n 1.5-100\n",
         "2x2 0,1=-1.5e-100 1,0=1.5e-100"},
        {BOEING("cha 2 2 1 0", "(3I2) (3I2) (1P2E8.1)") " 1 2 2\n 2\n 1.5E 01-9.0E 00\n", "2x2 0,1=15 1,0=15"},
        {BOEING("iua 1 1 1 0", "(2I2) (2I2) (2I2)") " 1 2\n 1\n-7\n", "1x1 0,0=-7"},
        {BOEING("rua 1 1 1 0", "(2I2) (2I2) (2P,F6.1)") " 1 2\n 1\n 150.0\n", "1x1 0,0=1.5"},
        {BOEING("rua 1 2 2 0", "(2I2) (2I2) (2E25.16)") " 1 2\n 3\n 1 1\n 1.0E+00 2.0E+00\n", "1x2 0,0=1 0,1=2"},
        {BOEING("pua 2 1 0 0", "(2I2) (2I2)") " 1 1\n", "2x1"},
        {"\n 4 1 1 1 1\nRUA 1 1 1 0\n(2I2) (2I2) (1E8.1) (1E8.1)\nF 1 0\n 1 2\n 1\n 2.0E+00\n 9.0E+00\n", "1x1 0,0=2"},
    };
    static const Sample bad[] = {
        {BOEING("rsa    2    2    2    0", "(20I4) (26I3) (4E20.12)"), "Rutherford-Boeing matrix ends after 0 of 3"},
        {BOEING("rse 2 1 2 3", "(2I2) (2I2) (3E9.2)"), "unassembled"},
        {BOEING("rua 1 1 1 0", "(2I2) (2I2) (A8)"), "line 4 must have Fortran formats"},
        {BOEING("psa 2 3 0 0", "(2I2) (2I2)"), "symmetric but not square"},
        {BOEING("psa 2 2 2 0", "(3I2) (2I2)") " 1 2 3\n 2 1\n", "both triangles"},
        {BOEING("pua 2 2 1 0", "(3I2) (2I2)") " 1 3 2\n 1\n", "offset 2 of the columns is above the next"},
        {BOEING("pua 2 1 1 0", "(3I2) (2I2)") " 0 1\n 1\n", "offsets do not run"},
        {BOEING("pua 2 1 1 0", "(3I2) (2I2)") " 1 2\n 3\n", "the row of entry 1 is out of range"},
        {BOEING("pua 2 1 1 0", "(3I2) (2I2)") " 1 2\n 1 2\n", "line 6 (\"1 2\") must have 1 row indices"},
        {BOEING("pua 2 1 1 0", "(3I2) (2I2)") " 1 2\n 1\n 2\n", "more entries than declared: line 7"},
    };
    CHECK("a.dat", good, false);
    CHECK("a.rb", bad, true);
}

static void smtx_is_read_or_refused(UNUSED_STATE) {
    static const Sample good[] = {{"3, 4, 2\n0 2 2 2 \n3 0 \n", "3x4 0,0=1 0,3=1"}, {"1, 2, 0\n0 0\n", "1x2"}};
    static const Sample bad[] = {
        {"2, 2\n", "must be the size"},
        {"2, 2, 1\n0 1\n0\n", "line 2 has 2 row offsets in place of 3"},
        {"2, 2, 1\n0 1 1\n", "before the columns"},
        {"2, 2, 1\n0 1 1\n2\n", "the column of entry 1 is out of range"},
        {"2, 2, 1\n0 1 1\n1\n5\n", "line 4 comes after"},
    };
    CHECK("a.txt", good, false);
    CHECK("a.smtx", bad, true);
}

static void other_formats_are_named_whatever_they_are_called(UNUSED_STATE) {
    static const Sample texts[] = {
        {"% made by hand\n*Vertices 2\n*Edges\n1 2\n", "Pajek, which is not read. To convert it"},
        {"# 0\n1 5\n2 5\n# 1\n2 5\n", "LGL"},
        {"# ann\nbob\n# bob\ncyd\n", "LGL"},
        {"#run.py\n# GMT Thu Jan  1 00:00:00 2026\n# \n0 1\n1 0\n", "adjacency list"},
        {"WeightedAdjacencyGraph\n2\n1\n0\n1\n1\n5\n", "Ligra's adjacency"},
        {"<?xml version='1.0'?>\n<graphml>\n", "GraphML"},
        {"<?xml version='1.0'?>\n<gexf>\n", "GEXF"},
        {"graph [\n node [\n", "GML"},
        {"Creator \"igraph\"\ngraph\n[\n", "GML"},
        {"digraph g {\n0 -> 1\n}\n", "DOT"},
        {"DL n=2\nformat = edgelist1\ndata:\n1 2\n", "UCINET"},
        {"{\"nodes\": []}\n", "JSON"},
    };
    CHECK("a.txt", texts, true);
    static const struct {
        const char *name, *word;
        char bytes[40];
    } binaries[] = {
        {"a.gr", "Galois", {1, [8] = 4, [16] = 2, [24] = 1}},
        {"a", "GAP", {1, 2, [9] = 2}},
        {"a.graph", "WebGraph", "\x6a\x70\x9b\x02"},
        {"a.bin", "a binary file", {[4] = 1, [8] = 1, [12] = 2}},
        {"a.mat", "MATLAB", "MATLAB 5.0 MAT-file"},
        {"a.txt", "UTF-16", {'\xFF', '\xFE', '0', 0, ' ', 0, '1', 0, '\n'}},
    };
    for (size_t i = 0; i < COUNT_OF(binaries); i++) {
        const char *bytes = binaries[i].bytes;
        SCOPED_FREE char *got = outcome((Span){bytes, bytes + sizeof binaries[i].bytes}, binaries[i].name, CHUNK_BYTES);
        assert_contains(got, binaries[i].word);
    }
    check("a.graph", &(Sample){"<\x9b%\f\fa.properties\ngraphclass=BVGraph\n", "WebGraph"}, 1, true, CHUNK_BYTES);
    check("a.adjlist", &(Sample){"0 1\n", "adjacency list"}, 1, true, CHUNK_BYTES);
    check("a.net", &(Sample){"0 1\n", "2x2 0,1=1", "", {"edge-list"}}, 1, false, CHUNK_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(konect_is_read_or_refused),
        cmocka_unit_test(graphalytics_is_read_or_refused),
        cmocka_unit_test(rutherford_boeing_is_read_or_refused),
        cmocka_unit_test(smtx_is_read_or_refused),
        cmocka_unit_test(other_formats_are_named_whatever_they_are_called),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
