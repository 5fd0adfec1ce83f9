#include "workloads/common/launch/fields.h"

#include "base/host.h"
#include "base/protect.h"
#include "workloads/common/launch/contents.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

enum { MAX_STRUCT_DEPTH = 16, MAX_INLINE_BYTES = 1 << 16, MAX_BUFFERS = 4096 };

char *field_path(const LaunchReader *reader, const cJSON *item, const char *field, bool folder, Error *err) {
    const char *name = cJSON_GetStringValue(item);
    if (!name || !*name) {
        error_set(err, ERROR_FAILED, "%s: %s a path, in quotes", field, item ? "must be" : "missing; give");
        return NULL;
    }
    char *path = xformat("%s%s", *name == '/' ? "" : reader->folder, name);
    struct stat status;
    protect_input(path);
    if (stat(path, &status) != 0)
        error_set(err, ERROR_FAILED, "%s: %s: %s (paths start at the launch file's folder)", field, path,
                  strerror(errno));
    else if (folder ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode))
        error_set(err, ERROR_FAILED, "%s: %s is not a %s", field, path, folder ? "folder" : "plain file");
    else
        return path;
    free(path);
    return NULL;
}

static bool read_tolerance(const Elements *elements, const char *key, double *tolerance, Error *err) {
    const cJSON *item = json_get(elements->item, key);
    *tolerance = item ? cJSON_GetNumberValue(item) : 0;
    if (item && elements->type != TYPE_F32 && elements->type != TYPE_F64)
        return FAIL(err, "%s.%s: only f32 and f64 buffers take one", elements->field, key);
    return (isfinite(*tolerance) && *tolerance >= 0) ||
           FAIL(err, "%s.%s: must be a number, 0 or more", elements->field, key);
}

#define BUFFER_KEYS                                                                                                    \
    "name, buffer, count, value, values, range, file, relative_tolerance, absolute_tolerance, "                        \
    "scaled_tolerance, compare"

static bool read_buffer(LaunchReader *reader, const cJSON *item, const char *field, Value *value, Error *err) {
    Elements elements = {item, field};
    if (!elements_read(reader, &elements, true, err))
        return false;
    if (reader->invocation->buffer_count == MAX_BUFFERS)
        return FAIL(err, "%s: a launch has at most %d buffers", field, MAX_BUFFERS);
    const cJSON *compare = json_get(item, "compare");
    if (compare && !cJSON_IsBool(compare))
        return FAIL(err, "%s.compare: must be true or false", field);
    const char *name = *json_text(item, "name") ? json_text(item, "name") : field;
    Buffer *buffer = invocation_buffer(reader->invocation, value, name, elements.type, (size_t)elements.count, NULL);
    buffer->ignored = cJSON_IsFalse(compare);
    if (reader->reading == READ_DATA) {
        // The host also keeps what the kernel wrote.
        if (!host_require_bytes(2 * (double)buffer->bytes, "the buffer", ERROR_FAILED, err))
            return FAIL_IN(err, "%s.count", field);
        buffer->initial = elements.contents ? xmalloc(buffer->bytes) : NULL;
    }
    return read_tolerance(&elements, "relative_tolerance", &buffer->relative_tolerance, err) &&
           read_tolerance(&elements, "absolute_tolerance", &buffer->absolute_tolerance, err) &&
           read_tolerance(&elements, "scaled_tolerance", &buffer->scaled_tolerance, err) &&
           (!elements.contents || elements_fill(reader, &elements, buffer->initial, err));
}

static size_t find_memory(const Invocation *invocation, const char *name) {
    size_t index = 0;
    while (index < invocation->memory_count && !equal(invocation->buffers[index].name, name))
        index++;
    return index;
}

static bool read_pointer(const Invocation *invocation, const cJSON *item, const char *field, Value *value, Error *err) {
    size_t index = find_memory(invocation, json_text(item, "pointer"));
    SCOPED_FREE char *offset_field = xformat("%s.offset", field);
    int64_t offset = 0;
    if (!field_keys(item, field, "name, pointer, offset", err))
        return false;
    if (index == invocation->memory_count || invocation->buffers[index].variable)
        return FAIL(err, "%s.pointer: must be the name of a buffer in the list `memory`", field);
    if (json_get(item, "offset") && !field_integer(json_get(item, "offset"), offset_field, 0,
                                                   (int64_t)invocation->buffers[index].bytes, &offset, err))
        return false;
    *PUSH(value->pointers, value->pointer_count) = (struct Pointer){value->bytes.length, index};
    text_append_bytes(&value->bytes, &offset, sizeof offset);
    return true;
}

static bool append_zeros(Value *value, size_t bytes, const char *field, Error *err) {
    if (value->bytes.length + bytes > MAX_INLINE_BYTES)
        return FAIL(err, "%s: over %s cannot be passed by value; for a pointer, write buffer in place of type", field,
                    human_bytes(MAX_INLINE_BYTES).text);
    SCOPED_FREE char *zeros = xcalloc(bytes + 1, 1);
    text_append_bytes(&value->bytes, zeros, bytes);
    return true;
}

static bool read_inline(LaunchReader *reader, const cJSON *item, const char *field, Value *value, Error *err) {
    Elements elements = {item, field};
    if (!field_keys(item, field, "name, type, count, value, values, range, file", err) ||
        !elements_read(reader, &elements, false, err))
        return false;
    if (!elements.contents)
        return FAIL(err, "%s.value: missing; give value, values, range or file", field);
    size_t start = value->bytes.length;
    value->is_float = start == 0 && elements.count == 1 && elements.type >= TYPE_F32;
    return append_zeros(value, (size_t)elements.count * element_bytes(elements.type), field, err) &&
           elements_fill(reader, &elements, value->bytes.data + start, err);
}

// As C aligns it. What is malformed counts as 1 here, and is refused when it is read.
static int64_t alignment_of(const cJSON *item, int depth) {
    ElementType type;
    if (json_get(item, "buffer") || json_get(item, "pointer"))
        return sizeof(CUdeviceptr);
    if (element_named(json_text(item, "type"), &type))
        return (int64_t)element_bytes(type);
    int64_t alignment = MIN(MAX(json_integer(item, "align"), 1), 128);
    const cJSON *fields = depth < MAX_STRUCT_DEPTH ? json_get(item, "fields") : NULL, *member;
    cJSON_ArrayForEach (member, fields) {
        int64_t own = alignment_of(member, depth + 1);
        alignment = MAX(alignment, own);
    }
    return alignment;
}

static bool pad(Value *value, int64_t alignment, const char *field, Error *err) {
    int64_t length = (int64_t)value->bytes.length;
    return append_zeros(value, (size_t)(round_up(length, alignment) - length), field, err);
}

static bool read_value(LaunchReader *reader, const cJSON *item, const char *field, int depth, Value *value, Error *err);

static bool read_struct(LaunchReader *reader, const cJSON *item, const char *field, int depth, Value *value,
                        Error *err) {
    const cJSON *fields = json_get(item, "fields"), *align = json_get(item, "align");
    SCOPED_FREE char *align_field = xformat("%s.align", field);
    int64_t alignment = 1;
    if (!field_keys(item, field, "name, fields, align", err) ||
        (align && !field_integer(align, align_field, 1, 128, &alignment, err)))
        return false;
    if (alignment & (alignment - 1))
        return FAIL(err, "%s: must be a power of two", align_field);
    if (!cJSON_IsArray(fields) || !fields->child)
        return FAIL(err, "%s.fields: must be a list of the struct's members, in [ ]", field);
    if (depth == MAX_STRUCT_DEPTH)
        return FAIL(err, "%s.fields: structs are nested more than %d deep", field, MAX_STRUCT_DEPTH);
    size_t index = 0;
    for (const cJSON *member = fields->child; member; member = member->next) {
        SCOPED_FREE char *place = xformat("%s.fields[%zu]", field, index++);
        if (!read_value(reader, member, place, depth + 1, value, err))
            return false;
    }
    return pad(value, alignment_of(item, depth), field, err);
}

static bool read_value(LaunchReader *reader, const cJSON *item, const char *field, int depth, Value *value,
                       Error *err) {
    if (!pad(value, alignment_of(item, depth), field, err))
        return false;
    if (json_get(item, "name") && !cJSON_IsString(json_get(item, "name")))
        return FAIL(err, "%s.name: must be text, in quotes", field);
    if (json_get(item, "buffer"))
        return field_keys(item, field, BUFFER_KEYS, err) && read_buffer(reader, item, field, value, err);
    if (json_get(item, "pointer"))
        return read_pointer(reader->invocation, item, field, value, err);
    if (json_get(item, "type"))
        return read_inline(reader, item, field, value, err);
    if (json_get(item, "fields"))
        return read_struct(reader, item, field, depth, value, err);
    return FAIL(err,
                "%s: must be an object with type (a scalar), buffer (a pointer) or fields (a struct), such as "
                "{\"type\": \"i32\", \"value\": 7}",
                field);
}

bool field_value(LaunchReader *reader, const cJSON *item, const char *field, Value *value, Error *err) {
    return read_value(reader, item, field, 0, value, err);
}

static bool read_origin(const cJSON *item, const char *field, uint64_t lowest, Buffer *buffer, Error *err) {
    const cJSON *address = json_get(item, "address"), *pointers = json_get(item, "pointers");
    SCOPED_FREE char *address_field = xformat("%s.address", field);
    Number number = 0;
    if (address && !field_number(address, address_field, TYPE_U64, &number, err))
        return false;
    if (address && number < lowest)
        return FAIL(err, "%s: must lie above the buffers before it", address_field);
    if (pointers && !cJSON_IsBool(pointers))
        return FAIL(err, "%s.pointers: must be true or false", field);
    if (json_get(item, "variable") && (address || !*json_text(item, "variable")))
        return FAIL(err, "%s.variable: must be a __device__ variable's name in the PTX, with no address beside it",
                    field);
    buffer->address = (uint64_t)number;
    buffer->holds_pointers = cJSON_IsTrue(pointers);
    buffer->variable = json_get(item, "variable") ? xstrdup(json_text(item, "variable")) : NULL;
    return true;
}

bool field_memory(LaunchReader *reader, const cJSON *items, const char *field, Error *err) {
    Invocation *invocation = reader->invocation;
    if (items && !cJSON_IsArray(items))
        return FAIL(err, "%s: must be a list of buffers, in [ ]", field);
    uint64_t lowest = 1;
    const cJSON *item;
    cJSON_ArrayForEach (item, items) {
        SCOPED_FREE char *place = xformat("%s[%zu]", field, invocation->memory_count);
        if (!field_keys(item, place, BUFFER_KEYS ", address, pointers, variable", err))
            return false;
        if (!*json_text(item, "name") || find_memory(invocation, json_text(item, "name")) < invocation->memory_count)
            return FAIL(err, "%s.name: each buffer here needs a name of its own", place);
        Value unused = {0};
        bool ok = read_buffer(reader, item, place, &unused, err);
        text_free(&unused.bytes);
        free(unused.pointers);
        if (!ok || !read_origin(item, place, lowest, &invocation->buffers[invocation->memory_count], err))
            return false;
        const Buffer *buffer = &invocation->buffers[invocation->memory_count++];
        lowest = buffer->address ? buffer->address + buffer->bytes : lowest;
    }
    return true;
}
