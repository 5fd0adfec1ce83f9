// Matrix Market, parsed by CHOLMOD.
//
// Left to itself CHOLMOD guesses symmetry, shifts a matrix that holds an index 0, reads 1.5D+03 as 1.5, takes a stray
// column as imaginary, ignores extra entries and names no line. So each line is checked here first, and CHOLMOD gets
// the body in chunks, each rewritten under a plain `general` header. Symmetry is expanded afterwards.
#include "data/formats/formats.h"

#include <cholmod.h>
#include <inttypes.h>
#include <math.h>
#include <stdio_ext.h>

enum { HEADER_BYTES = 128 }; // room for a chunk's banner and size line

typedef struct {
    bool array;
    int numbers; // per entry: 0 in a pattern, 2 where complex
    Mirror mirror;
    int64_t rows, cols, listed;
    Sighting lower, upper; // entries either side of the diagonal
} Matrix;

static bool is_matrix_market_banner(Span line) {
    const char *start = line.at;
    while (line.at < line.end && (*line.at == '%' || *line.at == '"' || is_blank(*line.at)))
        line.at++;
    if (line.at == start || !span_starts(line, "MatrixMarket"))
        return false;
    // A comment may also start with the word.
    Span words[3];
    bool exact = line.at - start == 2 && start[1] == '%';
    return exact || (split_fields(line, words, 3) == 3 && span_among(words[2], "coordinate array"));
}

// The first line that is a banner or no comment.
static bool ends_preamble(Span line) {
    return line.at < line.end && (is_matrix_market_banner(line) || !starts_comment(line));
}

static bool shows_banner(const Head *head) {
    for (Span lines = head->text, line; next_line(&lines, &line);)
        if (ends_preamble(span_trim(line)))
            return is_matrix_market_banner(span_trim(line));
    return false;
}

static bool refuse_word(Span word, const char *choices, int64_t line, Error *err) {
    return FAIL(err, "the banner on line %" PRId64 " has \"%s\" in place of %s", line, span_shown(word).text, choices);
}

static bool read_banner(Scanner *scanner, Matrix *matrix, Error *err) {
    Span line, words[6];
    do {
        if (!scanner_line(scanner, &line, err))
            return false;
    } while (line.at && !ends_preamble(line));
    if (!line.at || !is_matrix_market_banner(line))
        return FAIL(err, "no banner, so symmetry is unknown; put one such as "
                         "\"%%%%MatrixMarket matrix coordinate real general\" on line 1");
    while (*line.at == '%' || is_blank(*line.at))
        line.at++;
    if (split_fields(line, words, 6) != 5)
        return FAIL(err,
                    "the banner on line %" PRId64 " must be five words between blanks, such as "
                    "\"%%%%MatrixMarket matrix coordinate real general\"",
                    scanner->line);
    if (!span_is(words[1], "matrix"))
        return refuse_word(words[1], "matrix", scanner->line, err);
    if (!span_among(words[2], "coordinate array"))
        return refuse_word(words[2], "coordinate or array", scanner->line, err);
    if (!span_among(words[3], "real double integer unsigned-integer complex pattern"))
        return refuse_word(words[3], "real, integer, complex or pattern", scanner->line, err);
    if (!span_among(words[4], "general symmetric hermitian skew-symmetric"))
        return refuse_word(words[4], "general, symmetric, skew-symmetric or hermitian", scanner->line, err);
    matrix->array = span_is(words[2], "array");
    matrix->numbers = span_is(words[3], "pattern") ? 0 : 1 + span_is(words[3], "complex");
    if (!span_is(words[4], "general"))
        matrix->mirror = span_is(words[4], "skew-symmetric") ? MIRROR_NEGATED : MIRROR_SAME;
    if (matrix->numbers == 0 && (matrix->array || matrix->mirror == MIRROR_NEGATED))
        return FAIL(err, "the banner on line %" PRId64 " says pattern, but an array or a skew matrix needs values",
                    scanner->line);
    return true;
}

// The collection writes "% name: HB/well1033 : b matrix" in a companion, and "% name: HB/well1033" in the matrix.
static bool marks_companion(Span comment) {
    Span words[3];
    comment.at++;
    return split_fields(comment, words, 3) == 3 && span_is(words[0], "name:") && span_has(words[1], '/') &&
           span_is(words[2], ":");
}

static bool find_size_line(Scanner *scanner, Preview *preview, Span *line, Error *err) {
    while (scanner_line(scanner, line, err)) {
        if (!line->at)
            return FAIL(err, "ends on line %" PRId64 ", before the size line", scanner->line);
        if (line->at == line->end)
            continue;
        if (!starts_comment(*line))
            return true;
        preview->companion |= marks_companion(*line);
    }
    return false;
}

static bool read_size(Span line, int64_t number, Matrix *matrix, Shape *shape, Error *err) {
    Span fields[4];
    int count = split_fields(line, fields, 4), wanted = matrix->array ? 2 : 3;
    if (count == 2 && wanted == 3)
        return FAIL(err, "size line has no entry count (line %" PRId64 ")", number);
    if (count != wanted)
        return FAIL(err, "line %" PRId64 " (\"%s\") must be the size: %s, between blanks", number,
                    span_shown(line).text, matrix->array ? "rows and columns" : "rows, columns and entries");
    int64_t sizes[3] = {0};
    if (!parse_sizes(fields, count, number, sizes, err))
        return false;
    *shape = (Shape){sizes[0], sizes[1], sizes[2]};
    if (capacity_check_limits(*shape, err) && matrix->array)
        shape->nnz = shape->rows * shape->cols;
    if (!capacity_check_limits(*shape, err))
        return FAIL_IN(err, "line %" PRId64, number);
    if (matrix->mirror != MIRROR_NONE && shape->rows != shape->cols)
        return FAIL(err, "symmetric but not square: %" PRId64 " by %" PRId64 " on line %" PRId64, shape->rows,
                    shape->cols, number);
    matrix->rows = shape->rows;
    matrix->cols = shape->cols;
    matrix->listed = shape->nnz;
    if (matrix->mirror != MIRROR_NONE && matrix->array)
        matrix->listed = shape->rows * (shape->rows + (matrix->mirror == MIRROR_SAME ? 1 : -1)) / 2;
    else if (matrix->mirror != MIRROR_NONE)
        shape->nnz *= 2;
    return capacity_check_justified(*shape, err) || FAIL_IN(err, "line %" PRId64, number);
}

static bool refuse_field_count(const Matrix *matrix, int count, int64_t line, Error *err) {
    static const char *const ordinals[] = {"first", "second", "third", "fourth", "fifth"};
    static const char *const contents[] = {"no value", "one value", "a real and an imaginary part"};
    int indices = matrix->array ? 0 : 2, wanted = indices + matrix->numbers;
    if (count > wanted)
        return FAIL(err, "a %s column on line %" PRId64 ", though the banner gives each entry %s", ordinals[wanted],
                    line, contents[matrix->numbers]);
    if (count < indices)
        return FAIL(err, "line %" PRId64 " has no column index; fields go between blanks", line);
    return FAIL(err, "line %" PRId64 " has no %s", line, count == indices ? "value" : "imaginary part");
}

static bool check_position(Matrix *matrix, const Span *fields, int64_t line, Error *err) {
    int32_t row, column;
    if (!expect_index(fields[0], "row", matrix->rows, "Matrix Market", line, &row, err) ||
        !expect_index(fields[1], "column", matrix->cols, "Matrix Market", line, &column, err))
        return false;
    if (matrix->mirror != MIRROR_NONE && row != column)
        sight(row > column ? &matrix->lower : &matrix->upper, line);
    if (matrix->mirror == MIRROR_NEGATED && row == column && is_number(fields[2]) && number_value(fields[2]) != 0)
        return FAIL(err, "declared skew-symmetric but the diagonal is not zero on line %" PRId64, line);
    return true;
}

// Checks each line, and copies its indices and real part to `*out`, which it advances.
static bool rewrite_lines(Chunk *chunk, Matrix *matrix, char **out, Error *err) {
    int indices = matrix->array ? 0 : 2, wanted = indices + matrix->numbers, kept = indices + MIN(matrix->numbers, 1);
    for (Span line, fields[5]; chunk_next(chunk, &line);) {
        if (chunk->record >= matrix->listed)
            return FAIL(err, "more entries than declared: line %" PRId64 " comes after all %" PRId64, chunk->line,
                        matrix->listed);
        int count = split_fields(line, fields, wanted + 1);
        if (count != wanted)
            return refuse_field_count(matrix, count, chunk->line, err);
        if (indices && !check_position(matrix, fields, chunk->line, err))
            return false;
        for (int i = indices; i < wanted; i++)
            if (!expect_number(fields[i], chunk->line, err))
                return false;
        for (int i = 0; i < kept; i++) {
            *out = copy_number(*out, fields[i]);
            *(*out)++ = i + 1 < kept ? ' ' : '\n';
        }
    }
    return true;
}

static bool take_triplets(FILE *file, cholmod_common *common, Block *block) {
    cholmod_triplet *triplets = cholmod_l_read_triplet(file, common);
    if (!triplets)
        return false;
    const int64_t *rows = triplets->i, *columns = triplets->j;
    for (size_t i = 0; i < triplets->nnz; i++)
        block->positions[i] = (Position){(int32_t)rows[i], (int32_t)columns[i]};
    if (block->values)
        memcpy(block->values, triplets->x, triplets->nnz * sizeof(double));
    block->count = (int64_t)triplets->nnz;
    return cholmod_l_free_triplet(&triplets, common);
}

static bool take_cells(FILE *file, cholmod_common *common, Block *block) {
    cholmod_dense *cells = cholmod_l_read_dense(file, common);
    if (!cells)
        return false;
    memcpy(block->values, cells->x, cells->nrow * sizeof(double));
    block->count = (int64_t)cells->nrow;
    return cholmod_l_free_dense(&cells, common);
}

static bool run_cholmod(char *text, size_t length, bool array, Block *block, Error *err) {
    cholmod_common common;
    cholmod_l_start(&common);
    common.print = 0;
    common.prefer_binary = true;
    FILE *file = fmemopen(text, length, "r");
    if (file)
        __fsetlocking(file, FSETLOCKING_BYCALLER);
    bool ok = file && (array ? take_cells : take_triplets)(file, &common, block);
    if (!ok)
        error_set(err, ERROR_FAILED, "CHOLMOD failed with status %d%s", common.status,
                  common.status == CHOLMOD_OUT_OF_MEMORY ? ": out of memory" : "");
    if (file)
        fclose(file);
    cholmod_l_finish(&common);
    return ok;
}

// CHOLMOD turns every magnitude from 1e308 up into infinity, though a double holds some of them.
static void restore_huge_values(Chunk chunk, int value_field, Block *block) {
    int64_t taken = 0;
    Span line = {0}, fields[3];
    for (int64_t i = 0; i < block->count; i++) {
        if (!isinf(block->values[i]))
            continue;
        for (; taken <= i; taken++)
            chunk_next(&chunk, &line);
        if (split_fields(line, fields, 3) > value_field)
            block->values[i] = number_value(fields[value_field]);
    }
}

static bool parse_chunk(Chunk *chunk, void *state, Error *err) {
    Matrix *matrix = state;
    if (chunk->records == 0)
        return true;
    const Chunk start = *chunk;
    SCOPED_FREE char *text = xmalloc(HEADER_BYTES + span_length(chunk->rest) + (size_t)chunk->records);
    char *end = text;
    if (matrix->array)
        end +=
            snprintf(text, HEADER_BYTES, "%%%%MatrixMarket matrix array real general\n%" PRId64 " 1\n", chunk->records);
    else
        end += snprintf(text, HEADER_BYTES,
                        "%%%%MatrixMarket matrix coordinate %s general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
                        matrix->numbers ? "real" : "pattern", matrix->rows, matrix->cols, chunk->records);
    if (!rewrite_lines(chunk, matrix, &end, err))
        return false;
    chunk->block = block_allocate(chunk->records, matrix->numbers == 0);
    if (!run_cholmod(text, (size_t)(end - text), matrix->array, &chunk->block, err))
        return false;
    if (chunk->block.values)
        restore_huge_values(start, matrix->array ? 0 : 2, &chunk->block);
    return true;
}

// An array runs down each column: from the top, from the diagonal if symmetric, or from below it if skew.
static void place_cells(const Matrix *matrix, Blocks *blocks) {
    int32_t below = matrix->mirror == MIRROR_NEGATED;
    Position at = {below, 0};
    for (size_t b = 0; b < blocks->count; b++) {
        const Block *block = &blocks->items[b];
        for (int64_t i = 0; i < block->count; i++) {
            block->positions[i] = at;
            if (++at.row == matrix->rows) {
                at.column++;
                at.row = matrix->mirror == MIRROR_NONE ? 0 : at.column + below;
            }
        }
    }
    if (!below)
        return;
    Block diagonal = block_allocate(matrix->rows, false);
    for (int32_t i = 0; i < matrix->rows; i++) {
        diagonal.positions[i] = (Position){i, i};
        diagonal.values[diagonal.count++] = 0;
    }
    *PUSH(blocks->items, blocks->count) = diagonal;
}

static bool read_matrix_market(Reading *reading, Csr *csr, Error *err) {
    Scanner *scanner = reading->scanner;
    Preview *preview = &reading->preview;
    Matrix matrix = {0};
    Span line;
    if (!read_banner(scanner, &matrix, err) || !find_size_line(scanner, preview, &line, err) ||
        !read_size(line, scanner->line, &matrix, &preview->shape, err))
        return false;
    if (!csr)
        return true;

    SCOPED(blocks_free) Blocks blocks = {0};
    int64_t listed;
    if (!scan_body(scanner, &(Body){parse_chunk, &matrix, .declared = preview->shape}, &blocks, &listed, err))
        return false;
    if (listed < matrix.listed)
        return FAIL(err, "ends after %" PRId64 " of %" PRId64 " entries, on line %" PRId64, listed, matrix.listed,
                    scanner->line);
    if (matrix.lower && matrix.upper)
        return FAIL(err,
                    "declared symmetric but lists both triangles (lines %" PRId64 " and %" PRId64 "); "
                    "if it lists every entry, its banner should say general",
                    MIN(matrix.lower, matrix.upper), MAX(matrix.lower, matrix.upper));
    if (matrix.array)
        place_cells(&matrix, &blocks);
    return assemble_checked(&blocks, (Assembly){matrix.rows, matrix.cols, matrix.numbers == 0, matrix.mirror}, csr,
                            err);
}

const DataFormat matrix_market_format = {"matrix-market", "mtx mm", shows_banner, read_matrix_market,
                                         .collection = true};
