#include "workloads/spill/launch/file.h"

#include "base/protect.h"
#include "data/filenames.h"
#include "regdem/ptx/signature.h"

#include <ctype.h>

enum { MAX_BLOCK_THREADS = 1024, MAX_VALUES = 4096 };

static bool read_dim(const cJSON *launch, const char *key, const int64_t limits[3], Dim *dim, Error *err) {
    const cJSON *item = json_get(launch, key);
    int64_t sizes[3] = {1, 1, 1};
    int count = cJSON_GetArraySize(item);
    if (cJSON_IsArray(item) && (count < 1 || count > 3))
        return FAIL(err, "%s: must be a number or a list of one to three", key);
    if (!cJSON_IsArray(item) && !field_integer(item, key, 1, limits[0], &sizes[0], err))
        return false;
    for (int axis = 0; cJSON_IsArray(item) && axis < MIN(count, 3); axis++) {
        SCOPED_FREE char *field = xformat("%s[%d]", key, axis);
        if (!field_integer(cJSON_GetArrayItem(item, axis), field, 1, limits[axis], &sizes[axis], err))
            return false;
    }
    *dim = (Dim){(unsigned)sizes[0], (unsigned)sizes[1], (unsigned)sizes[2]};
    return true;
}

static bool read_shape(const cJSON *launch, Invocation *invocation, Error *err) {
    const cJSON *shared = json_get(launch, "dynamic_shared_bytes");
    int64_t bytes = 0;
    if (!read_dim(launch, "grid", (int64_t[]){INT32_MAX, 65535, 65535}, &invocation->grid, err) ||
        !read_dim(launch, "block", (int64_t[]){1024, 1024, 64}, &invocation->block, err) ||
        (shared && !field_integer(shared, "dynamic_shared_bytes", 0, 1 << 20, &bytes, err)))
        return false;
    invocation->dynamic_shared_bytes = (int)bytes;
    return invocation_block_threads(invocation) <= MAX_BLOCK_THREADS ||
           FAIL(err, "block: has %d threads, and the limit is %d", invocation_block_threads(invocation),
                MAX_BLOCK_THREADS);
}

static bool read_list(const LaunchReader *reader, const cJSON *launch, const char *key, Strings *list, Error *err) {
    const cJSON *items = json_get(launch, key), *item;
    bool folders = equal(key, "includes");
    if (items && (!cJSON_IsArray(items) || cJSON_GetArraySize(items) > SOURCE_LIST_MAX))
        return FAIL(err, "%s: must be a list of up to %d strings, such as [\"%s\"]", key, SOURCE_LIST_MAX,
                    folders ? "../include" : "TILE=16");
    cJSON_ArrayForEach (item, items) {
        SCOPED_FREE char *field = xformat("%s[%zu]", key, list->count);
        SCOPED_FREE char *path = folders ? field_path(reader, item, field, true, err) : NULL;
        const char *text = folders ? path : cJSON_GetStringValue(item);
        if (!folders && !(text && (isalpha((unsigned char)*text) || *text == '_')))
            return FAIL(err, "%s: must be \"NAME\" or \"NAME=VALUE\"", field);
        if (!text)
            return false;
        if (ends_with(reader->invocation->file, ".ptx"))
            return FAIL(err, "%s: has no effect on PTX; give it to nvcc instead", key);
        strings_add(list, "%s", text);
    }
    return true;
}

static bool read_source(const LaunchReader *reader, const cJSON *launch, Error *err) {
    Invocation *invocation = reader->invocation;
    invocation->file = field_path(reader, json_get(launch, "source"), "source", false, err);
    if (!invocation->file)
        return false;
    if (!ends_with(invocation->file, ".cu") && !ends_with(invocation->file, ".cuh") &&
        !ends_with(invocation->file, ".ptx"))
        return FAIL(err, "source: %s must end in .cu, .cuh or .ptx", invocation->file);
    const char *entry = json_text(launch, "entry");
    if (!*entry || strchr(entry, '\n'))
        return FAIL(err, "entry: give the kernel's name, such as \"blur\" or \"scan<float, 4>\"");
    invocation->entry = xstrdup(entry);
    invocation->name = unmangled_name(entry);
    return read_list(reader, launch, "includes", &invocation->includes, err) &&
           read_list(reader, launch, "defines", &invocation->defines, err);
}

static bool read_values(LaunchReader *reader, const cJSON *launch, Error *err) {
    const cJSON *arguments = json_get(launch, "arguments"), *constants = json_get(launch, "constants"), *item;
    if (!cJSON_IsArray(arguments) || cJSON_GetArraySize(arguments) > MAX_VALUES)
        return FAIL(err, "arguments: must be a list, in [ ], of the kernel's arguments, at most %d", MAX_VALUES);
    cJSON_ArrayForEach (item, arguments) {
        SCOPED_FREE char *field = xformat("arguments[%zu]", reader->invocation->argument_count);
        if (!field_value(reader, item, field, invocation_argument(reader->invocation, field), err))
            return false;
    }
    if (constants && !field_keys(constants, "constants", NULL, err))
        return false;
    if (cJSON_GetArraySize(constants) > MAX_VALUES)
        return FAIL(err, "constants: there may be at most %d", MAX_VALUES);
    cJSON_ArrayForEach (item, constants) {
        SCOPED_FREE char *field = xformat("constants.%.200s", item->string);
        if (!field_value(reader, item, field, invocation_constant(reader->invocation, item->string), err))
            return false;
    }
    return true;
}

static bool read_launch(LaunchReader *reader, const cJSON *launch, Error *err) {
    return field_keys(launch, "",
                      "schema, source, entry, includes, defines, grid, block, dynamic_shared_bytes, constants, "
                      "arguments, comment",
                      err) &&
           read_source(reader, launch, err) && read_shape(launch, reader->invocation, err) &&
           read_values(reader, launch, err);
}

bool launch_read(const char *path, LaunchReading reading, uint64_t seed, Invocation *invocation, Error *err) {
    SCOPED_JSON cJSON *launch = json_file_read(path, "schema", LAUNCH_SCHEMA, err);
    if (!launch)
        return false;
    protect_input(path);
    // "./" keeps a user's file from being taken for an embedded one of the same name.
    int folder_bytes = (int)(base_name(path) - path);
    SCOPED_FREE char *folder = folder_bytes ? xformat("%.*s", folder_bytes, path) : xstrdup("./");
    return read_launch(&(LaunchReader){invocation, folder, reading, seed}, launch, err) || FAIL_IN(err, "%s", path);
}

static bool match_arguments(const Invocation *invocation, const Signature *signature, Error *err) {
    if (invocation->argument_count != signature->parameter_count)
        return FAIL(err, "arguments: there are %zu, but %s takes %zu", invocation->argument_count, invocation->name,
                    signature->parameter_count);
    for (size_t i = 0; i < invocation->argument_count; i++) {
        const Value *argument = &invocation->arguments[i];
        const Parameter *parameter = &signature->parameters[i];
        if (argument->bytes.length != (size_t)parameter->bytes)
            return FAIL(err, "%s: has %zu bytes, but the kernel's parameter has %d", argument->name,
                        argument->bytes.length, parameter->bytes);
        if (parameter->aggregate)
            continue;
        bool wants_float = parameter->type[0] == 'f', wants_integer = strchr("us", parameter->type[0]);
        if (argument->is_float ? wants_integer : wants_float)
            return FAIL(err, "%s: the kernel takes %s here", argument->name,
                        wants_float ? parameter->type : "an integer or a pointer");
    }
    return true;
}

static bool match_constant(Value *constant, const Signatures *signatures, Error *err) {
    SCOPED(strings_free) Strings names = {0};
    for (size_t i = 0; i < signatures->constant_count; i++) {
        const ConstantSymbol *symbol = &signatures->constants[i];
        SCOPED_FREE char *plain = unmangled_name(symbol->name);
        strings_add(&names, "%s", plain);
        if (!equal(constant->name, plain) && !equal(constant->name, symbol->name))
            continue;
        if ((int64_t)constant->bytes.length > symbol->bytes)
            return FAIL(err, "constants.%s: has %zu bytes, but the variable has %lld", constant->name,
                        constant->bytes.length, (long long)symbol->bytes);
        free(constant->name);
        constant->name = xstrdup(symbol->name);
        return true;
    }
    SCOPED_FREE char *list = strings_join(&names, ", ");
    return FAIL(err, "constants.%s: the source has no such __constant__ variable; it has %s", constant->name,
                names.count ? list : "none");
}

static bool match_shape(const Invocation *invocation, const Variants *variants, const Signature *signature,
                        Error *err) {
    const int *required = signature->required_block, threads = invocation_block_threads(invocation);
    const Dim *block = &invocation->block;
    if (required[0] &&
        (required[0] != (int)block->x || MAX(required[1], 1) != (int)block->y || MAX(required[2], 1) != (int)block->z))
        return FAIL(err, "block: the kernel requires [%d, %d, %d]", required[0], MAX(required[1], 1),
                    MAX(required[2], 1));
    if (signature->max_threads && threads > signature->max_threads)
        return FAIL(err, "block: has %d threads, but the kernel's launch bounds allow %d", threads,
                    signature->max_threads);
    const Resources *resources = variant_resources(variants, &variants->items[0]);
    int room_bytes = variants->target->shared_per_block_bytes - resources->shared_bytes;
    if (invocation->dynamic_shared_bytes > room_bytes)
        return FAIL(err, "dynamic_shared_bytes: %s has room for %d", variants->target->arch, room_bytes);
    return target_resident_blocks(variants->target, threads, resources->registers, 0) > 0 ||
           FAIL(err, "block: %d threads of %d registers do not fit an SM; use a smaller block or __launch_bounds__",
                threads, resources->registers);
}

bool launch_match(Invocation *invocation, const Variants *variants, Error *err) {
    SCOPED(signatures_free) Signatures signatures = {0};
    if (!signatures_read(variants->items[0].binary.ptx, &signatures, err))
        return false;
    const Signature *signature = signature_named(&signatures, variants->kernel);
    if (!signature)
        return FAIL(err, "entry: %s is not a kernel", invocation->entry);
    for (size_t i = 0; i < invocation->constant_count; i++)
        if (!match_constant(&invocation->constants[i], &signatures, err))
            return false;
    return match_arguments(invocation, signature, err) && match_shape(invocation, variants, signature, err);
}
