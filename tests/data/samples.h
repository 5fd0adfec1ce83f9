// Checks one small text per kind of spelling and of fault. A matrix is written "ROWSxCOLS row,column=value …", from 0.
#pragma once

#include "tests/data/support.h"
#include "tests/unit.h"

#include <inttypes.h>

typedef struct {
    const char *text, *expected;
    const char *guess; // part of what the reader must say that it guessed; "" where it must say nothing
    ReadOptions options;
} Sample;

static inline char *outcome_as(Span text, const char *name, ReadOptions options, size_t chunk_bytes, Preview *preview) {
    SCOPED(csr_free) Csr csr = {0};
    Error err;
    if (!read_span_as(text, name, options, chunk_bytes, preview, &csr, &err))
        return xformat("refused: %s", err.message);
    assert_true(csr_valid(&csr));
    Text shown = {0};
    text_printf(&shown, "%" PRId64 "x%" PRId64, csr.rows, csr.cols);
    for (int64_t row = 0; row < csr.rows; row++)
        for (int64_t i = csr.offsets[row]; i < csr.offsets[row + 1]; i++)
            text_printf(&shown, " %" PRId64 ",%d=%g", row, csr.columns[i], csr.values[i]);
    return text_take(&shown);
}

static inline char *outcome(Span text, const char *name, size_t chunk_bytes) {
    return outcome_as(text, name, (ReadOptions){0}, chunk_bytes, &(Preview){0});
}

static inline void check(const char *name, const Sample *samples, size_t count, bool refused, size_t chunk_bytes) {
    int faults = 0;
    for (const Sample *sample = samples; sample < samples + count; sample++) {
        Preview preview;
        SCOPED_FREE char *got = outcome_as(span_of(sample->text), name, sample->options, chunk_bytes, &preview);
        const char *guesses = preview.remarks.guesses;
        if (refused ? !starts_with(got, "refused") || !strstr(got, sample->expected) : !equal(got, sample->expected))
            faults++, print_error("%s\ngave \"%s\", not \"%s\"\n", sample->text, got, sample->expected);
        else if (sample->guess && (*sample->guess ? !strstr(guesses, sample->guess) : *guesses))
            faults++, print_error("%s\nsaid \"%s\", not \"%s\"\n", sample->text, guesses, sample->guess);
    }
    assert_int_equal(faults, 0);
}

#define CHECK(name, samples, refused)                                                                                  \
    (check(name, samples, COUNT_OF(samples), refused, CHUNK_BYTES), check(name, samples, COUNT_OF(samples), refused, 3))
