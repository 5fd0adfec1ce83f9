#include "data/filenames.h"

#include "data/formats/formats.h"

#include <unistd.h>

#define COMPRESSIONS "gz bz2 xz zst lz4 lzma Z"
#define TEXTS "txt csv tsv dat"
#define ARCHIVES "tar tgz tbz2 txz zip"

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool strip_suffix(Span *name, const char *choices) {
    const char *dot = memrchr(name->at, '.', span_length(*name));
    if (!dot || dot == name->at || !span_among((Span){dot + 1, name->end}, choices))
        return false;
    name->end = dot;
    return true;
}

static Span plain_name(const char *path) {
    Span name = span_of(base_name(path));
    while (strip_suffix(&name, COMPRESSIONS))
        continue;
    return name;
}

bool has_suffix(const char *path, const char *suffixes) {
    Span name = plain_name(path);
    return strip_suffix(&name, suffixes);
}

bool is_named(const char *path, const char *plain_path) {
    return span_equal((Span){path, plain_name(path).end}, span_of(plain_path));
}

const DataFormat *suffix_format(const char *path) {
    const DataFormat *const *format = data_formats;
    while (*format && !has_suffix(path, (*format)->suffixes))
        format++;
    return *format;
}

// KONECT marks its graphs by a prefix.
static bool is_konect(const char *path) {
    return starts_with(base_name(path), "out.");
}

FileKind path_kind(const char *path) {
    return suffix_format(path)          ? FILE_DATASET
           : has_suffix(path, TEXTS)    ? FILE_TEXT
           : has_suffix(path, ARCHIVES) ? FILE_ARCHIVE
                                        : FILE_OTHER;
}

static void strip_data_suffix(const char *path, Span *name) {
    SCOPED_FREE char *plain = xformat("%.*s", (int)(name->end - path), path);
    const DataFormat *format = suffix_format(plain);
    strip_suffix(name, format ? format->suffixes : TEXTS);
}

static Span stem_of(const char *path) {
    Span stem = plain_name(path);
    strip_suffix(&stem, ARCHIVES); // and then that of web.mtx.zip
    strip_data_suffix(path, &stem);
    return stem;
}

char *path_stem(const char *path) {
    return xformat("%.*s", (int)(stem_of(path).end - path), path);
}

char *sibling_name(const char *path, const char *suffix) {
    return xformat("%.*s.%s", (int)(stem_of(path).end - path), path, suffix);
}

char *find_compressed(const char *plain_path) {
    char *path = xstrdup(plain_path);
    for (Span rest = span_of(COMPRESSIONS), suffix; path && access(path, F_OK) != 0;) {
        free(path);
        path = next_field(&rest, &suffix) ? xformat("%s.%.*s", plain_path, (int)span_length(suffix), suffix.at) : NULL;
    }
    return path;
}

bool is_main_matrix(const char *path) {
    const DataFormat *format = suffix_format(path);
    Span stem = stem_of(path);
    size_t length = span_length(stem), before = (size_t)(stem.at - path);
    if (!format || !format->collection || before < length + 1)
        return false;
    const char *folder = stem.at - length - 1;
    return memcmp(folder, stem.at, length) == 0 && (folder == path || folder[-1] == '/');
}

// What follows the folder and stem of `other` in `path`; "" where it does not start with them.
static const char *after_stem(const char *path, const char *other) {
    size_t length = (size_t)(stem_of(other).end - other);
    return strncmp(path, other, length) == 0 ? path + length : "";
}

bool named_after(const char *path, const char *matrix) {
    return *after_stem(path, matrix) == '_';
}

bool has_describing_files(const char *graph) {
    const DataFormat *format = suffix_format(graph);
    return format ? format->parts != NULL : is_konect(graph);
}

bool describes_graph(const char *path, const char *graph) {
    const DataFormat *format = suffix_format(graph);
    if (!has_describing_files(graph))
        return false;
    if (!format) {
        SCOPED_FREE char *attribute = xformat(".%s", base_name(graph) + strlen("out."));
        const char *name = base_name(path), *dot = strchrnul(name, '.');
        return span_among((Span){name, dot}, "ent rel meta") && starts_with(dot, attribute);
    }
    const char *rest = after_stem(path, graph);
    if (*rest != '.' && *rest != '-')
        return false;
    return span_among((Span){rest + 1, MAX(rest + 1, plain_name(path).end)},
                      *rest == '.' ? format->parts : "BFS CDLP LCC PR SSSP WCC");
}

bool may_be_dataset(const char *path) {
    FileKind kind = path_kind(path);
    return !is_hidden(path) && !is_documentation(path) && !has_suffix(path, "npz") && // which is an archive itself

           (kind == FILE_TEXT || kind == FILE_DATASET || (kind == FILE_OTHER && is_konect(path)) ||
            equal(base_name(path), NPZ_MAIN_MEMBER));
}

bool is_hidden(const char *path) {
    return *base_name(path) == '.' || starts_with(path, "__MACOSX/");
}

bool is_documentation(const char *path) {
    Span stem = stem_of(path);
    return path_kind(path) <= FILE_TEXT &&
           (strcasestr(stem.at, "readme") || span_starts(stem, "licen") || span_starts(stem, "copying"));
}
