#include "data/table/numbering.h"

#include <inttypes.h>
#include <math.h>

enum { FEWEST_SIZED_EDGES = 3 }; // with fewer, a first edge is a size by chance too often

typedef struct {
    int64_t count;
    int32_t lowest, last_row, last_column;
    double heaviest;
} Extent;

// Of the edges from the one numbered `from` on.
static Extent measure(const Blocks *blocks, int64_t from) {
    Extent extent = {.lowest = INT32_MAX, .last_row = -1, .last_column = -1, .heaviest = -INFINITY};
    for (size_t b = 0; b < blocks->count; b++) {
        const Block *block = &blocks->items[b];
        for (int64_t i = MIN(from, block->count); i < block->count; i++, extent.count++) {
            Position at = block->positions[i];
            extent.lowest = MIN(extent.lowest, MIN(at.row, at.column));
            extent.last_row = MAX(extent.last_row, at.row);
            extent.last_column = MAX(extent.last_column, at.column);
            extent.heaviest = block->values ? MAX(extent.heaviest, block->values[i]) : 0;
        }
        from -= MIN(from, block->count);
    }
    return extent;
}

static Block *first_block(const Blocks *blocks) {
    Block *block = blocks->items;
    while (block->count == 0)
        block++;
    return block;
}

static void drop_first_edge(Blocks *blocks) {
    Block *block = first_block(blocks);
    block->count--;
    memmove(block->positions, block->positions + 1, (size_t)block->count * sizeof *block->positions);
    if (block->values)
        memmove(block->values, block->values + 1, (size_t)block->count * sizeof *block->values);
}

// A first row that counts the other rows, and bounds their ids, is a size. So is one that bounds them and dwarfs them,
// of a file that was cut short.
static bool judge_first_edge(EdgeLayout *layout, Blocks *blocks, Error *err) {
    if (layout->source != 0 || layout->target != 1 || layout->columns > 3 || layout->attributes)
        return true;
    const Block *block = first_block(blocks);
    int64_t a = block->positions->row, b = block->positions->column;
    const Extent rest = measure(blocks, 1);
    int64_t last = MAX(rest.last_row, rest.last_column);
    bool three = layout->weight == 2, bounds = three ? a >= rest.last_row && b >= rest.last_column : a >= last;
    if (rest.count < FEWEST_SIZED_EDGES || !bounds)
        return true;
    bool counts = three ? *block->values == (double)rest.count : b == rest.count;
    if (counts && (three || b > a + 1)) {
        *layout = (EdgeLayout){.top = TOP_SIZE, layout->top_line, {a, b, rest.count}, 2 + three};
        drop_first_edge(blocks);
        return true;
    }
    bool dwarfs = rest.count >= CONVINCING_ROWS && a <= 2 * last + 1 &&
                  (three ? a == b && *block->values > rest.heaviest && *block->values == floor(*block->values)
                         : b > last && !(a == last && b == last + 1));
    return !(counts || dwarfs) ||
           FAIL(err,
                "line %" PRId64 " may be an edge, or the size of the graph (%" PRId64 " rows follow it); give "
                "--first-row edge or --first-row size, or --input-format metis for lists of neighbours",
                layout->top_line, rest.count);
}

// Among names, a header is known by never coming back as a vertex, and an edge by being joined to the rest.
static bool judge_first_names(const EdgeLayout *layout, const Strings *names, const Vertices *vertices,
                              const Blocks *blocks, Error *err) {
    if (layout->top != TOP_EDGE && layout->top != TOP_HEADER)
        return true;
    int64_t uses = 0, own_uses = layout->top == TOP_EDGE ? 2 : 0;
    int32_t one = vertices_find(vertices, names->items[0]),
            other = vertices_find(vertices, names->items[names->count - 1]);
    for (size_t b = 0; b < blocks->count && uses <= own_uses; b++) {
        for (int64_t i = 0; i < blocks->items[b].count; i++) {
            Position at = blocks->items[b].positions[i];
            uses += (at.row == one || at.row == other) + (at.column == one || at.column == other);
        }
    }
    // No header has a number or an address for a name.
    bool sure = is_number(span_of(names->items[0])) || strstr(names->items[0], "://") ||
                (layout->weight != NO_COLUMN && layout->top == TOP_EDGE);
    return sure || (uses > own_uses) == (layout->top == TOP_EDGE) ||
           FAIL(err,
                "line %" PRId64 " may be a header or an edge, since %s; give --first-row header or --first-row edge",
                layout->top_line, uses > own_uses ? "its names are also vertices" : "its names are on no other line");
}

static Shape declared_shape(const EdgeLayout *layout, int64_t edges) {
    const int64_t *sizes = layout->sizes;
    return layout->size_count == 3 ? (Shape){sizes[0], sizes[1], sizes[2]}
                                   : (Shape){sizes[0], sizes[0], layout->size_count == 2 ? sizes[1] : edges};
}

static bool check_count(const EdgeLayout *layout, int64_t edges, Error *err) {
    Shape shape = declared_shape(layout, edges);
    return check_declared(shape, layout->top_line, err) &&
           (shape.nnz == edges ||
            FAIL(err, "the size on line %" PRId64 " declares %" PRId64 " edges, but %" PRId64 " follow" RAGGED_CURE,
                 layout->top_line, shape.nnz, edges));
}

static void count_from_one(Blocks *blocks) {
    for (size_t b = 0; b < blocks->count; b++) {
        for (int64_t i = 0; i < blocks->items[b].count; i++) {
            blocks->items[b].positions[i].row--;
            blocks->items[b].positions[i].column--;
        }
    }
}

static bool keep_ids(Reading *reading, const EdgeLayout *layout, Extent extent, Blocks *blocks, Error *err) {
    const char *ids = reading->options.vertex_ids;
    int64_t last = MAX(extent.last_row, extent.last_column), base = ids && equal(ids, "from-1");
    Shape *shape = &reading->preview.shape;
    if (layout->top == TOP_SIZE) {
        *shape = declared_shape(layout, extent.count);
        bool reaches_size = extent.last_row >= shape->rows || extent.last_column >= shape->cols;
        if (!ids && extent.lowest > 0 && !reaches_size)
            return FAIL(err,
                        "line %" PRId64 " is the size, but no id shows where they start; give --vertex-ids from-0 or "
                        "--vertex-ids from-1",
                        layout->top_line);
        base = ids ? base : extent.lowest > 0;
        if (extent.last_row - base >= shape->rows || extent.last_column - base >= shape->cols)
            return FAIL(err, "ids run from %d to %" PRId64 ", which is more than the size on line %" PRId64 " allows",
                        extent.lowest, last, layout->top_line);
        if (!ids || !reading->options.first_row)
            note_guess(reading, "line %" PRId64 " is the size, and ids count from %" PRId64, layout->top_line, base);
    } else {
        *shape = (Shape){last + 1 - base, last + 1 - base, extent.count};
    }
    if (extent.lowest < base)
        return FAIL(err, "there is a vertex 0, though --vertex-ids is from-1");
    if (base)
        count_from_one(blocks);
    return true;
}

bool number_vertices(Reading *reading, const EdgeLayout *found, const Strings *top_vertices, Vertices *vertices,
                     Blocks *blocks, Error *err) {
    EdgeLayout layout = *found;
    const char *ids = reading->options.vertex_ids;
    bool all_ids = vertices_count(vertices) == 0;
    if (blocks_entries(blocks) == 0)
        return FAIL(err, "no edge from line %" PRId64 " on", layout.line);
    if (layout.named ? !judge_first_names(&layout, top_vertices, vertices, blocks, err)
                     : all_ids && layout.top == TOP_EDGE && !judge_first_edge(&layout, blocks, err))
        return false;
    Extent extent = measure(blocks, 0);
    if (layout.top == TOP_SIZE && !check_count(&layout, extent.count, err))
        return false;
    int64_t size = (int64_t)MAX(extent.last_row, extent.last_column) + 1;
    bool dense = all_ids && capacity_check_justified((Shape){size, size, extent.count}, &(Error){0});
    if (ids ? starts_with(ids, "from-") : dense)
        return all_ids ? keep_ids(reading, &layout, extent, blocks, err)
                       : FAIL(err, "the vertices are names or huge ids, so --vertex-ids cannot be %s", ids);
    if (!vertices_renumber(vertices, blocks, err))
        return false;
    size = vertices_count(vertices);
    reading->preview.shape = (Shape){size, size, extent.count};
    reading->preview.remarks.renumbered = true;
    if (!ids)
        note_guess(reading, "its %" PRId64 " vertices have %s, and are renumbered from 0 in sorted order", size,
                   layout.named ? "names" : "sparse ids");
    return true;
}
