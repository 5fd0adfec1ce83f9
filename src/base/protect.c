#include "base/protect.h"

#include "base/names.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static Names identities;
static Strings paths; // beside them

// Its device and inode, or else those of its folder and its name. NULL for a device or a folder.
static char *identify(const char *path, int links) {
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISREG(status.st_mode) ? xformat("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino) : NULL;
    SCOPED_FREE char *for_folder = xstrdup(path), *for_name = xstrdup(path);
    const char *folder = dirname(for_folder);
    char target[PATH_MAX] = "";
    if (links < MAX_LINKS && readlink(path, target, sizeof target - 1) > 0) {
        SCOPED_FREE char *onward = *target == '/' ? xstrdup(target) : xformat("%s/%s", folder, target);
        return identify(onward, links + 1);
    }
    return stat(folder, &status) == 0
               ? xformat("%ju:%ju/%s", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino, basename(for_name))
               : NULL;
}

void protect_input(const char *path) {
    SCOPED_FREE char *identity = access(path, F_OK) == 0 ? identify(path, 0) : NULL;
    if (identity && names_add(&identities, identity) == paths.count)
        strings_add(&paths, "%s", path);
}

const Strings *protected_inputs(void) {
    return &paths;
}

bool check_not_input(const char *path, Error *err) {
    SCOPED_FREE char *identity = paths.count ? identify(path, 0) : NULL;
    ptrdiff_t index = identity ? names_find(&identities, identity) : -1;
    if (index < 0)
        return true;
    bool alias = !equal(path, paths.items[index]);
    return FAIL_AS(err, ERROR_USAGE, "%s is %s%san input of this run, and is never overwritten; name another output",
                   path, alias ? paths.items[index] : "", alias ? ", " : "");
}

bool same_file(const char *one, const char *other) {
    SCOPED_FREE char *first = identify(one, 0), *second = identify(other, 0);
    return first && second && equal(first, second);
}
