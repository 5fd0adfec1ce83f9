// Device code, which the library holds as fat binaries and runs through the driver. The driver is opened at run time,
// so the library loads on a machine with none.
#pragma once

#include "workloads/balance/portable/variant.h"

typedef struct {
    const char *image;
    const char *const *kernels; // ends with NULL
    void *library;              // NULL until it is first needed
} DeviceCode;

// Defines `name` as the DeviceCode of name.fatbin, with these kernels.
#define DEVICE_CODE(name, ...)                                                                                         \
    __asm__(".pushsection .rodata\n.balign 16\n" #name "_image: .incbin \"" #name ".fatbin\"\n.popsection");           \
    extern const char name##_image[] __attribute__((visibility("hidden")));                                            \
    static DeviceCode name = {name##_image, (const char *const[]){__VA_ARGS__, NULL}, NULL}

// The kernels of some DeviceCode in one context.
typedef struct {
    const DeviceCode *code;
    void **functions;
} Module;

// Makes the primary context of this device current, where the thread has none.
bool context_ensure(int ordinal, Error *err);

// Loads every kernel now and not at its first launch, and lets it use all the dynamic shared memory there is. `module`
// is all zeros, or was opened before.
bool module_open(Module *module, DeviceCode *code, const GpuFacts *gpu, Error *err);
void module_close(Module *module);

bool module_launch(const Module *module, const KernelLaunch *launch, void **arguments, void *stream, Error *err);
bool module_resident_blocks(const Module *module, const char *kernel, int threads, int shared_bytes, int *blocks,
                            Error *err);
