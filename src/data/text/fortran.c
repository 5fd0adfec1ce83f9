#include "data/text/fortran.h"

#include <ctype.h>

enum { MAX_COUNT = 999, MAX_DEPTH = 4, MAX_WIDTH = 1 << 16, CARD_COLUMNS = 72 };

static int peek(Span *rest) {
    *rest = span_trim(*rest);
    return rest->at < rest->end ? toupper((unsigned char)*rest->at) : 0;
}

static bool take(Span *rest, int letter) {
    bool found = peek(rest) == letter;
    rest->at += found;
    return found;
}

static int take_count(Span *rest, int fallback) {
    if (!isdigit(peek(rest)))
        return fallback;
    int count = 0;
    for (; rest->at < rest->end && is_digit(*rest->at); rest->at++)
        count = MIN(10 * count + (*rest->at - '0'), MAX_COUNT);
    return count;
}

static bool take_descriptor(Span *rest, int repeats, int scale, CardFormat *format) {
    int letter = peek(rest);
    if (!letter || !strchr("IFEDG", letter))
        return false;
    rest->at++;
    if (letter == 'E' && !take(rest, 'S'))
        take(rest, 'N');
    int width = take_count(rest, 0);
    if (take(rest, '.') && take_count(rest, 0) >= 0 && take(rest, 'E'))
        take_count(rest, 0);
    format->scale = letter == 'F' ? scale : 0;
    if (width == 0 || repeats == 0 || format->count + repeats > MAX_CARD_FIELDS)
        return false;
    for (; repeats > 0; repeats--, format->count++) {
        format->starts[format->count] = format->width;
        format->ends[format->count] = format->width += width;
    }
    return true;
}

// From after an opening parenthesis to after its closing one.
static bool take_group(Span *rest, int depth, int *scale, CardFormat *format) {
    while (!take(rest, ')')) {
        bool negative = take(rest, '-');
        int count = take_count(rest, 1);
        if (take(rest, 'P')) {
            *scale = negative ? -count : count;
        } else if (take(rest, 'X')) {
            format->width += count;
        } else if (take(rest, '(')) {
            const Span inside = *rest;
            for (int i = 0; i < MAX(count, 1); i++) {
                int before = format->count;
                *rest = inside;
                if (depth == MAX_DEPTH || !take_group(rest, depth + 1, scale, format) || format->count == before)
                    return false;
            }
        } else if (!take_descriptor(rest, count, *scale, format)) {
            return false;
        }
        take(rest, ',');
        if (format->width > MAX_WIDTH)
            return false;
    }
    return true;
}

bool next_card_format(Span *rest, CardFormat *format) {
    int scale = 0;
    *format = (CardFormat){0};
    return take(rest, '(') && take_group(rest, 0, &scale, format) && format->count > 0;
}

// Fortran takes a blank for the plus sign of an exponent, and any exponent without its letter.
static bool copy_field(Span field, int scale, bool whole, Text *out) {
    char text[MAX_NUMBER_CHARS + 1];
    size_t length = 0;
    bool exponent = false;
    if (span_length(field) >= MAX_NUMBER_CHARS)
        return false;
    for (const char *at = field.at; at < field.end; at++) {
        if (whole && !is_digit(*at))
            return false;
        if (!exponent && at > field.at && (*at == '+' || *at == '-'))
            text[length++] = 'e';
        exponent |= strchr("eEdD", *at) || (at > field.at && (*at == '+' || *at == '-'));
        text[length++] = (char)(strchr("dD", *at) ? 'e' : *at == ' ' && strchr("eEdD", at[-1]) ? '+' : *at);
    }
    if (!is_number((Span){text, text + length}) || (whole && length > 15))
        return false;
    text_append_bytes(out, text, length);
    if (scale && !exponent && !isalpha((unsigned char)text[length - 1]))
        text_printf(out, "e%d", -scale);
    text_append(out, "\n");
    return true;
}

static bool copy_between_blanks(const CardFormat *format, Span line, int wanted, bool whole, Text *out) {
    int count = 0;
    for (Span field; next_field(&line, &field); count++)
        if (!copy_field(field, format->scale, whole, out))
            return false;
    return count == wanted;
}

static bool copy_by_width(const CardFormat *format, Span line, int wanted, bool whole, Text *out) {
    size_t length = span_length(line);
    for (int i = 0; i < wanted; i++) {
        Span field = {line.at + MIN(length, (size_t)format->starts[i]), line.at + MIN(length, (size_t)format->ends[i])};
        if (!copy_field(span_trim(field), format->scale, whole, out))
            return false;
    }
    // A punched card may end with its own number.
    size_t limit = MIN(length, (size_t)MAX(format->width, CARD_COLUMNS));
    return span_length(span_trim((Span){line.at + MIN(limit, (size_t)format->ends[wanted - 1]), line.at + limit})) == 0;
}

bool copy_card(const CardFormat *format, Span line, int wanted, bool whole, Text *out) {
    size_t before = out->length;
    if (copy_between_blanks(format, line, wanted, whole, out))
        return true;
    out->length = before;
    return copy_by_width(format, line, wanted, whole, out);
}
