// Writes a project that builds without gpuchar: generated files, and embedded ones with all that they include.
#pragma once

#include "base/names.h"

// A project's CMakeLists.txt starts with this line, by which a later run knows that it may write over the folder.
#define PROJECT_MARK "# Written by gpuchar. Emitting into this folder again replaces its files.\n"

typedef struct {
    const char *folder;
    Names copied;
} Project;

// Writes nothing. A folder that holds something other than an emitted project is ERROR_USAGE.
bool project_check_folder(const char *folder, Error *err);

// `path` is relative to the project's folder. Folders are made as needed.
bool project_write(const Project *project, const char *path, const char *text, Error *err);

// Copies an embedded file to `under`/`name`, and so each embedded file that it includes, and the embedded .c file
// beside each header. Each is copied once, and listed in `copied`. With `under` on the include path, the includes then
// work.
bool project_copy(Project *project, const char *under, const char *name, Error *err);

// The same for the embedded files that `text` includes.
bool project_copy_includes(Project *project, const char *under, const char *text, Error *err);

void project_free(Project *project);

// Appends a C string literal, quotes and all, that holds any text.
void append_c_string(Text *text, const char *string);
