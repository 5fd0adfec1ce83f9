// Register caps, written into the PTX: __launch_bounds__ silently overrides ptxas's own -maxrregcount.
#include "compile/build.h"
#include "compile/toolkit.h"
#include "regdem/ptx/module.h"

enum { PRAGMA_PTX_VERSION = 90, PRAGMA_RELEASE = 13000 };

Spill spill_named(const char *name) {
    SCOPED(strings_free) Strings names = strings_split(SPILL_NAMES, ",");
    for (size_t i = 0; i < names.count; i++)
        if (equal(names.items[i], name))
            return (Spill)i;
    return SPILL_LOCAL;
}

// Past the directive at `at` if the cap replaces it, or else `at`.
static const Token *skip_replaced(const Token *at) {
    if (token_is(at, ".pragma") && token_is(at + 1, "\"" SPILL_PRAGMA_NAME "\"") && token_is(at + 2, ";"))
        return at + 3;
    if (token_is_any(at, ".maxntid .minnctapersm .maxnctapersm .maxnreg"))
        do
            at++;
        while (at->kind == TOKEN_NUMBER || token_is(at, ","));
    return at;
}

static void append_kept(Text *out, const Token *first, const Token *end) {
    const char *from = first->text;
    for (const Token *at = first, *next; at < end; at = MAX(next, at + 1)) {
        if ((next = skip_replaced(at)) == at)
            continue;
        text_append_bytes(out, from, (size_t)(at->text - from));
        from = next->text;
    }
    text_append_bytes(out, from, (size_t)(end->text - from));
}

// setmaxnreg.inc waits until the block has the registers to give, and under another count it may never have them.
static bool may_be_capped(const PtxModule *module, const PtxFunction *kernel, Error *err) {
    bool shares_out = tokens_mention(kernel->open, kernel->close, "setmaxnreg");
    for (size_t i = 0; i < module->function_count; i++)
        shares_out |= tokens_mention(module->functions[i].open, module->functions[i].close, "setmaxnreg");
    return !shares_out || FAIL_AS(err, ERROR_SKIPPED,
                                  "the kernel shares out its registers with setmaxnreg, and could hang under a cap");
}

bool ptx_cap_registers(char **ptx, const RegisterCap *cap, Error *err) {
    SCOPED(module_free) PtxModule module = {0};
    const PtxFunction *kernel;
    if (!module_read(*ptx, &module, err) || !(kernel = module_kernel_named(&module, cap->kernel, err)) ||
        !may_be_capped(&module, kernel, err))
        return false;
    bool pragma = cap->spill == SPILL_PRAGMA;
    if (pragma && toolkit_part(PART_PTXAS)->release < PRAGMA_RELEASE)
        return FAIL_AS(err, ERROR_SKIPPED, SPILL_PRAGMA_NAME " needs PTX 9.0, from CUDA 13");

    Text out = {0};
    const char *from = *ptx;
    if (pragma && module.version && module.version < kernel->start && module_version(&module) < PRAGMA_PTX_VERSION) {
        text_printf(&out, "%.*s9.0", (int)(module.version->text - from), from);
        from = module.version->text + module.version->length;
    }
    text_append_bytes(&out, from, (size_t)(kernel->name->text - from));
    append_kept(&out, kernel->name, kernel->open);
    if (!tokens_mention(kernel->name, kernel->open, ".reqntid"))
        text_printf(&out, ".maxntid %d, 1, 1\n", cap->block_threads);
    if (cap->registers)
        text_printf(&out, ".maxnreg %d\n", cap->registers);
    text_append(&out, pragma ? "{\n.pragma \"" SPILL_PRAGMA_NAME "\";\n" : "{\n");
    append_kept(&out, kernel->open + 1, kernel->close);
    text_append(&out, kernel->close->text);
    free(*ptx);
    *ptx = text_take(&out);
    return true;
}

bool assemble_capped(const Assembly *assembly, const RegisterCap *cap, Binary *binary, Error *err) {
    return ptx_cap_registers(&binary->ptx, cap, err) &&
           (assemble_ptx(assembly, binary, err) || explain_refused_cap(cap, err));
}

bool explain_refused_cap(const RegisterCap *cap, Error *err) {
    if (strstr(err->message, "Insufficient registers"))
        return FAIL_AS(err, ERROR_SKIPPED, "one instruction of the kernel needs more than %d registers",
                       cap->registers);
    if (cap->spill == SPILL_PRAGMA && strcasestr(err->message, "use abi"))
        return FAIL_AS(err, ERROR_SKIPPED,
                       SPILL_PRAGMA_NAME " does not go with calls such as printf, assert or one through a pointer");
    if (cap->spill == SPILL_PRAGMA && strstr(err->message, "not allowed for dynamic"))
        return FAIL_AS(err, ERROR_SKIPPED, SPILL_PRAGMA_NAME " does not go with dynamic shared memory");
    if (cap->spill == SPILL_PRAGMA && strstr(err->message, "smem_spilling"))
        err->kind = ERROR_SKIPPED;
    return false;
}
