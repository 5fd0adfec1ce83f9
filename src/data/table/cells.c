#include "data/table/cells.h"

#include <ctype.h>

// The end of the bracketed text that starts at `at`, or NULL where it is not closed.
static const char *skip_brackets(const char *at, const char *end) {
    char quote = 0;
    for (int depth = 0; at < end; at++) {
        if (quote && *at == '\\' && at + 1 < end)
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = (char)(quote ? 0 : *at);
        else if (!quote && (*at == '(' || *at == '[' || *at == '{'))
            depth++;
        else if (!quote && (*at == ')' || *at == ']' || *at == '}') && --depth == 0)
            return at + 1;
    }
    return NULL;
}

static const char *skip_group(const char *at, const char *end) {
    const char *after = at < end && (*at == '(' || *at == '{') ? skip_brackets(at, end) : NULL;
    return after ? after : at;
}

static Span unquote(Span cell) {
    if (span_length(cell) >= 2 && *cell.at == '"' && cell.end[-1] == '"')
        return span_trim((Span){cell.at + 1, cell.end - 1});
    return cell;
}

static int split_separated(Span line, char separator, Span *cells, int most) {
    int count = 0, filled = 0;
    for (const char *at = line.at; at <= line.end && filled < most; at++) {
        while (at < line.end && *at == ' ')
            at++;
        const char *start = at;
        at = skip_group(at, line.end);
        for (bool quoted = false; at < line.end && (quoted || *at != separator); at++)
            quoted ^= *at == '"';
        Span cell = unquote(span_trim((Span){start, at}));
        if (count < most)
            cells[count++] = cell;
        if (cell.at < cell.end)
            filled = count;
    }
    return filled;
}

// Extends a field that opens a quote or a bracket to the blank after its close.
static Span widen_field(Span field, Span *line) {
    const char *at = *field.at == '"' ? memchr(field.at + 1, '"', (size_t)(line->end - field.at - 1))
                                      : skip_brackets(field.at, line->end);
    if (!at)
        return field;
    while (at < line->end && !is_blank(*at))
        at++;
    line->at = field.end = at;
    return unquote(field);
}

int split_row(Span line, char separator, Span *cells, int most) {
    if (separator != ' ')
        return split_separated(line, separator, cells, most);
    int count = 0;
    for (; count < most && next_field(&line, &cells[count]); count++)
        if (*cells[count].at == '"' || *cells[count].at == '(' || *cells[count].at == '{')
            cells[count] = widen_field(cells[count], &line);
    return count;
}

static bool holds_outside_groups(Span line, char separator) {
    bool quoted = false;
    for (const char *at = line.at; at < line.end; at++) {
        if (!quoted && (at == line.at || strchr(" \t,;|", at[-1])) && (at = skip_group(at, line.end)) == line.end)
            return false;
        quoted ^= *at == '"';
        if (!quoted && *at == separator)
            return true;
    }
    return false;
}

char row_separator(Span line) {
    // After two numbers between blanks, a comma is a decimal mark.
    Span fields[2];
    line = span_trim(line);
    if (split_row(line, ' ', fields, 2) == 2 && is_number(fields[0]) && is_number(fields[1]))
        return ' ';
    Span start = {line.at, line.at};
    while (start.end < line.end && !strchr(",;|\t", *start.end))
        start.end++;
    if (start.end < line.end && *start.end != '\t' && is_number(span_trim(start)))
        return (char)(*start.end == ',' && holds_outside_groups(line, ';') && !span_has(line, '"') ? ';' : *start.end);
    for (const char *separator = "\t;,|"; *separator; separator++)
        if (holds_outside_groups(line, *separator))
            return *separator;
    return ' ';
}

bool is_word(Span cell) {
    for (const char *at = cell.at; at < cell.end; at++)
        if (is_digit(*at))
            return false;
    return cell.at < cell.end && !is_number(cell) && !is_spreadsheet_error(cell);
}

// Three numbers joined by one of -/.: such as 2024-01-31, 31/1/24 and 09:30:00.
bool is_date(Span cell) {
    const char *at = cell.at;
    char mark = 0;
    for (int numbers = 1; at < cell.end && is_digit(*at); numbers++, at++) {
        while (at < cell.end && is_digit(*at))
            at++;
        if (numbers == 3)
            return mark != '.' || (at - cell.at >= 8 && is_digit(at[-4])); // 1.234.567 is a number to some
        if (at == cell.end || !strchr("-/.:", *at) || (mark && *at != mark))
            return false;
        mark = *at;
    }
    return false;
}

bool is_unix_time(Span cell) {
    double seconds = is_number(cell) ? number_value(cell) : 0;
    for (int steps = 0; steps < 3 && seconds > 1e11; steps++)
        seconds /= 1000;
    return seconds > 4.7e8 && seconds < 2.21e9;
}

bool is_dictionary(Span cell) {
    return span_length(cell) >= 2 && *cell.at == '{' && cell.end[-1] == '}';
}

// Up to the next `mark` outside quotes and brackets, or to the end.
static Span take_until(Span *rest, char mark) {
    const char *at = rest->at;
    while (at < rest->end && *at != mark) {
        const char *close = *at == '\'' || *at == '"' ? memchr(at + 1, *at, (size_t)(rest->end - at - 1)) : NULL;
        const char *after = strchr("([{", *at) ? skip_brackets(at, rest->end) : close ? close + 1 : NULL;
        at = after ? after : at + 1;
    }
    Span taken = span_trim((Span){rest->at, at});
    rest->at = at + (at < rest->end);
    return taken;
}

static Span strip(Span text, const char *marks) {
    while (text.at < text.end && strchr(marks, *text.at))
        text.at++;
    while (text.at < text.end && strchr(marks, text.end[-1]))
        text.end--;
    return text;
}

bool dictionary_weight(Span dictionary, Span *value) {
    for (Span rest = {dictionary.at + 1, dictionary.end - 1}; rest.at < rest.end;) {
        Span item = take_until(&rest, ',');
        if (!span_is(strip(take_until(&item, ':'), "'\""), "weight"))
            continue;
        *value = span_trim(item);
        const char *open = memchr(value->at, '(', span_length(*value));
        if (open && isalpha((unsigned char)*value->at) && value->end[-1] == ')')
            *value = (Span){open + 1, value->end - 1};
        *value = strip(*value, "'\"");
        return true;
    }
    return false;
}
