// The fields of a line of text, and strict tests of the numbers in them.
#pragma once

#include "base/text.h"

typedef struct {
    const char *at, *end;
} Span;

enum { MAX_NUMBER_CHARS = 320 }; // a double printed with %f fits, and three fit the line that CHOLMOD takes

static inline Span span_of(const char *text) {
    return (Span){text, text + strlen(text)};
}

static inline size_t span_length(Span span) {
    return (size_t)(span.end - span.at);
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline Span span_trim(Span span) {
    while (span.at < span.end && is_blank(*span.at))
        span.at++;
    while (span.at < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

bool is_spreadsheet_error(Span text);

// Of text that is not empty. A cell such as #N/A is no comment: taken for one, its edge would be lost in silence.
static inline bool starts_comment(Span text) {
    return *text.at == '%' || (*text.at == '#' && !is_spreadsheet_error(text));
}

// Takes the next blank-separated field off `line`. False at the end of the line or at a comment.
static inline bool next_field(Span *line, Span *field) {
    const char *at = line->at;
    while (at < line->end && is_blank(*at))
        at++;
    if (at == line->end || starts_comment((Span){at, line->end}))
        return false;
    field->at = at;
    while (at < line->end && !is_blank(*at))
        at++;
    line->at = field->end = at;
    return true;
}

// Fills up to `most` fields, and returns how many.
static inline int split_fields(Span line, Span *fields, int most) {
    int count = 0;
    while (count < most && next_field(&line, &fields[count]))
        count++;
    return count;
}

// Takes the next line off text that ends with a line feed, without trimming it.
static inline bool next_line(Span *lines, Span *line) {
    if (lines->at == lines->end)
        return false;
    *line = (Span){lines->at, rawmemchr(lines->at, '\n')};
    lines->at = line->end + 1;
    return true;
}

// These three ignore case. `words` is separated by spaces.
bool span_is(Span span, const char *word);
bool span_starts(Span span, const char *prefix);
bool span_among(Span span, const char *words);

bool span_has(Span span, char c);
bool span_contains(Span span, const char *text);
bool span_equal(Span a, Span b);

// A few printable characters of it, for a message.
ShortText span_shown(Span span);

// A decimal number, inf or nan. Fortran may write the exponent with D, and one of three digits with no letter: 1.5-100.
bool is_number(Span field);

// Copies a number as strtod would have it, which may take one more character, and returns the end of the copy.
char *copy_number(char *to, Span field);

// Of a field that is_number accepts.
double number_value(Span field);

bool whole_number_spelled(Span field, int64_t *value);

// Also takes "+3", "3.0" and "3e0". A value too large for any limit is given as ±2^62.
static inline bool whole_number(Span field, int64_t *value) {
    if (span_length(field) - 1 >= 18)
        return whole_number_spelled(field, value);
    int64_t sum = 0;
    for (const char *at = field.at; at < field.end; at++) {
        if (!is_digit(*at))
            return whole_number_spelled(field, value);
        sum = 10 * sum + (*at - '0');
    }
    *value = sum;
    return true;
}

// Each refuses a field with the cause and the line. An index counts from 1 to `size`, and is returned from 0.
bool expect_number(Span field, int64_t line, Error *err);
bool expect_whole(Span field, const char *what, int64_t line, int64_t *value, Error *err);
bool refuse_index(Span field, const char *what, int64_t size, const char *format, int64_t line, Error *err);

static inline bool expect_index(Span field, const char *what, int64_t size, const char *format, int64_t line,
                                int32_t *index, Error *err) {
    int64_t value;
    if (!whole_number(field, &value) || value < 1 || value > size) {
        refuse_index(field, what, size, format, line, err);
        return false;
    }
    *index = (int32_t)(value - 1);
    return true;
}
