// Once all of an edge list is read: whether its first row was what it was taken for, and which row each vertex gets.
#pragma once

#include "data/table/layout.h"
#include "data/table/vertices.h"

// Leaves rows and columns that count from 0 in `blocks`, and sets the preview's shape.
bool number_vertices(Reading *reading, const EdgeLayout *layout, const Strings *top_vertices, Vertices *vertices,
                     Blocks *blocks, Error *err);
