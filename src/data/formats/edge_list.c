// Edge lists as SNAP, GAP and spreadsheets write them. Edges are directed as listed, and ids count from 0.
#include "data/formats/edge_layout.h"

#include <inttypes.h>
#include <pthread.h>

typedef struct {
    EdgeLayout layout;
    // How weights are spelled. "1,234" could be either of two numbers, until another weight shows the convention.
    Sighting point, comma, doubtful_comma;
    pthread_mutex_t lock; // guards the next two
    int64_t largest_id, largest_line;
} EdgeList;

static bool refuse_id(Span cell, int64_t line, Error *err) {
    int64_t id;
    if (!expect_whole(cell, "vertex id", line, &id, err))
        return false;
    if (id < 0)
        return FAIL(err, "negative vertex id %s on line %" PRId64, span_shown(cell).text, line);
    return FAIL(err, "vertex id %s on line %" PRId64 " is past the stated limit of %" PRId64 "; renumber the vertices",
                span_shown(cell).text, line, MAX_DIMENSION - 1);
}

static inline bool parse_id(Span cell, int64_t line, int32_t *id, Error *err) {
    int64_t value = 0;
    bool valid = whole_number(cell, &value) && value >= 0 && value < MAX_DIMENSION;
    *id = (int32_t)value;
    return valid || refuse_id(cell, line, err);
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
    Span pointed = {text, copy_number(text, cell)};
    text[comma - cell.at] = '.';
    if (!is_number(pointed))
        return expect_number(cell, line, err);
    sight(may_separate_thousands(cell, comma) ? &list->doubtful_comma : &list->comma, line);
    *weight = number_value(pointed);
    return true;
}

static bool check_cells(const EdgeLayout *layout, const Span *cells, int count, int64_t line, Error *err) {
    if (count > layout->columns)
        return FAIL(err, "line %" PRId64 " has more than the %d columns of line %" PRId64, line, layout->columns,
                    layout->line);
    const int columns[] = {layout->source, layout->target, layout->weight};
    static const char *const names[] = {"source", "target", "weight"};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (columns[i] >= count || (columns[i] != NO_COLUMN && cells[columns[i]].at == cells[columns[i]].end))
            return FAIL(err, "line %" PRId64 " has no %s; its columns must be separated as on line %" PRId64, line,
                        names[i], layout->line);
    if (layout->label != NO_COLUMN && layout->label < count && !is_word(cells[layout->label]) &&
        cells[layout->label].at < cells[layout->label].end)
        return FAIL(err,
                    "line %" PRId64 " has \"%s\" in a column whose first row is not a number; if these are weights, "
                    "every edge needs one",
                    line, span_shown(cells[layout->label]).text);
    // Between blanks an empty cell leaves no trace, so the others would shift.
    return layout->separator != ' ' || count == layout->columns ||
           FAIL(err, "line %" PRId64 " has fewer than the %d columns of line %" PRId64, line, layout->columns,
                layout->line);
}

static void note_largest(EdgeList *list, int64_t id, int64_t line) {
    pthread_mutex_lock(&list->lock);
    if (id > list->largest_id || (id == list->largest_id && line < list->largest_line)) {
        list->largest_id = id;
        list->largest_line = line;
    }
    pthread_mutex_unlock(&list->lock);
}

static bool parse_edges(Chunk *chunk, void *state, Error *err) {
    EdgeList *list = state;
    const EdgeLayout layout = list->layout;
    Block *block = &chunk->block;
    *block = block_allocate(chunk->records, layout.weight == NO_COLUMN);
    int64_t largest_id = -1, largest_line = 0;
    for (Span line, cells[MAX_COLUMNS + 1]; chunk_next(chunk, &line);) {
        int count = split_row(line, layout.separator, cells, layout.columns + 1);
        if (count == 0)
            continue;
        Position *at = &block->positions[block->count];
        if (!check_cells(&layout, cells, count, chunk->line, err) ||
            !parse_id(cells[layout.source], chunk->line, &at->row, err) ||
            !parse_id(cells[layout.target], chunk->line, &at->column, err) ||
            (block->values &&
             !parse_weight(list, cells[layout.weight], chunk->line, &block->values[block->count], err)))
            return false;
        block->count++;
        if (MAX(at->row, at->column) > largest_id) {
            largest_id = MAX(at->row, at->column);
            largest_line = chunk->line;
        }
    }
    note_largest(list, largest_id, largest_line);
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

bool read_edge_list(Scanner *scanner, Preview *preview, Csr *csr, Error *err) {
    EdgeList list = {.lock = PTHREAD_MUTEX_INITIALIZER, .largest_id = -1};
    if (!find_edge_layout(scanner, preview, &list.layout, err))
        return false;
    if (!csr)
        return true;
    SCOPED(blocks_free) Blocks blocks = {0};
    int64_t rows;
    if (!scan_body(scanner, &(Body){parse_edges, &list}, &blocks, &rows, err) || !check_decimal_marks(&list, err))
        return false;
    int64_t vertices = list.largest_id + 1;
    preview->shape = (Shape){vertices, vertices, blocks_entries(&blocks)};
    if (!capacity_check_justified(preview->shape, err))
        return FAIL_IN(err, "vertex id %" PRId64 " on line %" PRId64, list.largest_id, list.largest_line);
    return assemble_checked(&blocks, (Assembly){vertices, vertices, list.layout.weight == NO_COLUMN}, csr, err);
}
