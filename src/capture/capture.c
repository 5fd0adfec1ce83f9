#include "capture/capture.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/toolkit.h"
#include "src/capture/places.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <unistd.h>

// Beside the program in a bundle, below it in a build folder, or where it is installed.
static char *find_library(Error *err) {
    static const char *const folders[] = {".", "src/capture", INSTALLED_FROM_BINDIR};
    SCOPED_FREE char *program = realpath("/proc/self/exe", NULL);
    const char *home = program ? dirname(program) : ".";
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        SCOPED_FREE char *path = xformat("%s/%s/" CAPTURE_LIBRARY, home, folders[i]);
        if (access(path, R_OK) == 0)
            return xstrdup(path);
    }
    error_set(err, ERROR_UNAVAILABLE,
              "this gpuchar has no " CAPTURE_LIBRARY
              ", which needs CUPTI's headers; run scripts/setup and build it again");
    return NULL;
}

static bool is_empty(const char *folder) {
    DIR *listing = opendir(folder);
    int entries = 0;
    while (listing && readdir(listing))
        entries++;
    if (listing)
        closedir(listing);
    return entries <= 2;
}

static void set_environment(const CaptureSettings *settings, const char *library, const char *staging) {
    SCOPED_JSON cJSON *json = json_set_text(cJSON_CreateObject(), "folder", staging);
    json_set_text(json, "cupti", toolkit_part(PART_CUPTI)->path);
    json_set_integer(json_set_integer(json, "skip", settings->skip), "max_bytes", settings->max_bytes);
    if (settings->kernels)
        json_set(json, "kernels", cJSON_Duplicate(settings->kernels, true));
    SCOPED_FREE char *text = cJSON_PrintUnformatted(json);
    setenv(CAPTURE_VARIABLE, text, true);
    setenv("CUDA_INJECTION64_PATH", library, true);
    setenv("CUPY_COMPILE_WITH_PTX", "1", false); // CuPy's cubins hold no PTX
}

bool capture_run(const CaptureSettings *settings, const Strings *command, Capture *capture, Error *err) {
    if (!is_empty(settings->folder))
        return FAIL_AS(err, ERROR_USAGE, "%s is not empty, and capture overwrites nothing; remove it or name another",
                       settings->folder);
    if (getenv("CUDA_INJECTION64_PATH"))
        return FAIL_AS(err, ERROR_USAGE, "CUDA_INJECTION64_PATH is set, and the driver loads only one such tool");
    SCOPED_FREE char *library = find_library(err), *inside = xformat("%s/.staging", settings->folder);
    SCOPED_FREE char *memory = xformat("%s/" MEMORY_FOLDER, inside);
    if (!library || !toolkit_require(PART_CUPTI, err) || !folder_create(memory, err))
        return false;
    SCOPED(temporary_folder_remove) char *staging = realpath(inside, NULL);
    if (!staging)
        return FAIL(err, "%s: %s", inside, strerror(errno));
    set_environment(settings, library, staging);
    return process_run_attached(command, &capture->exit_code, err) && capture_collect(settings, staging, capture, err);
}

void capture_free(Capture *capture) {
    for (size_t i = 0; i < capture->count; i++) {
        free(capture->kernels[i].name);
        free(capture->kernels[i].file);
        free(capture->kernels[i].reason);
        cJSON_Delete(capture->kernels[i].found);
    }
    free(capture->kernels);
}
