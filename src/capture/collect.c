// From what every process of the program staged to the launch files of its top kernels.
#include "base/file.h"
#include "base/host.h"
#include "base/names.h"
#include "capture/capture.h"
#include "compile/build.h"
#include "regdem/ptx/mangling.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static cJSON *read_json(const char *folder, const char *name, Error *err) {
    SCOPED_FREE char *path = xformat("%s/%s", folder, name);
    SCOPED(text_free) Text text = {0};
    cJSON *json = file_read(path, &text, err) ? cJSON_Parse(text_string(&text)) : NULL;
    if (!json && text.data)
        error_set(err, ERROR_FAILED, "%s is damaged", path);
    return json;
}

// The same code in several processes or modules is one kernel, and keeps the largest launch that any of them saved.
static void add_kernel(Capture *capture, Names *keys, const cJSON *found) {
    SCOPED_FREE char *key = xformat("%s %s", json_text(found, "entry"), json_text(found, "fingerprint"));
    size_t index = names_add(keys, key);
    if (index == capture->count)
        *PUSH(capture->kernels, capture->count) =
            (CapturedKernel){instance_name(json_text(found, "entry")), .spill_bytes = -1};
    CapturedKernel *kernel = &capture->kernels[index];
    kernel->total_us += json_number(found, "total_us");
    kernel->launches += json_integer(found, "launches");
    if (kernel->found && json_integer(found, "threads") <= json_integer(kernel->found, "threads"))
        return;
    cJSON_Delete(kernel->found);
    kernel->found = cJSON_Duplicate(found, true);
    kernel->registers = (int)json_integer(found, "registers");
    kernel->local_bytes = (int)json_integer(found, "local_bytes");
}

static int is_summary(const struct dirent *entry) {
    return ends_with(entry->d_name, ".json");
}

static bool read_summaries(const char *staging, Capture *capture, Error *err) {
    struct dirent **entries;
    int count = scandir(staging, &entries, is_summary, alphasort);
    if (count < 0)
        return FAIL(err, "%s: %s", staging, strerror(errno));
    SCOPED(names_free) Names keys = {0};
    bool ok = true;
    for (int i = 0; i < count; i++) {
        SCOPED_JSON cJSON *summary = ok ? read_json(staging, entries[i]->d_name, err) : NULL;
        const cJSON *found;
        ok = summary &&
             (!json_get(summary, "error") || FAIL_AS(err, ERROR_UNAVAILABLE, "%s", json_text(summary, "error")));
        cJSON_ArrayForEach (found, json_get(summary, "kernels"))
            add_kernel(capture, &keys, found);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static int by_time(const void *left, const void *right) {
    const CapturedKernel *a = left, *b = right;
    if (a->total_us != b->total_us)
        return a->total_us < b->total_us ? 1 : -1;
    return a->launches != b->launches ? (a->launches < b->launches ? 1 : -1) : strcmp(a->name, b->name);
}

static char *unused_stem(const char *entry, Strings *taken) {
    SCOPED_FREE char *name = own_name(entry);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    char *stem = xformat("%.100s", name);
    for (int number = 2; strings_contain(taken, stem); number++) {
        free(stem);
        stem = xformat("%.100s_%d", name, number);
    }
    strings_add(taken, "%s", stem);
    return stem;
}

static bool move(const char *staging, const char *from, const char *folder, const char *to, Error *err) {
    SCOPED_FREE char *old = xformat("%s/%s", staging, from), *new = xformat("%s/%s", folder, to);
    return access(new, F_OK) == 0 || rename(old, new) == 0 || FAIL(err, "%s: %s", new, strerror(errno));
}

static bool keep(const char *staging, const char *folder, const char *stem, CapturedKernel *kernel, Error *err) {
    SCOPED_JSON cJSON *launch = read_json(staging, json_text(kernel->found, "launch"), err);
    SCOPED_FREE char *source = xformat("%s.ptx", stem), *memory = xformat("%s/" MEMORY_FOLDER, folder);
    if (!launch || !folder_create(memory, err) || !move(staging, json_text(launch, "source"), folder, source, err))
        return false;
    const cJSON *buffer;
    cJSON_ArrayForEach (buffer, json_get(launch, "memory"))
        if (!move(staging, json_text(buffer, "file"), folder, json_text(buffer, "file"), err))
            return false;
    json_set_text(json_set_text(launch, "name", stem), "source", source);
    kernel->file = xformat("%s.launch.json", stem);
    SCOPED_FREE char *json = cJSON_Print(launch), *text = xformat("%s\n", json);
    SCOPED_FREE char *path = xformat("%s/%s", folder, kernel->file);
    return file_replace(path, text, strlen(text), err);
}

typedef struct {
    Capture *capture;
    const char *folder;
} Counting;

// The driver tells only the size of a kernel's local memory. How much is spilled is in ptxas's report.
static void count_spills(size_t index, void *state) {
    const Counting *counting = state;
    CapturedKernel *kernel = &counting->capture->kernels[index];
    if (!kernel->file || !kernel->local_bytes) {
        kernel->spill_bytes = kernel->local_bytes ? -1 : 0;
        return;
    }
    Error ignored; // spill gives the reason
    SCOPED_JSON cJSON *launch = read_json(counting->folder, kernel->file, &ignored);
    SCOPED_FREE char *path = xformat("%s/%s", counting->folder, json_text(launch, "source"));
    SCOPED(strings_free) Strings options = {0};
    SCOPED(text_free) Text ptx = {0};
    const cJSON *option;
    cJSON_ArrayForEach (option, json_get(launch, "ptxas_options"))
        strings_add(&options, "%s", option->valuestring);
    SCOPED(binary_free) Binary binary = {file_read(path, &ptx, &ignored) ? text_take(&ptx) : NULL};
    if (!binary.ptx ||
        !assemble_ptx(&(Assembly){json_text(kernel->found, "arch"), 3, .options = &options}, &binary, &ignored))
        return;
    const Resources *resources = binary_kernel(&binary, json_text(launch, "entry"));
    kernel->spill_bytes = resources ? resources->spill_store_bytes : -1;
}

bool capture_collect(const CaptureSettings *settings, const char *staging, Capture *capture, Error *err) {
    if (!read_summaries(staging, capture, err))
        return false;
    if (capture->count)
        qsort(capture->kernels, capture->count, sizeof *capture->kernels, by_time);
    SCOPED(strings_free) Strings stems = {0};
    for (CapturedKernel *kernel = capture->kernels; kernel && kernel < capture->kernels + capture->count; kernel++) {
        if (!json_get(kernel->found, "launch")) {
            kernel->reason = xstrdup(json_text(kernel->found, "reason"));
        } else if (stems.count == settings->top) {
            kernel->reason = xformat("--top keeps %zu", settings->top);
        } else {
            SCOPED_FREE char *stem = unused_stem(json_text(kernel->found, "entry"), &stems);
            if (!keep(staging, settings->folder, stem, kernel, err))
                return false;
        }
    }
    parallel_for(capture->count, count_spills, &(Counting){capture, settings->folder});
    return true;
}
