// METIS graphs: "VERTICES EDGES [FORMAT [CONSTRAINTS]]", then one line of neighbours per vertex, counting from 1. An
// empty line is a vertex with none. Each edge is listed from both ends, which is checked: it is what shows up a lost
// or added empty line.
//
// Format 100 means two things. For METIS, each line starts with a vertex size. For the 10th DIMACS challenge it is a
// multigraph with no sizes, whose header counts every listed neighbour. Only the number of fields tells them apart.
#include "data/formats/formats.h"

#include "base/random.h"

#include <inttypes.h>

enum { MAX_CONSTRAINTS = 1 << 20, SIZES_OR_MULTIGRAPH = 100 };

typedef struct {
    int64_t vertices, edges;
    int64_t vertex_fields; // sizes and weights, which come before the neighbours and are not kept
    bool weighted;
    bool undecided;     // format 100. A line's first field is kept as the column -1 - vertex, until all are counted.
    Sighting no_size;   // a line with no first field
    Sighting no_vertex; // one whose first field is no vertex
    int64_t loops;
    uint64_t imbalance; // the sum of a hash of (u, v) less that of (v, u): 0 in a symmetric graph
} Graph;

// The three digits of FORMAT say whether there are vertex sizes, vertex weights and edge weights.
static bool set_format(Graph *graph, int64_t format, int64_t constraints, int64_t line, Error *err) {
    if (format < 0 || format > 111 || format % 10 > 1 || format / 10 % 10 > 1)
        return FAIL(err, "the format on line %" PRId64 " must be up to three digits, each 0 or 1", line);
    bool vertex_weights = format / 10 % 10;
    if (constraints < 0 || constraints > MAX_CONSTRAINTS || (constraints > 1 && !vertex_weights))
        return FAIL(err, "the number of vertex weights on line %" PRId64 " does not suit the format", line);
    graph->weighted = format % 10;
    graph->undecided = format == SIZES_OR_MULTIGRAPH;
    graph->vertex_fields = graph->undecided ? 0 : format / 100 + (vertex_weights ? MAX(constraints, 1) : 0);
    return true;
}

static bool read_header(Scanner *scanner, Graph *graph, Shape *shape, Error *err) {
    Span line, fields[5];
    if (!scanner_record(scanner, &line, err))
        return false;
    int count = line.at ? split_fields(line, fields, 5) : 0;
    if (count < 2 || count > 4)
        return FAIL(err, "line %" PRId64 " must be the header of a METIS graph, \"VERTICES EDGES [FORMAT]\"",
                    scanner->line);
    int64_t numbers[4] = {0};
    if (!parse_sizes(fields, count, scanner->line, numbers, err))
        return false;
    graph->vertices = numbers[0];
    graph->edges = numbers[1];
    *shape = (Shape){graph->vertices, graph->vertices, 2 * MIN(graph->edges, MAX_ENTRIES)};
    return check_declared(*shape, scanner->line, err) && set_format(graph, numbers[2], numbers[3], scanner->line, err);
}

static bool keep_first_field(Graph *graph, Chunk *chunk, Span *line, Error *err) {
    Span field;
    if (!next_field(line, &field)) {
        sight(&graph->no_size, chunk->line);
        return true;
    }
    int64_t vertex;
    if (!whole_number(field, &vertex) || vertex < 1 || vertex > graph->vertices) {
        sight(&graph->no_vertex, chunk->line);
        vertex = 1;
    }
    chunk->block.positions[chunk->block.count++] = (Position){(int32_t)chunk->record, (int32_t)-vertex};
    return expect_number(field, chunk->line, err);
}

static bool parse_vertex(Graph *graph, Chunk *chunk, Span line, Error *err) {
    Span field;
    if (chunk->record >= graph->vertices)
        return !next_field(&line, &field) || FAIL(err,
                                                  "more vertices than declared: line %" PRId64
                                                  " comes after all %" PRId64 " (an empty line is a vertex)",
                                                  chunk->line, graph->vertices);
    if (graph->undecided && !keep_first_field(graph, chunk, &line, err))
        return false;
    for (int64_t i = 0; i < graph->vertex_fields; i++) {
        if (!next_field(&line, &field))
            return FAIL(err, "line %" PRId64 " lacks a vertex size or weight that the header declares", chunk->line);
        if (!expect_number(field, chunk->line, err))
            return false;
    }
    for (Block *block = &chunk->block; next_field(&line, &field); block->count++) {
        Position *at = &block->positions[block->count];
        at->row = (int32_t)chunk->record;
        if (!expect_index(field, "vertex", graph->vertices, "METIS", chunk->line, &at->column, err))
            return false;
        if (!graph->weighted)
            continue;
        if (!next_field(&line, &field))
            return FAIL(err, "the last neighbour on line %" PRId64 " has no weight", chunk->line);
        if (!expect_number(field, chunk->line, err))
            return false;
        block->values[block->count] = number_value(field);
    }
    return true;
}

static int64_t count_fields(Span text) {
    int64_t count = text.at < text.end;
    for (const char *at = text.at + 1; at < text.end; at++)
        count += (is_blank(at[-1]) | (at[-1] == '\n')) & !is_blank(*at);
    return count;
}

static bool parse_vertices(Chunk *chunk, void *state, Error *err) {
    Graph *graph = state;
    chunk->block = block_allocate(count_fields(chunk->rest) / (1 + graph->weighted) + 1, !graph->weighted);
    for (Span line; chunk_next(chunk, &line);)
        if (!parse_vertex(graph, chunk, line, err))
            return false;
    return true;
}

// Makes them neighbours, or drops them as sizes.
static bool settle_first_fields(Graph *graph, bool multigraph, Blocks *blocks, Error *err) {
    if (multigraph && graph->no_vertex)
        return FAIL(err, "the first neighbour on line %" PRId64 " is not from 1 to %" PRId64, (int64_t)graph->no_vertex,
                    graph->vertices);
    if (!multigraph && graph->no_size)
        return FAIL(err,
                    "line %" PRId64 " lacks a vertex size that the header declares; as a multigraph, which has none, "
                    "it would list %" PRId64 " neighbours and not %" PRId64,
                    (int64_t)graph->no_size, graph->edges, blocks_entries(blocks));
    graph->vertex_fields = !multigraph;
    for (size_t b = 0; b < blocks->count; b++) {
        Block *block = &blocks->items[b];
        int64_t kept = 0;
        for (int64_t i = 0; i < block->count; i++) {
            Position at = block->positions[i];
            if (at.column >= 0 || multigraph)
                block->positions[kept++] = (Position){at.row, at.column < 0 ? -1 - at.column : at.column};
        }
        block->count = kept;
    }
    return true;
}

static void count_loops_and_imbalance(Graph *graph, const Blocks *blocks) {
    for (size_t b = 0; b < blocks->count; b++) {
        const Block *block = &blocks->items[b];
        for (int64_t i = 0; i < block->count; i++) {
            uint64_t from = (uint64_t)block->positions[i].row, to = (uint64_t)block->positions[i].column;
            graph->loops += from == to;
            graph->imbalance += mix64(from << 32 | to) - mix64(to << 32 | from);
        }
    }
}

static int by_column(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static bool refuse_one_sided(const Csr *csr, Error *err) {
    for (int32_t from = 0; from < csr->rows; from++) {
        for (int64_t i = csr->offsets[from]; i < csr->offsets[from + 1]; i++) {
            int32_t to = csr->columns[i];
            size_t degree = (size_t)(csr->offsets[to + 1] - csr->offsets[to]);
            if (!bsearch(&from, csr->columns + csr->offsets[to], degree, sizeof from, by_column))
                return FAIL(err,
                            "vertex %d lists %d, which does not list it back; METIS lists each edge from both "
                            "ends, and an empty line is a vertex",
                            from + 1, to + 1);
        }
    }
    return FAIL(err, "an edge is listed more often from one end than from the other");
}

static bool read_metis(Reading *reading, Csr *csr, Error *err) {
    Scanner *scanner = reading->scanner;
    Preview *preview = &reading->preview;
    Graph graph = {0};
    if (!read_header(scanner, &graph, &preview->shape, err))
        return false;
    if (!csr)
        return true;
    int64_t header_line = scanner->line, lines;
    scanner->max_line_bytes = MAX_LIST_LINE_BYTES;
    SCOPED(blocks_free) Blocks blocks = {0};
    Body body = {parse_vertices, &graph, .blank_records = true, .declared = preview->shape};
    if (!scan_body(scanner, &body, &blocks, &lines, err))
        return false;
    bool multigraph = graph.undecided && blocks_entries(&blocks) == graph.edges;
    if (graph.undecided && !settle_first_fields(&graph, multigraph, &blocks, err))
        return false;
    count_loops_and_imbalance(&graph, &blocks);

    // Writers differ on whether a loop is listed once or twice.
    int64_t ends = blocks_entries(&blocks);
    bool all_edges = multigraph || ends == 2 * graph.edges || ends + graph.loops == 2 * graph.edges;
    // An editor may strip the empty lines of the last vertices, and then nothing is lost.
    if (lines < graph.vertices && (!all_edges || graph.vertex_fields > 0))
        return FAIL(err, "ends after %" PRId64 " of %" PRId64 " vertices, on line %" PRId64, lines, graph.vertices,
                    scanner->line);
    if (!all_edges)
        return FAIL(
            err, "line %" PRId64 " declares %" PRId64 " edges, so %" PRId64 " neighbours, but %" PRId64 " are listed",
            header_line, graph.edges, 2 * graph.edges, ends);
    if (!assemble_checked(&blocks, (Assembly){graph.vertices, graph.vertices, !graph.weighted}, csr, err))
        return false;
    if (graph.imbalance == 0)
        return true;
    refuse_one_sided(csr, err);
    csr_free(csr);
    return false;
}

const DataFormat metis_format = {"metis", "graph metis", NULL, read_metis};
