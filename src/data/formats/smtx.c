// The Deep Learning Matrix Collection: "ROWS, COLUMNS, ENTRIES", a line of row offsets and a line of columns, from 0.
#include "data/formats/compressed.h"
#include "data/formats/formats.h"
#include "data/table/cells.h"

#include <inttypes.h>

// An edge list has one separator throughout.
static bool shows_smtx(const Head *head) {
    Span cells[4], lines = {head->first.end, head->text.end}, line;
    return split_row(head->first, ',', cells, 4) == 3 && is_number(cells[0]) && is_number(cells[2]) &&
           next_line(&lines, &line) && next_line(&lines, &line) && span_starts(line, "0 ") && !span_has(line, ',');
}

static bool read_list(Scanner *scanner, const char *what, int64_t wanted, int64_t **list, Error *err) {
    Span line = span_of(""), field;
    if (wanted > 0 && !scanner_record(scanner, &line, err))
        return false;
    if (!line.at)
        return FAIL(err, "ends on line %" PRId64 ", before the %s", scanner->line, what);
    size_t count = 0;
    while (next_field(&line, &field))
        if (!expect_whole(field, "index", scanner->line, PUSH(*list, count), err))
            return false;
    return (int64_t)count == wanted ||
           FAIL(err, "line %" PRId64 " has %zu %s in place of %" PRId64, scanner->line, count, what, wanted);
}

static bool read_smtx(Reading *reading, Csr *csr, Error *err) {
    Scanner *scanner = reading->scanner;
    Span line, cells[4];
    int64_t sizes[3];
    if (!scanner_record(scanner, &line, err))
        return false;
    if (!line.at || split_row(line, row_separator(line), cells, 4) != 3)
        return FAIL(err, "line %" PRId64 " must be the size of a DLMC matrix, \"ROWS, COLUMNS, ENTRIES\"",
                    scanner->line);
    if (!parse_sizes(cells, 3, scanner->line, sizes, err))
        return false;
    Shape shape = reading->preview.shape = (Shape){sizes[0], sizes[1], sizes[2]};
    if (!check_declared(shape, scanner->line, err))
        return false;
    if (!csr)
        return true;

    scanner->max_line_bytes = MAX_LIST_LINE_BYTES;
    SCOPED_FREE int64_t *offsets = NULL, *columns = NULL;
    if (!read_list(scanner, "row offsets", shape.rows + 1, &offsets, err) ||
        !read_list(scanner, "columns", shape.nnz, &columns, err) || !scanner_record(scanner, &line, err))
        return false;
    if (line.at)
        return FAIL(err, "line %" PRId64 " comes after the three that a DLMC matrix has", scanner->line);
    SCOPED(blocks_free) Blocks blocks = {0};
    return compressed_entries(&(Compressed){shape, false, offsets, columns}, &blocks, err) &&
           assemble_checked(&blocks, (Assembly){shape.rows, shape.cols, .pattern = true}, csr, err);
}

const DataFormat smtx_format = {"smtx", "smtx", shows_smtx, read_smtx};
