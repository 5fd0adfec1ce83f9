// Whether the toolkit, the driver and the target go together.
#include "compile/toolkit.h"

#include <nvrtc.h>

enum { OLDEST_MAJOR = 12 };

bool toolkit_architectures(Strings *names, Error *err) {
    if (!toolkit_require(PART_NVRTC, err))
        return false;
    int count = 0;
    TOOLKIT(PART_NVRTC, nvrtcGetNumSupportedArchs)(&count);
    SCOPED_FREE int *numbers = xcalloc((size_t)count, sizeof *numbers);
    TOOLKIT(PART_NVRTC, nvrtcGetSupportedArchs)(numbers);
    for (int i = 0; i < count; i++)
        if (numbers[i] >= OLDEST_SM)
            strings_add(names, "sm_%d", numbers[i]);
    return true;
}

#define OTHER_TOOLKIT "and set GPUCHAR_CUDA to its folder"

static bool check_compilers(Error *err) {
    if (!toolkit_require(PART_NVRTC, err) || !toolkit_require(PART_PTXAS, err))
        return false;
    const PartInfo *nvrtc = toolkit_part(PART_NVRTC), *ptxas = toolkit_part(PART_PTXAS);
    if (nvrtc->release < 1000 * OLDEST_MAJOR)
        return FAIL_AS(err, ERROR_UNAVAILABLE, "%s is not the NVRTC of CUDA %d or later; install that " OTHER_TOOLKIT,
                       nvrtc->path, OLDEST_MAJOR);
    return ptxas->release >= nvrtc->release ||
           FAIL_AS(err, ERROR_UNAVAILABLE, "%s (%s) is older than NVRTC %s and cannot read its PTX; %s", ptxas->path,
                   ptxas->version, nvrtc->version, ptxas->cure);
}

// A cubin loads on any driver of its major release or a later one.
static bool check_driver(int driver_cuda, Error *err) {
    const PartInfo *ptxas = toolkit_part(PART_PTXAS);
    int major = driver_cuda / 1000, minor = driver_cuda % 1000 / 10;
    if (major < OLDEST_MAJOR)
        return FAIL_AS(err, ERROR_UNAVAILABLE,
                       "the driver supports only CUDA %d.%d, and gpuchar needs CUDA %d; install a newer driver", major,
                       minor, OLDEST_MAJOR);
    return ptxas->release / 1000 <= major ||
           FAIL_AS(err, ERROR_UNAVAILABLE,
                   "%s is from CUDA %s, but the driver supports only CUDA %d.%d; install a newer driver, or a CUDA %d "
                   "toolkit " OTHER_TOOLKIT,
                   ptxas->path, ptxas->version, major, minor, major);
}

static bool check_architecture(const Target *target, Error *err) {
    SCOPED(strings_free) Strings architectures = {0};
    if (!toolkit_architectures(&architectures, err))
        return false;
    if (strings_contain(&architectures, target->arch))
        return true;
    if (target->sm < OLDEST_SM)
        return FAIL_AS(err, ERROR_UNAVAILABLE, "%s is too old; gpuchar needs sm_%d or later", target->arch, OLDEST_SM);
    const PartInfo *nvrtc = toolkit_part(PART_NVRTC);
    bool dropped = nvrtc->release >= 13000 && (target->sm < TURING_SM || target->sm == 101);
    SCOPED_FREE char *known = strings_join(&architectures, ", ");
    return FAIL_AS(err, ERROR_UNAVAILABLE,
                   "CUDA %s does not compile for %s, only for %s; install %s toolkit " OTHER_TOOLKIT, nvrtc->version,
                   target->arch, known, dropped ? "a CUDA 12" : "a newer");
}

bool toolkit_check(const Target *target, int driver_cuda, Error *err) {
    if (target->sm < TURING_SM)
        toolkit_need_volta();
    return check_compilers(err) && (!driver_cuda || check_driver(driver_cuda, err)) && check_architecture(target, err);
}
