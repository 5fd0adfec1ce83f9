// Lines of text from a stream of bytes: one at a time for a header, then in chunks on all cores for the body.
// A line ends with LF, CRLF or CR, and a UTF-8 byte-order mark is dropped.
#pragma once

#include "data/assemble.h"
#include "data/text/fields.h"

#include <sys/types.h>

enum {
    CHUNK_BYTES = 1 << 17,
    MAX_LINE_BYTES = 1 << 24,
    MAX_LIST_LINE_BYTES = 1 << 30, // for a format that puts a whole list on a line
    HEAD_BYTES = 1 << 10,
    AHEAD_BYTES = 1 << 16,
};

typedef struct {
    // Gives up to `count` bytes; 0 at the end, or -1 with an error.
    ssize_t (*read)(void *source, char *bytes, size_t count, Error *err);
    void *source;
    void (*close)(void *source); // NULL unless the scanner owns the source
    size_t chunk_bytes, max_line_bytes;

    char head[HEAD_BYTES];
    size_t head_bytes, head_taken;

    int64_t line; // the number of the last line given out
    Text buffer;
    size_t next, previous; // where in it the next line starts, and the last one given out
    size_t whole;          // where its last whole line ends
    bool started, ended, after_cr;
} Scanner;

Scanner scanner_make(ssize_t (*read)(void *source, char *bytes, size_t count, Error *err), void *source);
void scanner_free(Scanner *scanner);

// The first bytes as they are, text or not. Call it before anything else. They are still to be read afterwards.
bool scanner_head(Scanner *scanner, Span *bytes, Error *err);

// For a binary format: the next `count` bytes, or fewer at the end. -1 with an error.
ssize_t scanner_bytes(Scanner *scanner, char *bytes, size_t count, Error *err);

// The next line, valid until the next call. At the end, line->at is NULL.
bool scanner_untrimmed_line(Scanner *scanner, Span *line, Error *err);

// The same, trimmed.
bool scanner_line(Scanner *scanner, Span *line, Error *err);

// The same, passing over blank lines and those that start with % or #.
bool scanner_record(Scanner *scanner, Span *line, Error *err);

// The whole lines within the next AHEAD_BYTES, or else the next line, valid until the next call. None is taken.
bool scanner_ahead(Scanner *scanner, Span *lines, Error *err);

// Takes back the line just given out.
void scanner_unread(Scanner *scanner);

typedef struct Body Body;

// Some whole lines of the body. A record is a line that is not a comment.
typedef struct {
    const Body *body;
    Span rest;
    int64_t line;    // the number of the line last taken
    int64_t record;  // that of its record, from 0 at the start of the body
    int64_t records; // how many the chunk has
    Block block;     // for the parser to allocate and fill
} Chunk;

struct Body {
    bool (*parse)(Chunk *chunk, void *state, Error *err); // called on several threads at once
    void *state;
    const char *comments; // letters that start a comment line, as % and # do; may be NULL
    bool blank_records;   // a blank line is a record
    bool marked_records;  // so is one that starts with % or #
    Shape declared;       // all 0 where the header does not say
};

// Parses the rest of the text, and counts its records. Of several errors, the first in the file is given.
bool scan_body(Scanner *scanner, const Body *body, Blocks *blocks, int64_t *records, Error *err);

static inline bool is_record(const Body *body, Span line) {
    if (line.at == line.end)
        return body->blank_records;
    if (starts_comment(line))
        return body->marked_records;
    for (const char *letter = body->comments; letter && *letter; letter++)
        if (*line.at == *letter)
            return false;
    return true;
}

// Takes the chunk's next record, without its leading blanks.
static inline bool chunk_next(Chunk *chunk, Span *line) {
    while (chunk->rest.at < chunk->rest.end) {
        const char *at = chunk->rest.at, *end = rawmemchr(at, '\n');
        chunk->rest.at = end + 1;
        chunk->line++;
        while (is_blank(*at))
            at++;
        if (is_record(chunk->body, (Span){at, end})) {
            *line = (Span){at, end};
            chunk->record++;
            return true;
        }
    }
    return false;
}

// The first line on which any thread saw something, or 0.
typedef _Atomic int64_t Sighting;
void sight(Sighting *sighting, int64_t line);
