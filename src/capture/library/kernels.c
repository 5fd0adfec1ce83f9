// Which kernels take the most time is known only at the end, so a launch of every kernel is saved as it happens.
#include "base/file.h"
#include "base/names.h"
#include "capture/library/library.h"
#include "regdem/ptx/mangling.h"

#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>
#include <unistd.h>

enum { RECENT_LAUNCHES = 1 << 18, MAX_TRIES = 8 };

typedef struct {
    cJSON *found; // what the summary says of it, less the totals
    int64_t asked, ran;
    double total_us;
    int tries;
    int64_t tried_threads, tried_block;
} Kernel;

// Saving waits for the GPU, so it has a lock of its own. CUPTI's thread takes only the first.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, saving = PTHREAD_MUTEX_INITIALIZER;
static const cJSON *settings;
static Names keys; // "IMAGE ENTRY"
static Kernel *kernels;
static struct {
    uint32_t correlation, kernel; // the second from 1
} recent[RECENT_LAUNCHES];

void kernels_start(const cJSON *given) {
    settings = given;
}

static size_t kernel_number(ptrdiff_t image, const char *entry, const char *reason) {
    SCOPED_FREE char *key = xformat("%td %s", image, entry);
    size_t count = keys.list.count, number = names_add(&keys, key);
    if (number == count)
        *PUSH(kernels, count) =
            (Kernel){json_set_text(json_set_text(cJSON_CreateObject(), "entry", entry), "reason", reason)};
    return number;
}

static bool is_chosen(const char *entry) {
    SCOPED_FREE char *instance = instance_name(entry), *own = own_name(entry);
    const cJSON *globs = json_get(settings, "kernels"), *glob;
    cJSON_ArrayForEach (glob, globs)
        if (!fnmatch(glob->valuestring, entry, 0) || !fnmatch(glob->valuestring, instance, 0) ||
            !fnmatch(glob->valuestring, own, 0))
            return true;
    return !cJSON_GetArraySize(globs);
}

static bool save(const SeenLaunch *launch, ptrdiff_t image, const char *stem, cJSON *news, Error *err) {
    CUfunction function;
    if (DRIVER(cuKernelGetFunction)(&function, (CUkernel)launch->function) != CUDA_SUCCESS)
        function = launch->function;
    int registers, local_bytes;
    if (DRIVER(cuFuncGetAttribute)(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function) == CUDA_SUCCESS &&
        DRIVER(cuFuncGetAttribute)(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function) == CUDA_SUCCESS)
        json_set_integer(json_set_integer(news, "registers", registers), "local_bytes", local_bytes);
    SCOPED(kernel_code_free) KernelCode code = {0};
    if (!is_chosen(launch->entry))
        return FAIL(err, "--kernel leaves it out");
    if (!modules_read_code(image, launch->entry, &code, err))
        return false;
    json_set_text(json_set_text(news, "fingerprint", code.fingerprint), "arch", code.arch.text);
    return launch->unsupported ? FAIL(err, "%s", launch->unsupported)
                               : launch_save(settings, launch, function, &code, stem, err);
}

// Another thread may be recording a graph, which our waiting must not break, and the program may have set a locale.
static void save_carefully(const SeenLaunch *launch, ptrdiff_t image, size_t number, int64_t threads) {
    SCOPED_FREE char *stem = xformat("%d-%zu", getpid(), number), *file = xformat("%s.launch", stem);
    SCOPED_JSON cJSON *news = cJSON_CreateObject();
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    Error err;
    pthread_mutex_lock(&saving);
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), programs = uselocale(plain);
    DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    if (save(launch, image, stem, news, &err))
        json_set_integer(json_set_text(news, "launch", file), "threads", threads);
    else
        json_set_text(news, "reason", err.message);
    DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    uselocale(programs);
    freelocale(plain);
    pthread_mutex_unlock(&saving);

    pthread_mutex_lock(&lock);
    const cJSON *item;
    cJSON_ArrayForEach (item, news)
        json_set(kernels[number].found, item->string, cJSON_Duplicate(item, true));
    kernels[number].tries += json_get(news, "fingerprint") ? 0 : MAX_TRIES; // no other launch will do better
    pthread_mutex_unlock(&lock);
    if (json_get(news, "launch"))
        kernels_write(NULL); // the program may not live to its end
}

// A tuned build takes no larger block than it was tuned for, so the largest is saved. Beyond that a much larger grid
// replaces the first, which is often a warm-up.
static bool is_better(const Kernel *kernel, int64_t threads, int64_t block) {
    return kernel->tries < MAX_TRIES && kernel->asked > json_integer(settings, "skip") &&
           (block > kernel->tried_block || (block == kernel->tried_block && threads > 2 * kernel->tried_threads));
}

static const char IN_GRAPH[] = "it runs only inside a CUDA graph; launch it once outside, as a warm-up";

void kernels_launching(const SeenLaunch *launch, uint32_t correlation) {
    ptrdiff_t image = modules_find(launch->function);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    bool in_graph = DRIVER(cuStreamIsCapturing)(launch->stream, &status) == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
                    status != CU_STREAM_CAPTURE_STATUS_NONE;
    int64_t block = (int64_t)launch->block[0] * launch->block[1] * launch->block[2];
    int64_t threads = (int64_t)MIN((double)block * launch->grid[0] * launch->grid[1] * launch->grid[2], 1e15);
    pthread_mutex_lock(&lock);
    size_t number = kernel_number(image, launch->entry, in_graph ? IN_GRAPH : "--skip passes over all its launches");
    Kernel *kernel = &kernels[number];
    kernel->asked += !in_graph;
    recent[correlation % RECENT_LAUNCHES].correlation = correlation;
    recent[correlation % RECENT_LAUNCHES].kernel = (uint32_t)number + 1;
    bool wanted = !in_graph && threads && is_better(kernel, threads, block);
    if (wanted) {
        kernel->tries++;
        kernel->tried_threads = threads;
        kernel->tried_block = block;
    }
    pthread_mutex_unlock(&lock);
    if (wanted)
        save_carefully(launch, image, number, threads);
}

// A graph's kernels have no launch of their own, and go to the last kernel of their name.
static size_t kernel_that_ran(const char *entry, uint32_t correlation) {
    if (recent[correlation % RECENT_LAUNCHES].correlation == correlation &&
        recent[correlation % RECENT_LAUNCHES].kernel)
        return recent[correlation % RECENT_LAUNCHES].kernel - 1;
    for (size_t number = keys.list.count; number--;)
        if (equal(strchr(keys.list.items[number], ' ') + 1, entry))
            return number;
    return kernel_number(-1, entry, IN_GRAPH);
}

void kernels_ran(const char *entry, uint32_t correlation, double us, int registers, int local_bytes) {
    pthread_mutex_lock(&lock);
    size_t number = kernel_that_ran(entry, correlation);
    Kernel *kernel = &kernels[number];
    kernel->total_us += us;
    if (!kernel->ran++ && !json_get(kernel->found, "registers")) // CUPTI's count is rounded up
        json_set_integer(json_set_integer(kernel->found, "registers", registers), "local_bytes", local_bytes);
    pthread_mutex_unlock(&lock);
}

void kernels_write(const char *error) {
    SCOPED_JSON cJSON *summary = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(error ? json_set_text(summary, "error", error) : summary, "kernels");
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < keys.list.count; i++) {
        json_set_integer(kernels[i].found, "launches", MAX(kernels[i].asked, kernels[i].ran));
        cJSON_AddItemReferenceToArray(list, json_set_number(kernels[i].found, "total_us", kernels[i].total_us));
    }
    SCOPED_FREE char *text = cJSON_PrintUnformatted(summary);
    SCOPED_FREE char *path = xformat("%s/%d.json", json_text(settings, "folder"), getpid());
    Error err;
    if (!file_replace(path, text, strlen(text), &err))
        notice("capture: %s", err.message);
    pthread_mutex_unlock(&lock);
}
