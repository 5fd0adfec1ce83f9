// What the names in a table's header say.
#pragma once

#include "data/table/cells.h"

enum { NO_COLUMN = -1 };

typedef struct {
    Span names[MAX_COLUMNS + 2];
    int count; // 0 where there is no header
} Header;

typedef enum {
    NAME_UNKNOWN,
    NAME_ROW_LABEL, // as pandas and R call it
    NAME_ID,        // of the row, or of a vertex
    NAME_WEIGHT,
    NAME_TIME,
    NAME_LABEL,
} NameKind;

// NAME_UNKNOWN past the header's end.
NameKind name_kind(const Header *header, int column);

int find_name(const Header *header, NameKind kind); // or NO_COLUMN

// Finds the columns that are named as a source and a target, in either order.
bool find_directed_pair(const Header *header, int *source, int *target);

// The first of two neighbours such as node_a and node_b, or user and item; or NO_COLUMN.
int find_vertex_pair(const Header *header);

// Whether the names are 0, 1… after those of row labels, as pandas has them where none were given.
bool has_default_names(const Header *header, int *labels);
