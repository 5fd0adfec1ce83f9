#include "compile/nvcc.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/build.h"
#include "compile/cache.h"
#include "compile/toolkit.h"
#include "regdem/ptx/mangling.h"

#include <errno.h>

bool nvcc_installed(void) {
    return toolkit_part(PART_NVCC)->path;
}

static bool run_nvcc(const NvccSettings *settings, const char *arch, const char *const *words, Text *log, Error *err) {
    SCOPED(strings_free) Strings command = {0};
    if (!toolkit_require(PART_NVCC, err))
        return false;
    if (settings->folder) {
        strings_add(&command, "env");
        strings_add(&command, "--chdir=%s", settings->folder);
    }
    strings_add(&command, "%s", toolkit_part(PART_NVCC)->path);
    strings_add(&command, "-arch=%s", arch);
    for (size_t i = 0; i < settings->flags.count; i++)
        strings_add(&command, "%s", settings->flags.items[i]);
    for (; *words; words++)
        strings_add(&command, "%s", *words);
    return process_run(&command, log, err);
}

bool nvcc_preprocess(const NvccSettings *settings, const char *arch, const char *path, Text *text, Error *err) {
    SCOPED(temporary_folder_remove) char *folder = temporary_folder(err);
    SCOPED_FREE char *whole = realpath(path, NULL), *output = folder ? xformat("%s/unit.cup", folder) : NULL;
    SCOPED(text_free) Text log = {0};
    if (!whole)
        return FAIL(err, "%s: %s", path, strerror(errno));
    return folder &&
           run_nvcc(settings, arch, (const char *[]){"-E", "-x", "cu", whole, "-o", output, NULL}, &log, err) &&
           file_read(output, text, err);
}

static bool compile(const NvccSettings *settings, const char *arch, const char *text, Text *ptx, Error *err) {
    SCOPED(temporary_folder_remove) char *folder = temporary_folder(err);
    if (!folder)
        return false;
    SCOPED_FREE char *input = xformat("%s/unit.cup", folder), *output = xformat("%s/unit.ptx", folder);
    SCOPED(text_free) Text log = {0};
    return file_replace(input, text, strlen(text), err) &&
           run_nvcc(settings, arch, (const char *[]){"-ptx", input, "-o", output, NULL}, &log, err) &&
           file_read(output, ptx, err);
}

bool nvcc_compile(const NvccSettings *settings, const char *arch, const char *text, char **ptx, Error *err) {
    Hash key = {0};
    toolkit_hash(PART_NVCC, &key);
    hash_string(&key, arch);
    hash_string(&key, text);
    for (size_t i = 0; i < settings->flags.count; i++)
        hash_string(&key, settings->flags.items[i]);
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        hash_string(&key, getenv(variables[i]) ? getenv(variables[i]) : "");
    SCOPED(text_free) Text made = {0}, nothing = {0};
    if (!compile_cache_get(key, &made, &nothing)) {
        if (!compile(settings, arch, text, &made, err))
            return false;
        compile_cache_put(key, &made, &nothing);
    }
    free(*ptx);
    *ptx = spelt_like(text_string(&made), ""); // or its names would depend on the temporary folder's
    return true;
}

bool nvcc_ptxas_options(const NvccSettings *settings, const char *arch, Strings *options, Error *err) {
    static const char start[] = "#$ ptxas ";
    SCOPED(text_free) Text log = {0};
    if (!run_nvcc(settings, arch, (const char *[]){"--dryrun", "-cubin", "unit.cu", NULL}, &log, err))
        return false;
    const char *at = strstr(text_string(&log), start);
    if (!at)
        return FAIL(err, "with these flags nvcc does not run ptxas");
    at += strlen(start);
    SCOPED_FREE char *line = xformat("%.*s", (int)strcspn(at, "\n"), at);
    SCOPED(strings_free) Strings words = {0};
    if (!shell_words(line, &words, err))
        return false;
    ptxas_keep_options(&words, options);
    return true;
}
