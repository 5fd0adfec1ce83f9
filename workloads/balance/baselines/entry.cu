// Follows a user's baseline in one unit, and calls whichever of its functions take the types of this problem.
#include "workloads/balance/baselines/entry.h"

#include <cstdio>
#include <exception>

namespace gpuchar_entry {

// call_NAME(operands, 0) calls the function of that name, or is false where none takes the operands.
#define GPUCHAR_OPTIONAL_CALL(name)                                                                                    \
    template <class A> auto call_##name(const A &operands, int)->decltype((void)name(operands), true) {                \
        return (void)name(operands), true;                                                                             \
    }                                                                                                                  \
    template <class A> bool call_##name(const A &, long) {                                                             \
        return false;                                                                                                  \
    }
GPUCHAR_OPTIONAL_CALL(baseline)
GPUCHAR_OPTIONAL_CALL(baseline_setup)
GPUCHAR_OPTIONAL_CALL(baseline_free)

template <class A> auto accepts(const A *operands) -> decltype((void)baseline(*operands), true) {
    return true;
}
inline bool accepts(const void *) {
    return false;
}

template <class... Number> bool accepts_any() {
    return (... || (accepts((gpuchar::Operands<Number> *)0) || accepts((gpuchar::Operands<Number, long long> *)0)));
}

typedef GPUCHAR_NUMBER Number;
typedef GPUCHAR_INDEX Index;

static bool take(BaselineStep step, const BaselineCall &call) {
    const gpuchar::Operands<Number, Index> operands = {
        (int)call.rows,      (int)call.cols,         (Index)call.nnz,  (Index *)call.offsets,
        (int *)call.columns, (Number *)call.values,  (Number *)call.x, (Number *)call.y,
        call.dense_columns,  call.column_major != 0, call.source,      cudaStreamLegacy};
    return step == BASELINE_SETUP ? call_baseline_setup(operands, 0)
           : step == BASELINE_RUN ? call_baseline(operands, 0)
                                  : call_baseline_free(operands, 0);
}

} // namespace gpuchar_entry

extern "C" int gpuchar_baseline_entry(BaselineStep step, BaselineCall *call) {
    using namespace gpuchar_entry;
    if (step == BASELINE_FITS || step == BASELINE_ANY)
        return step == BASELINE_ANY ? accepts_any<float, double, int>()
                                    : accepts((gpuchar::Operands<GPUCHAR_NUMBER, GPUCHAR_INDEX> *)0);
    try {
        bool there = take(step, *call);
        if (cudaError_t error = cudaGetLastError())
            std::snprintf(call->failure, sizeof call->failure, "%s", cudaGetErrorString(error));
        return there;
    } catch (const std::exception &thrown) {
        std::snprintf(call->failure, sizeof call->failure, "it threw: %s", thrown.what());
        return true;
    }
}
