// A kernel and all that one launch of it needs. A built-in workload and a launch file both fill one in.
#pragma once

#include "compile/build.h"
#include "gpu/gpu.h"
#include "workloads/common/launch/element.h"

typedef struct {
    char *name;
    ElementType type;
    size_t bytes;
    void *initial; // NULL for an output, which starts poisoned
    void *result;  // after a launch of the default build; NULL where that left it unchanged
    double relative_tolerance, absolute_tolerance;
    double scaled_tolerance; // adds to the absolute one, as a share of the largest magnitude that the kernel writes
    bool ignored;            // its contents may differ from launch to launch
    uint64_t address;        // where it lay in the program that it was captured from, or 0
    char *variable;          // the __device__ variable that it is the contents of, or NULL
    bool holds_pointers;     // every aligned word that is such an address is one
} Buffer;

// A kernel's argument, or the contents of a __constant__ variable.
typedef struct {
    char *name;
    Text bytes;
    struct Pointer {
        size_t offset, buffer; // the buffer's address is added to the 8 bytes at this offset
    } * pointers;
    size_t pointer_count;
    bool is_float; // it is one floating-point number
} Value;

typedef struct {
    char *name;  // the records' benchmark
    char *file;  // an embedded file, or the path of a user's .cu or .ptx
    char *entry; // as the source spells it
    Strings defines, includes, nvcc_flags, ptxas_options;
    char *nvcc_folder, *compile_commands;       // may be NULL
    bool keep_launch;                           // no build may need other dynamic shared memory, or another carve-out
    int program_registers, program_local_bytes; // of the build that was captured; the first is 0 where there was none
    Dim grid, block;                            // with no zeros
    int dynamic_shared_bytes;
    Buffer *buffers;
    Value *arguments, *constants;
    size_t memory_count; // the first buffers, which are those of a launch file's `memory`
    size_t buffer_count, argument_count, constant_count;
} Invocation;

static inline int invocation_block_threads(const Invocation *invocation) {
    return (int)(invocation->block.x * invocation->block.y * invocation->block.z);
}

// Adds a buffer, which takes `initial`, and appends its address to `value`. The result lasts until the next call.
Buffer *invocation_buffer(Invocation *invocation, Value *value, const char *name, ElementType type, size_t count,
                          void *initial);

Value *invocation_argument(Invocation *invocation, const char *name);
Value *invocation_constant(Invocation *invocation, const char *name);

// Short forms for the built-in workloads, whose buffers are all arguments.
void invocation_input(Invocation *invocation, const char *name, ElementType type, size_t count, void *initial);
void invocation_output(Invocation *invocation, const char *name, ElementType type, size_t count);
#define INVOCATION_SCALAR(invocation, variable)                                                                        \
    text_append_bytes(&invocation_argument(invocation, #variable)->bytes, &(variable), sizeof(variable))

// Adds the launch's shape and every byte of its input.
void invocation_hash(const Invocation *invocation, Hash *hash);

void invocation_free(Invocation *invocation);
