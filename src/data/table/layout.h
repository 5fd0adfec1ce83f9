// How an edge list is laid out: where its edges begin, and which columns hold what. What has one fair reading is read,
// with a note where it took a guess. What has two is refused, with the flag that settles it.
#pragma once

#include "data/formats/formats.h"
#include "data/table/header.h"
#include "data/table/sample.h"

typedef enum {
    TOP_EDGE,    // the first row is taken for an edge
    TOP_HEADER,  // by the look of its names
    TOP_SIZE,    // it is a size line
    TOP_SETTLED, // an edge or a header, beyond doubt
} TopKind;

typedef struct {
    char separator;
    bool from_spreadsheet; // so a weight may have a decimal comma
    bool named;            // the vertices are names
    bool attributes;       // the weight's column holds NetworkX's dictionaries
    int source, target, weight;
    int label;    // where a weight would be, the first row has a word. No later row may have a number there.
    int columns;  // the most that a row may have
    int64_t line; // the row that set that number

    TopKind top;
    int64_t top_line; // of the header or size line, or else of the first edge
    int64_t sizes[3]; // on a size line
    int size_count;
} EdgeLayout;

// Reads any titles, header or size line, and leaves the scanner before the first edge. `top_vertices` gets the cells of
// the row on top_line that would be its source and target.
bool find_edge_layout(Reading *reading, EdgeLayout *layout, Strings *top_vertices, Error *err);

// Sets the columns from the text of --edge-columns. An error is ERROR_USAGE.
bool parse_edge_columns(const char *text, EdgeLayout *layout, Error *err);

// Sets them from the header, which may be empty, and the rows. `comment` is the last one above them.
bool choose_columns(Reading *reading, const Sample *sample, const Header *header, Span comment, EdgeLayout *layout,
                    Error *err);

#define COLUMNS_CURE "say what each column is, as in --edge-columns skip,src,dst,weight"
#define RAGGED_CURE                                                                                                    \
    "; if each line has a vertex's neighbours, it is a METIS graph, which takes --input-format metis, or an "          \
    "adjacency "                                                                                                       \
    "list, which must be converted to edges"
