// The graphs and networks of the DIMACS challenges and of PACE: "p PROBLEM VERTICES EDGES", then a line for each edge,
// counting from 1. Lines that describe a vertex add no entry.
#include "data/formats/formats.h"

#include <inttypes.h>

typedef struct {
    const char *names;
    const char *form; // of an edge's line. Its last field is the value.
    int fields;       // in that line, with a value
    bool undirected;  // then values may be left out
    bool least;
} Problem;

static const Problem problems[] = {
    {"sp", "a FROM TO WEIGHT", 4, .least = true},
    {"max", "a FROM TO CAPACITY", 4},
    {"min", "a FROM TO LOW HIGH COST", 6},
    {"asn", "a FROM TO COST", 4},
    {"edge edges col clq mat match", "e ONE OTHER [WEIGHT]", 4, .undirected = true},
    {"cut", "a ONE OTHER [WEIGHT]", 4, .undirected = true},
    {"tw td tdp cep ds tww", "ONE OTHER [WEIGHT]", 3, .undirected = true},
};

typedef struct {
    const Problem *problem;
    Shape shape;
    Sighting weighted, unweighted;
} Graph;

static bool shows_problem(const Head *head) {
    for (Span lines = head->text, line, words[5]; next_line(&lines, &line);) {
        int count = split_fields(line, words, 5);
        if (count > 0 && *words[0].at != 'c')
            return count >= 4 && span_is(words[0], "p") && !is_number(words[1]) && is_number(words[count - 1]);
    }
    return false;
}

static bool read_problem(Reading *reading, Graph *graph, Error *err) {
    Scanner *scanner = reading->scanner;
    Span line, fields[5];
    do {
        if (!scanner_record(scanner, &line, err))
            return false;
        if (!line.at)
            return FAIL(err, "no problem line (\"p sp VERTICES ARCS\")");
    } while (*line.at == 'c');
    int count = split_fields(line, fields, 5);
    for (size_t i = 0; i < COUNT_OF(problems) && count == 4 && span_is(fields[0], "p"); i++)
        if (span_among(fields[1], problems[i].names))
            graph->problem = &problems[i];
    // The road networks come with files of coordinates and of queries.
    reading->preview.companion = count > 1 && span_is(fields[1], "aux");
    if (!graph->problem)
        return FAIL(err,
                    "line %" PRId64
                    " (\"%s\") must be the problem line of a DIMACS graph, \"p PROBLEM VERTICES ARCS\", "
                    "with a problem such as sp, max, min, asn or edge",
                    scanner->line, span_shown(line).text);
    int64_t sizes[2];
    if (!parse_sizes(fields + 2, 2, scanner->line, sizes, err))
        return false;
    graph->shape = (Shape){sizes[0], sizes[0], sizes[1]};
    return check_declared(graph->shape, scanner->line, err);
}

static bool parse_edge(Graph *graph, Chunk *chunk, Span line, Error *err) {
    const Problem *problem = graph->problem;
    Span fields[7];
    int count = split_fields(line, fields, problem->fields + 1), tagged = problem->form[1] == ' ';
    // Writers of undirected graphs differ on the letter.
    bool edge = !tagged || (span_length(fields[0]) == 1 && strchr(problem->undirected ? "eaEA" : "aA", *fields[0].at));
    bool weighted = count == problem->fields;
    if (edge && !problem->undirected && count == 3)
        return FAIL(err, "line %" PRId64 " has no weight", chunk->line);
    if (!edge || !(weighted || (problem->undirected && count == problem->fields - 1)))
        return FAIL(err, "line %" PRId64 " (\"%s\") must be an %s, \"%s\"", chunk->line, span_shown(line).text,
                    problem->undirected ? "edge" : "arc", problem->form);
    if (chunk->record >= graph->shape.nnz)
        return FAIL(err, "more arcs than declared: line %" PRId64 " comes after all %" PRId64, chunk->line,
                    graph->shape.nnz);
    Block *block = &chunk->block;
    Position *at = &block->positions[block->count];
    if (!expect_index(fields[tagged], "vertex", graph->shape.rows, "DIMACS", chunk->line, &at->row, err) ||
        !expect_index(fields[tagged + 1], "vertex", graph->shape.rows, "DIMACS", chunk->line, &at->column, err))
        return false;
    for (int i = tagged + 2; i < count; i++)
        if (!expect_number(fields[i], chunk->line, err))
            return false;
    sight(weighted ? &graph->weighted : &graph->unweighted, chunk->line);
    block->values[block->count++] = weighted ? number_value(fields[count - 1]) : 1;
    return true;
}

static bool parse_edges(Chunk *chunk, void *graph, Error *err) {
    chunk->block = block_allocate(chunk->records, false);
    for (Span line; chunk_next(chunk, &line);)
        if (!parse_edge(graph, chunk, line, err))
            return false;
    return true;
}

static bool read_dimacs(Reading *reading, Csr *csr, Error *err) {
    Graph graph = {0};
    if (!read_problem(reading, &graph, err))
        return false;
    const Shape shape = reading->preview.shape = graph.shape;
    bool undirected = graph.problem->undirected;
    reading->preview.shape.nnz *= 1 + undirected;
    if (!csr)
        return true;
    SCOPED(blocks_free) Blocks blocks = {0};
    int64_t arcs;
    Body body = {parse_edges, &graph, .comments = "cndvx", .declared = reading->preview.shape};
    if (!scan_body(reading->scanner, &body, &blocks, &arcs, err))
        return false;
    // Some colouring instances count each edge from both ends, and list it once.
    if (undirected && arcs > 0 && 2 * arcs == shape.nnz)
        note_guess(reading, "it declares %" PRId64 " edges and lists half as many, so each is taken to count twice",
                   shape.nnz);
    else if (arcs < shape.nnz)
        return FAIL(err, "ends after %" PRId64 " of %" PRId64 " arcs, on line %" PRId64, arcs, shape.nnz,
                    reading->scanner->line);
    if (graph.weighted && graph.unweighted)
        return FAIL(err, "line %" PRId64 " has no weight, though line %" PRId64 " has one", (int64_t)graph.unweighted,
                    (int64_t)graph.weighted);
    bool pattern = undirected && !graph.weighted;
    if (pattern)
        blocks_drop_values(&blocks);
    Assembly assembly = {shape.rows, shape.cols, pattern, undirected ? MIRROR_SAME : MIRROR_NONE, graph.problem->least};
    return assemble_checked(&blocks, assembly, csr, err);
}

const DataFormat dimacs_format = {"dimacs", "gr col clq max asn dimacs", shows_problem, read_dimacs};
