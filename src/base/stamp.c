#include "base/stamp.h"

#include <sys/stat.h>
#include <time.h>

enum {
    NS_PER_SECOND = 1000000000,
    FINE_TICK_NS = 20000000,     // the most that a file system with fractional times takes to show a change
    COARSE_TICK_NS = 2000000000, // and one without
};

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec);
}

// A pipe's times move as it is read, so only regular files count. Gives the time of the latest change.
static int64_t hash_status(const Strings *paths, Hash *hash) {
    int64_t latest_ns = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct stat status;
        if (stat(paths->items[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        int64_t facts[] = {(int64_t)status.st_ino, status.st_size, nanoseconds(status.st_mtim),
                           nanoseconds(status.st_ctim)};
        hash_bytes(hash, facts, sizeof facts);
        latest_ns = MAX(latest_ns, nanoseconds(status.st_ctim));
    }
    return latest_ns;
}

// A file written within the current tick could change again under the same stamp. A short tick is waited out.
FileStamp files_stamp(const Strings *paths) {
    FileStamp stamp = {.settled = true};
    int64_t changed_ns = hash_status(paths, &stamp.hash);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t age_ns = MAX(nanoseconds(now) - changed_ns, 0);
    if (changed_ns % NS_PER_SECOND == 0)
        stamp.settled = age_ns > COARSE_TICK_NS;
    else if (age_ns < FINE_TICK_NS)
        nanosleep(&(struct timespec){.tv_nsec = FINE_TICK_NS - age_ns}, NULL);
    return stamp;
}

bool files_unchanged(const Strings *paths, FileStamp before, Error *err) {
    Hash now = {0};
    hash_status(paths, &now);
    return hash_equal(now, before.hash) || FAIL(err, "%s%s " CHANGED_WHILE_READ, paths->items[0],
                                                paths->count > 1 ? ", or a file that goes with it," : "");
}
