#include "data/filenames.h"

#include "data/formats/fields.h"

static const char *const suffixes[] = {
    [SUFFIX_OTHER] = "",
    [SUFFIX_TEXT] = "txt csv tsv dat",
    [SUFFIX_MATRIX_MARKET] = "mtx mm",
    [SUFFIX_EDGE_LIST] = "el wel edges edgelist",
    [SUFFIX_DIMACS] = "gr",
    [SUFFIX_METIS] = "graph metis",
    [SUFFIX_RUTHERFORD_BOEING] = "rb hb rua rsa rra pua psa",
    [SUFFIX_ARCHIVE] = "tar tgz tbz2 txz zip",
};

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

static Suffix split_name(const char *path, Span *stem) {
    *stem = span_of(base_name(path));
    while (strip_suffix(stem, "gz bz2 xz zst lz4 lzma z"))
        continue;
    for (size_t suffix = 0; suffix < COUNT_OF(suffixes); suffix++)
        if (strip_suffix(stem, suffixes[suffix]))
            return (Suffix)suffix;
    return SUFFIX_OTHER;
}

Suffix path_suffix(const char *path) {
    Span stem;
    return split_name(path, &stem);
}

char *path_stem(const char *path) {
    Span stem;
    bool archive = split_name(path, &stem) == SUFFIX_ARCHIVE;
    for (size_t suffix = 0; archive && suffix < COUNT_OF(suffixes); suffix++)
        if (strip_suffix(&stem, suffixes[suffix])) // as in web.mtx.zip
            break;
    return xformat("%.*s", (int)(stem.end - path), path);
}

bool is_main_matrix(const char *path) {
    Span stem;
    Suffix suffix = split_name(path, &stem);
    size_t length = span_length(stem), before = (size_t)(stem.at - path);
    if ((suffix != SUFFIX_MATRIX_MARKET && suffix != SUFFIX_RUTHERFORD_BOEING) || before < length + 1)
        return false;
    const char *folder = stem.at - length - 1;
    return memcmp(folder, stem.at, length) == 0 && (folder == path || folder[-1] == '/');
}

bool named_after(const char *path, const char *matrix) {
    Span stem;
    split_name(matrix, &stem);
    size_t length = (size_t)(stem.end - matrix);
    return strncmp(path, matrix, length) == 0 && path[length] == '_';
}

bool is_hidden(const char *path) {
    return *base_name(path) == '.' || starts_with(path, "__MACOSX/");
}

bool is_documentation(const char *path) {
    Span stem;
    return split_name(path, &stem) <= SUFFIX_TEXT &&
           (strcasestr(stem.at, "readme") || span_starts(stem, "licen") || span_starts(stem, "copying"));
}
