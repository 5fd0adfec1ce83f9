// The launch file: a user's kernel and one launch of it, in JSON. docs/spill-launch.md gives the format.
#pragma once

#include "workloads/common/launch/fields.h"
#include "workloads/spill/variants.h"

enum { LAUNCH_SCHEMA = 1 };

// Fills `invocation`, which starts as {0}; free it either way. An error names the file and the field. Touches no CUDA
// library.
bool launch_read(const char *path, LaunchReading reading, uint64_t seed, Invocation *invocation, Error *err);

// Checks the launch against the default build: its arguments, constants, block and shared memory. Each constant takes
// the name that it has in the PTX.
bool launch_match(Invocation *invocation, const Variants *variants, Error *err);
