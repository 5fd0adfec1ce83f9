// The parts of the CUDA toolkit, found and loaded at run time. Only a worker process calls these.
//
// A part is looked for at its own variable (GPUCHAR_PTXAS, …), then under GPUCHAR_CUDA, CUDA_HOME, CUDA_PATH, the
// folders known at build time and /usr/local/cuda, and last on PATH or the loader's path. What is linked with
// ptxas's output or included by NVRTC is passed over where it is known to come from another major release than they do.
#pragma once

#include "base/hash.h"
#include "base/json.h"
#include "gpu/driver.h"
#include "gpu/target.h"

typedef enum {
    PART_NVRTC,
    PART_PTXAS,
    PART_NVDISASM,
    PART_NVJITLINK,
    PART_CUDADEVRT,
    PART_CUSPARSE,
    PART_HEADERS,
    PART_NVCC,
    PART_CUPTI,
    PART_COUNT
} Part;

typedef struct {
    const char *name;
    const char *purpose; // what needs it
    const char *cure;    // how to get it, after the reason why a file that is there will not do
    char *path;          // NULL where it is missing
    char version[32];    // "13.0.88"; "" where it has none
    int release;         // 13000 for 13.0, comparable with Gpu.driver_cuda; 0 where it has none
    void *library;
} PartInfo;

const PartInfo *toolkit_part(Part part);

// ERROR_UNAVAILABLE, with the cure, where the part is missing.
bool toolkit_require(Part part, Error *err);

// A function of a library that toolkit_require has accepted: `TOOLKIT(PART_CUSPARSE, cusparseCreate)(&handle)`.
#define TOOLKIT(part, function) ((__typeof__(&(function)))toolkit_symbol(part, #function))
AnyFunction toolkit_symbol(Part part, const char *name);

// Adds the part's identity to a cache key.
void toolkit_hash(Part part, Hash *key);

// The architectures that the toolkit compiles for, such as "sm_90".
bool toolkit_architectures(Strings *names, Error *err);

// Checks that NVRTC and ptxas are there, know `target`, and make code that a driver for CUDA `driver_cuda` (0 for no
// driver) can load. The error is ERROR_UNAVAILABLE and says what to install.
bool toolkit_check(const Target *target, int driver_cuda, Error *err);

// From now on, an nvdisasm that cannot read code from before Turing is passed over. toolkit_check calls it.
void toolkit_need_volta(void);

// Adds the toolkit's fields of a run record to `object`.
void toolkit_describe(cJSON *object);
