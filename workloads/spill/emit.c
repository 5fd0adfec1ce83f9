#include "workloads/spill/emit.h"

#include "base/file.h"
#include "compile/toolkit.h"
#include "compile/tuned/tuned.h"
#include "regdem/ptx/splice.h"

#include <ctype.h>

// A template's name has characters that a shell would need quoted.
static char *stem_in(const char *folder, const char *name) {
    char *stem = xformat("%s/%.200s.best", folder, name);
    for (char *at = stem + strlen(folder) + 1; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '.' ? *at : '_';
    return stem;
}

static bool write_part(const char *stem, const char *extension, const void *bytes, size_t count, Error *err) {
    SCOPED_FREE char *path = xformat("%s.%s", stem, extension);
    return file_replace(path, bytes, count, err);
}

// Demotion may have made it more specific than the default build's.
static ShortText architecture_of(const KernelSource *source, const Binary *binary) {
    SCOPED(module_free) PtxModule module = {0};
    return module_read(binary->ptx, &module, &(Error){0}) ? module_architecture(&module, source->target->arch)
                                                          : source->arch;
}

static cJSON *manifest_of(const Variants *variants, const Variant *variant, const cJSON *metrics) {
    const Dim *block = &variants->invocation->block;
    cJSON *manifest = json_set_integer(cJSON_CreateObject(), "schema", TUNED_SCHEMA);
    json_set_text(manifest, "entry", variants->source.kernel);
    json_set_text(manifest, "arch", architecture_of(&variants->source, &variant->binary).text);
    json_set(manifest, "block", cJSON_CreateIntArray((int[]){(int)block->x, (int)block->y, (int)block->z}, 3));
    json_set_integer(manifest, "dynamic_shared_bytes", variant->dynamic_shared_bytes);
    json_set_integer(manifest, "carveout_percent",
                     json_get(metrics, "carveout_percent") ? json_integer(metrics, "carveout_percent")
                                                           : CU_SHAREDMEM_CARVEOUT_DEFAULT);
    json_set_text(manifest, "variant", variant_kind_names[variant->kind]);
    return json_set(manifest, "params", variant_params(variant));
}

// What `gpuchar nvcc` needs to know: which code the build stands in for, and what it must come to.
static bool describe_origin(const Variants *variants, const Variant *variant, cJSON *manifest, Error *err) {
    SCOPED(module_free) PtxModule module = {0};
    if (!module_read(variants->source.ptx, &module, err))
        return false;
    const PtxFunction *kernel = module_kernel_named(&module, variants->source.kernel, err);
    const Resources *resources = variant_resources(variants, variant);
    json_set_text(manifest, "fingerprint", hash_text(kernel_fingerprint(&module, kernel)).text);
    json_set_flag(manifest, "unchanged", variant->kind == VARIANT_DEFAULT && !variants->capped_to_launch);
    json_set_integer(manifest, "own_dynamic_shared_bytes", variants->invocation->dynamic_shared_bytes);
    json_set_integer(manifest, "registers", resources->registers);
    json_set_integer(manifest, "local_bytes", resources->local_bytes);
    return true;
}

// The builds leave the source's other kernels out, and a program that loads the winner wants them back.
static bool build_whole(const KernelSource *source, const Binary *binary, Binary *whole, Error *err) {
    Assembly assembly = source_assembly(source);
    ShortText arch = architecture_of(source, binary);
    assembly.arch = arch.text;
    return (whole->ptx = ptx_splice(source->module, binary->ptx, source->kernel, err)) &&
           assemble_ptx(&assembly, whole, err);
}

bool emit_variant(const char *folder, const Variants *variants, const Variant *variant, cJSON *metrics, Error *err) {
    SCOPED_FREE char *stem = stem_in(folder, variants->invocation->name);
    SCOPED_JSON cJSON *manifest = manifest_of(variants, variant, metrics);
    SCOPED(binary_free) Binary whole = {0};
    bool partial = variant->binary.kernel_count < variants->source.signatures.kernel_count;
    if (!describe_origin(variants, variant, manifest, err) ||
        (partial && !build_whole(&variants->source, &variant->binary, &whole, err)))
        return FAIL_IN(err, "--emit");
    SCOPED_FREE char *json = cJSON_Print(manifest), *text = xformat("%s\n", json);
    const Binary *binary = partial ? &whole : &variant->binary;
    if (!folder_create(folder, err) || !write_part(stem, "ptx", binary->ptx, strlen(binary->ptx), err) ||
        !write_part(stem, "cubin", binary->cubin.data, binary->cubin.length, err) ||
        !write_part(stem, "json", text, strlen(text), err) ||
        !tuned_write_ptxas(folder, NULL, toolkit_part(PART_PTXAS)->path, err))
        return FAIL_IN(err, "--emit");
    json_set_text(metrics, "emitted", stem);
    return true;
}
