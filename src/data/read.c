#include "data/read.h"

#include "data/filenames.h"
#include "data/stream/stream.h"

#include <inttypes.h>
#include <sys/stat.h>

enum { TYPICAL_LINE_BYTES = 14, TYPICAL_COMPRESSION = 4, TYPICAL_DEGREE = 8 };

static void close_part(void *stream) {
    stream_close(&(Stream *){stream});
}

static bool open_part(const Reading *reading, const char *name, Scanner *part, Error *err) {
    Stream *stream = NULL;
    bool opened = stream_open_part(reading->source, name, &stream, err);
    if (opened && stream) {
        *part = scanner_make(stream_read, stream);
        part->close = close_part;
    } else {
        stream_close(&stream);
    }
    return opened;
}

static bool read_stream(Stream *stream, const char *path, const ReadOptions *options, Csr *csr, Preview *preview,
                        Error *err) {
    SCOPED(scanner_free) Scanner scanner = scanner_make(stream_read, stream);
    const char *member = stream_member(stream);
    Reading reading = {&scanner, member ? member : path, *options, open_part, stream};
    bool ok = read_matrix(&reading, csr, err);
    *preview = reading.preview;
    return ok || (member && !equal(member, NPZ_MAIN_MEMBER) && FAIL_IN(err, "%s", member));
}

bool read_file(const char *path, const ReadOptions *options, Csr *csr, Preview *preview, Error *err) {
    SCOPED(stream_close) Stream *stream = NULL;
    if (!stream_open(path, &stream, err) || !read_stream(stream, path, options, csr, preview, err))
        return FAIL_IN(err, "%s", path);
    if (!stream_finish(stream, err)) {
        csr_free(csr);
        return FAIL_IN(err, "%s", path);
    }
    // Not a refusal, since people take the head of a list on purpose.
    if (preview->shape.nnz < preview->edges_in_comment)
        notice("%s: lists %" PRId64 " edges, but its comment says %" PRId64 "; it may be cut short", path,
               preview->shape.nnz, preview->edges_in_comment);
    return true;
}

static Shape guess_shape(const char *path, const Stream *stream) {
    struct stat status = {0};
    stat(path, &status);
    int64_t nnz = status.st_size * (stream_compressed(stream) ? TYPICAL_COMPRESSION : 1) / TYPICAL_LINE_BYTES;
    return (Shape){nnz / TYPICAL_DEGREE, nnz / TYPICAL_DEGREE, nnz};
}

bool preview_file(const char *path, const ReadOptions *options, Preview *preview) {
    *preview = (Preview){0};
    if (is_documentation(path))
        return false;
    FileKind kind = path_kind(path);
    SCOPED(stream_close) Stream *stream = NULL;
    Error ignored;
    if (!stream_open(path, &stream, &ignored))
        return kind != FILE_OTHER && !(has_suffix(path, "npz") && stream_holds_no_dataset(stream));
    bool readable = read_stream(stream, path, options, NULL, preview, &ignored);
    if (!readable)
        preview->shape = (Shape){0};
    else if (preview->shape.nnz == 0 && preview->shape.rows == 0)
        preview->shape = guess_shape(path, stream);
    if (kind > FILE_TEXT || (preview->format && preview->format != edge_list_format.name && !options->input_format))
        return true;
    // A faulty table, or a file that is no text, is data only where its name says so.
    return (readable && !preview->doubtful) || (kind == FILE_TEXT && (preview->numeric || preview->unreadable));
}

Strings dataset_files(const char *path) {
    Strings files = {0};
    strings_add(&files, "%s", path);
    const DataFormat *format = suffix_format(path);
    SCOPED(strings_free) Strings suffixes = strings_split(format && format->parts ? format->parts : "", " ");
    for (size_t i = 0; i < suffixes.count; i++) {
        SCOPED_FREE char *name = sibling_name(path, suffixes.items[i]), *found = find_compressed(name);
        if (found)
            strings_add(&files, "%s", found);
    }
    return files;
}
