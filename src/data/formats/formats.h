// What a format is, and what its parser gets. A parser refuses with the cause and the line.
#pragma once

#include "data/read_options.h"
#include "data/text/scanner.h"

// What a file says of itself.
typedef struct {
    const char *format;       // its name in records; NULL until it is known
    Shape shape;              // the entries are an upper bound; all 0 where the format has no header
    bool companion;           // it belongs to another file's matrix or graph
    bool unreadable;          // it does not decompress, or it is binary or UTF-16 in a format that is not known
    bool numeric;             // it has a row of numbers, whatever is wrong with it
    bool doubtful;            // it has rows of words that nothing shows to be vertices
    int64_t edges_in_comment; // from SNAP's "# Nodes: N Edges: M"; else 0
    Remarks remarks;
} Preview;

typedef struct Reading Reading;
struct Reading {
    Scanner *scanner; // at the top of the file
    const char *name; // the file's, or the archive member's
    ReadOptions options;
    // Opens another file of the same folder or archive, compressed or not. Leaves `part` alone where there is none.
    bool (*open_part)(const Reading *reading, const char *name, Scanner *part, Error *err);
    const void *source; // for open_part
    Preview preview;
};

// The top of a file, by which its format is told.
typedef struct {
    const Reading *reading;
    Span bytes;
    bool binary;
    Span text;  // its first lines; empty where it is binary
    Span first; // the first of them that is neither blank nor a comment, trimmed; else empty
} Head;

typedef struct DataFormat {
    const char *name;                                     // in records, and for --input-format
    const char *suffixes;                                 // between spaces
    bool (*shows)(const Head *head);                      // whether the contents prove it; NULL where only the name can
    bool (*read)(Reading *reading, Csr *csr, Error *err); // with `csr` NULL, it stops after the header
    const char *parts;                                    // the suffixes of files beside it that it also reads
    bool collection; // the SuiteSparse collection offers it, as NAME/NAME.SUFFIX among companions
} DataFormat;

// Those that are read, ending with NULL.
extern const DataFormat *const data_formats[];
extern const DataFormat edge_list_format; // what a file is when it is nothing else

// The contents decide the format where they can, and otherwise the name. One that is not read is refused by its name.
// With `csr` NULL, this stops after the header.
bool read_matrix(Reading *reading, Csr *csr, Error *err);

// Opens the file that has this one's name and another suffix. Leaves `part` alone where there is none.
bool open_sibling(const Reading *reading, const char *suffix, Scanner *part, Error *err);

// Adds a clause to the guesses.
void note_guess(Reading *reading, const char *format, ...) PRINTF_LIKE(2);

// Reads the sizes on a header line. Refuses one that is no whole number.
bool parse_sizes(const Span *fields, int count, int64_t line, int64_t *sizes, Error *err);

// Refuses a declared shape that is past the limits, or that its entries do not justify.
bool check_declared(Shape shape, int64_t line, Error *err);

// assemble, after the checks that the size is justified and fits in memory.
bool assemble_checked(Blocks *blocks, Assembly assembly, Csr *csr, Error *err);
