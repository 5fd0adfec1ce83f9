// The steps of one build, in order. It stands alone so that tests/simt can wrap it at link time.
#include "compile/build.h"

#include "regdem/demote.h"

static bool build_demoted(const Target *target, const Unit *unit, Binary *binary, Error *err) {
    const RegisterCap *cap = &unit->cap;
    if (!assemble_ptx(&(Assembly){target->arch, 3, unit->source.device_launches}, binary, err))
        return false;
    const Resources *uncapped = binary_kernel(binary, cap->kernel);
    DemoteRequest request = {.kernel = cap->kernel,
                             .registers = cap->registers,
                             .block = {cap->block_threads},
                             .strategy = STRATEGY_CFG,
                             .local_bytes_allowed = uncapped ? own_local_bytes(uncapped) : 0,
                             .static_shared_only = true,
                             .device_launches = unit->source.device_launches};
    SCOPED_FREE char *ptx = xstrdup(binary->ptx);
    return demote_kernel(target, ptx, &request, binary, &(Demotion){0}, err);
}

bool build_unit(const Target *target, const Unit *unit, Binary *binary, Error *err) {
    if (!compile_cuda(target, &unit->source, binary, err))
        return false;
    if (unit->cap.spill == SPILL_DEMOTE && unit->cap.registers)
        return build_demoted(target, unit, binary, err);
    SCOPED_FREE char *arch = xformat("%s%s", target->arch, unit->source.arch_suffix ? unit->source.arch_suffix : "");
    Assembly assembly = {arch, 3, unit->source.device_launches};
    return unit->cap.kernel ? assemble_capped(&assembly, &unit->cap, binary, err)
                            : assemble_ptx(&assembly, binary, err);
}
