// One launch as a launch file; docs/spill-launch.md gives the format.
#include "base/file.h"
#include "capture/library/library.h"
#include "regdem/ptx/mangling.h"

#include <inttypes.h>
#include <math.h>

enum { LAUNCH_SCHEMA = 1, POINTER_BYTES = 8 };

// The launch file's name for what a parameter of this C++ type points to, or "".
static const char *element_type(const char *type) {
    static const char *const names[][2] = {{"float", "f32"},          {"float2", "f32"},  {"float4", "f32"},
                                           {"double", "f64"},         {"double2", "f64"}, {"__half", "f16"},
                                           {"__nv_bfloat16", "bf16"}, {"int", "i32"},     {"long", "i64"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *rest = starts_with(type, names[i][0]) ? type + strlen(names[i][0]) : "";
        if (equal(rest, "*") || equal(rest, " const*"))
            return names[i][1];
    }
    return "";
}

static cJSON *pointer_value(Allocation *allocation, uint64_t word, const char *type) {
    allocation->type = !allocation->type || equal(allocation->type, type) ? type : "";
    cJSON *json = json_set_text(cJSON_CreateObject(), "pointer", allocation->name);
    return word == allocation->address ? json : json_set_integer(json, "offset", (int64_t)(word - allocation->address));
}

static cJSON *raw_values(const char *bytes, size_t count, size_t size) {
    cJSON *values = cJSON_CreateArray();
    for (size_t at = 0; at < count; at += size) {
        uint32_t number = 0;
        memcpy(&number, bytes + at, size);
        cJSON_AddItemToArray(values, cJSON_CreateNumber(number));
    }
    return json_set(json_set_text(cJSON_CreateObject(), "type", size == 4 ? "u32" : "u8"), "values", values);
}

// A struct or a variable, as its pointers and the plain words between them.
static bool add_fields(Reach *reach, const char *name, const char *bytes, size_t count, cJSON *value, Error *err) {
    cJSON *fields = cJSON_AddArrayToObject(value, "fields");
    size_t plain = 0, size = count % 4 ? 1 : 4;
    for (size_t at = 0; at < count && count % POINTER_BYTES == 0; at += POINTER_BYTES) {
        uint64_t word;
        Allocation *allocation;
        memcpy(&word, bytes + at, sizeof word);
        if (!reach_pointer(reach, word, name, &allocation, err))
            return false;
        if (!allocation)
            continue;
        if (at > plain)
            cJSON_AddItemToArray(fields, raw_values(bytes + plain, at - plain, size));
        cJSON_AddItemToArray(fields, pointer_value(allocation, word, ""));
        plain = at + POINTER_BYTES;
    }
    if (count > plain)
        cJSON_AddItemToArray(fields, raw_values(bytes + plain, count - plain, size));
    return true;
}

// cJSON would round, and JSON has no number for an infinity or a wide integer.
static cJSON *scalar_value(const Parameter *parameter, const char *bytes) {
    union {
        uint64_t word;
        float narrow;
        double wide;
    } number = {0};
    memcpy(&number, bytes, (size_t)parameter->bytes);
    bool real = parameter->type[0] == 'f' && parameter->bytes >= 4;
    double value = parameter->bytes == 4 ? number.narrow : number.wide;
    SCOPED_FREE char *type = xformat("%c%d", real ? 'f' : 'u', 8 * parameter->bytes);
    SCOPED_FREE char *text =
        real ? xformat("%.*g", parameter->bytes == 4 ? 9 : 17, value) : xformat("%" PRIu64, number.word);
    bool plain = real ? parameter->bytes == 4 && isnormal(value) : number.word <= UINT32_MAX;
    return json_set(json_set_text(cJSON_CreateObject(), "type", type), "value",
                    plain ? cJSON_CreateRaw(text) : cJSON_CreateString(text));
}

static bool add_argument(Reach *reach, const Parameter *parameter, const char *type, const char *bytes,
                         cJSON *arguments, Error *err) {
    SCOPED_FREE char *name = xformat("argument_%d", cJSON_GetArraySize(arguments));
    if (parameter->aggregate || parameter->bytes > POINTER_BYTES) {
        cJSON *value = cJSON_CreateObject();
        cJSON_AddItemToArray(arguments, value);
        return add_fields(reach, name, bytes, (size_t)parameter->bytes, value, err);
    }
    uint64_t word = 0;
    Allocation *allocation;
    if (parameter->bytes == POINTER_BYTES && parameter->type[0] != 'f')
        memcpy(&word, bytes, sizeof word);
    if (!reach_pointer(reach, word, name, &allocation, err))
        return false;
    if (word && !allocation && parameter->pointer)
        return FAIL(err, "%s points outside every allocation of the GPU's", name);
    cJSON_AddItemToArray(arguments, allocation ? pointer_value(allocation, word, element_type(type))
                                               : scalar_value(parameter, bytes));
    return true;
}

// A launch has a pointer to each argument, or else all of them in one buffer.
static const char *packed_arguments(void **extra) {
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) // NOLINT(performance-no-int-to-ptr): the driver's own constant
            return extra[1];
    return NULL;
}

static bool add_arguments(Reach *reach, const SeenLaunch *launch, const Signature *signature, cJSON *arguments,
                          Error *err) {
    SCOPED(strings_free) Strings types = parameter_types(launch->entry);
    const char *packed = packed_arguments(launch->extra);
    int64_t offset = 0;
    for (size_t i = 0; i < signature->parameter_count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        offset = round_up(offset, MAX(parameter->alignment, 1));
        if (!launch->arguments && !packed)
            return FAIL(err, "it was launched with no arguments");
        if (!add_argument(reach, parameter, types.count == signature->parameter_count ? types.items[i] : "",
                          launch->arguments ? launch->arguments[i] : packed + offset, arguments, err))
            return false;
        offset += parameter->bytes;
    }
    return true;
}

static bool add_variables(Reach *reach, CUfunction function, const KernelCode *code, cJSON *constants, Error *err) {
    CUmodule module;
    if (code->signatures.variable_count && !CU(err, cuFuncGetModule, &module, function))
        return false;
    for (size_t i = 0; i < code->signatures.variable_count; i++) {
        const ConstantSymbol *symbol = &code->signatures.constants[i];
        CUdeviceptr address;
        size_t bytes;
        // The compiler's own, such as printf's strings, never change, and ptxas drops those that nothing uses.
        if (!symbol->used || *symbol->name == '$' ||
            DRIVER(cuModuleGetGlobal)(&address, &bytes, module, symbol->name) != CUDA_SUCCESS || !bytes)
            continue;
        SCOPED_FREE char *contents = i < code->signatures.constant_count ? xmalloc(bytes) : NULL;
        if (contents ? !reach_download(reach, contents, address, bytes, err) ||
                           !add_fields(reach, symbol->name, contents, bytes,
                                       cJSON_AddObjectToObject(constants, symbol->name), err)
                     : !reach_variable(reach, symbol->name, address, bytes, err))
            return false;
    }
    return true;
}

static cJSON *triple(const unsigned sizes[3]) {
    return cJSON_CreateIntArray((int[]){(int)sizes[0], (int)sizes[1], (int)sizes[2]}, 3);
}

static cJSON *describe(const SeenLaunch *launch, CUfunction function, const KernelCode *code, const char *source) {
    int registers = 0, local_bytes = 0;
    DRIVER(cuFuncGetAttribute)(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    DRIVER(cuFuncGetAttribute)(&local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
    cJSON *json = json_set_text(json_set_integer(cJSON_CreateObject(), "schema", LAUNCH_SCHEMA), "name", "");
    json_set_text(json_set_text(json, "source", source), "entry", launch->entry);
    if (code->ptxas_options.count)
        json_set(
            json, "ptxas_options",
            cJSON_CreateStringArray((const char *const *)code->ptxas_options.items, (int)code->ptxas_options.count));
    json_set(json_set(json, "grid", triple(launch->grid)), "block", triple(launch->block));
    json_set_flag(json_set_integer(json, "dynamic_shared_bytes", launch->shared_bytes), "keep_launch", true);
    json_set_integer(json_set_integer(cJSON_AddObjectToObject(json, "program"), "registers", registers), "local_bytes",
                     local_bytes);
    return json;
}

bool launch_save(const cJSON *settings, const SeenLaunch *launch, CUfunction function, const KernelCode *code,
                 const char *stem, Error *err) {
    SCOPED(reach_free) Reach reach = {settings, launch->stream, code};
    SCOPED_FREE char *source = xformat("%s.ptx", stem);
    SCOPED_JSON cJSON *json = describe(launch, function, code, source);
    cJSON *memory;
    if (!add_arguments(&reach, launch, code->signature, cJSON_AddArrayToObject(json, "arguments"), err) ||
        !add_variables(&reach, function, code, cJSON_AddObjectToObject(json, "constants"), err) ||
        !(memory = reach_save(&reach, err)))
        return false;
    SCOPED_FREE char *text = cJSON_PrintUnformatted(json_set(json, "memory", memory));
    SCOPED_FREE char *source_path = xformat("%s/%s", json_text(settings, "folder"), source);
    SCOPED_FREE char *path = xformat("%s/%s.launch", json_text(settings, "folder"), stem);
    return file_replace(source_path, code->ptx, strlen(code->ptx), err) && file_replace(path, text, strlen(text), err);
}
