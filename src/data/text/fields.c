#include "data/text/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

bool span_starts(Span span, const char *prefix) {
    return span_length(span) >= strlen(prefix) && strncasecmp(span.at, prefix, strlen(prefix)) == 0;
}

bool span_is(Span span, const char *word) {
    return span_length(span) == strlen(word) && span_starts(span, word);
}

bool span_among(Span span, const char *words) {
    Span rest = span_of(words), word;
    while (next_field(&rest, &word))
        if (span_length(word) == span_length(span) && strncasecmp(span.at, word.at, span_length(word)) == 0)
            return true;
    return false;
}

bool is_spreadsheet_error(Span text) {
    static const char *const errors[] = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"};
    for (size_t i = 0; text.at < text.end && *text.at == '#' && i < COUNT_OF(errors); i++)
        if (span_starts(text, errors[i]))
            return true;
    return false;
}

bool span_has(Span span, char c) {
    return memchr(span.at, c, span_length(span)) != NULL;
}

bool span_contains(Span span, const char *text) {
    return memmem(span.at, span_length(span), text, strlen(text)) != NULL;
}

bool span_equal(Span a, Span b) {
    return span_length(a) == span_length(b) && memcmp(a.at, b.at, span_length(a)) == 0;
}

ShortText span_shown(Span span) {
    ShortText shown = {0};
    size_t length = MIN(span_length(span), sizeof shown.text - 4);
    for (size_t i = 0; i < length; i++)
        shown.text[i] = (char)(span.at[i] >= ' ' && span.at[i] <= '~' ? span.at[i] : '?');
    if (length < span_length(span))
        memset(shown.text + length, '.', 3);
    return shown;
}

static bool skip_either(Span *rest, char one, char other) {
    bool found = rest->at < rest->end && (*rest->at == one || *rest->at == other);
    rest->at += found;
    return found;
}

static bool skip_digits(Span *rest) {
    const char *start = rest->at;
    while (rest->at < rest->end && is_digit(*rest->at))
        rest->at++;
    return rest->at > start;
}

bool is_number(Span field) {
    if (span_length(field) > MAX_NUMBER_CHARS)
        return false;
    skip_either(&field, '+', '-');
    Span rest = field;
    bool digits = skip_digits(&rest);
    bool point = skip_either(&rest, '.', '.');
    if (point)
        digits |= skip_digits(&rest);
    if (!digits)
        return span_among(field, "inf infinity nan");
    if (point && span_length(rest) == 4 && skip_either(&rest, '+', '-'))
        return skip_digits(&rest) && rest.at == rest.end;
    if (skip_either(&rest, 'e', 'E') || skip_either(&rest, 'd', 'D')) {
        skip_either(&rest, '+', '-');
        if (!skip_digits(&rest))
            return false;
    }
    return rest.at == rest.end;
}

char *copy_number(char *to, Span field) {
    char *end = mempcpy(to, field.at, span_length(field)), *exponent = end;
    while (exponent > to && is_digit(exponent[-1]))
        exponent--;
    if (exponent > to + 1 && (exponent[-1] == '+' || exponent[-1] == '-')) {
        exponent--;
        if (is_digit(exponent[-1]) || exponent[-1] == '.') {
            memmove(exponent + 1, exponent, (size_t)(end++ - exponent));
            *exponent = 'e';
        }
    }
    if (exponent > to && (exponent[-1] == 'd' || exponent[-1] == 'D'))
        exponent[-1] = 'e';
    return end;
}

double number_value(Span field) {
    // Most weights are small integers, which need no rounding.
    int64_t whole = 0;
    const char *at = field.at;
    for (; at < field.end && at - field.at < 15 && is_digit(*at); at++)
        whole = 10 * whole + (*at - '0');
    if (at == field.end)
        return (double)whole;
    char text[MAX_NUMBER_CHARS + 2];
    *copy_number(text, field) = '\0';
    return strtod(text, NULL);
}

// Where a point separates thousands, "12.000" is 12000.
static bool may_be_thousands(Span field) {
    return span_length(field) >= 5 && span_length(field) <= 7 && *field.at != '0' &&
           memcmp(field.end - 4, ".000", 4) == 0;
}

bool whole_number_spelled(Span field, int64_t *value) {
    if (!is_number(field) || may_be_thousands(field))
        return false;
    double number = number_value(field);
    if (!isfinite(number) || number != floor(number))
        return false;
    *value = (int64_t)fmax(-0x1p62, fmin(number, 0x1p62));
    return true;
}

bool expect_number(Span field, int64_t line, Error *err) {
    if (is_number(field))
        return true;
    if (span_length(field) > MAX_NUMBER_CHARS)
        return FAIL(err, "a field on line %" PRId64 " is past the stated limit of %d characters", line,
                    MAX_NUMBER_CHARS);
    for (const char *at = field.at; at < field.end; at++)
        if (!isascii(*at))
            return FAIL(err,
                        "\"%s\" on line %" PRId64
                        " is not a number: it has a character beyond ASCII, such as a typeset minus or space",
                        span_shown(field).text, line);
    if (span_has(field, ',') && !span_has(field, '.') && is_digit(field.end[-1]))
        return FAIL(err, "decimal comma on line %" PRId64 " (\"%s\"); write numbers with a point and no separators",
                    line, span_shown(field).text);
    return FAIL(err, "\"%s\" on line %" PRId64 " is not a number", span_shown(field).text, line);
}

bool expect_whole(Span field, const char *what, int64_t line, int64_t *value, Error *err) {
    return whole_number(field, value) ||
           FAIL(err, "%s is not a whole number in plain digits on line %" PRId64 " (\"%s\")", what, line,
                span_shown(field).text);
}

bool refuse_index(Span field, const char *what, int64_t size, const char *format, int64_t line, Error *err) {
    int64_t value;
    if (!expect_whole(field, "index", line, &value, err))
        return false;
    if (value < 1)
        return FAIL(err, "index %s on line %" PRId64 ": %s counts from 1", span_shown(field).text, line, format);
    return FAIL(err, "%s %s of %" PRId64 " on line %" PRId64 " is out of range", what, span_shown(field).text, size,
                line);
}
