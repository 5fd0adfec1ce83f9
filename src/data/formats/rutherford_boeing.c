// Rutherford-Boeing and its forerunner Harwell-Boeing, parsed by SuiteSparse's RBio.
//
// RBio divides fields at blanks, so it would misread those that touch, and it takes 1.5D+03 for 1.5 and names no line.
// So each line is divided here by its Fortran format, and RBio gets a copy in memory with one plain number a line.
#include "base/file.h"
#include "base/process.h"
#include "data/formats/compressed.h"
#include "data/formats/formats.h"
#include "data/text/fortran.h"

#include <RBio.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

enum { MAX_TYPE_LINE = 6, FLUSH_BYTES = 1 << 20, COPY_BYTES_PER_ENTRY = 64 };

typedef struct {
    char field, symmetry; // the first two letters of its type, in lower case
    Shape shape;          // as listed
    int numbers;          // per entry: 0 in a pattern, 2 where complex
    bool right_hand_sides;
    CardFormat pointers, indices, values;
} Matrix;

static bool is_type_line(Span line) {
    line = span_trim(line);
    return span_length(line) > 3 && is_blank(line.at[3]) && strchr("rcipq", tolower((unsigned char)line.at[0])) &&
           strchr("suhzr", tolower((unsigned char)line.at[1])) && strchr("ae", tolower((unsigned char)line.at[2]));
}

// The title may be anything, or blank. Counts follow it, then a type such as "rsa", and then the formats.
static int find_type_line(Span lines) {
    Span before = span_of(""), line;
    for (int number = 1; number <= MAX_TYPE_LINE && next_line(&lines, &line); number++, before = span_trim(line))
        if (is_type_line(line) && before.at < before.end && is_digit(*before.at) && span_starts(span_trim(lines), "("))
            return number;
    return 0;
}

static bool shows_header(const Head *head) {
    return find_type_line(head->text) > 0;
}

static bool read_counts(Scanner *scanner, Matrix *matrix, Error *err) {
    Span line, fields[5];
    if (!scanner_ahead(scanner, &line, err))
        return false;
    int type_line = find_type_line(line);
    if (!type_line)
        return FAIL(err, "no Rutherford-Boeing header: a title, counts of lines, a type such as \"rua\" with the size, "
                         "and Fortran formats");
    while (scanner->line < type_line - 1)
        if (!scanner_line(scanner, &line, err))
            return false;
    int64_t counts[5] = {0};
    if (!parse_sizes(fields, split_fields(line, fields, 5), scanner->line, counts, err))
        return false;
    matrix->right_hand_sides = counts[4] > 0;
    return true;
}

static bool read_type(Scanner *scanner, Matrix *matrix, Error *err) {
    Span line, fields[4];
    int64_t sizes[3];
    if (!scanner_line(scanner, &line, err))
        return false;
    if (tolower(line.at[2]) == 'e')
        return FAIL(err, "a Rutherford-Boeing matrix of unassembled elements is not read; assemble it, or take the "
                         "Matrix Market download");
    if (split_fields(line, fields, 4) != 4)
        return FAIL(err, "line %" PRId64 " must have the type, rows, columns and entries", scanner->line);
    if (!parse_sizes(fields + 1, 3, scanner->line, sizes, err))
        return false;
    matrix->field = (char)tolower(line.at[0]);
    matrix->symmetry = (char)tolower(line.at[1]);
    matrix->numbers = strchr("pq", matrix->field) ? 0 : 1 + (matrix->field == 'c');
    matrix->shape = (Shape){sizes[0], sizes[1], sizes[2]};
    if (strchr("shz", matrix->symmetry) && sizes[0] != sizes[1])
        return FAIL(err, "symmetric but not square: %" PRId64 " by %" PRId64 " on line %" PRId64, sizes[0], sizes[1],
                    scanner->line);
    if (matrix->symmetry == 'z' && matrix->numbers == 0)
        return FAIL(err, "line %" PRId64 " says pattern, but a skew matrix needs values", scanner->line);
    return check_declared(matrix->shape, scanner->line, err);
}

static bool read_formats(Scanner *scanner, Matrix *matrix, Error *err) {
    Span line;
    if (!scanner_line(scanner, &line, err))
        return false;
    if (!next_card_format(&line, &matrix->pointers) || !next_card_format(&line, &matrix->indices) ||
        (matrix->numbers && !next_card_format(&line, &matrix->values)))
        return FAIL(err,
                    "line %" PRId64 " must have Fortran formats for the pointers, the indices and any values, "
                    "such as \"(16I5) (16I5) (4E20.12)\"",
                    scanner->line);
    return !matrix->right_hand_sides || scanner_line(scanner, &line, err); // which describes them
}

typedef struct {
    Scratch file;
    Text pending;
} Copy;

static void copy_free(Copy *copy) {
    scratch_close(&copy->file);
    text_free(&copy->pending);
}

static bool flush(Copy *copy, Error *err) {
    bool written = write_all(copy->file.descriptor, copy->pending.data, copy->pending.length);
    copy->pending.length = 0;
    return written || FAIL(err, "cannot copy it to memory: %s", strerror(errno));
}

static bool copy_section(Scanner *scanner, const CardFormat *format, const char *what, int64_t count, bool whole,
                         Copy *copy, Error *err) {
    for (int64_t done = 0; done < count;) {
        Span line;
        if (!scanner_untrimmed_line(scanner, &line, err))
            return false;
        if (!line.at)
            return FAIL(err, "the Rutherford-Boeing matrix ends after %" PRId64 " of %" PRId64 " %s, on line %" PRId64,
                        done, count, what, scanner->line);
        if (span_length(span_trim(line)) == 0)
            continue;
        int wanted = (int)MIN(count - done, format->count);
        if (!copy_card(format, line, wanted, whole, &copy->pending))
            return FAIL(err, "line %" PRId64 " (\"%s\") must have %d %s, as the header's sizes and formats say",
                        scanner->line, span_shown(span_trim(line)).text, wanted, what);
        done += wanted;
        if (copy->pending.length > FLUSH_BYTES &&
            !(capacity_check(COPY_BYTES_PER_ENTRY * (double)(count - done), err) && flush(copy, err)))
            return false;
    }
    return true;
}

static bool copy_body(Scanner *scanner, const Matrix *matrix, Copy *copy, Error *err) {
    const Shape shape = matrix->shape;
    text_printf(&copy->pending, "\n0 0 0 0\n%cra %" PRId64 " %" PRId64 " %" PRId64 " 0\n(1I20) (1I20) (1E30.20)\n",
                "prc"[matrix->numbers], shape.rows, shape.cols, shape.nnz);
    if (!scratch_open(&copy->file, "", 0, err) ||
        !copy_section(scanner, &matrix->pointers, "column pointers", shape.cols + 1, true, copy, err) ||
        !copy_section(scanner, &matrix->indices, "row indices", shape.nnz, true, copy, err) ||
        !copy_section(scanner, &matrix->values, "values", matrix->numbers * shape.nnz, false, copy, err))
        return false;
    for (Span line; scanner_record(scanner, &line, err);) {
        if (!line.at)
            return flush(copy, err);
        if (!matrix->right_hand_sides)
            return FAIL(err, "more entries than declared: line %" PRId64 " comes after all %" PRId64, scanner->line,
                        shape.nnz);
    }
    return false;
}

static bool run_rbio(const Matrix *matrix, Copy *copy, Blocks *blocks, Error *err) {
    char title[73], key[9], type[4];
    int64_t rows, cols, nnz, elements, field, symmetry, elemental, numbers;
    SCOPED_FREE int64_t *offsets = NULL, *indices = NULL;
    SCOPED_FREE double *values = NULL;
    int64_t status = RBreadraw(copy->file.path, title, key, type, &rows, &cols, &nnz, &elements, &field, &symmetry,
                               &elemental, &numbers, &offsets, &indices, &values);
    scratch_close(&copy->file);
    if (status != RBIO_OK)
        return FAIL(err, "RBio failed with status %" PRId64 "%s", status,
                    status == RBIO_OUT_OF_MEMORY ? ": out of memory" : "");
    return compressed_entries(&(Compressed){matrix->shape, true, offsets, indices, values, matrix->numbers}, blocks,
                              err);
}

static bool check_triangle(const Blocks *blocks, Mirror mirror, Error *err) {
    bool lower = false, upper = false;
    for (size_t b = 0; b < blocks->count; b++) {
        const Block *block = &blocks->items[b];
        for (int64_t i = 0; i < block->count; i++) {
            Position at = block->positions[i];
            lower |= at.row > at.column;
            upper |= at.row < at.column;
            if (mirror == MIRROR_NEGATED && at.row == at.column && block->values[i] != 0)
                return FAIL(err, "declared skew-symmetric but the diagonal is not zero in column %d", at.column + 1);
        }
    }
    return !(lower && upper) || FAIL(err, "declared symmetric but lists both triangles; if it lists every entry, the "
                                          "second letter of its type should be u");
}

static bool read_rutherford_boeing(Reading *reading, Csr *csr, Error *err) {
    Scanner *scanner = reading->scanner;
    Matrix matrix = {0};
    if (!read_counts(scanner, &matrix, err) || !read_type(scanner, &matrix, err) ||
        !read_formats(scanner, &matrix, err))
        return false;
    const Shape shape = matrix.shape;
    Mirror mirror = matrix.symmetry == 'z' ? MIRROR_NEGATED : strchr("sh", matrix.symmetry) ? MIRROR_SAME : MIRROR_NONE;
    reading->preview.shape = (Shape){shape.rows, shape.cols, shape.nnz * (1 + (mirror != MIRROR_NONE))};
    if (!csr)
        return true;
    SCOPED(copy_free) Copy copy = {0};
    SCOPED(blocks_free) Blocks blocks = {0};
    // RBio refuses a matrix with no entries.
    return copy_body(scanner, &matrix, &copy, err) && (shape.nnz == 0 || run_rbio(&matrix, &copy, &blocks, err)) &&
           (mirror == MIRROR_NONE || check_triangle(&blocks, mirror, err)) &&
           assemble_checked(&blocks, (Assembly){shape.rows, shape.cols, matrix.numbers == 0, mirror}, csr, err);
}

const DataFormat rutherford_boeing_format = {"rutherford-boeing",
                                             "rb hb rua rsa rra rza pua psa pra cua csa cha iua isa ira", shows_header,
                                             read_rutherford_boeing, .collection = true};
