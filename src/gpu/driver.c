#include "gpu/driver.h"

#include "base/text.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

static void *library;

static void load(void) {
    library = dlopen("libcuda.so.1", RTLD_NOW);
}

static void *loaded(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return library;
}

bool driver_present(void) {
    return loaded() || access("/proc/driver/nvidia/version", F_OK) == 0;
}

static CUresult no_library(void) {
    return CUDA_ERROR_SHARED_OBJECT_INIT_FAILED;
}

static CUresult no_function(void) {
    return CUDA_ERROR_NOT_SUPPORTED;
}

// A new cuda.h may lead a name to a version that an older driver lacks. Where the type is the same, so is the call.
#define SAME_IN_CUDA_12(function, type)                                                                                \
    { DRIVER_NAME(function), _Generic(&function, type : #function) }
static const struct {
    const char *symbol, *name;
} renamed[] = {SAME_IN_CUDA_12(cuEventElapsedTime, CUresult (*)(float *, CUevent, CUevent))};

enum { OLDEST_DRIVER = 12000 };

static void *find_entry(const char *symbol) {
    void *address = dlsym(library, symbol), *asker = dlsym(library, "cuGetProcAddress_v2");
    __typeof__(&cuGetProcAddress) ask;
    memcpy(&ask, &asker, sizeof ask);
    for (size_t i = 0; !address && i < COUNT_OF(renamed); i++) {
        if (!equal(symbol, renamed[i].symbol))
            continue;
        if (!ask || ask(renamed[i].name, &address, OLDEST_DRIVER, CU_GET_PROC_ADDRESS_DEFAULT, NULL) != CUDA_SUCCESS)
            address = dlsym(library, renamed[i].name);
    }
    return address;
}

AnyFunction driver_symbol(const char *name) {
    // Host-driven work is timed with its launches, so keep dlsym out of them.
    static _Thread_local struct {
        const char *name;
        AnyFunction function;
    } recent[61];
    size_t slot = (uintptr_t)name % 61;
    if (recent[slot].name != name) {
        void *address = loaded() ? find_entry(name) : NULL;
        recent[slot].name = name;
        recent[slot].function = (AnyFunction)(library ? no_function : no_library);
        if (address)
            memcpy(&recent[slot].function, &address, sizeof address);
    }
    return recent[slot].function;
}
