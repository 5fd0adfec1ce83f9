// nvcc, with our stand-in as its ptxas.
//
// nvcc runs its tools by name, after its profile has put its own folder first on the PATH. So a dry run is asked for
// what the profile sets, and the real run gets that with no profile and with one more folder in front.
#include "base/file.h"
#include "base/process.h"
#include "compile/tuned/tuned.h"

#include <unistd.h>

static Strings with_flags(const Strings *command, const char *const *flags) {
    Strings longer = {0};
    for (size_t i = 0; i < command->count; i++)
        strings_add(&longer, "%s", command->items[i]);
    for (; *flags; flags++)
        strings_add(&longer, "%s", *flags);
    return longer;
}

// Where a step is a run of ptxas, its architecture and the rest of its line; or NULL.
static const char *assembled_for(const char *step) {
    const char *arch = starts_with(step, "#$ ptxas ") ? strstr(step, "-arch=sm_") : NULL;
    return arch ? arch + strlen("-arch=") : NULL;
}

// For -arch=native nvcc puts its own folder first again, so that becomes the architectures that the dry run found.
static Strings without_native(const Strings *command, const Strings *steps) {
    Strings words = {0};
    for (size_t i = 0; i < command->count; i++) {
        const char *word = command->items[i];
        bool apart = (equal(word, "-arch") || equal(word, "--gpu-architecture")) && i + 1 < command->count &&
                     equal(command->items[i + 1], "native");
        if (!apart && !equal(word, "-arch=native") && !equal(word, "--gpu-architecture=native")) {
            strings_add(&words, "%s", word);
            continue;
        }
        i += apart;
        for (size_t j = 0; j < steps->count; j++) {
            const char *arch = assembled_for(steps->items[j]);
            SCOPED_FREE char *number = arch ? xformat("%.*s", (int)strcspn(arch + 3, " "), arch + 3) : NULL;
            if (number)
                strings_add(&words, "-gencode=arch=compute_%s,code=sm_%s", number, number);
        }
    }
    return words;
}

static bool assembles_for_tuned(const Tuned *tuned, const Strings *steps) {
    bool compiles = false;
    for (size_t i = 0; i < steps->count; i++) {
        const char *arch = assembled_for(steps->items[i]);
        compiles |= strstr(steps->items[i], "fatbinary") && strstr(steps->items[i], "kind=ptx");
        for (size_t j = 0; arch && j < tuned->count; j++)
            if (tuned_for(&tuned->builds[j], arch))
                return true;
    }
    if (compiles)
        notice("warning: this command makes no machine code for %s, so nothing tuned goes in; add -arch=%s",
               json_text(tuned->builds->manifest, "arch"), json_text(tuned->builds->manifest, "arch"));
    return false;
}

static void adopt_profile(const Strings *steps) {
    for (size_t i = 0; i < steps->count; i++) {
        if (!starts_with(steps->items[i], "#$ "))
            continue;
        const char *name = steps->items[i] + strlen("#$ ");
        size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
        SCOPED_FREE char *variable = xformat("%.*s", (int)length, name);
        if (length && name[length] == '=')
            setenv(variable, equal(variable, "_SPACE_") ? " " : name + length + 1, true);
    }
}

static char *find_ptxas(const char *path) {
    SCOPED(strings_free) Strings folders = strings_split(path, ":");
    for (size_t i = 0; i < folders.count; i++) {
        SCOPED_FREE char *program = xformat("%s/ptxas", folders.items[i]);
        if (access(program, X_OK) == 0)
            return xstrdup(program);
    }
    return NULL;
}

bool tuned_run_nvcc(const Tuned *tuned, const Strings *command, int *exit_code, Error *err) {
    SCOPED(strings_free) Strings dry_run = with_flags(command, (const char *[]){"--dryrun", NULL});
    SCOPED(text_free) Text log = {0};
    process_run(&dry_run, &log, &(Error){0}); // if that fails, so will the real run, and say why
    SCOPED(strings_free) Strings steps = strings_split(text_string(&log), "\n");
    if (!assembles_for_tuned(tuned, &steps))
        return process_run_attached(command, exit_code, err);

    adopt_profile(&steps);
    const char *path = getenv("PATH") ? getenv("PATH") : "", *libdevice = getenv("NVVMIR_LIBRARY_DIR");
    SCOPED_FREE char *ptxas = find_ptxas(path), *builds = realpath(tuned->folder, NULL);
    if (!ptxas)
        return FAIL(err, "%s has no ptxas on its PATH", command->items[0]);
    SCOPED(temporary_folder_remove) char *folder = temporary_folder(err);
    if (!folder || !tuned_write_ptxas(folder, builds, ptxas, err))
        return false;
    SCOPED_FREE char *longer = xformat("%s:%s", folder, path);
    SCOPED(strings_free)
    Strings real = with_flags(
        command, (const char *[]){"--dont-use-profile", libdevice ? "--libdevice-directory" : NULL, libdevice, NULL});
    SCOPED(strings_free) Strings explicit = without_native(&real, &steps);
    setenv("PATH", longer, true);
    return process_run_attached(&explicit, exit_code, err);
}
