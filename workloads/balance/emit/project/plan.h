// A plan: one of a kernel's builds, set up for one matrix.
#pragma once

#include "workloads/balance/emit/project/device.h"

struct gpuchar_plan {
    Runtime runtime;
    const EmittedKernel *kernel;
    const VariantBuild *build;
    DevicePointer shares, first_given, given[2]; // PageRank's
};

// `plan` is all zeros but for its kernel and stream. Call plan_clear whether or not this succeeds.
bool plan_build(gpuchar_plan *plan, const gpuchar_csr *matrix, Error *err);
bool plan_take_values(gpuchar_plan *plan, const void *values, Error *err);
void plan_clear(gpuchar_plan *plan);

bool plan_computes(const gpuchar_plan *plan, const char *workload);

// ERROR_USAGE where it is not aligned, or is NULL although it has elements.
bool check_array(const char *name, const void *array, int64_t count, Error *err);
