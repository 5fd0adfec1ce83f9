#include "base/host.h"

#include "base/file.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

// The number after `key` in a kernel file, or NaN where there is none, as for a limit of "max".
static double kernel_value(const char *folder, const char *file, const char *key) {
    SCOPED_FREE char *path = xformat("%s/%s", folder, file);
    SCOPED(text_free) Text text = {0};
    Error ignored;
    const char *at = file_read(path, &text, &ignored) ? strstr(text_string(&text), key) : NULL;
    if (!at)
        return NAN;
    char *end;
    double value = strtod(at + strlen(key), &end);
    return end == at + strlen(key) || value < 0 ? NAN : value;
}

// The lowest value of limit() over this process's cgroup and its ancestors, in the unified hierarchy and in that of
// the version 1 `controller`.
static double cgroup_minimum(const char *controller, double (*limit)(const char *folder)) {
    SCOPED(text_free) Text text = {0};
    Error ignored;
    double lowest = INFINITY;
    if (!file_read("/proc/self/cgroup", &text, &ignored))
        return lowest;
    SCOPED(strings_free) Strings lines = strings_split(text_string(&text), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *path = strstr(lines.items[i], ":/");
        if (!path)
            continue;
        *path++ = '\0';
        SCOPED(strings_free) Strings fields = strings_split(lines.items[i], ":,");
        bool unified = fields.count == 1;
        if (!unified && !strings_contain(&fields, controller))
            continue;
        for (char *cut = path + strlen(path); cut; cut = strrchr(path, '/')) {
            *cut = '\0';
            SCOPED_FREE char *folder = xformat("/sys/fs/cgroup/%s%s", unified ? "" : controller, path);
            lowest = fmin(lowest, limit(folder));
        }
    }
    return lowest;
}

static double core_limit(const char *folder) {
    return fmin(kernel_value(folder, "cpu.max", "") / kernel_value(folder, "cpu.max", " "),
                kernel_value(folder, "cpu.cfs_quota_us", "") / kernel_value(folder, "cpu.cfs_period_us", ""));
}

// Page cache counts as free, since the kernel gives it up on demand.
static double memory_limit(const char *folder) {
    return fmin(kernel_value(folder, "memory.max", "") - kernel_value(folder, "memory.stat", "anon "),
                kernel_value(folder, "memory.limit_in_bytes", "") - kernel_value(folder, "memory.stat", "total_rss "));
}

int host_cores(void) {
    static atomic_int known;
    if (!known) {
        cpu_set_t allowed;
        int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
        known = (int)fmax(1, fmin(cores, ceil(cgroup_minimum("cpu", core_limit))));
    }
    return known;
}

// What is left under `ulimit -v` or `ulimit -d`, which some batch systems set.
static double left_under(int resource, const char *used) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * kernel_value("/proc/self", "status", used);
}

int64_t host_free_bytes(void) {
    double machine = fmin(1024 * kernel_value("/proc", "meminfo", "MemAvailable:"),
                          fmin(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:")));
    return (int64_t)fmax(0, fmin(fmin(machine, cgroup_minimum("memory", memory_limit)), 0x1p62));
}

bool host_require_bytes(double bytes, const char *what, ErrorKind kind, Error *err) {
    if (bytes < 0x1p21) // asking the kernel would cost more than so small a job
        return true;
    double free_bytes = (double)host_free_bytes();
    return bytes <= free_bytes || FAIL_AS(err, kind, "%s needs %s of host memory, and only %s is free", what,
                                          human_bytes(bytes).text, human_bytes(free_bytes).text);
}

double host_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

typedef struct {
    atomic_size_t next;
    size_t count;
    void (*body)(size_t, void *);
    void *state;
} Loop;

static _Thread_local bool inside_loop;

static void *drain(void *argument) {
    Loop *loop = argument;
    inside_loop = true;
    for (size_t i = loop->next++; i < loop->count; i = loop->next++)
        loop->body(i, loop->state);
    inside_loop = false;
    return NULL;
}

void parallel_for(size_t count, void (*body)(size_t index, void *state), void *state) {
    if (inside_loop || count <= 1) {
        for (size_t i = 0; i < count; i++)
            body(i, state);
        return;
    }
    Loop loop = {.count = count, .body = body, .state = state};
    size_t wanted = MIN(count, (size_t)host_cores()) - 1, started = 0;
    SCOPED_FREE pthread_t *threads = xcalloc(wanted, sizeof *threads);
    while (started < wanted && pthread_create(&threads[started], NULL, drain, &loop) == 0)
        started++;
    drain(&loop);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
}

typedef struct {
    int64_t count, grain;
    void (*body)(int64_t, int64_t, void *);
    void *state;
} Ranges;

static void run_range(size_t index, void *state) {
    const Ranges *ranges = state;
    int64_t begin = (int64_t)index * ranges->grain;
    ranges->body(begin, MIN(begin + ranges->grain, ranges->count), ranges->state);
}

void parallel_ranges(int64_t count, int64_t grain, void (*body)(int64_t begin, int64_t end, void *state), void *state) {
    parallel_for((size_t)ceil_div(count, grain), run_range, &(Ranges){count, grain, body, state});
}
