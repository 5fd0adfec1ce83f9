// Seeded properties of the parsers: a random graph reads back exactly however it is spelled and wherever the chunks are
// cut, and damaged text gives a valid matrix or a message.
#include "base/random.h"
#include "tests/data/support.h"
#include "tests/unit.h"

enum { MAX_VERTICES = 24, ROUNDS = 150 };

typedef struct {
    Random random;
    int vertices, edges; // undirected, with no loops
    bool weighted;
    double weights[MAX_VERTICES][MAX_VERTICES]; // 0 for no edge
    const char *line_end;
    Text text;
} Graph;

#define PICK(graph, ...)                                                                                               \
    ((const char *[]){__VA_ARGS__}[random_below(&(graph)->random, COUNT_OF(((const char *[]){__VA_ARGS__})))])

static bool one_in(Graph *graph, uint64_t odds) {
    return random_below(&graph->random, odds) == 0;
}

static void make_graph(Graph *graph, uint64_t seed) {
    *graph = (Graph){.random = random_stream(seed, 0)};
    graph->vertices = 2 + (int)random_below(&graph->random, MAX_VERTICES - 1);
    graph->weighted = one_in(graph, 2);
    graph->line_end = PICK(graph, "\n", "\r\n", "\r");
    uint64_t odds = 1 + random_below(&graph->random, 12);
    for (int i = 0; i < graph->vertices; i++) {
        for (int j = 0; j < i; j++) {
            bool sets_size = i == graph->vertices - 1 && j == 0; // an edge list has no other way to say it
            if (!sets_size && !one_in(graph, odds))
                continue;
            double weight = ldexp(random_between(&graph->random, -1, 1), (int)random_below(&graph->random, 80) - 40);
            graph->weights[i][j] = graph->weights[j][i] = graph->weighted ? weight : 1;
            graph->edges++;
        }
    }
    text_append(&graph->text, one_in(graph, 4) ? "\xEF\xBB\xBF" : "");
}

static void end_line(Graph *graph, const char *comment) {
    text_printf(&graph->text, "%s%s", PICK(graph, "", "", " "), graph->line_end);
    if (one_in(graph, 10))
        text_printf(&graph->text, "%s 1 2 3%s", comment, graph->line_end);
}

// In a shuffled order. A prime above the number of cells steps through them all.
static void write_entries(Graph *graph, const char *prefix, const char *between, int base, bool both, bool weights) {
    int cells = graph->vertices * graph->vertices;
    for (int step = 0; step < cells; step++) {
        int cell = step * 7919 % cells, i = cell / graph->vertices, j = cell % graph->vertices;
        if (graph->weights[i][j] == 0 || (!both && j > i))
            continue;
        text_printf(&graph->text, "%s%d%s%d", prefix, i + base, between, j + base);
        if (weights)
            text_printf(&graph->text, one_in(graph, 2) ? "%s%.17g" : "%s%+.16E", between, graph->weights[i][j]);
        end_line(graph, *prefix ? "c" : "#");
        text_append(&graph->text, one_in(graph, 10) ? graph->line_end : "");
    }
}

static void write_matrix_market(Graph *graph) {
    bool general = one_in(graph, 2);
    text_printf(&graph->text, "%%%%MatrixMarket matrix coordinate %s %s", graph->weighted ? "real" : "pattern",
                general ? "general" : "symmetric");
    end_line(graph, "%");
    text_printf(&graph->text, "%d %d %d", graph->vertices, graph->vertices, graph->edges * (1 + general));
    end_line(graph, "%");
    write_entries(graph, "", PICK(graph, " ", "\t", "   "), 1, general, graph->weighted);
}

static void write_edge_list(Graph *graph) {
    const char *between = PICK(graph, " ", "\t", ",", ", ", ";");
    if (one_in(graph, 2)) {
        text_printf(&graph->text, "%s%sto", PICK(graph, "from", "\"Source\"", "de"), between);
        if (graph->weighted)
            text_printf(&graph->text, "%sweight", between);
        end_line(graph, "#");
    }
    write_entries(graph, "", between, 0, true, graph->weighted);
}

static void write_dimacs(Graph *graph) {
    text_printf(&graph->text, "p sp %d %d", graph->vertices, 2 * graph->edges);
    end_line(graph, "c");
    write_entries(graph, "a ", PICK(graph, " ", "\t"), 1, true, true);
}

static void write_metis(Graph *graph) {
    bool vertex_weights = one_in(graph, 3);
    text_printf(&graph->text, "%d %d %d%d", graph->vertices, graph->edges, vertex_weights, graph->weighted);
    end_line(graph, "%");
    for (int i = 0; i < graph->vertices; i++) {
        text_append(&graph->text, vertex_weights ? "1" : "");
        for (int j = graph->vertices - 1; j >= 0; j--) {
            if (graph->weights[i][j] != 0)
                text_printf(&graph->text, " %d", j + 1);
            if (graph->weights[i][j] != 0 && graph->weighted)
                text_printf(&graph->text, " %.17g", graph->weights[i][j]);
        }
        end_line(graph, "%");
    }
}

static const struct {
    const char *name;
    void (*write)(Graph *graph);
} writers[] = {
    {"a.mtx", write_matrix_market}, {"a.csv", write_edge_list}, {"a.gr", write_dimacs}, {"a.graph", write_metis}};

static bool read_back(Graph *graph, const char *name, Csr *csr, Error *err) {
    Span text = {graph->text.data, graph->text.data + graph->text.length};
    return read_span(text, name, 1 + random_below(&graph->random, 400), &(Preview){0}, csr, err);
}

static void any_spelling_reads_back_exactly(UNUSED_STATE) {
    for (uint64_t seed = 0; seed < ROUNDS * COUNT_OF(writers); seed++) {
        Graph graph;
        make_graph(&graph, seed);
        writers[seed % COUNT_OF(writers)].write(&graph);
        SCOPED(csr_free) Csr csr = {0};
        Error err;
        if (!read_back(&graph, writers[seed % COUNT_OF(writers)].name, &csr, &err))
            fail_msg("seed %d: %s", (int)seed, err.message);
        assert_true(csr_valid(&csr));
        assert_int_equal(csr.rows, graph.vertices);
        assert_int_equal(csr.cols, graph.vertices);
        assert_int_equal(csr.nnz, 2 * graph.edges);
        for (int row = 0; row < graph.vertices; row++)
            for (int64_t i = csr.offsets[row]; i < csr.offsets[row + 1]; i++)
                assert_true(csr.values[i] == graph.weights[row][csr.columns[i]]);
        text_free(&graph.text);
    }
}

static void damage_gives_a_valid_matrix_or_a_message(UNUSED_STATE) {
    int refused = 0;
    for (uint64_t seed = 0; seed < ROUNDS * COUNT_OF(writers); seed++) {
        Graph graph;
        make_graph(&graph, seed);
        writers[seed % COUNT_OF(writers)].write(&graph);
        size_t place = random_below(&graph.random, graph.text.length);
        if (one_in(&graph, 4))
            graph.text.length = place;
        else
            graph.text.data[place] = *PICK(&graph, "0", "9", "-", ".", ",", ";", "\"", " ", "\n", "%", "x", "\xFF", "");
        SCOPED(csr_free) Csr csr = {0};
        Error err = {0};
        bool read = read_back(&graph, writers[seed % COUNT_OF(writers)].name, &csr, &err);
        assert_true(read ? csr_valid(&csr) : *err.message != '\0');
        refused += !read;
        text_free(&graph.text);
    }
    assert_true(refused > ROUNDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_spelling_reads_back_exactly),
        cmocka_unit_test(damage_gives_a_valid_matrix_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
