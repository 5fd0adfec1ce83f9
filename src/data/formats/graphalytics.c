// LDBC Graphalytics: NAME.e has "FROM TO [PROPERTY...]", NAME.v has each vertex's id, and NAME.properties says whether
// the graph is directed and what the properties are. Rows are in the order of NAME.v.
#include "base/random.h"
#include "data/filenames.h"
#include "data/formats/formats.h"

#include <inttypes.h>

enum { MAX_PROPERTIES = 16, UNSTATED = -1 };

typedef struct {
    int64_t directed, vertices, edges; // each may be UNSTATED
    int properties, weight;            // how many follow the two ids, and which is the weight, or UNSTATED
    int64_t *ids;                      // by row
    size_t count;
    uint32_t *slots; // open addressing by id; a slot holds the row plus 1
    size_t slot_mask;
} Graph;

static void graph_free(Graph *graph) {
    free(graph->ids);
    free(graph->slots);
}

// Ids are Java's longs, so a double would not tell them all apart.
static bool parse_id(Span field, int64_t line, int64_t *id, Error *err) {
    bool negative = *field.at == '-', valid = span_length(field) > negative;
    *id = 0;
    for (const char *at = field.at + negative; valid && at < field.end; at++)
        valid = is_digit(*at) && !__builtin_mul_overflow(*id, 10, id) &&
                !__builtin_add_overflow(*id, negative ? '0' - *at : *at - '0', id);
    return valid ||
           FAIL(err, "vertex id \"%s\" on line %" PRId64 " is not a 64-bit integer", span_shown(field).text, line);
}

static bool take_property(Graph *graph, const char *key, Span value, int64_t line, Error *err) {
    if (ends_with(key, ".directed")) {
        graph->directed = span_is(value, "true");
        return span_among(value, "true false") || FAIL(err, "line %" PRId64 " must say true or false", line);
    }
    if (ends_with(key, ".meta.vertices") || ends_with(key, ".meta.edges")) {
        int64_t *size = ends_with(key, "edges") ? &graph->edges : &graph->vertices;
        return parse_sizes(&value, 1, line, size, err) && capacity_check_limits((Shape){.nnz = *size}, err);
    }
    if (!ends_with(key, ".edge-properties.names"))
        return true;
    SCOPED_FREE char *list = xformat("%.*s", (int)span_length(value), value.at);
    SCOPED(strings_free) Strings names = strings_split(list, ",");
    graph->properties = (int)MIN(names.count, MAX_PROPERTIES + 1);
    graph->weight = UNSTATED;
    for (int i = 0; i < graph->properties; i++)
        if (equal(names.items[i], "weight") || names.count == 1)
            graph->weight = i;
    return names.count <= MAX_PROPERTIES ||
           FAIL(err, "line %" PRId64 " is past the stated limit of %d properties", line, MAX_PROPERTIES);
}

static bool read_properties(Scanner *scanner, Graph *graph, Error *err) {
    for (Span line; scanner_record(scanner, &line, err);) {
        if (!line.at)
            return graph->directed != UNSTATED || FAIL(err, "it does not say whether the graph is directed");
        const char *sign = line.at;
        while (sign < line.end && *sign != '=' && *sign != ':')
            sign++;
        Span key = span_trim((Span){line.at, sign}), value = span_trim((Span){sign + (sign < line.end), line.end});
        SCOPED_FREE char *dotted = xformat(".%.*s", (int)span_length(key), key.at);
        if (!take_property(graph, dotted, value, scanner->line, err))
            return false;
    }
    return false;
}

static uint32_t *slot_of(const Graph *graph, int64_t id) {
    for (uint64_t i = mix64((uint64_t)id);; i++) {
        uint32_t *slot = &graph->slots[i & graph->slot_mask];
        if (*slot == 0 || graph->ids[*slot - 1] == id)
            return slot;
    }
}

static bool index_vertices(Graph *graph, Error *err) {
    if (graph->vertices != UNSTATED && graph->vertices != (int64_t)graph->count)
        return FAIL(err, "it lists %zu vertices, but the properties declare %" PRId64, graph->count, graph->vertices);
    while (graph->slot_mask <= 2 * graph->count)
        graph->slot_mask = 2 * graph->slot_mask + 1;
    if (!capacity_check_limits((Shape){.rows = (int64_t)graph->count}, err) ||
        !capacity_check(sizeof *graph->slots * (double)graph->slot_mask, err))
        return false;
    graph->slots = xcalloc(graph->slot_mask + 1, sizeof *graph->slots);
    for (size_t row = 0; row < graph->count; row++) {
        uint32_t *slot = slot_of(graph, graph->ids[row]);
        if (*slot)
            return FAIL(err, "it lists vertex %" PRId64 " twice", graph->ids[row]);
        *slot = (uint32_t)row + 1;
    }
    return true;
}

static bool read_vertices(Scanner *scanner, Graph *graph, Error *err) {
    for (Span line, field; scanner_record(scanner, &line, err);) {
        if (!line.at)
            return index_vertices(graph, err);
        if (next_field(&line, &field) && !parse_id(field, scanner->line, PUSH(graph->ids, graph->count), err))
            return false;
    }
    return false;
}

static bool find_row(const Graph *graph, Span field, int64_t line, int32_t *row, Error *err) {
    int64_t id;
    if (!parse_id(field, line, &id, err))
        return false;
    *row = (int32_t)*slot_of(graph, id) - 1;
    return *row >= 0 || FAIL(err, "vertex %" PRId64 " on line %" PRId64 " is not in the .v file", id, line);
}

static bool parse_edges(Chunk *chunk, void *state, Error *err) {
    const Graph *graph = state;
    Block *block = &chunk->block;
    *block = block_allocate(chunk->records, graph->weight == UNSTATED);
    int wanted = 2 + graph->properties;
    for (Span line, fields[MAX_PROPERTIES + 3]; chunk_next(chunk, &line); block->count++) {
        if (split_fields(line, fields, wanted + 1) != wanted)
            return FAIL(err, "line %" PRId64 " must have two vertices and the %d properties that are declared",
                        chunk->line, graph->properties);
        Position *at = &block->positions[block->count];
        if (!find_row(graph, fields[0], chunk->line, &at->row, err) ||
            !find_row(graph, fields[1], chunk->line, &at->column, err) ||
            (block->values && !expect_number(fields[2 + graph->weight], chunk->line, err)))
            return false;
        if (block->values)
            block->values[block->count] = number_value(fields[2 + graph->weight]);
    }
    return true;
}

static bool in_part(const Reading *reading, const char *suffix, Error *err) {
    SCOPED_FREE char *name = sibling_name(reading->name, suffix);
    return FAIL_IN(err, "%s", base_name(name));
}

static bool read_graphalytics(Reading *reading, Csr *csr, Error *err) {
    SCOPED(scanner_free) Scanner properties = {0}, vertices = {0};
    if (!open_sibling(reading, "properties", &properties, err) || !open_sibling(reading, "v", &vertices, err))
        return false;
    if (!properties.read && !vertices.read && !reading->options.input_format) {
        note_guess(reading, "with no .v or .properties file of Graphalytics beside it, it is a directed edge list");
        reading->preview.format = edge_list_format.name;
        return edge_list_format.read(reading, csr, err);
    }
    if (!properties.read || !vertices.read)
        return FAIL(err,
                    "the .%s file of this Graphalytics graph is not beside it; --input-format edge-list reads the "
                    "edges alone, as directed",
                    properties.read ? "v" : "properties");
    SCOPED(graph_free) Graph graph = {UNSTATED, UNSTATED, UNSTATED, .weight = UNSTATED};
    if (!read_properties(&properties, &graph, err))
        return in_part(reading, "properties", err);
    if (graph.vertices != UNSTATED && graph.edges != UNSTATED)
        reading->preview.shape = (Shape){graph.vertices, graph.vertices, graph.edges * (2 - graph.directed)};
    if (!csr)
        return true;
    if (!read_vertices(&vertices, &graph, err))
        return in_part(reading, "v", err);

    SCOPED(blocks_free) Blocks blocks = {0};
    int64_t edges, count = (int64_t)graph.count;
    Body body = {parse_edges, &graph, .declared = reading->preview.shape};
    if (!scan_body(reading->scanner, &body, &blocks, &edges, err))
        return false;
    if (graph.edges != UNSTATED && edges != graph.edges)
        return FAIL(err, "it lists %" PRId64 " edges, but its properties declare %" PRId64, edges, graph.edges);
    for (int64_t row = 0; row < count; row++)
        reading->preview.remarks.renumbered |= graph.ids[row] != row;
    Assembly assembly = {count, count, graph.weight == UNSTATED, graph.directed ? MIRROR_NONE : MIRROR_SAME};
    return assemble_checked(&blocks, assembly, csr, err);
}

const DataFormat graphalytics_format = {"graphalytics", "e", NULL, read_graphalytics, .parts = "v properties"};
