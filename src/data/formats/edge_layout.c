#include "data/formats/edge_layout.h"

#include <inttypes.h>

enum { MAX_HEADING_ROWS = 8, MAX_NAME_CHARS = 24 };

// As named by SNAP, Gephi, NetworkX, igraph and people, in lower case and without blanks and punctuation.
#define SOURCE_NAMES "source src from fromnodeid fromnode fromid sourceid sourcenode node1 id1 u row start"
#define TARGET_NAMES                                                                                                   \
    "target dst dest destination to tonodeid tonode toid targetid targetnode node2 id2 v col column end"
#define WEIGHT_NAMES "weight weights w value val cost length distance"
#define NOT_WEIGHT_NAMES "time timestamp ts date id type label"

static Span unquote(Span cell) {
    if (span_length(cell) >= 2 && *cell.at == '"' && cell.end[-1] == '"')
        return span_trim((Span){cell.at + 1, cell.end - 1});
    return cell;
}

static int split_separated(Span line, char separator, Span *cells, int most) {
    int count = 0, filled = 0;
    for (const char *at = line.at; at <= line.end && filled < most; at++) {
        const char *start = at;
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

int split_row(Span line, char separator, Span *cells, int most) {
    if (separator != ' ')
        return split_separated(line, separator, cells, most);
    int count = split_fields(line, cells, most);
    for (int i = 0; i < count; i++)
        cells[i] = unquote(cells[i]);
    return count;
}

// A comma may also be a decimal mark, so it separates only where it follows the first cell.
static char separator_of(Span line) {
    const char *at = line.at;
    while (at < line.end && !strchr(",; \t", *at))
        at++;
    while (at < line.end && is_blank(*at))
        at++;
    if (at < line.end && (*at == ';' || *at == ','))
        return span_has(line, ';') ? ';' : ',';
    return ' ';
}

typedef enum { ROW_EMPTY, ROW_TEXT, ROW_MIXED, ROW_NUMBERS } RowKind;

static RowKind row_kind(Span line) {
    Span cells[MAX_COLUMNS];
    char separator = separator_of(line);
    int count = split_row(line, separator, cells, MAX_COLUMNS), numbers = 0;
    if (count == 0 || span_starts(line, "\"#") || span_starts(line, "\"%"))
        return ROW_EMPTY;
    for (int i = 0; i < count; i++)
        numbers += is_number(cells[i]);
    if (numbers >= 2 && (separator != ' ' || is_number(cells[0])))
        return ROW_NUMBERS;
    return is_digit(*line.at) || is_number(cells[0]) || (count > 1 && is_number(cells[1])) ? ROW_MIXED : ROW_TEXT;
}

static bool is_named(Span cell, const char *names) {
    char letters[MAX_NAME_CHARS];
    size_t length = 0;
    for (const char *at = cell.at; at < cell.end && length < sizeof letters; at++)
        if (!strchr(" _-.#", *at))
            letters[length++] = *at;
    return length > 0 && span_among((Span){letters, letters + length}, names);
}

static int find_column(const Span *header, int count, const char *names) {
    for (int i = 0; i < count; i++)
        if (is_named(header[i], names))
            return i;
    return NO_COLUMN;
}

bool is_word(Span cell) {
    for (const char *at = cell.at; at < cell.end; at++)
        if (is_digit(*at))
            return false;
    return cell.at < cell.end && !is_number(cell) && !is_spreadsheet_error(cell);
}

// For the column after the vertices, where no name says what it is.
static void guess_weight(const Span *first, int count, int column, EdgeLayout *layout) {
    *(column < count && is_word(first[column]) ? &layout->label : &layout->weight) = column;
}

// A row above the first edge: a title, a header, or the units below a header.
typedef struct {
    char *text;
    int64_t line;
} Heading;

typedef struct {
    Heading items[MAX_HEADING_ROWS + 1];
    int count;
} Headings;

static void headings_free(Headings *headings) {
    for (int i = 0; i < headings->count; i++)
        free(headings->items[i].text);
}

static int split_heading(const Heading *heading, char separator, Span *cells) {
    return split_row(span_of(heading->text), separator, cells, MAX_COLUMNS);
}

// In a table with names, a cell between tabs may be empty or hold a space. Without, tabs may be there to align.
static char separator_below(const Heading *heading, Span row) {
    char separator = separator_of(row);
    return (char)(separator == ' ' && span_has(row, '\t') && strchr(heading->text, '\t') ? '\t' : separator);
}

// Names decide where they are known, since a table may hold its columns in any order and have others.
static bool layout_by_name(const Heading *heading, Span row, EdgeLayout *layout) {
    Span header[MAX_COLUMNS], first[MAX_COLUMNS + 1];
    EdgeLayout named = *layout;
    named.separator = separator_below(heading, row);
    named.columns = split_heading(heading, named.separator, header);
    named.source = find_column(header, named.columns, SOURCE_NAMES);
    named.target = find_column(header, named.columns, TARGET_NAMES);
    named.weight = find_column(header, named.columns, WEIGHT_NAMES);
    if (named.source == NO_COLUMN || named.target == NO_COLUMN)
        return false;
    int last = MAX(named.source, named.target) + 1;
    if (named.weight == NO_COLUMN && named.columns == last + 1 && !is_named(header[last], NOT_WEIGHT_NAMES))
        guess_weight(first, split_row(row, named.separator, first, MAX_COLUMNS + 1), last, &named);
    named.line = heading->line;
    *layout = named;
    return true;
}

static bool layout_by_place(const Heading *heading, Span row, EdgeLayout *layout, Error *err) {
    Span header[MAX_COLUMNS], first[MAX_COLUMNS + 1];
    int named = split_heading(heading, separator_below(heading, row), header);
    int count = split_row(row, layout->separator, first, MAX_COLUMNS + 1);
    // pandas and R write the row number first, under an empty name.
    int skipped = named == count && count > 2 && (header[0].at == header[0].end || is_named(header[0], "index"));
    if (count - skipped > 3)
        return FAIL(err,
                    "line %" PRId64 " has more than three columns; keep the source, target and weight, or give "
                    "them those names in a header row",
                    layout->line);
    int weight = find_column(header, named, WEIGHT_NAMES);
    if (named == count && weight != NO_COLUMN && weight != skipped + 2)
        return FAIL(err,
                    "the header on line %" PRId64 " has the weight before a vertex; name the vertices source and "
                    "target",
                    heading->line);
    layout->source = skipped;
    layout->target = skipped + 1;
    if (count - skipped == 3)
        guess_weight(first, count, skipped + 2, layout);
    layout->columns = count;
    return true;
}

// Half an edge, such as "about 3,4": taken for a header, it would be lost in silence.
static bool check_heading(const Heading *heading, const EdgeLayout *layout, Error *err) {
    Span cells[MAX_COLUMNS];
    int count = split_heading(heading, layout->separator, cells), numbers = 0;
    for (int i = 0; i < count; i++)
        numbers += is_number(cells[i]);
    bool half_edge = (count == layout->columns && numbers > 0) || row_kind(span_of(heading->text)) == ROW_MIXED;
    return !half_edge || FAIL(err, "line %" PRId64 " is neither an edge nor a header row (\"%s\")", heading->line,
                              span_shown(span_of(heading->text)).text);
}

// NumPy and SNAP write the header as a comment. Since it may also be prose, it is never obeyed, only not contradicted.
static bool check_comment(const Preview *preview, Span row, const EdgeLayout *layout, Error *err) {
    EdgeLayout named = *layout;
    SCOPED_FREE char *text = xstrdup(preview->last_comment);
    return !layout_by_name(&(Heading){text}, row, &named) || named.columns != layout->columns ||
           (named.source == layout->source && named.target == layout->target) ||
           FAIL(err,
                "the comment \"%s\" does not have the source and target first; if it names the columns, remove its "
                "comment mark to make it a header row",
                span_shown(span_of(text)).text);
}

static bool set_layout(const Headings *headings, const Preview *preview, Span row, EdgeLayout *layout, Error *err) {
    layout->separator = separator_of(row);
    layout->from_spreadsheet = layout->separator != ' ' || span_has(row, '\t');
    layout->weight = layout->label = NO_COLUMN;
    if (headings->count == 0)
        return layout_by_place(&(Heading){""}, row, layout, err) && check_comment(preview, row, layout, err);
    const Heading *last = &headings->items[headings->count - 1];
    if (layout_by_name(last, row, layout))
        return true;
    if (!layout_by_place(last, row, layout, err) || !check_heading(last, layout, err))
        return false;
    // The last may be a row of units, below the names.
    EdgeLayout named = *layout;
    named.label = NO_COLUMN;
    if (headings->count > 1 && layout_by_name(last - 1, row, &named) && named.columns == layout->columns)
        *layout = named;
    return true;
}

bool find_edge_layout(Scanner *scanner, Preview *preview, EdgeLayout *layout, Error *err) {
    SCOPED(headings_free) Headings headings = {0};
    while (headings.count <= MAX_HEADING_ROWS) {
        Span line;
        if (!scanner_record(scanner, &line, err))
            return false;
        if (!line.at)
            break;
        RowKind kind = row_kind(line);
        if (kind == ROW_NUMBERS) {
            preview->numeric = true;
            layout->line = scanner->line;
            scanner_unread(scanner);
            return set_layout(&headings, preview, line, layout, err);
        }
        if (kind != ROW_EMPTY)
            headings.items[headings.count++] =
                (Heading){xformat("%.*s", (int)span_length(line), line.at), scanner->line};
    }
    return FAIL(err,
                "no edge from line %" PRId64 " to line %" PRId64 ": an edge list needs rows of two vertex numbers, "
                "not names, and the file is in no other format that is read",
                MAX(headings.items[0].line, 1), scanner->line);
}
