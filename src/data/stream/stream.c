#include "data/stream/stream.h"

#include "data/filenames.h"
#include "data/formats/formats.h"
#include "data/stream/layers.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MEMBERS = 4096 };

struct Stream {
    int descriptor;
    Layer *top, *archive; // they differ where there is a member
    char *path, *member;
    Strings others; // the archive's other members that may be datasets
    bool compressed, no_dataset;
};

// Starts, or starts again, at the top of the file.
static bool open_archive(Stream *stream, struct archive_entry **first, Error *err) {
    layers_free(stream->top);
    stream->top = layer_of_file(stream->descriptor);
    if (!layers_decompress(&stream->top, stream->path, &stream->compressed, err) ||
        !layers_unarchive(&stream->top, stream->compressed ? -1 : stream->descriptor, first, err))
        return false;
    stream->archive = stream->top;
    return true;
}

static const char *file_name(struct archive_entry *entry) {
    return entry && archive_entry_filetype(entry) == AE_IFREG ? archive_entry_pathname(entry) : NULL;
}

// The name of a member that may be a dataset, or NULL.
static const char *candidate_name(struct archive_entry *entry) {
    const char *name = file_name(entry);
    return name && may_be_dataset(name) ? name : NULL;
}

static bool note_other(Stream *stream, const char *name, Error *err) {
    if (name && !(stream->member && is_main_matrix(stream->member) && named_after(name, stream->member)))
        strings_add(&stream->others, "%s", name);
    return stream->others.count <= MAX_MEMBERS ||
           FAIL(err, "the archive is past the stated limit of %d data files; unpack it", MAX_MEMBERS);
}

static bool refuse_several(const char *one, const char *other, Error *err) {
    return FAIL(err, "the archive holds several datasets, such as %s and %s; unpack it and name the folder", one,
                other);
}

// Whether `other` is no dataset in its own right once `chosen` is taken: a companion, or a note beside a matrix.
static bool yields_to(const char *other, const char *chosen) {
    const DataFormat *format = suffix_format(chosen);
    return (format && format->collection && named_after(other, chosen)) || describes_graph(other, chosen) ||
           (path_kind(other) == FILE_TEXT && path_kind(chosen) != FILE_TEXT);
}

// With no NAME/NAME.mtx, the dataset is the member to which all the others yield.
static bool choose_member(Stream *stream, Error *err) {
    const Strings *names = &stream->others;
    if ((stream->no_dataset = names->count == 0))
        return FAIL(err,
                    "the archive holds no matrix or graph by a suffix such as .mtx, .el, .txt or .csv; unpack it and "
                    "name the file, or save a SciPy matrix with save_npz");
    const char *best = names->items[0];
    for (size_t i = 1; i < names->count; i++)
        if (yields_to(best, names->items[i]))
            best = names->items[i];
    for (size_t i = 0; i < names->count; i++)
        if (names->items[i] != best && !yields_to(names->items[i], best))
            return refuse_several(best, names->items[i], err);
    stream->member = xstrdup(best);
    strings_free(&stream->others);
    return true;
}

// Stops at the member already chosen or, with none, at NAME/NAME.mtx. Leaves `*entry` NULL if it is not there.
static bool seek_member(Stream *stream, struct archive_entry **entry, Error *err) {
    while (*entry) {
        const char *name = candidate_name(*entry);
        if (name && !stream->member && is_main_matrix(name))
            stream->member = xstrdup(name);
        if (name && stream->member && equal(name, stream->member))
            return true;
        if (!note_other(stream, name, err) || !layer_next_member(stream->archive, entry, err))
            return false;
    }
    return true;
}

static bool open_main_member(Stream *stream, struct archive_entry *entry, Error *err) {
    if (!seek_member(stream, &entry, err))
        return false;
    if (!entry &&
        !(choose_member(stream, err) && open_archive(stream, &entry, err) && seek_member(stream, &entry, err)))
        return false;
    return entry ? layers_decompress(&stream->top, stream->member, &(bool){false}, err)
                 : FAIL(err, "the archive changed while it was read");
}

static bool open_file(const char *path, Stream **opened, struct archive_entry **first, Error *err) {
    Stream *stream = *opened = xcalloc(1, sizeof *stream);
    struct stat status;
    stream->path = xstrdup(path);
    // Without O_NONBLOCK, opening a pipe would wait for its writer.
    stream->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (stream->descriptor < 0 || fstat(stream->descriptor, &status) != 0)
        return FAIL(err, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(err, "not a regular file; save the data in one");
    return open_archive(stream, first, err);
}

bool stream_open(const char *path, Stream **opened, Error *err) {
    struct archive_entry *entry;
    if (!open_file(path, opened, &entry, err))
        return false;
    int format = layer_archive_format((*opened)->archive);
    return format == ARCHIVE_FORMAT_RAW || format == ARCHIVE_FORMAT_EMPTY || open_main_member(*opened, entry, err);
}

bool stream_open_part(const Stream *main, const char *name, Stream **opened, Error *err) {
    if (!main->member) {
        SCOPED_FREE char *path = find_compressed(name);
        return !path || stream_open(path, opened, err);
    }
    struct archive_entry *entry;
    if (!open_file(main->path, opened, &entry, err))
        return false;
    Stream *stream = *opened;
    while (entry && !(file_name(entry) && is_named(file_name(entry), name)))
        if (!layer_next_member(stream->archive, &entry, err))
            return false;
    if (entry)
        return layers_decompress(&stream->top, stream->member = xstrdup(file_name(entry)), &(bool){false}, err);
    stream_close(opened);
    return true;
}

void stream_close(Stream **closed) {
    Stream *stream = *closed;
    if (!stream)
        return;
    layers_free(stream->top);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    strings_free(&stream->others);
    free(stream->path);
    free(stream->member);
    free(stream);
    *closed = NULL;
}

const char *stream_member(const Stream *stream) {
    return stream->member;
}

bool stream_holds_no_dataset(const Stream *stream) {
    return stream->no_dataset;
}

bool stream_compressed(const Stream *stream) {
    return stream->compressed || layer_archive_format(stream->archive) == ARCHIVE_FORMAT_ZIP;
}

// A checksum is checked when the bytes before it have been read, so the end is not given until each has been.
ssize_t stream_read(void *state, char *bytes, size_t count, Error *err) {
    Stream *stream = state;
    ssize_t got = layer_read(stream->top, bytes, count, err);
    const Layer *stop = stream->member || !stream->compressed ? layer_below(stream->archive) : NULL;
    return got == 0 && !layers_drain(stream->top, stop, err) ? -1 : got;
}

bool stream_finish(Stream *stream, Error *err) {
    if (!stream->member)
        return true;
    if (!layers_drain(stream->top, layer_below(stream->archive), err))
        return false;
    struct archive_entry *entry;
    do {
        if (!layer_next_member(stream->archive, &entry, err) || !note_other(stream, candidate_name(entry), err))
            return false;
    } while (entry);
    for (size_t i = 0; i < stream->others.count; i++)
        if (!yields_to(stream->others.items[i], stream->member))
            return refuse_several(stream->member, stream->others.items[i], err);
    return !stream->compressed || layers_drain(stream->archive, NULL, err);
}
