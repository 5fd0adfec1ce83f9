// One kernel's job: build its variants, check and time them, and end their cases.
#pragma once

#include "run/job.h"
#include "workloads/spill/kernels.h"

// The job's first case is the default build's. `built_in` is NULL for a user's kernel, which has no CPU reference.
bool measure_invocation(Job *job, Invocation *invocation, const SpillKernel *built_in, Error *err);
