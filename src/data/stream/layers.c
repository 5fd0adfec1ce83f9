// gzip goes through zlib, because libarchive never checks its checksum.
#include "data/stream/layers.h"

#include "base/text.h"
#include "data/filenames.h"
#include "record/utf8.h"

#include <archive.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

enum { READ_BYTES = 1 << 17, MAX_COMPRESSIONS = 8, GZIP_ONLY = 16 };

struct Layer {
    Layer *below;
    ssize_t (*decode)(Layer *layer, char *bytes, size_t count, Error *err);
    int descriptor;
    z_stream gzip;
    struct archive *reader;
    bool ended;
    bool failed; // a layer below did, with `cause`, while libarchive was calling it
    Error cause;
    size_t at, end; // of the bytes that were decoded ahead
    char ahead[READ_BYTES];
};

static Layer *push(Layer **top, ssize_t (*decode)(Layer *, char *, size_t, Error *)) {
    Layer *layer = xmalloc(sizeof *layer);
    memset(layer, 0, offsetof(Layer, ahead));
    layer->below = *top;
    layer->decode = decode;
    return *top = layer;
}

static bool damaged(const char *cause, Error *err) {
    return FAIL(err, "damaged or cut short, as by a failed download (%s)", cause ? cause : "it does not decompress");
}

// Has at least `count` bytes ahead, or all that are left.
static bool look_ahead(Layer *layer, size_t count, Error *err) {
    if (layer->end - layer->at >= count)
        return true;
    memmove(layer->ahead, layer->ahead + layer->at, layer->end -= layer->at);
    for (layer->at = 0; layer->end < count && !layer->ended;) {
        ssize_t got = layer->decode(layer, layer->ahead + layer->end, sizeof layer->ahead - layer->end, err);
        if (got < 0)
            return false;
        layer->ended = got == 0;
        layer->end += (size_t)got;
    }
    return true;
}

ssize_t layer_read(Layer *layer, char *bytes, size_t count, Error *err) {
    if (layer->at == layer->end) {
        ssize_t got = layer->ended ? 0 : layer->decode(layer, bytes, count, err);
        layer->ended = got == 0;
        return got;
    }
    count = MIN(count, layer->end - layer->at);
    memcpy(bytes, layer->ahead + layer->at, count);
    layer->at += count;
    return (ssize_t)count;
}

static ssize_t decode_file(Layer *layer, char *bytes, size_t count, Error *err) {
    ssize_t got = TEMP_FAILURE_RETRY(read(layer->descriptor, bytes, count));
    if (got < 0)
        error_set(err, ERROR_FAILED, "%s", strerror(errno));
    return got;
}

Layer *layer_of_file(int descriptor) {
    Layer *top = NULL;
    lseek(descriptor, 0, SEEK_SET);
    push(&top, decode_file)->descriptor = descriptor;
    return top;
}

static bool starts_gzip(Layer *layer, bool *found, Error *err) {
    static const char magic[] = {0x1F, (char)0x8B, Z_DEFLATED};
    if (!look_ahead(layer, sizeof magic, err))
        return false;
    *found = layer->end - layer->at >= sizeof magic && memcmp(layer->ahead + layer->at, magic, sizeof magic) == 0;
    return true;
}

// Several gzip files in a row are one. What else follows them is ignored, as gzip itself does.
static ssize_t decode_gzip(Layer *layer, char *bytes, size_t count, Error *err) {
    Layer *below = layer->below;
    z_stream *gzip = &layer->gzip;
    gzip->next_out = (Bytef *)bytes;
    gzip->avail_out = (uInt)MIN(count, READ_BYTES);
    for (bool more = true; gzip->next_out == (Bytef *)bytes;) {
        if (gzip->total_in == 0 ? !starts_gzip(below, &more, err) : !look_ahead(below, 1, err))
            return -1;
        if (!more)
            return 0;
        gzip->next_in = (Bytef *)below->ahead + below->at;
        gzip->avail_in = (uInt)(below->end - below->at);
        int status = inflate(gzip, Z_NO_FLUSH);
        below->at = below->end - gzip->avail_in;
        if (status == Z_STREAM_END)
            inflateReset(gzip);
        else if (status != Z_OK)
            return damaged(gzip->msg ? gzip->msg : "unexpected end of gzip", err) - 1;
    }
    return (char *)gzip->next_out - bytes;
}

static bool archive_failed(Layer *layer, Error *err) {
    if (layer->failed)
        *err = layer->cause;
    return !layer->failed && damaged(archive_error_string(layer->reader), err);
}

static ssize_t decode_archive(Layer *layer, char *bytes, size_t count, Error *err) {
    la_ssize_t got = archive_read_data(layer->reader, bytes, count);
    return got < 0 ? archive_failed(layer, err) - 1 : got;
}

static la_ssize_t feed_archive(struct archive *reader, void *state, const void **bytes) {
    (void)reader;
    Layer *layer = state, *below = layer->below;
    if ((layer->failed = !look_ahead(below, 1, &layer->cause)))
        return ARCHIVE_FATAL;
    size_t count = below->end - below->at;
    *bytes = below->ahead + below->at;
    below->at = below->end;
    return (la_ssize_t)count;
}

bool layer_next_member(Layer *layer, struct archive_entry **entry, Error *err) {
    locale_t before = use_utf8(); // in the C locale, a zip member with a name beyond ASCII has none
    int status = archive_read_next_header(layer->reader, entry);
    uselocale(before);
    layer->at = layer->end = 0;
    layer->ended = status == ARCHIVE_EOF;
    if (layer->ended)
        *entry = NULL;
    // A warning is about a name that the locale cannot spell.
    return status == ARCHIVE_OK || status == ARCHIVE_EOF || status == ARCHIVE_WARN || archive_failed(layer, err);
}

static Layer *push_archive(Layer **top) {
    Layer *layer = push(top, decode_archive);
    layer->reader = archive_read_new();
    archive_read_support_format_empty(layer->reader);
    archive_read_support_format_raw(layer->reader);
    return layer;
}

static bool start_archive(Layer *layer, int descriptor, struct archive_entry **first, Error *err) {
    int status = descriptor < 0 ? archive_read_open(layer->reader, layer, NULL, feed_archive, NULL)
                                : archive_read_open_fd(layer->reader, descriptor, READ_BYTES);
    return status == ARCHIVE_OK ? layer_next_member(layer, first, err) : archive_failed(layer, err);
}

// Filters and formats are named one by one: the rest would link an XML parser, or start outside programs.
bool layers_decompress(Layer **top, const char *name, bool *compressed, Error *err) {
    for (int count = 0; count <= MAX_COMPRESSIONS; count++) {
        bool gzip;
        struct archive_entry *entry;
        *compressed |= count > 0;
        if (!starts_gzip(*top, &gzip, err))
            return false;
        if (gzip && inflateInit2(&push(top, decode_gzip)->gzip, MAX_WBITS + GZIP_ONLY) != Z_OK)
            return FAIL(err, "zlib does not start");
        if (gzip)
            continue;
        struct archive *reader = push_archive(top)->reader;
        archive_read_support_filter_bzip2(reader);
        archive_read_support_filter_xz(reader);
        archive_read_support_filter_zstd(reader);
        archive_read_support_filter_lz4(reader);
        archive_read_support_filter_compress(reader);
        if (strcasestr(base_name(name), ".lzma")) // it has no signature, and small binary numbers pass for its header
            archive_read_support_filter_lzma(reader);
        if (!start_archive(*top, -1, &entry, err))
            return false;
        if (archive_filter_count(reader) == 1)
            return true;
    }
    return FAIL(err, "it is past the stated limit of %d compressions, one on another", MAX_COMPRESSIONS);
}

bool layers_unarchive(Layer **top, int descriptor, struct archive_entry **first, Error *err) {
    Layer *layer = push_archive(top);
    archive_read_support_format_tar(layer->reader);
    archive_read_support_format_zip(layer->reader);
    if (descriptor >= 0)
        lseek(descriptor, 0, SEEK_SET);
    return start_archive(layer, descriptor, first, err);
}

int layer_archive_format(const Layer *layer) {
    return archive_format(layer->reader);
}

Layer *layer_below(const Layer *layer) {
    return layer->below;
}

bool layers_drain(Layer *top, const Layer *stop, Error *err) {
    for (Layer *layer = top; layer != stop && layer->below; layer = layer->below)
        for (; !layer->ended; layer->at = layer->end)
            if (!look_ahead(layer, 1, err))
                return false;
    return true;
}

void layers_free(Layer *top) {
    for (Layer *below; top; top = below) {
        below = top->below;
        if (top->decode == decode_gzip)
            inflateEnd(&top->gzip);
        archive_read_free(top->reader);
        free(top);
    }
}
