// The parts of the library that runs inside the captured program. It changes none of the program's memory or settings,
// and what goes wrong becomes a kernel's reason. All of it may be called from several threads.
#pragma once

#include "capture/capture.h"
#include "gpu/driver.h"
#include "regdem/ptx/signature.h"

// One launch, as the program asks for it.
typedef struct {
    const char *entry;
    CUfunction function; // or a CUkernel
    unsigned grid[3], block[3], shared_bytes;
    CUstream stream;
    void **arguments, **extra;
    const char *unsupported; // what it has that a launch file cannot say, or NULL
} SeenLaunch;

// modules.c: the images that the program has loaded.

void modules_add(const void *handle, const void *code);
void modules_add_file(const void *handle, const char *path);
void modules_alias(const void *handle, const void *known);

// A number for the image that a kernel came from, or -1.
ptrdiff_t modules_find(CUfunction function);

typedef struct {
    char *ptx; // the kernel alone
    ShortText arch;
    char *fingerprint;
    Strings ptxas_options;
    Signatures signatures;
    const Signature *signature;
    bool loads_pointers;
    bool sums_f32, sums_f64; // with atomics, whose order varies
} KernelCode;

// Free `code`, which starts as {0}, either way.
bool modules_read_code(ptrdiff_t image, const char *entry, KernelCode *code, Error *err);
void kernel_code_free(KernelCode *code);

// memory.c: the allocations that a launch can reach.

void memory_note_allocation(CUdeviceptr address, size_t bytes);

typedef struct {
    CUdeviceptr address;
    size_t bytes;
    const char *variable; // the __device__ variable that it is, or NULL
    const char *type;     // of its elements, where every pointer to it agrees
    char *name, *file;
    bool holds_pointers;
} Allocation;

typedef struct {
    const cJSON *settings;
    CUstream stream;
    const KernelCode *code;
    Allocation *items;
    size_t count;
    int64_t bytes;
} Reach;

// Sets `*found` to the allocation that `word` points into or just past, or to NULL. That lasts until the next call. A
// new one is named after `holder`.
bool reach_pointer(Reach *reach, uint64_t word, const char *holder, Allocation **found, Error *err);
bool reach_variable(Reach *reach, const char *name, CUdeviceptr address, size_t bytes, Error *err);

// These wait for the work before the launch. The second writes every allocation, and gives the launch file's `memory`.
bool reach_download(const Reach *reach, void *to, CUdeviceptr from, size_t bytes, Error *err);
cJSON *reach_save(Reach *reach, Error *err);

void reach_free(Reach *reach);

// launch.c: writes STEM.launch and STEM.ptx in the staging folder. `function` is no CUkernel.
bool launch_save(const cJSON *settings, const SeenLaunch *launch, CUfunction function, const KernelCode *code,
                 const char *stem, Error *err);

// kernels.c: each kernel's launches and time, and which launch is saved.

void kernels_start(const cJSON *given); // the settings, which must last
void kernels_launching(const SeenLaunch *launch, uint32_t correlation);
void kernels_ran(const char *entry, uint32_t correlation, double us, int registers, int local_bytes);
void kernels_write(const char *error); // `error` says why nothing could be recorded, or is NULL
