// Edge lists as SNAP, GAP, NetworkX, pandas, R and spreadsheets write them. Edges are directed as listed.
#include "data/table/numbering.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

typedef struct {
    EdgeLayout layout;
    Vertices *vertices;
    // How weights are spelled. "1,234" could be either of two numbers, until another weight shows the convention.
    Sighting point, comma, doubtful_comma;
    Sighting weighted; // a dictionary that has a weight
} EdgeList;

// A spreadsheet shows 123456789012 as 1.23457E+11, and saves it so.
static bool keeps_every_digit(Span cell, int64_t id) {
    int digits = 0;
    for (const char *at = cell.at; at < cell.end && !isalpha((unsigned char)*at); at++)
        digits += is_digit(*at);
    return id < INT64_C(1) << 53 && digits >= snprintf(NULL, 0, "%" PRId64, id);
}

static bool parse_unusual_id(const EdgeList *list, Span cell, int64_t line, int32_t *stand_in, Error *err) {
    int64_t id = 0;
    Span digits = cell;
    while (digits.at < digits.end && *digits.at == '0')
        digits.at++;
    const char *end = digits.at;
    while (end < digits.end && is_digit(*end))
        end++;
    if (end == digits.end)
        return vertices_add(list->vertices, digits, stand_in, err);
    if (!whole_number(cell, &id))
        return FAIL(err,
                    "vertex id is not a whole number in plain digits on line %" PRId64
                    " (\"%s\"); if the vertices are names, give --vertex-ids names",
                    line, span_shown(cell).text);
    if (id < 0)
        return FAIL(err, "negative vertex id %s on line %" PRId64 "; --vertex-ids names takes any id",
                    span_shown(cell).text, line);
    if (!keeps_every_digit(cell, id))
        return FAIL(err, "vertex id %s on line %" PRId64 " may have been rounded; write ids in plain digits",
                    span_shown(cell).text, line);
    char text[24];
    return vertices_add(list->vertices, (Span){text, text + sprintf(text, "%" PRId64, id)}, stand_in, err);
}

static inline bool parse_vertex(const EdgeList *list, Span cell, int64_t line, int32_t *id, Error *err) {
    int64_t value;
    if (list->layout.named)
        return is_spreadsheet_error(cell) ? FAIL(err, "line %" PRId64 " has a spreadsheet's error for a vertex", line)
                                          : vertices_add(list->vertices, cell, id, err);
    if (!whole_number(cell, &value) || value < 0 || value >= MAX_DIMENSION)
        return parse_unusual_id(list, cell, line, id, err);
    *id = (int32_t)value;
    return true;
}

static bool may_separate_thousands(Span cell, const char *comma) {
    cell.at += *cell.at == '-' || *cell.at == '+';
    return cell.end - comma == 4 && comma > cell.at && comma - cell.at <= 3 && *cell.at != '0';
}

static bool parse_weight(EdgeList *list, Span cell, int64_t line, double *weight, Error *err) {
    if (is_number(cell)) {
        if (span_has(cell, '.'))
            sight(&list->point, line);
        *weight = number_value(cell);
        return true;
    }
    // A spreadsheet in a decimal-comma locale saves with semicolons, tabs or quotes, never with spaces.
    const char *comma = memchr(cell.at, ',', span_length(cell));
    if (!comma || !list->layout.from_spreadsheet || span_length(cell) > MAX_NUMBER_CHARS)
        return expect_number(cell, line, err);
    char text[MAX_NUMBER_CHARS];
    Span pointed = {text, mempcpy(text, cell.at, span_length(cell))};
    text[comma - cell.at] = '.';
    if (!is_number(pointed))
        return expect_number(cell, line, err);
    sight(may_separate_thousands(cell, comma) ? &list->doubtful_comma : &list->comma, line);
    *weight = number_value(pointed);
    return true;
}

static bool parse_attributes(EdgeList *list, Span cell, int64_t line, double *weight, Error *err) {
    Span value;
    *weight = 1;
    if (!is_dictionary(cell))
        return FAIL(err, "line %" PRId64 " has no dictionary of attributes, as line %" PRId64 " has", line,
                    list->layout.line);
    if (!dictionary_weight(cell, &value))
        return true;
    if (!expect_number(value, line, err))
        return false;
    sight(&list->weighted, line);
    *weight = number_value(value);
    return true;
}

static const char *ragged_cure(const EdgeLayout *layout) {
    return layout->separator == ' ' && layout->top != TOP_SETTLED ? RAGGED_CURE : "";
}

static bool check_cells(const EdgeLayout *layout, const Span *cells, int count, int64_t line, Error *err) {
    if (count > layout->columns)
        return FAIL(err, "line %" PRId64 " has more than the %d columns of line %" PRId64 "%s", line, layout->columns,
                    layout->line, ragged_cure(layout));
    const int columns[] = {layout->source, layout->target, layout->weight};
    static const char *const names[] = {"source", "target", "weight"};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (columns[i] >= count || (columns[i] != NO_COLUMN && cells[columns[i]].at == cells[columns[i]].end))
            return FAIL(err, "line %" PRId64 " has no %s; its columns must be separated as on line %" PRId64 "%s", line,
                        names[i], layout->line, ragged_cure(layout));
    if (layout->label != NO_COLUMN && layout->label < count && !is_word(cells[layout->label]) &&
        cells[layout->label].at < cells[layout->label].end)
        return FAIL(err,
                    "line %" PRId64 " has \"%s\" in a column whose first row is not a number; if these are weights, "
                    "every edge needs one",
                    line, span_shown(cells[layout->label]).text);
    // Between blanks an empty cell leaves no trace, so the others would shift.
    return layout->separator != ' ' || count == layout->columns ||
           FAIL(err, "line %" PRId64 " has fewer than the %d columns of line %" PRId64 "%s", line, layout->columns,
                layout->line, ragged_cure(layout));
}

// Among names, "#ann bob" may be a hashtag's edge or an edge that was commented out.
static bool check_marked(const EdgeLayout *layout, Span line, int64_t number, Error *err) {
    Span cells[MAX_COLUMNS + 1], rest = {line.at + 1, line.end};
    return rest.at == rest.end || is_blank(*rest.at) ||
           split_row(rest, layout->separator, cells, layout->columns + 1) + span_contains(rest, " #") !=
               layout->columns ||
           FAIL(err, "line %" PRId64 " may be a comment or an edge; put a blank after its %c, or the name in quotes",
                number, *line.at);
}

static bool parse_edges(Chunk *chunk, void *state, Error *err) {
    EdgeList *list = state;
    const EdgeLayout layout = list->layout;
    Block *block = &chunk->block;
    *block = block_allocate(chunk->records, layout.weight == NO_COLUMN);
    for (Span line, cells[MAX_COLUMNS + 1]; chunk_next(chunk, &line);) {
        bool marked = layout.named && starts_comment(line);
        if (marked && !check_marked(&layout, line, chunk->line, err))
            return false;
        int count = marked ? 0 : split_row(line, layout.separator, cells, layout.columns + 1);
        if (count == 0)
            continue;
        Position *at = &block->positions[block->count];
        if (!check_cells(&layout, cells, count, chunk->line, err) ||
            !parse_vertex(list, cells[layout.source], chunk->line, &at->row, err) ||
            !parse_vertex(list, cells[layout.target], chunk->line, &at->column, err))
            return false;
        if (block->values && !(layout.attributes ? parse_attributes : parse_weight)(
                                 list, cells[layout.weight], chunk->line, &block->values[block->count], err))
            return false;
        block->count++;
    }
    return true;
}

static bool check_decimal_marks(const EdgeList *list, Error *err) {
    if (list->point && (list->comma || list->doubtful_comma))
        return FAIL(err,
                    "weights have a decimal point on line %" PRId64 " and a comma on line %" PRId64
                    "; write them all with a point and no separators",
                    (int64_t)list->point, (int64_t)(list->comma ? list->comma : list->doubtful_comma));
    if (list->doubtful_comma && !list->comma)
        return FAIL(err,
                    "the comma in the weight on line %" PRId64 " may be a decimal comma or separate thousands; "
                    "write weights with a point and no separators",
                    (int64_t)list->doubtful_comma);
    return true;
}

static bool read_edge_list(Reading *reading, Csr *csr, Error *err) {
    SCOPED(strings_free) Strings top_vertices = {0};
    EdgeList list = {0};
    if (!find_edge_layout(reading, &list.layout, &top_vertices, err))
        return false;
    if (!csr)
        return true;
    SCOPED(vertices_free) Vertices *vertices = list.vertices = vertices_create();
    SCOPED(blocks_free) Blocks blocks = {0};
    int64_t rows;
    Body body = {parse_edges, &list, .marked_records = list.layout.named};
    if (!scan_body(reading->scanner, &body, &blocks, &rows, err) || !check_decimal_marks(&list, err) ||
        !number_vertices(reading, &list.layout, &top_vertices, vertices, &blocks, err))
        return false;
    bool pattern = list.layout.attributes ? !list.weighted : list.layout.weight == NO_COLUMN;
    if (pattern)
        blocks_drop_values(&blocks);
    const Shape shape = reading->preview.shape;
    return assemble_checked(&blocks, (Assembly){shape.rows, shape.cols, pattern}, csr, err);
}

const DataFormat edge_list_format = {"edge-list", "el wel edges edgelist ncol", NULL, read_edge_list};
