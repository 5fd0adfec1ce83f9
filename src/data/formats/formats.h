// The parsers. Each starts at the first line that tells its format, and refuses with the cause and the line.
#pragma once

#include "data/formats/scanner.h"

// What the top of a file says.
typedef struct {
    const char *format;       // its name in records; NULL until it is known
    Shape shape;              // the entries are an upper bound; all 0 where the format has no header
    bool companion;           // the SuiteSparse collection marks it as belonging to another matrix
    bool numeric;             // an edge list has a row of numbers, whatever is wrong with it
    int64_t edges_in_comment; // from SNAP's "# Nodes: N Edges: M"; else 0
    char last_comment[96];    // of those at the top, without its mark
} Preview;

// With `csr` NULL, a parser stops after the header.
typedef bool Parser(Scanner *scanner, Preview *preview, Csr *csr, Error *err);

Parser read_matrix_market, read_edge_list, read_dimacs, read_metis;

bool is_matrix_market_banner(Span line);

// assemble, after the checks that the size is justified and fits in memory.
bool assemble_checked(Blocks *blocks, Assembly assembly, Csr *csr, Error *err);
