#include "gpu/arena.h"

struct Holding {
    CUdeviceptr buffer;
    void *pinned;
    CUmodule module;
};

bool arena_alloc(Arena *arena, size_t bytes, CUdeviceptr *buffer, Error *err) {
    bool crowds_others =
        (arena->gpu->watchdog || arena->gpu->integrated) && (int64_t)bytes > gpu_free_bytes(arena->gpu);
    CUresult result = crowds_others ? CUDA_ERROR_OUT_OF_MEMORY : DRIVER(cuMemAlloc)(buffer, MAX(bytes, 1));
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return FAIL_AS(err, ERROR_SKIPPED, "needs %zu more bytes of GPU memory, and %lld are free", bytes,
                       (long long)gpu_free_bytes(arena->gpu));
    if (!driver_check(result, "cuMemAlloc", err))
        return false;
    *PUSH(arena->holdings, arena->count) = (struct Holding){.buffer = *buffer};
    return true;
}

bool arena_zeros(Arena *arena, size_t bytes, CUdeviceptr *buffer, Error *err) {
    return arena_alloc(arena, bytes, buffer, err) && gpu_fill(arena->gpu, *buffer, 0, bytes, err);
}

bool arena_upload(Arena *arena, const void *from, size_t bytes, CUdeviceptr *buffer, Error *err) {
    return arena_alloc(arena, bytes, buffer, err) && gpu_upload(arena->gpu, *buffer, from, bytes, err);
}

bool arena_pinned(Arena *arena, size_t bytes, void **on_host, CUdeviceptr *on_device, Error *err) {
    if (!CU(err, cuMemHostAlloc, on_host, MAX(bytes, 1), CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    *PUSH(arena->holdings, arena->count) = (struct Holding){.pinned = *on_host};
    memset(*on_host, 0, bytes);
    return CU(err, cuMemHostGetDevicePointer, on_device, *on_host, 0);
}

bool arena_module(Arena *arena, const Binary *binary, CUmodule *module, Error *err) {
    CUresult result = DRIVER(cuModuleLoadData)(module, binary->cubin.data);
    // Older drivers have no error of its own for it.
    if (result == CUDA_ERROR_NOT_SUPPORTED && binary->ptx && strstr(binary->ptx, "cudaCDP2"))
        result = CDP_NOT_SUPPORTED;
    if (!driver_check(result, "cuModuleLoadData", err))
        return false;
    *PUSH(arena->holdings, arena->count) = (struct Holding){.module = *module};
    return true;
}

bool module_kernel(const Gpu *gpu, CUmodule module, const char *name, CUfunction *kernel, Error *err) {
    int static_bytes;
    // cuModuleGetFunction is what loads a kernel under lazy loading.
    return (CU(err, cuModuleGetFunction, kernel, module, name) &&
            CU(err, cuFuncGetAttribute, &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, *kernel) &&
            CU(err, cuFuncSetAttribute, *kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               gpu->target.shared_per_block_bytes - static_bytes)) ||
           FAIL_IN(err, "kernel %s", name);
}

void arena_free(Arena *arena) {
    if (arena->count)
        DRIVER(cuStreamSynchronize)(arena->gpu->stream);
    while (arena->count) {
        const struct Holding *holding = &arena->holdings[--arena->count];
        if (holding->buffer)
            DRIVER(cuMemFree)(holding->buffer);
        else if (holding->pinned)
            DRIVER(cuMemFreeHost)(holding->pinned);
        else
            DRIVER(cuModuleUnload)(holding->module);
    }
    free(arena->holdings);
    arena->holdings = NULL;
}
