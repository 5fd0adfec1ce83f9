#include "workloads/spill/source/source.h"

#include "base/file.h"
#include "compile/embedded.h"
#include "compile/toolkit.h"
#include "regdem/ptx/module.h"

#include <stdio.h>

enum { LOG_BYTES = 1200 }; // leaves room for the advice beside a compiler's log, which may be of any length

Source source_for_nvrtc(const KernelSource *source) {
    const Invocation *invocation = source->invocation;
    // NVRTC finds a C++ name for us, and instantiates it if it is a template's.
    bool looked_up = invocation->entry && !embedded_text(invocation->file) && !starts_with(invocation->entry, "_Z");
    Source made = {.files = {invocation->file},
                   .instance = looked_up ? invocation->entry : NULL,
                   .arch_suffix = source->arch.text + strlen(source->target->arch)};
    for (size_t i = 0; i < invocation->defines.count; i++)
        made.defines[i] = invocation->defines.items[i];
    for (size_t i = 0; i < invocation->includes.count; i++)
        made.includes[i] = invocation->includes.items[i];
    return made;
}

static bool find_kernel(KernelSource *source, const char *entry, Error *err) {
    signatures_free(&source->signatures);
    return signatures_read(source->module, &source->signatures, err) &&
           (source->signature = find_entry(&source->signatures, entry, source->invocation->file, err));
}

static bool single_out_kernel(KernelSource *source, Error *err) {
    source->kernel = xstrdup(source->signature->name);
    return (source->ptx = ptx_with_only(source->module, source->kernel, err));
}

static bool assemble_default(KernelSource *source, Binary *binary, Error *err) {
    if (!single_out_kernel(source, err))
        return false;
    binary->ptx = xstrdup(source->ptx);
    Assembly assembly = source_assembly(source);
    if (assemble_ptx(&assembly, binary, err))
        return true;
    if (strstr(err->message, "Unsupported .version"))
        error_context(err, "it needs a newer CUDA toolkit than %s; install one and set GPUCHAR_CUDA to its folder",
                      toolkit_part(PART_PTXAS)->version);
    else if (strstr(err->message, "Unresolved extern"))
        error_context(err, "it calls a function of another file, and a kernel is tuned with no linking");
    return FAIL_IN(err, "%s", source->invocation->file);
}

static bool build_ptx(KernelSource *source, Binary *binary, Error *err) {
    const Invocation *invocation = source->invocation;
    SCOPED(text_free) Text text = {0};
    SCOPED(module_free) PtxModule module = {0};
    if (!file_read_text(invocation->file, &text, err))
        return false;
    source->module = xstrdup(text_string(&text));
    if (!module_read(source->module, &module, err)) {
        err->kind = ERROR_FAILED;
        return FAIL_IN(err, "%s", invocation->file);
    }
    if (module.architecture && token_is(module.architecture + 1, ",") && token_is(module.architecture + 2, "debug"))
        return FAIL(err, "%s was compiled with -G, which leaves nothing to tune; compile it without", invocation->file);
    source->arch = module_architecture(&module, source->target->arch); // ptxas takes sm_90a under that name alone
    ptxas_keep_options(&invocation->ptxas_options, &source->ptxas_options);
    return find_kernel(source, invocation->entry, err) && assemble_default(source, binary, err);
}

static bool explain_nvrtc(const Invocation *invocation, const Target *target, Error *err) {
    SCOPED_FREE char *log = xformat("%.*s", LOG_BYTES, err->message);
    if (invocation->entry && strstr(log, "__nv_name_map"))
        return FAIL(err,
                    "entry: %s is not a __global__ function of %s. Give a template its arguments, as in "
                    "scan<float, 4>. NVRTC says:\n%s",
                    invocation->entry, invocation->file, log);
    return FAIL(err,
                "NVRTC cannot compile %s, and takes no host code or host header. Install nvcc, or run "
                "`nvcc -ptx -arch=%s` on it elsewhere and name the .ptx file as the source. NVRTC says:\n%s",
                invocation->file, target->arch, log);
}

static bool build_by_nvrtc(KernelSource *source, Binary *binary, Error *err) {
    const Invocation *invocation = source->invocation;
    bool users = !embedded_text(invocation->file);
    source->compiler = COMPILER_NVRTC;
    if (!build_unit(source->target, &(Unit){.source = source_for_nvrtc(source)}, binary, err))
        return users && !binary->ptx && err->kind == ERROR_FAILED && explain_nvrtc(invocation, source->target, err);
    source->module = xstrdup(binary->ptx);
    return (!users || file_read_text(invocation->file, &source->text, err)) &&
           find_kernel(source, binary->instance ? binary->instance : invocation->entry, err) &&
           single_out_kernel(source, err);
}

static bool read_nvcc_settings(KernelSource *source, Error *err) {
    const Invocation *invocation = source->invocation;
    NvccSettings *nvcc = &source->nvcc;
    const char *arch = source->target->arch;
    nvcc->folder = invocation->nvcc_folder ? xstrdup(invocation->nvcc_folder) : NULL;
    if ((invocation->compile_commands &&
         !nvcc_add_compile_command(nvcc, invocation->compile_commands, invocation->file, arch, err)) ||
        !nvcc_add_flags(nvcc, &invocation->nvcc_flags, arch, err))
        return false;
    if (*nvcc->suffix)
        snprintf(source->arch.text, sizeof source->arch.text, "%s%s", arch, nvcc->suffix);
    if (nvcc->flags.count && !nvcc_ptxas_options(nvcc, source->arch.text, &source->ptxas_options, err))
        return false;
    for (size_t i = 0; i < invocation->defines.count; i++) {
        strings_add(&nvcc->flags, "-D");
        Text escaped = {0}; // nvcc would split it at a comma
        for (const char *at = invocation->defines.items[i]; *at; at++)
            text_printf(&escaped, *at == ',' ? "\\%c" : "%c", *at);
        *PUSH(nvcc->flags.items, nvcc->flags.count) = text_take(&escaped);
    }
    for (size_t i = 0; i < invocation->includes.count; i++) {
        SCOPED_FREE char *whole = realpath(invocation->includes.items[i], NULL);
        strings_add(&nvcc->flags, "-I%s", whole ? whole : invocation->includes.items[i]);
    }
    return true;
}

// The compiler knows which instance a name means, with its default arguments and typedefs, and makes it if the source
// does not. The PTX then gives the mangled name as this variable's value.
static bool instantiate(KernelSource *source, Error *err) {
    static const char variable[] = "gpuchar_entry = ";
    text_printf(&source->text, "\n# 1 \"entry\"\n__attribute__((device)) void *%s(void *)%s;\n", variable,
                source->invocation->entry);
    if (!nvcc_compile(&source->nvcc, source->arch.text, source->text.data, &source->module, err)) {
        SCOPED_FREE char *log = xformat("%.*s", LOG_BYTES, err->message);
        return FAIL(err, "entry: %s is not a __global__ function of %s. nvcc says:\n%s", source->invocation->entry,
                    source->invocation->file, log);
    }
    const char *at = strstr(source->module, variable);
    at = at ? at + strlen(variable) : "";
    SCOPED_FREE char *mangled = xformat("%.*s", (int)strcspn(at, ";"), at);
    return find_kernel(source, mangled, err);
}

static bool build_by_nvcc(KernelSource *source, Binary *binary, Error *err) {
    const Invocation *invocation = source->invocation;
    source->compiler = COMPILER_NVCC;
    if (!read_nvcc_settings(source, err))
        return false;
    if (!nvcc_preprocess(&source->nvcc, source->arch.text, invocation->file, &source->text, err) ||
        !nvcc_compile(&source->nvcc, source->arch.text, source->text.data, &source->module, err))
        return FAIL_IN(err, "nvcc cannot compile %s (nvcc_flags or compile_commands give it your own flags)",
                       invocation->file);
    return (find_kernel(source, invocation->entry, err) ||
            (invocation->entry && strchr(invocation->entry, '<') && instantiate(source, err))) &&
           assemble_default(source, binary, err);
}

static void start(KernelSource *source, const Invocation *invocation, const Target *target, const char *arch,
                  Binary *binary) {
    source_free(source);
    binary_free(binary);
    *source = (KernelSource){invocation, target};
    snprintf(source->arch.text, sizeof source->arch.text, "%s", starts_with(arch, target->arch) ? arch : target->arch);
}

static bool build_for(KernelSource *source, const Invocation *invocation, const Target *target, const char *arch,
                      Binary *binary, Error *err) {
    start(source, invocation, target, arch, binary);
    if (ends_with(invocation->file, ".ptx"))
        return build_ptx(source, binary, err);
    bool needs_nvcc = invocation->nvcc_flags.count || invocation->compile_commands;
    if (embedded_text(invocation->file) || !(needs_nvcc || nvcc_installed()))
        return build_by_nvrtc(source, binary, err);
    if (build_by_nvcc(source, binary, err))
        return true;
    if (needs_nvcc || source->module)
        return false;
    // NVRTC needs no host compiler and no __device__ on functions, and has gpuchar's headers.
    start(source, invocation, target, arch, binary);
    return build_by_nvrtc(source, binary, &(Error){0});
}

bool source_build(KernelSource *source, const Invocation *invocation, const Target *target, const char *arch,
                  Binary *binary, Error *err) {
    if (build_for(source, invocation, target, arch, binary, err))
        return true;
    // A GPU does not say whether to compile for its own instructions, such as wgmma, so ptxas's complaint does.
    SCOPED_FREE char *specific = xformat("%sa", target->arch);
    return source->compiler != COMPILER_NONE && target->sm >= 90 && equal(source->arch.text, target->arch) &&
           strstr(err->message, "not supported on .target") &&
           build_for(source, invocation, target, specific, binary, err);
}

bool source_build_capped(const KernelSource *source, const RegisterCap *cap, Binary *binary, Error *err) {
    if (embedded_text(source->invocation->file))
        return build_unit(source->target, &(Unit){source_for_nvrtc(source), *cap}, binary, err);
    free(binary->ptx);
    binary->ptx = xstrdup(source->ptx);
    Assembly assembly = source_assembly(source);
    return assemble_capped(&assembly, cap, binary, err);
}

void source_free(KernelSource *source) {
    nvcc_settings_free(&source->nvcc);
    strings_free(&source->ptxas_options);
    text_free(&source->text);
    signatures_free(&source->signatures);
    free(source->module);
    free(source->ptx);
    free(source->kernel);
    *source = (KernelSource){0};
}
