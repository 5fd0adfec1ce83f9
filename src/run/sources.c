#include "run/sources.h"

#include "base/file.h"
#include "base/names.h"

#include <libgen.h>
#include <sys/stat.h>

typedef struct {
    Strings files, folders;
    Names real_paths;
} Search;

static bool add_file(Search *search, const char *path) {
    struct stat status;
    SCOPED_FREE char *real = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
    if (real && names_add(&search->real_paths, real) == search->files.count)
        strings_add(&search->files, "%s", path);
    return real;
}

static void add_included(Search *search, const char *own_folder, const char *name) {
    for (size_t i = 0; i <= search->folders.count; i++) {
        const char *folder = i == 0 ? own_folder : search->folders.items[i - 1];
        SCOPED_FREE char *path = *name == '/' ? xstrdup(name) : xformat("%s/%s", folder, name);
        add_file(search, path);
    }
}

static void search_line(Search *search, const char *own_folder, const char *line) {
    for (const char *at = line; (at = strpbrk(at, "\"<"));) {
        const char *end = strchr(at + 1, *at == '<' ? '>' : '"');
        SCOPED_FREE char *name = end ? xformat("%.*s", (int)(end - at - 1), at + 1) : NULL;
        if (name)
            add_included(search, own_folder, name);
        at = (end && *at == '"' ? end : at) + 1;
    }
}

// What cannot be read as text includes nothing, and its compiler will say why.
static void search_file(Search *search, const char *path) {
    SCOPED(text_free) Text text = {0};
    SCOPED_FREE char *folder = xstrdup(path);
    if (!file_read_text(path, &text, &(Error){0}))
        return;
    const char *own_folder = dirname(folder);
    SCOPED(strings_free) Strings lines = strings_split(text_string(&text), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (*line == '#' && !starts_with(line + 1 + strspn(line + 1, " \t"), "line"))
            search_line(search, own_folder, line);
    }
}

Strings sources_reached(const Strings *files, const Strings *folders) {
    Search search = {0};
    for (size_t i = 0; i < files->count; i++) {
        SCOPED_FREE char *folder = xstrdup(files->items[i]);
        strings_add(&search.folders, "%s", dirname(folder));
        add_file(&search, files->items[i]);
    }
    for (size_t i = 0; i < folders->count; i++)
        strings_add(&search.folders, "%s", folders->items[i]);
    for (size_t i = 0; i < search.files.count; i++)
        search_file(&search, search.files.items[i]);
    strings_free(&search.folders);
    names_free(&search.real_paths);
    return search.files;
}

// A sum, since a list of files is the same in any order.
Hash sources_hash(const Strings *files) {
    Hash sum = {0};
    for (size_t i = 0; i < files->count; i++) {
        SCOPED(text_free) Text text = {0};
        Hash hash = {0};
        if (!file_read_text(files->items[i], &text, &(Error){0}))
            file_read(files->items[i], &text, &(Error){0});
        hash_bytes(&hash, text_string(&text), text.length);
        sum = (Hash){sum.low + hash.low, sum.high + hash.high};
    }
    return sum;
}
