// KONECT's out.* files: "% sym|asym|bip WEIGHTS", perhaps "% EDGES LEFT RIGHT", then "FROM TO [WEIGHT [TIME]]",
// counting from 1. The two sides of a bipartite graph each count from 1, and become the rows and the columns.
#include "data/formats/formats.h"
#include "data/table/cells.h"

#include <inttypes.h>

typedef struct {
    bool undirected, bipartite, sized;
    Shape shape; // where it is not sized, the limits
    char separator;
    Sighting weighted;
} Network;

static int split_comment(Span line, Span *words, int most) {
    line = span_trim(line);
    return span_starts(line, "%") ? split_fields((Span){line.at + 1, line.end}, words, most) : 0;
}

static bool is_kind_line(Span line) {
    Span words[3];
    int count = split_comment(line, words, 3);
    return (count == 1 || count == 2) && span_among(words[0], "sym asym bip");
}

static bool shows_kind(const Head *head) {
    for (Span lines = head->text, line; next_line(&lines, &line) && span_trim(line).at != head->first.at;)
        if (is_kind_line(line))
            return true;
    return false;
}

static bool read_kind(Scanner *scanner, Network *network, Error *err) {
    Span line, words[2] = {{0}, {0}};
    do {
        if (!scanner_line(scanner, &line, err))
            return false;
        if (!line.at || (line.at < line.end && !starts_comment(line)))
            return FAIL(err, "KONECT's first line, such as \"%% sym unweighted\", is missing");
    } while (!is_kind_line(line));
    if (split_comment(line, words, 2) == 2 && span_is(words[1], "dynamic"))
        return FAIL(err, "a dynamic network of KONECT lists edges as they come and go; keep those of one moment");
    network->undirected = span_is(words[0], "sym");
    network->bipartite = span_is(words[0], "bip");
    return true;
}

static bool read_size(Scanner *scanner, Network *network, Error *err) {
    network->shape = (Shape){MAX_DIMENSION, MAX_DIMENSION, MAX_ENTRIES};
    Span line, words[4];
    do {
        if (!scanner_line(scanner, &line, err))
            return false;
    } while (line.at && line.at == line.end);
    if (!line.at)
        return true;
    int count = split_comment(line, words, 4);
    network->sized = (count == 3 || (count == 2 && !network->bipartite)) && is_number(words[0]) && is_number(words[1]);
    if (!network->sized) {
        scanner_unread(scanner);
        return true;
    }
    int64_t sizes[3];
    if (!parse_sizes(words, count, scanner->line, sizes, err))
        return false;
    int64_t left = sizes[1], right = sizes[count - 1], both = MAX(left, right);
    network->shape = network->bipartite ? (Shape){left, right, sizes[0]} : (Shape){both, both, sizes[0]};
    return check_declared(network->shape, scanner->line, err);
}

static bool parse_edges(Chunk *chunk, void *state, Error *err) {
    Network *network = state;
    Block *block = &chunk->block;
    *block = block_allocate(chunk->records, false);
    for (Span line, cells[5]; chunk_next(chunk, &line); block->count++) {
        int count = split_row(line, network->separator, cells, 5);
        if (count < 2 || count > 4)
            return FAIL(err, "line %" PRId64 " (\"%s\") must be an edge of KONECT, \"FROM TO [WEIGHT [TIME]]\"",
                        chunk->line, span_shown(line).text);
        if (chunk->record >= network->shape.nnz)
            return FAIL(err, "more edges than declared: line %" PRId64 " comes after all %" PRId64, chunk->line,
                        network->shape.nnz);
        Position *at = &block->positions[block->count];
        if (!expect_index(cells[0], "vertex", network->shape.rows, "KONECT", chunk->line, &at->row, err) ||
            !expect_index(cells[1], "vertex", network->shape.cols, "KONECT", chunk->line, &at->column, err) ||
            (count > 2 && !expect_number(cells[2], chunk->line, err)))
            return false;
        if (count > 2)
            sight(&network->weighted, chunk->line);
        block->values[block->count] = count > 2 ? number_value(cells[2]) : 1;
    }
    return true;
}

static bool read_konect(Reading *reading, Csr *csr, Error *err) {
    Scanner *scanner = reading->scanner;
    Network network = {0};
    Span first;
    if (!read_kind(scanner, &network, err) || !read_size(scanner, &network, err) ||
        !scanner_record(scanner, &first, err))
        return false;
    if (first.at) {
        network.separator = row_separator(first);
        scanner_unread(scanner);
    }
    if (network.sized)
        reading->preview.shape =
            (Shape){network.shape.rows, network.shape.cols, network.shape.nnz * (1 + network.undirected)};
    if (!csr)
        return true;

    SCOPED(blocks_free) Blocks blocks = {0};
    int64_t edges;
    if (!scan_body(scanner, &(Body){parse_edges, &network, .declared = reading->preview.shape}, &blocks, &edges, err))
        return false;
    if (network.sized && edges < network.shape.nnz)
        return FAIL(err, "ends after %" PRId64 " of %" PRId64 " edges, on line %" PRId64, edges, network.shape.nnz,
                    scanner->line);
    Shape shape = network.sized ? network.shape : blocks_extent(&blocks);
    if (!network.bipartite)
        shape.rows = shape.cols = MAX(shape.rows, shape.cols);
    if (!network.weighted)
        blocks_drop_values(&blocks);
    Assembly assembly = {shape.rows, shape.cols, !network.weighted, network.undirected ? MIRROR_SAME : MIRROR_NONE};
    return assemble_checked(&blocks, assembly, csr, err);
}

const DataFormat konect_format = {"konect", "konect", shows_kind, read_konect};
