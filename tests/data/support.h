// What the tests and fuzzers of src/data share.
#pragma once

#include "data/formats/formats.h"

#include <math.h>

static inline ssize_t read_memory(void *source, char *bytes, size_t count, Error *err) {
    (void)err;
    Span *rest = source;
    count = MIN(count, span_length(*rest));
    memcpy(bytes, rest->at, count);
    rest->at += count;
    return (ssize_t)count;
}

static inline void free_source(void *source) {
    free(source);
}

// After a file's own text, each of its parts follows as "\f\fNAME\n" and then the part's bytes.
static inline const char *next_part(const char *at, const char *end) {
    while ((at = memmem(at, (size_t)(end - at), "\f\f", 2)) && at + 2 < end && at[2] == '\f')
        at++;
    return at ? at : end;
}

static inline bool open_memory_part(const Reading *reading, const char *name, Scanner *part, Error *err) {
    (void)err;
    const Span *all = reading->source;
    SCOPED_FREE char *mark = xformat("\f\f%s\n", name);
    const char *at = memmem(all->at, span_length(*all), mark, strlen(mark));
    if (!at)
        return true;
    Span *text = xmalloc(sizeof *text);
    *text = (Span){at + strlen(mark), next_part(at + strlen(mark), all->end)};
    *part = scanner_make(read_memory, text);
    part->close = free_source;
    return true;
}

// Reads `text` as a file called `name`. Small chunks put their boundaries everywhere.
static inline bool read_span_as(Span text, const char *name, ReadOptions options, size_t chunk_bytes, Preview *preview,
                                Csr *csr, Error *err) {
    Span own = {text.at, next_part(text.at, text.end)};
    SCOPED(scanner_free) Scanner scanner = scanner_make(read_memory, &own);
    scanner.chunk_bytes = chunk_bytes;
    Reading reading = {&scanner, name, options, open_memory_part, &text};
    *csr = (Csr){0};
    bool ok = read_matrix(&reading, csr, err);
    *preview = reading.preview;
    return ok;
}

static inline bool read_span(Span text, const char *name, size_t chunk_bytes, Preview *preview, Csr *csr, Error *err) {
    return read_span_as(text, name, (ReadOptions){0}, chunk_bytes, preview, csr, err);
}

// All that csr.h promises.
static inline bool csr_valid(const Csr *csr) {
    if (csr->offsets[0] != 0 || csr->offsets[csr->rows] != csr->nnz)
        return false;
    for (int64_t row = 0; row < csr->rows; row++) {
        if (csr->offsets[row] > csr->offsets[row + 1])
            return false;
        for (int64_t i = csr->offsets[row], last = -1; i < csr->offsets[row + 1]; last = csr->columns[i++])
            if (csr->columns[i] <= last || csr->columns[i] >= csr->cols || !isfinite(csr->values[i]))
                return false;
    }
    return true;
}

// NaN where there is no entry.
static inline double csr_at(const Csr *csr, int64_t row, int64_t column) {
    for (int64_t i = csr->offsets[row]; i < csr->offsets[row + 1]; i++)
        if (csr->columns[i] == column)
            return csr->values[i];
    return NAN;
}

static inline bool csr_equal(const Csr *a, const Csr *b) {
    return a->rows == b->rows && a->cols == b->cols && a->nnz == b->nnz &&
           memcmp(a->offsets, b->offsets, ((size_t)a->rows + 1) * sizeof *a->offsets) == 0 &&
           memcmp(a->columns, b->columns, (size_t)a->nnz * sizeof *a->columns) == 0 &&
           memcmp(a->values, b->values, (size_t)a->nnz * sizeof *a->values) == 0;
}
