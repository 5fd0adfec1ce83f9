// --init: a launch file for the user to fill in, from a kernel's signature.
#pragma once

#include "workloads/common/launch/invocation.h"

// Compiles the invocation, of which only the source, how to compile it and, unless it has just one kernel, the entry
// are set. It never overwrites a file. Adds the metrics `entry` and `written`.
bool skeleton_write(const Invocation *invocation, const Target *target, const char *arch, const char *path,
                    cJSON *metrics, Error *err);
