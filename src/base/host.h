// What this process may use of the machine, as its CPU affinity, cgroup and limits allow, and loops over those cores.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

int host_cores(void);
int64_t host_free_bytes(void);
double host_seconds(void); // monotonic

// Fails as `kind` unless `bytes` are free: "<what> needs 9 GiB of host memory, and only 4 GiB is free".
bool host_require_bytes(double bytes, const char *what, ErrorKind kind, Error *err);

// Calls body(i, state) for every i below `count`, handing the indices out in order. A loop inside a body runs serially.
void parallel_for(size_t count, void (*body)(size_t index, void *state), void *state);

// The same over [0, count) in ranges of `grain`.
void parallel_ranges(int64_t count, int64_t grain, void (*body)(int64_t begin, int64_t end, void *state), void *state);
