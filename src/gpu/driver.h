// The CUDA driver API, loaded at run time so that gpuchar starts without it.
#pragma once

#include "base/error.h"

#include <cuda.h>

// Calls any driver function and gives whether it succeeded: `CU(err, cuMemGetInfo, &free, &total)`.
// Running out of device memory is ERROR_SKIPPED, and so is CDP_NOT_SUPPORTED.
#define CU(err, function, ...) driver_check(DRIVER(function)(__VA_ARGS__), #function, err)

// The function itself, for a call whose result needs no message: `DRIVER(cuEventDestroy)(event)`.
#define DRIVER(function) ((__typeof__(&(function)))driver_symbol(DRIVER_NAME(function)))
#define DRIVER_NAME(function) #function // after cuda.h's macros have added the version suffix

#define CDP_NOT_SUPPORTED ((CUresult)811) // CUDA_ERROR_CDP_NOT_SUPPORTED, which not every cuda.h of CUDA 12 names

typedef void (*AnyFunction)(void);

// Whether the machine has an NVIDIA driver at all, working or not.
bool driver_present(void);

// `name` must be a string literal. A function that this driver lacks returns CUDA_ERROR_NOT_SUPPORTED.
AnyFunction driver_symbol(const char *name);

bool driver_check(CUresult result, const char *function, Error *err);
