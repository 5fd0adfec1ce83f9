// Apart from driver.c, which the simulator replaces, and from gpu.c, which the capture library does without.
#include "gpu/driver.h"

#include <stddef.h>

bool driver_check(CUresult result, const char *function, Error *err) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL, *meaning = NULL;
    DRIVER(cuGetErrorName)(result, &name);
    DRIVER(cuGetErrorString)(result, &meaning);
    if (!name || !meaning)
        return FAIL(err, "%s: error %d; libcuda.so.1 is missing or broken", function, (int)result);
    if (result == CUDA_ERROR_LAUNCH_TIMEOUT)
        return FAIL_AS(err, ERROR_TIMEOUT,
                       "the display's watchdog killed a long kernel; use a smaller input, or a GPU with no display");
    if (result == CDP_NOT_SUPPORTED)
        return FAIL_AS(err, ERROR_SKIPPED, "the driver allows no device-side launches here, as under MPS");
    return FAIL_AS(err, result == CUDA_ERROR_OUT_OF_MEMORY ? ERROR_SKIPPED : ERROR_FAILED, "%s: %s (%s)", function,
                   meaning, name);
}
