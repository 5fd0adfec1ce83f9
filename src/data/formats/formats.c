#include "data/formats/formats.h"

#include "data/filenames.h"
#include "data/formats/unread.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

extern const DataFormat matrix_market_format, rutherford_boeing_format, npz_format, smtx_format, dimacs_format,
    metis_format, konect_format, graphalytics_format;

const DataFormat *const data_formats[] = {
    &matrix_market_format, &rutherford_boeing_format, &npz_format,       &smtx_format, &dimacs_format, &metis_format,
    &konect_format,        &graphalytics_format,      &edge_list_format, NULL,
};

void list_format_names(Strings *names) {
    for (const DataFormat *const *format = data_formats; *format; format++)
        strings_add(names, "%s", (*format)->name);
}

static bool read_head(Reading *reading, Head *head, Error *err) {
    *head = (Head){reading, .text = span_of(""), .first = span_of("")};
    if (!scanner_head(reading->scanner, &head->bytes, err))
        return false;
    head->binary = span_has(head->bytes, '\0');
    if (!head->binary && !scanner_ahead(reading->scanner, &head->text, err))
        return false;
    for (Span lines = head->text, line; head->first.at == head->first.end && next_line(&lines, &line);) {
        line = span_trim(line);
        if (line.at < line.end && !starts_comment(line))
            head->first = line;
    }
    return true;
}

static bool refuse_empty(const Head *head, Error *err) {
    const Scanner *scanner = head->reading->scanner;
    if (head->bytes.at == head->bytes.end)
        return FAIL(err, "empty file");
    bool all_seen = scanner->ended && span_length(head->text) == scanner->whole - scanner->next;
    return head->first.at < head->first.end || !all_seen || FAIL(err, "empty file, but for comments and blank lines");
}

static bool choose_format(Reading *reading, const DataFormat **format, Error *err) {
    Head head;
    bool readable = read_head(reading, &head, err);
    reading->preview.unreadable = !readable || head.binary;
    if (!readable)
        return false;
    const char *wanted = reading->options.input_format;
    for (const DataFormat *const *row = data_formats; (*format = *row); row++)
        if (wanted ? equal(wanted, (*row)->name) : (*row)->shows && (*row)->shows(&head))
            return true;
    if (!refuse_unread(&head, err) || !refuse_empty(&head, err))
        return false;
    if (head.binary && !scanner_ahead(reading->scanner, &head.text, err)) // which names the line of the NUL
        return false;
    *format = suffix_format(reading->name) ? suffix_format(reading->name) : &edge_list_format;
    return true;
}

bool read_matrix(Reading *reading, Csr *csr, Error *err) {
    const DataFormat *format;
    if (!choose_format(reading, &format, err))
        return false;
    reading->preview.format = format->name;
    return format->read(reading, csr, err);
}

bool open_sibling(const Reading *reading, const char *suffix, Scanner *part, Error *err) {
    SCOPED_FREE char *name = sibling_name(reading->name, suffix);
    return reading->open_part(reading, name, part, err) || FAIL_IN(err, "%s", base_name(name));
}

void note_guess(Reading *reading, const char *format, ...) {
    char *guesses = reading->preview.remarks.guesses, clause[sizeof reading->preview.remarks.guesses];
    va_list args;
    va_start(args, format);
    vsnprintf(clause, sizeof clause, format, args);
    va_end(args);
    size_t length = strlen(guesses);
    snprintf(guesses + length, sizeof clause - length, "%s%.*s", length ? "; " : "", (int)sizeof clause - 3, clause);
}

bool parse_sizes(const Span *fields, int count, int64_t line, int64_t *sizes, Error *err) {
    for (int i = 0; i < count; i++)
        if (!expect_whole(fields[i], "size", line, &sizes[i], err))
            return false;
    return true;
}

bool check_declared(Shape shape, int64_t line, Error *err) {
    return (capacity_check_limits(shape, err) && capacity_check_justified(shape, err)) ||
           FAIL_IN(err, "line %" PRId64, line);
}

bool assemble_checked(Blocks *blocks, Assembly assembly, Csr *csr, Error *err) {
    int64_t listed = blocks_entries(blocks);
    Shape shape = {assembly.rows, assembly.cols, assembly.mirror == MIRROR_NONE ? listed : 2 * listed};
    double held_bytes = (assembly.pattern ? 8 : 16) * (double)listed;
    if (!capacity_check_justified(shape, err) || !capacity_check(load_peak_bytes(shape) - held_bytes, err))
        return false;
    *csr = assemble(blocks, assembly);
    return true;
}
