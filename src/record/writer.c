#include "record/writer.h"

#include "base/file.h"
#include "base/host.h"
#include "base/protect.h"
#include "record/reader.h"
#include "record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SYNC_INTERVAL_S = 10 };

static bool cannot_write(const Writer *writer, Error *err) {
    return FAIL(err, "cannot write %s: %s", writer->path, strerror(errno));
}

static bool lock(Writer *writer, Error *err) {
    if (flock(writer->descriptor, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            return FAIL(err, "%s is being written by another run", writer->path);
        notice("%s cannot be locked (%s), so make sure that no other run writes it", writer->path, strerror(errno));
    }
    // Another run may have put a new file in its place since we opened it.
    struct stat held, named;
    if (fstat(writer->descriptor, &held) != 0 || stat(writer->path, &named) != 0 || held.st_ino != named.st_ino)
        return FAIL(err, "%s is being written by another run", writer->path);
    return true;
}

static bool claim(Writer *writer, WriteMode mode, Error *err) {
    struct stat status;
    if (writer->descriptor < 0 || fstat(writer->descriptor, &status) != 0)
        return cannot_write(writer, err);
    writer->regular = S_ISREG(status.st_mode);
    if (!writer->regular)
        return (mode != WRITE_RESUME && !writer->array) ||
               FAIL(err, "%s is not a regular file, which --resume and a JSON array need", writer->path);
    if (!lock(writer, err))
        return false;
    return writer->created || mode != WRITE_NEW ||
           FAIL(err, "%s exists; add --resume to finish its run, or --force to overwrite it", writer->path);
}

bool writer_open(Writer *writer, const char *path, WriteMode mode, Error *err) {
    *writer = (Writer){0};
    if (!check_not_input(path, err))
        return false;
    *writer = (Writer){.path = path, .array = ends_with(path, ".json"), .synced_at = host_seconds()};
    writer->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    writer->created = writer->descriptor >= 0;
    if (!writer->created && errno == EEXIST)
        writer->descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (claim(writer, mode, err))
        return true;
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    *writer = (Writer){0};
    err->kind = ERROR_USAGE;
    return false;
}

static const char *ending(const Writer *writer) {
    return writer->array ? "\n]\n" : "\n";
}

// Leaves the records up to `size` and what must follow the last.
static bool cut(Writer *writer) {
    const char *end = writer->size ? ending(writer) : "";
    writer->started = true;
    return ftruncate(writer->descriptor, writer->size) == 0 &&
           pwrite(writer->descriptor, end, strlen(end), writer->size) == (ssize_t)strlen(end);
}

bool writer_continue(Writer *writer, int64_t whole_bytes, bool array, Error *err) {
    writer->size = whole_bytes;
    if (whole_bytes)
        writer->array = array;
    return cut(writer) || cannot_write(writer, err);
}

static bool put(Writer *writer, const char *line) {
    if (!writer->regular)
        return dprintf(writer->descriptor, "%s\n", line) >= 0;
    // An array's closing bracket goes first, so that a write which is cut short leaves nothing behind it.
    if ((writer->array || !writer->started) && ftruncate(writer->descriptor, writer->size) != 0)
        return false;
    writer->started = true;
    const char *before = writer->array ? (writer->size ? ",\n" : "[\n") : (writer->size ? "\n" : "");
    SCOPED_FREE char *text = xformat("%s%s%s", before, line, ending(writer));
    if (lseek(writer->descriptor, writer->size, SEEK_SET) < 0 || !write_all(writer->descriptor, text, strlen(text)))
        return false;
    writer->size += (int64_t)(strlen(before) + strlen(line));
    if (host_seconds() - writer->synced_at < SYNC_INTERVAL_S)
        return true;
    writer->synced_at = host_seconds();
    return fdatasync(writer->descriptor) == 0; // network file systems report a full disk no sooner
}

bool writer_append(Writer *writer, const cJSON *record, Error *err) {
    SCOPED_FREE char *line = record_line(record);
    if (put(writer, line))
        return true;
    cannot_write(writer, err);
    if (writer->regular)
        cut(writer);
    return false;
}

static bool copy_records(const char *path, Writer *to, bool (*keep)(const cJSON *, void *), void *state, Error *err) {
    SCOPED(reader_close) Reader reader = {0};
    if (!reader_open(&reader, path, err))
        return false;
    while (reader_next(&reader, err)) {
        if (!reader.record)
            return fdatasync(to->descriptor) == 0 || cannot_write(to, err);
        if (keep(reader.record, state) && !writer_append(to, reader.record, err))
            return false;
    }
    return false;
}

bool writer_rewrite(Writer *writer, bool (*keep)(const cJSON *record, void *state), void *state, Error *err) {
    SCOPED_FREE char *target = realpath(writer->path, NULL);
    struct stat status;
    if (!target || fstat(writer->descriptor, &status) != 0)
        return cannot_write(writer, err);
    SCOPED_FREE char *partial = xformat("%s.part", target);
    Writer copy;
    if (!writer_open(&copy, partial, WRITE_OVER, err))
        return false;
    copy.array = writer->array;
    fchmod(copy.descriptor, status.st_mode);
    if (!copy_records(target, &copy, keep, state, err) ||
        (rename(partial, target) != 0 && !cannot_write(writer, err))) {
        unlink(partial);
        close(copy.descriptor);
        return false;
    }
    close(writer->descriptor);
    writer->descriptor = copy.descriptor; // with its lock
    writer->size = copy.size;
    return true;
}

bool writer_close(Writer *writer, Error *err) {
    if (!writer->path)
        return true;
    if (writer->created && writer->size == 0)
        unlink(writer->path);
    bool ok = !writer->regular || fdatasync(writer->descriptor) == 0;
    ok = (close(writer->descriptor) == 0 && ok) || cannot_write(writer, err);
    *writer = (Writer){0};
    return ok;
}
