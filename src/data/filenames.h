// What a file's name says about it.
#pragma once

#include "base/text.h"

// Of an archive that scipy.sparse.save_npz wrote.
#define NPZ_MAIN_MEMBER "format.npy"

typedef enum {
    FILE_OTHER, // only the contents can tell
    FILE_TEXT,  // .txt, .csv and the like: data or not
    FILE_DATASET,
    FILE_ARCHIVE,
} FileKind;

const char *base_name(const char *path);

// These look past suffixes of compression. `suffixes` is separated by spaces.
FileKind path_kind(const char *path);
const struct DataFormat *suffix_format(const char *path); // NULL where the suffix is no format's
bool has_suffix(const char *path, const char *suffixes);
bool is_named(const char *path, const char *plain_path);

// The path with another suffix, and none of compression. The caller frees it.
char *sibling_name(const char *path, const char *suffix);

// That file, or one that adds a suffix of compression to its name; NULL where there is none. The caller frees it.
char *find_compressed(const char *plain_path);

// The path without its suffixes of format and compression: "a/web.v2.mtx.gz" gives "a/web.v2". The caller frees it.
char *path_stem(const char *path);

// Whether it is NAME/NAME.mtx or NAME/NAME.rb, as in the SuiteSparse collection.
bool is_main_matrix(const char *path);

// Whether `path` is NAME_something, in the folder of `matrix`, which is NAME.mtx.
bool named_after(const char *path, const char *matrix);

// Whether such a file may have others that describe it.
bool has_describing_files(const char *graph);

// Whether `path` describes the graph in `graph`: a part or a reference output of Graphalytics, or an attribute of
// KONECT.
bool describes_graph(const char *path, const char *graph);

// Whether a member of an archive is worth opening.
bool may_be_dataset(const char *path);

// A dot file, or what macOS adds to an archive.
bool is_hidden(const char *path);

// A README or a licence.
bool is_documentation(const char *path);
