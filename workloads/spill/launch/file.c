#include "workloads/spill/launch/file.h"

#include "base/protect.h"
#include "data/filenames.h"
#include "regdem/ptx/mangling.h"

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

// A list of words, or one string as a shell would split it.
static bool read_words(const cJSON *launch, const char *key, Strings *words, Error *err) {
    const cJSON *items = json_get(launch, key), *item;
    if (cJSON_IsString(items))
        return shell_words(items->valuestring, words, err) || FAIL_IN(err, "%s", key);
    bool strings = !items || cJSON_IsArray(items);
    cJSON_ArrayForEach (item, items)
        if (strings &= cJSON_IsString(item))
            strings_add(words, "%s", item->valuestring);
    return strings || FAIL(err, "%s: must be a list of strings, such as [\"-O3\"]", key);
}

static bool read_compiling(const LaunchReader *reader, const cJSON *launch, Error *err) {
    static const char *const keys[] = {"ptxas_options", "nvcc_flags", "nvcc_folder", "compile_commands"};
    Invocation *invocation = reader->invocation;
    bool ptx = ends_with(invocation->file, ".ptx");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_get(launch, keys[i]) && ptx != (i == 0))
            return FAIL(err, "%s: %s", keys[i], ptx ? "has no effect on PTX" : "is for PTX; put -Xptxas in nvcc_flags");
    const cJSON *folder = json_get(launch, "nvcc_folder"), *database = json_get(launch, "compile_commands");
    invocation->nvcc_folder = folder ? field_path(reader, folder, "nvcc_folder", true, err) : xstrdup(reader->folder);
    return invocation->nvcc_folder &&
           (!database ||
            (invocation->compile_commands = field_path(reader, database, "compile_commands", false, err))) &&
           read_words(launch, "nvcc_flags", &invocation->nvcc_flags, err) &&
           read_words(launch, "ptxas_options", &invocation->ptxas_options, err);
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
    if (json_get(launch, "name") && !*json_text(launch, "name"))
        return FAIL(err, "name: must be text, in quotes");
    invocation->name = json_get(launch, "name") ? xstrdup(json_text(launch, "name")) : unmangled_name(entry);
    return read_compiling(reader, launch, err) && read_list(reader, launch, "includes", &invocation->includes, err) &&
           read_list(reader, launch, "defines", &invocation->defines, err);
}

static bool read_values(LaunchReader *reader, const cJSON *launch, Error *err) {
    const cJSON *arguments = json_get(launch, "arguments"), *constants = json_get(launch, "constants"), *item;
    if (!field_memory(reader, json_get(launch, "memory"), "memory", err))
        return false;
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

static bool read_program(const cJSON *launch, Invocation *invocation, Error *err) {
    const cJSON *program = json_get(launch, "program"), *keep = json_get(launch, "keep_launch");
    int64_t registers = 0, local_bytes = 0;
    if (keep && !cJSON_IsBool(keep))
        return FAIL(err, "keep_launch: must be true or false");
    if (program &&
        !(field_keys(program, "program", "registers, local_bytes", err) &&
          field_integer(json_get(program, "registers"), "program.registers", 0, MAX_REGISTERS, &registers, err) &&
          field_integer(json_get(program, "local_bytes"), "program.local_bytes", 0, INT32_MAX, &local_bytes, err)))
        return false;
    invocation->keep_launch = cJSON_IsTrue(keep);
    invocation->program_registers = (int)registers;
    invocation->program_local_bytes = (int)local_bytes;
    return true;
}

static bool read_launch(LaunchReader *reader, const cJSON *launch, Error *err) {
    return field_keys(launch, "",
                      "schema, name, source, entry, includes, defines, nvcc_flags, nvcc_folder, compile_commands, "
                      "ptxas_options, grid, block, dynamic_shared_bytes, keep_launch, program, memory, constants, "
                      "arguments, comment",
                      err) &&
           read_source(reader, launch, err) && read_shape(launch, reader->invocation, err) &&
           read_program(launch, reader->invocation, err) && read_values(reader, launch, err);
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

static bool match_variable(const Buffer *buffer, const Signatures *signatures, Error *err) {
    for (size_t i = signatures->constant_count; i < signatures->variable_count; i++)
        if (equal(signatures->constants[i].name, buffer->variable) &&
            signatures->constants[i].bytes == (int64_t)buffer->bytes)
            return true;
    return FAIL(err, "memory: the PTX has no __device__ variable %s of %zu bytes", buffer->variable, buffer->bytes);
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
    return invocation->dynamic_shared_bytes <= room_bytes ||
           FAIL(err, "dynamic_shared_bytes: %s has room for %d", variants->target->arch, room_bytes);
}

bool launch_match(Invocation *invocation, const Variants *variants, Error *err) {
    const Signature *signature = variants->source.signature;
    for (size_t i = 0; i < invocation->constant_count; i++)
        if (!match_constant(&invocation->constants[i], &variants->source.signatures, err))
            return false;
    for (size_t i = 0; i < invocation->memory_count; i++)
        if (invocation->buffers[i].variable &&
            !match_variable(&invocation->buffers[i], &variants->source.signatures, err))
            return false;
    return match_arguments(invocation, signature, err) && match_shape(invocation, variants, signature, err);
}
