#include "workloads/spill/emit.h"

#include "base/file.h"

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

static cJSON *manifest_of(const Variants *variants, const Variant *variant, const cJSON *metrics) {
    const Dim *block = &variants->invocation->block;
    cJSON *manifest = json_set_integer(cJSON_CreateObject(), "schema", EMIT_SCHEMA);
    json_set_text(manifest, "entry", variants->kernel);
    json_set_text(manifest, "arch", variants->target->arch);
    json_set(manifest, "block", cJSON_CreateIntArray((int[]){(int)block->x, (int)block->y, (int)block->z}, 3));
    json_set_integer(manifest, "dynamic_shared_bytes", variant->dynamic_shared_bytes);
    json_set_integer(manifest, "carveout_percent",
                     json_get(metrics, "carveout_percent") ? json_integer(metrics, "carveout_percent")
                                                           : CU_SHAREDMEM_CARVEOUT_DEFAULT);
    json_set_text(manifest, "variant", variant_kind_names[variant->kind]);
    return json_set(manifest, "params", variant_params(variant));
}

bool emit_variant(const char *folder, const Variants *variants, const Variant *variant, cJSON *metrics, Error *err) {
    SCOPED_FREE char *stem = stem_in(folder, variants->invocation->name);
    SCOPED_JSON cJSON *manifest = manifest_of(variants, variant, metrics);
    SCOPED_FREE char *json = cJSON_Print(manifest), *text = xformat("%s\n", json);
    const Binary *binary = &variant->binary;
    if (!folder_create(folder, err) || !write_part(stem, "ptx", binary->ptx, strlen(binary->ptx), err) ||
        !write_part(stem, "cubin", binary->cubin.data, binary->cubin.length, err) ||
        !write_part(stem, "json", text, strlen(text), err))
        return FAIL_IN(err, "--emit");
    json_set_text(metrics, "emitted", stem);
    return true;
}
