#include "compile/tuned/tuned.h"

#include "base/file.h"
#include "base/json_file.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

static const char SUFFIX[] = ".best.json";

static int is_manifest(const struct dirent *entry) {
    return ends_with(entry->d_name, SUFFIX);
}

static bool read_build(Tuned *tuned, const char *name, Error *err) {
    TunedBuild *build = PUSH(tuned->builds, tuned->count);
    *build = (TunedBuild){xformat("%.*s", (int)(strlen(name) - strlen(SUFFIX)), name)};
    SCOPED_FREE char *path = xformat("%s/%s", tuned->folder, name),
                     *source = xformat("%s/%s.best.ptx", tuned->folder, build->stem);
    SCOPED(text_free) Text ptx = {0};
    if (!(build->manifest = json_file_read(path, "schema", TUNED_SCHEMA, err)) || !file_read_text(source, &ptx, err))
        return false;
    build->ptx = xstrdup(text_string(&ptx));
    return true;
}

bool tuned_read(const char *folder, Tuned *tuned, Error *err) {
    tuned->folder = folder;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_manifest, alphasort);
    if (count < 0)
        return FAIL(err, "%s: %s", folder, strerror(errno));
    bool ok = count > 0 || FAIL(err, "%s has no NAME%s; gpuchar spill --emit writes them", folder, SUFFIX);
    for (int i = 0; i < count; i++) {
        ok = ok && read_build(tuned, entries[i]->d_name, err);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

void tuned_free(Tuned *tuned) {
    for (size_t i = 0; i < tuned->count; i++) {
        free(tuned->builds[i].stem);
        free(tuned->builds[i].ptx);
        cJSON_Delete(tuned->builds[i].manifest);
    }
    free(tuned->builds);
}

bool tuned_for(const TunedBuild *build, const char *arch) {
    const char *own = json_text(build->manifest, "arch");
    return starts_with(own, "sm_") && starts_with(arch, "sm_") &&
           strtol(own + 3, NULL, 10) == strtol(arch + 3, NULL, 10);
}

static void append_quoted(Text *script, const char *word) {
    text_append(script, "'");
    for (; *word; word++)
        text_printf(script, *word == '\'' ? "'\\%c'" : "%c", *word);
    text_append(script, "'");
}

bool tuned_write_ptxas(const char *folder, const char *tuned_folder, const char *ptxas, Error *err) {
    SCOPED_FREE char *program = realpath("/proc/self/exe", NULL), *path = xformat("%s/ptxas", folder);
    static const char start[] =
        "#!/bin/sh\n# ptxas with the builds that gpuchar spill chose, as for TRITON_PTXAS_PATH.\n";
    SCOPED_FREE char *real = realpath(ptxas, NULL);
    SCOPED(text_free) Text script = {0}, old = {0};
    if (file_read(path, &old, &(Error){0}) && !starts_with(text_string(&old), start))
        return FAIL(err, "%s is not gpuchar's, and would be overwritten; name another folder", path);
    text_append(&script, start);
    if (getenv("LD_LIBRARY_PATH")) { // a bundle's libraries are found by it
        text_append(&script, "export LD_LIBRARY_PATH=");
        append_quoted(&script, getenv("LD_LIBRARY_PATH"));
        text_append(&script, "\n");
    }
    text_append(&script, "exec ");
    append_quoted(&script, program ? program : "gpuchar");
    text_append(&script, " ptxas --tuned ");
    if (tuned_folder)
        append_quoted(&script, tuned_folder);
    else
        text_append(&script, "\"$(dirname \"$0\")\"");
    text_append(&script, " -- ");
    append_quoted(&script, real ? real : ptxas);
    text_append(&script, " \"$@\"\n");
    return file_replace(path, script.data, script.length, err) &&
           (chmod(path, 0755) == 0 || FAIL(err, "%s: %s", path, strerror(errno)));
}
