// Shortest-path graphs of the 9th DIMACS challenge: "p sp VERTICES ARCS", then "a FROM TO WEIGHT", counting from 1.
#include "data/formats/formats.h"

#include <inttypes.h>

static bool read_problem(Scanner *scanner, Shape *shape, Error *err) {
    Span line, fields[5];
    do {
        if (!scanner_record(scanner, &line, err))
            return false;
        if (!line.at)
            return FAIL(err, "no problem line (\"p sp VERTICES ARCS\")");
    } while (*line.at == 'c');
    if (split_fields(line, fields, 5) != 4 || !span_is(fields[0], "p") || !span_is(fields[1], "sp"))
        return FAIL(err, "line %" PRId64 " (\"%s\") must be the problem line of a DIMACS graph, \"p sp VERTICES ARCS\"",
                    scanner->line, span_shown(line).text);
    if (!expect_whole(fields[2], "size", scanner->line, &shape->rows, err) ||
        !expect_whole(fields[3], "size", scanner->line, &shape->nnz, err))
        return false;
    shape->cols = shape->rows;
    return (capacity_check_limits(*shape, err) && capacity_check_justified(*shape, err)) ||
           FAIL_IN(err, "line %" PRId64, scanner->line);
}

static bool parse_arcs(Chunk *chunk, void *state, Error *err) {
    const Shape *shape = state;
    Block *block = &chunk->block;
    *block = block_allocate(chunk->records, false);
    for (Span line, fields[5]; chunk_next(chunk, &line); block->count++) {
        int count = split_fields(line, fields, 5);
        bool arc = count > 0 && span_length(fields[0]) == 1 && (*fields[0].at == 'a' || *fields[0].at == 'A');
        if (arc && count == 3)
            return FAIL(err, "line %" PRId64 " has no weight", chunk->line);
        if (!arc || count != 4)
            return FAIL(err, "line %" PRId64 " (\"%s\") must be an arc, \"a FROM TO WEIGHT\"", chunk->line,
                        span_shown(line).text);
        if (chunk->record >= shape->nnz)
            return FAIL(err, "more arcs than declared: line %" PRId64 " comes after all %" PRId64, chunk->line,
                        shape->nnz);
        Position *at = &block->positions[block->count];
        if (!expect_index(fields[1], "vertex", shape->rows, "DIMACS", chunk->line, &at->row, err) ||
            !expect_index(fields[2], "vertex", shape->rows, "DIMACS", chunk->line, &at->column, err) ||
            !expect_number(fields[3], chunk->line, err))
            return false;
        block->values[block->count] = number_value(fields[3]);
    }
    return true;
}

bool read_dimacs(Scanner *scanner, Preview *preview, Csr *csr, Error *err) {
    Shape *shape = &preview->shape;
    if (!read_problem(scanner, shape, err))
        return false;
    if (!csr)
        return true;
    SCOPED(blocks_free) Blocks blocks = {0};
    int64_t arcs;
    if (!scan_body(scanner, &(Body){parse_arcs, shape, .comment = 'c', .declared = *shape}, &blocks, &arcs, err))
        return false;
    if (arcs < shape->nnz)
        return FAIL(err, "ends after %" PRId64 " of %" PRId64 " arcs, on line %" PRId64, arcs, shape->nnz,
                    scanner->line);
    return assemble_checked(&blocks, (Assembly){shape->rows, shape->cols}, csr, err);
}
