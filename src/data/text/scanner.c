#include "data/text/scanner.h"

#include "base/host.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

enum { MEMORY_CHECK_BYTES = 32 << 20 }; // of text, between looks at the free memory

Scanner scanner_make(ssize_t (*read)(void *source, char *bytes, size_t count, Error *err), void *source) {
    return (Scanner){.read = read, .source = source, .chunk_bytes = CHUNK_BYTES, .max_line_bytes = MAX_LINE_BYTES};
}

void scanner_free(Scanner *scanner) {
    text_free(&scanner->buffer);
    if (scanner->close)
        scanner->close(scanner->source);
    *scanner = (Scanner){0};
}

static ssize_t read_source(Scanner *scanner, char *bytes, size_t count, Error *err) {
    if (scanner->head_taken == scanner->head_bytes)
        return scanner->read(scanner->source, bytes, count, err);
    count = MIN(count, scanner->head_bytes - scanner->head_taken);
    memcpy(bytes, scanner->head + scanner->head_taken, count);
    scanner->head_taken += count;
    return (ssize_t)count;
}

ssize_t scanner_bytes(Scanner *scanner, char *bytes, size_t count, Error *err) {
    size_t done = 0;
    for (ssize_t got = 1; done < count && got > 0; done += (size_t)got)
        if ((got = read_source(scanner, bytes + done, count - done, err)) < 0)
            return -1;
    return (ssize_t)done;
}

bool scanner_head(Scanner *scanner, Span *bytes, Error *err) {
    ssize_t count = scanner_bytes(scanner, scanner->head, sizeof scanner->head, err);
    scanner->head_bytes = (size_t)MAX(count, 0);
    *bytes = (Span){scanner->head, scanner->head + scanner->head_bytes};
    return count >= 0;
}

static size_t unify_line_ends(Scanner *scanner, char *bytes, size_t count) {
    if (!scanner->after_cr && !memchr(bytes, '\r', count))
        return count;
    size_t kept = 0;
    bool after_cr = scanner->after_cr;
    for (size_t i = 0; i < count; i++) {
        char c = bytes[i];
        if (c != '\n' || !after_cr)
            bytes[kept++] = (char)(c == '\r' ? '\n' : c);
        after_cr = c == '\r';
    }
    scanner->after_cr = after_cr;
    return kept;
}

static bool refuse_nul(const Scanner *scanner, const char *nul, Error *err) {
    int64_t line = scanner->line + 1;
    for (const char *at = scanner->buffer.data; at < nul; at++)
        line += *at == '\n';
    return FAIL(err, "a NUL byte on line %" PRId64 ": the file is binary, damaged or UTF-16; it must be UTF-8 text",
                line);
}

static bool read_more(Scanner *scanner, Error *err) {
    Text *buffer = &scanner->buffer;
    if (buffer->capacity < buffer->length + scanner->chunk_bytes + 2) {
        buffer->capacity = buffer->length + buffer->length / 2 + scanner->chunk_bytes + 2;
        buffer->data = xrealloc(buffer->data, buffer->capacity);
    }
    char *fresh = buffer->data + buffer->length;
    ssize_t got = read_source(scanner, fresh, scanner->chunk_bytes, err);
    if (got < 0)
        return false;
    size_t count = unify_line_ends(scanner, fresh, (size_t)got);
    const char *nul = memchr(fresh, '\0', count);
    if (nul)
        return refuse_nul(scanner, nul, err);
    scanner->ended = got == 0;
    if (scanner->ended && buffer->length > scanner->whole)
        fresh[count++] = '\n';
    buffer->length += count;
    const char *last = memrchr(fresh, '\n', count);
    if (last)
        scanner->whole = (size_t)(last + 1 - buffer->data);
    return true;
}

// Makes sure of a whole line at `next`, unless the text has ended.
static bool fill(Scanner *scanner, Error *err) {
    if (scanner->next < scanner->whole)
        return true;
    Text *buffer = &scanner->buffer;
    buffer->length -= scanner->next;
    if (buffer->length > 0)
        memmove(buffer->data, buffer->data + scanner->next, buffer->length);
    scanner->next = scanner->whole = 0;
    while (scanner->whole == 0 && !scanner->ended) {
        if (buffer->length > scanner->max_line_bytes)
            return FAIL(err, "line %" PRId64 " is past the stated limit of %s", scanner->line + 1,
                        human_bytes((double)scanner->max_line_bytes).text);
        if (!read_more(scanner, err))
            return false;
    }
    if (!scanner->started && scanner->whole > 3 && memcmp(buffer->data, "\xEF\xBB\xBF", 3) == 0)
        scanner->next = 3;
    scanner->started = true;
    return true;
}

bool scanner_untrimmed_line(Scanner *scanner, Span *line, Error *err) {
    *line = (Span){0};
    if (!fill(scanner, err))
        return false;
    if (scanner->next == scanner->whole)
        return true;
    const char *at = scanner->buffer.data + scanner->next, *end = rawmemchr(at, '\n');
    *line = (Span){at, end};
    scanner->previous = scanner->next;
    scanner->next += (size_t)(end + 1 - at);
    scanner->line++;
    return true;
}

bool scanner_line(Scanner *scanner, Span *line, Error *err) {
    bool ok = scanner_untrimmed_line(scanner, line, err);
    *line = span_trim(*line);
    return ok;
}

bool scanner_record(Scanner *scanner, Span *line, Error *err) {
    while (scanner_line(scanner, line, err))
        if (!line->at || (line->at < line->end && !starts_comment(*line)))
            return true;
    return false;
}

bool scanner_ahead(Scanner *scanner, Span *lines, Error *err) {
    if (!fill(scanner, err))
        return false;
    while (!scanner->ended && scanner->buffer.length - scanner->next < AHEAD_BYTES)
        if (!read_more(scanner, err))
            return false;
    *lines = span_of("");
    if (scanner->next == scanner->whole)
        return true;
    const char *at = text_string(&scanner->buffer) + scanner->next;
    const char *last = memrchr(at, '\n', MIN(scanner->whole - scanner->next, AHEAD_BYTES));
    *lines = (Span){at, (last ? last : (const char *)rawmemchr(at, '\n')) + 1};
    return true;
}

void scanner_unread(Scanner *scanner) {
    scanner->next = scanner->previous;
    scanner->line--;
}

void sight(Sighting *sighting, int64_t line) {
    int64_t known = *sighting;
    while ((known == 0 || line < known) && !atomic_compare_exchange_weak(sighting, &known, line))
        continue;
}

// Threads take turns at the scanner, so one decompresses while the others parse.
typedef struct {
    pthread_mutex_t lock; // guards all the rest
    Scanner *scanner;
    const Body *body;
    Blocks *blocks;
    int64_t records, entries, bytes, next_check_bytes;
    size_t failed_chunk; // SIZE_MAX while there is none
    Error *err;
} Scan;

static void fail_chunk(Scan *scan, size_t index, const Error *err) {
    if (index < scan->failed_chunk) {
        scan->failed_chunk = index;
        *scan->err = *err;
    }
}

// A short file is read to its end whatever it declares, since its real fault is then a better message.
static bool check_memory(Scan *scan, Error *err) {
    if (scan->bytes < scan->next_check_bytes)
        return true;
    bool first = scan->next_check_bytes <= CHUNK_BYTES;
    scan->next_check_bytes = scan->bytes + MEMORY_CHECK_BYTES;
    if (first)
        return capacity_check(load_peak_bytes(scan->body->declared), err);
    return capacity_check_limits((Shape){.nnz = scan->entries}, err) &&
           capacity_check(16 * (double)scan->entries + 4.0 * MEMORY_CHECK_BYTES, err);
}

// Copies the scanner's whole lines to `text`. False at the end, or once any chunk has failed.
static bool take_chunk(Scan *scan, Text *text, Chunk *chunk, size_t *index) {
    Scanner *scanner = scan->scanner;
    Error err;
    *index = scan->blocks->count;
    if (scan->failed_chunk != SIZE_MAX)
        return false;
    if (!fill(scanner, &err) || !check_memory(scan, &err)) {
        fail_chunk(scan, *index, &err);
        return false;
    }
    if (scanner->next == scanner->whole)
        return false;
    text->length = 0;
    text_append_bytes(text, scanner->buffer.data + scanner->next, scanner->whole - scanner->next);
    scanner->next = scanner->whole;
    *chunk = (Chunk){scan->body, {text->data, text->data + text->length}, scanner->line, scan->records - 1};

    Chunk ahead = *chunk;
    for (Span line; chunk_next(&ahead, &line);)
        continue;
    chunk->records = ahead.record - chunk->record;
    scanner->line = ahead.line;
    scan->records += chunk->records;
    scan->bytes += (int64_t)text->length;
    *PUSH(scan->blocks->items, scan->blocks->count) = (Block){0};
    return true;
}

static void parse_chunks(size_t thread, void *state) {
    (void)thread;
    Scan *scan = state;
    SCOPED(text_free) Text text = {0};
    Chunk chunk;
    size_t index;
    pthread_mutex_lock(&scan->lock);
    while (take_chunk(scan, &text, &chunk, &index)) {
        pthread_mutex_unlock(&scan->lock);
        Error err;
        bool parsed = scan->body->parse(&chunk, scan->body->state, &err);
        pthread_mutex_lock(&scan->lock);
        scan->blocks->items[index] = chunk.block;
        scan->entries += chunk.block.count;
        if (!parsed)
            fail_chunk(scan, index, &err);
    }
    pthread_mutex_unlock(&scan->lock);
}

bool scan_body(Scanner *scanner, const Body *body, Blocks *blocks, int64_t *records, Error *err) {
    Scan scan = {.lock = PTHREAD_MUTEX_INITIALIZER,
                 .scanner = scanner,
                 .body = body,
                 .blocks = blocks,
                 .next_check_bytes = CHUNK_BYTES,
                 .failed_chunk = SIZE_MAX,
                 .err = err};
    parallel_for((size_t)host_cores(), parse_chunks, &scan);
    *records = scan.records;
    return scan.failed_chunk == SIZE_MAX;
}
