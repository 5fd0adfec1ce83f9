// Chooses the source, the target and the weight: by the user's word, by the header's names, or by their places.
#include "data/filenames.h"
#include "data/table/layout.h"

#include <inttypes.h>

bool parse_edge_columns(const char *text, EdgeLayout *layout, Error *err) {
    static const char *const words[] = {"src source", "dst target", "weight"};
    int *const roles[] = {&layout->source, &layout->target, &layout->weight};
    layout->source = layout->target = layout->weight = NO_COLUMN;
    Span cells[MAX_COLUMNS + 1];
    int count = split_row(span_of(text), ',', cells, MAX_COLUMNS + 1);
    bool valid = count <= MAX_COLUMNS;
    for (int i = 0; i < count; i++) {
        size_t role = 0;
        while (role < COUNT_OF(words) && !span_among(cells[i], words[role]))
            role++;
        if (role < COUNT_OF(words) && *roles[role] == NO_COLUMN)
            *roles[role] = i;
        else
            valid &= span_among(cells[i], "skip time");
    }
    return (valid && layout->source != NO_COLUMN && layout->target != NO_COLUMN) ||
           FAIL_AS(err, ERROR_USAGE,
                   "--edge-columns cannot be \"%s\"; it lists the columns in order: src and dst once each, perhaps "
                   "weight, and skip for any other",
                   text);
}

typedef struct {
    Reading *reading;
    const Sample *sample;
    const Header *header;
    Header comment; // the last one above a table with no header, where it is as wide as the rows
    Header first;   // the first edge's cells
    EdgeLayout *layout;
    bool guessed;
} Choice;

static bool is_whole(Span cell) {
    int64_t value;
    return whole_number(cell, &value) && value >= 0;
}

// A number with a fault in it, such as 1,5 or #N/A, is no name.
static bool is_name(Span cell) {
    bool numeric = !is_date(cell);
    for (const char *at = cell.at; at < cell.end; at++)
        numeric &= strchr("0123456789.,+- ", *at) != NULL;
    return !numeric && !is_number(cell) && !is_spreadsheet_error(cell);
}

static bool holds_names(const Choice *choice, int column) {
    return column_share(choice->sample, column, is_name) > 0.5;
}

static bool holds_times(const Choice *choice, int column) {
    return column_share(choice->sample, column, is_date) == 1 ||
           column_share(choice->sample, column, is_unix_time) == 1;
}

static NameKind kind_of(const Choice *choice, int column) {
    return name_kind(choice->header->count ? choice->header : &choice->comment, column);
}

// For the column after the vertices.
static void judge_third(Choice *choice, int column) {
    EdgeLayout *layout = choice->layout;
    NameKind kind = kind_of(choice, column);
    Span cell = column < choice->first.count ? choice->first.names[column] : span_of("");
    if (kind == NAME_WEIGHT || is_dictionary(cell) || (has_suffix(choice->reading->name, "wel") && !is_word(cell))) {
        layout->weight = column;
        return;
    }
    choice->guessed = true;
    if (kind != NAME_UNKNOWN)
        return;
    if (holds_times(choice, column))
        note_guess(choice->reading, "column %d holds times, which are not weights", column + 1);
    else
        *(is_word(cell) ? &layout->label : &layout->weight) = column;
}

static void weigh_by_name(Choice *choice) {
    const Header *header = choice->header;
    choice->layout->weight = find_name(header, NAME_WEIGHT);
    int others = 0, other = NO_COLUMN;
    for (int i = MAX(choice->layout->source, choice->layout->target) + 1; i < header->count; i++) {
        others += name_kind(header, i) != NAME_TIME;
        other = name_kind(header, i) == NAME_UNKNOWN ? i : other;
    }
    if (choice->layout->weight == NO_COLUMN && others == 1 && other != NO_COLUMN)
        judge_third(choice, other);
    else if (choice->layout->weight == NO_COLUMN && other != NO_COLUMN)
        choice->guessed = true;
}

static bool refuse_two_readings(const Choice *choice, const char *one, const char *other, const char *columns,
                                Error *err) {
    return FAIL(err, "the first column may be %s, or %s; give --edge-columns %s or skip,src,dst (line %" PRId64 ")",
                one, other, columns, choice->layout->line);
}

// Whether `places`, of which there are three or more, starts with a column that is no vertex.
static bool judge_first(Choice *choice, const int *places, int count, bool *skipped, Error *err) {
    const Sample *sample = choice->sample;
    int first = places[0], second = places[1], third = places[2];
    bool names = holds_names(choice, second) && holds_names(choice, third);
    bool later_pair = kind_of(choice, third) != NAME_WEIGHT && !has_suffix(choice->reading->name, "wel") &&
                      !is_dictionary(choice->first.names[MIN(third, choice->first.count - 1)]) &&
                      (names || (column_share(sample, second, is_whole) == 1 &&
                                 column_share(sample, third, is_whole) == 1 && !holds_times(choice, third)));
    bool numbered = first == 0 && looks_numbered(sample);
    *skipped = false;
    if (!later_pair)
        return true;
    if (kind_of(choice, first) == NAME_ID) {
        *skipped = column_counts_up(sample, first);
        return *skipped || column_repeats(sample, first) ||
               refuse_two_readings(choice, "the source", "an id of the edge", "src,dst,weight", err);
    }
    if (numbered && (names || (count == 4 && choice->header->count)))
        return *skipped = true;
    if (count > 3)
        return true;
    if (numbered && !column_counts_up(sample, third))
        return refuse_two_readings(choice, "the source", "a row number", "src,dst,weight", err);
    if (holds_times(choice, first) && !holds_times(choice, second))
        return refuse_two_readings(choice, "the source", "a time", "src,dst,weight", err);
    if (holds_names(choice, first) != holds_names(choice, second))
        return refuse_two_readings(choice, "the source", names ? "an id of the edge" : "a label", "src,dst,weight",
                                   err);
    return !names ||
           FAIL(err, "any two of the three columns of names on line %" PRId64 " may be the vertices; " COLUMNS_CURE,
                choice->layout->line);
}

// Leaves out the columns whose names say that they are neither vertices nor weights, so long as two remain.
static int list_places(const Choice *choice, int *places) {
    int count = 0, width = choice->layout->columns, pair = find_vertex_pair(choice->header);
    for (int i = MAX(pair, 0); i < width; i++) {
        NameKind kind = name_kind(choice->header, i);
        bool other = kind == NAME_ROW_LABEL || kind == NAME_TIME || kind == NAME_LABEL;
        if (!other || count + width - i <= 2)
            places[count++] = i;
    }
    return count;
}

static bool choose_by_place(Choice *choice, Error *err) {
    EdgeLayout *layout = choice->layout;
    int all[MAX_COLUMNS + 2], *places = all, count = list_places(choice, all);
    int weight = find_name(choice->header, NAME_WEIGHT), pair = find_vertex_pair(choice->header);
    bool skipped = false;
    if (count < 2)
        return FAIL(err, "line %" PRId64 " has no target", layout->line);
    if (pair == NO_COLUMN && weight != NO_COLUMN && weight <= places[1])
        return FAIL(err, "the header on line %" PRId64 " has the weight before a vertex; " COLUMNS_CURE,
                    layout->top_line);
    if (count > 2 && pair == NO_COLUMN && !judge_first(choice, places, count, &skipped, err))
        return false;
    places += skipped;
    count -= skipped;
    if (count > 3 && (pair == NO_COLUMN || weight == NO_COLUMN))
        return FAIL(err, "line %" PRId64 " has more than three columns; " COLUMNS_CURE "%s", layout->line,
                    choice->sample->separator == ' ' && !choice->header->count ? RAGGED_CURE : "");
    layout->source = places[0];
    layout->target = places[1];
    choice->guessed = choice->header->count > 0 || skipped;
    if (weight != NO_COLUMN || count == 3)
        judge_third(choice, weight != NO_COLUMN ? weight : places[2]);
    return true;
}

// NumPy and SNAP write the header as a comment. Since it may also be prose, it never moves the vertices.
static bool check_comment(const Choice *choice, Span text, Error *err) {
    int source, target;
    return !find_directed_pair(&choice->comment, &source, &target) || (source == 0 && target == 1) ||
           FAIL(err,
                "the comment \"%s\" does not have the source and target first; if it names the columns, remove its "
                "comment mark to make it a header row, or " COLUMNS_CURE,
                span_shown(text).text);
}

// pandas calls its columns 0, 1 and 2 where it has no other names, and writes a point in every real number.
static bool has_point(Span cell) {
    return span_has(cell, '.');
}

static bool check_default_names(const Choice *choice, Error *err) {
    Sample below = *choice->sample;
    below.first++;
    if (choice->layout->top != TOP_EDGE || below.separator == ' ' || !has_default_names(&choice->first, &(int){0}))
        return true;
    if (choice->first.count == 3 && below.count - below.first >= CONVINCING_ROWS &&
        column_share(&below, 2, has_point) == 1)
        return FAIL(err,
                    "line %" PRId64 " may be an edge, or the header that pandas writes for columns with no names; "
                    "give --first-row edge or --first-row header",
                    choice->layout->line);
    note_guess(choice->reading, "line %" PRId64 " is an edge (if it is pandas' header, give --first-row header)",
               choice->layout->line);
    return true;
}

static void note_columns(const Choice *choice) {
    const EdgeLayout *layout = choice->layout;
    SCOPED(text_free) Text list = {0};
    for (int i = 0; i < layout->columns; i++)
        text_printf(&list, "%s%s", i ? "," : "",
                    i == layout->source   ? "src"
                    : i == layout->target ? "dst"
                    : i == layout->weight ? "weight"
                                          : "skip");
    if (choice->header->count)
        note_guess(choice->reading, "line %" PRId64 " is a header", layout->top_line);
    note_guess(choice->reading, "it is read as --edge-columns %s", text_string(&list));
}

bool choose_columns(Reading *reading, const Sample *sample, const Header *header, Span comment, EdgeLayout *layout,
                    Error *err) {
    Choice choice = {reading, sample, header, .layout = layout};
    choice.first.count = sample_cells(sample, sample->first, choice.first.names);
    choice.comment.count = split_row(comment, sample->separator, choice.comment.names, MAX_COLUMNS + 1);
    if (choice.comment.count != choice.first.count)
        choice.comment.count = 0;
    const char *given = reading->options.edge_columns, *ids = reading->options.vertex_ids;
    bool by_name = !given && find_directed_pair(header, &layout->source, &layout->target);
    layout->columns = by_name || (header->count > choice.first.count && sample->separator != ' ') ? header->count
                                                                                                  : choice.first.count;
    layout->weight = layout->label = NO_COLUMN;
    if (layout->columns > MAX_COLUMNS)
        return FAIL(err, "line %" PRId64 " is past the stated limit of %d columns" RAGGED_CURE, layout->line,
                    MAX_COLUMNS);
    if (by_name)
        weigh_by_name(&choice);
    else if (given ? !parse_edge_columns(given, layout, err)
                   : (!header->count && !check_comment(&choice, comment, err)) || !choose_by_place(&choice, err))
        return false;
    if (!check_default_names(&choice, err))
        return false;
    if (choice.guessed)
        note_columns(&choice);
    layout->attributes = layout->weight != NO_COLUMN && layout->weight < choice.first.count &&
                         is_dictionary(choice.first.names[layout->weight]);
    layout->named =
        holds_names(&choice, layout->source) || holds_names(&choice, layout->target) || (ids && equal(ids, "names"));
    bool declared = by_name || given || ids || find_vertex_pair(header) != NO_COLUMN;
    reading->preview.doubtful = layout->named && !declared && !columns_meet(sample, layout->source, layout->target);
    // The first rows of a large, shuffled graph need not meet.
    bool listing = sample->count - sample->first > 1 && !column_repeats(sample, layout->source) &&
                   (sample->count < SAMPLE_ROWS || !holds_names(&choice, layout->source));
    return !(reading->preview.doubtful && listing && !reading->options.first_row) ||
           FAIL(err, "no source is on two rows or is a target, so this may be a list of vertices and their labels; if "
                     "they are edges, " COLUMNS_CURE);
}
