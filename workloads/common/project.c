#include "workloads/common/project.h"

#include "base/file.h"
#include "compile/embedded.h"

#include <dirent.h>
#include <errno.h>

bool project_check_folder(const char *folder, Error *err) {
    if (!folder[0])
        return FAIL_AS(err, ERROR_USAGE, "--emit needs the name of a folder");
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT || FAIL_AS(err, ERROR_USAGE, "--emit: %s: %s", folder, strerror(errno));
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(listing));)
        empty = equal(entry->d_name, ".") || equal(entry->d_name, "..");
    closedir(listing);
    SCOPED_FREE char *path = xformat("%s/CMakeLists.txt", folder);
    SCOPED(text_free) Text top = {0};
    return empty || (file_read_text(path, &top, err) && starts_with(text_string(&top), PROJECT_MARK)) ||
           FAIL_AS(err, ERROR_USAGE, "--emit: %s holds files that gpuchar did not write; name a new or empty folder",
                   folder);
}

bool project_write(const Project *project, const char *path, const char *text, Error *err) {
    SCOPED_FREE char *whole = xformat("%s/%s", project->folder, path);
    SCOPED_FREE char *parent = xformat("%.*s", (int)(strrchr(whole, '/') - whole), whole);
    return folder_create(parent, err) && file_replace(whole, text, strlen(text), err);
}

bool project_copy(Project *project, const char *under, const char *name, Error *err) {
    const char *text = embedded_text(name);
    if (!text)
        return FAIL(err, "%s is not among the program's embedded files", name);
    if (names_find(&project->copied, name) >= 0)
        return true;
    names_add(&project->copied, name);
    SCOPED_FREE char *path = xformat("%s/%s", under, name);
    SCOPED_FREE char *source = xformat("%.*sc", (int)strlen(name) - 1, name);
    return project_write(project, path, text, err) && project_copy_includes(project, under, text, err) &&
           (!ends_with(name, ".h") || !embedded_text(source) || project_copy(project, under, source, err));
}

bool project_copy_includes(Project *project, const char *under, const char *text, Error *err) {
    SCOPED(strings_free) Strings names = embedded_includes(text);
    for (size_t i = 0; i < names.count; i++)
        if (!project_copy(project, under, names.items[i], err))
            return false;
    return true;
}

void project_free(Project *project) {
    names_free(&project->copied);
}

// A question mark could start a trigraph.
void append_c_string(Text *text, const char *string) {
    text_append(text, "\"");
    for (const unsigned char *c = (const unsigned char *)string; *c; c++)
        text_printf(text, *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
    text_append(text, "\"");
}
