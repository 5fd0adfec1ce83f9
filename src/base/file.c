#include "base/file.h"

#include "base/protect.h"
#include "base/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_LIMIT_BYTES = 1 << 30 };

bool file_read(const char *path, Text *text, Error *err) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(err, "%s: %s", path, strerror(errno));
    struct stat status = {0}, after = {0};
    bool fits = fstat(descriptor, &status) != 0 || status.st_size <= FILE_LIMIT_BYTES;
    char chunk[1 << 16];
    ssize_t count = 0;
    while (fits && (count = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk))) > 0) {
        text_append_bytes(text, chunk, (size_t)count);
        fits = text->length <= FILE_LIMIT_BYTES;
    }
    int cause = errno;
    fstat(descriptor, &after);
    close(descriptor);
    // The kernel's own files have no size, and any time.
    if (S_ISREG(status.st_mode) && MAX(status.st_size, after.st_size) > 0 &&
        (after.st_size != status.st_size || memcmp(&after.st_mtim, &status.st_mtim, sizeof after.st_mtim) != 0))
        return FAIL(err, "%s " CHANGED_WHILE_READ, path);
    if (!fits)
        return FAIL(err, "%s: larger than the limit of %s", path, human_bytes(FILE_LIMIT_BYTES).text);
    return count == 0 || FAIL(err, "%s: %s", path, strerror(cause));
}

bool file_read_text(const char *path, Text *text, Error *err) {
    SCOPED(text_free) Text raw = {0};
    if (!file_read(path, &raw, err))
        return false;
    const char *at = text_string(&raw);
    if (strlen(at) != raw.length)
        return FAIL(err, "%s: holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text", path);
    if (starts_with(at, "\xEF\xBB\xBF"))
        at += 3;
    for (const char *end; (end = strchr(at, '\r')); at = end + 1) {
        text_append_bytes(text, at, (size_t)(end - at));
        text_append(text, end[1] == '\n' ? "" : "\n");
    }
    text_append(text, at);
    return true;
}

bool write_all(int descriptor, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, (const char *)bytes + done, count - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool file_replace(const char *path, const void *bytes, size_t count, Error *err) {
    return file_replace_pieces(path, &(FilePiece){bytes, count}, 1, err);
}

bool file_replace_pieces(const char *path, const FilePiece *pieces, size_t count, Error *err) {
    unsigned long long tag;
    if (!check_not_input(path, err))
        return false;
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag)
        return FAIL(err, "%s: %s", path, strerror(errno));
    SCOPED_FREE char *partial = xformat("%s.%llx.part", path, tag);
    int descriptor = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return FAIL(err, "%s: %s", path, strerror(errno));
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = write_all(descriptor, pieces[i].bytes, pieces[i].count);
    ok = close(descriptor) == 0 && ok && rename(partial, path) == 0;
    if (!ok) {
        error_set(err, ERROR_FAILED, "%s: %s", path, strerror(errno));
        unlink(partial);
    }
    return ok;
}

bool folder_create(const char *path, Error *err) {
    SCOPED_FREE char *prefix = xformat("%s/", path);
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return FAIL(err, "%s: %s", prefix, strerror(errno));
        *slash = '/';
    }
    return true;
}

static char *chosen_root, *default_root;

static void find_default_root(void) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    default_root = cache && *cache ? xformat("%s/gpuchar", cache) : xformat("%s/.cache/gpuchar", home ? home : ".");
}

const char *cache_root(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_default_root);
    return chosen_root ? chosen_root : default_root;
}

void cache_root_set(const char *path) {
    free(chosen_root);
    chosen_root = path ? xstrdup(path) : NULL;
}

char *temporary_folder(Error *err) {
    SCOPED_FREE char *pattern =
        xformat("%s/gpuchar-XXXXXX", getenv("TMPDIR") && *getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder)
        error_set(err, ERROR_FAILED, "cannot make %s: %s", pattern, strerror(errno));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void temporary_folder_remove(char **folder) {
    if (*folder)
        nftw(*folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*folder);
    *folder = NULL;
}
