// The PTX gives each parameter's size and little more. Names and the types behind pointers come from the kernel's
// declaration where the source spells it plainly. They are guesses for the user to correct, as are all the values.
#include "workloads/spill/launch/skeleton.h"

#include "base/file.h"
#include "data/filenames.h"
#include "regdem/ptx/mangling.h"
#include "workloads/spill/launch/declarations.h"
#include "workloads/spill/launch/file.h"

#include <errno.h>
#include <unistd.h>

enum { GUESSED_THREADS = 1 << 20, GUESSED_BLOCK = 256 };

static void append_string(Text *text, const char *string) {
    SCOPED_JSON cJSON *item = cJSON_CreateString(string);
    SCOPED_FREE char *json = cJSON_PrintUnformatted(item);
    text_append(text, json);
}

static void append_buffer(Text *text, const Declaration *declaration) {
    text_printf(text, "\"buffer\": \"%s\", \"count\": %d, \"range\": [0, 1]}", element_name(declaration->type),
                GUESSED_THREADS * declaration->lanes);
}

// A lone integer is most often a size.
static void append_scalars(Text *text, ElementType type, size_t count) {
    text_printf(text, "\"type\": \"%s\", ", element_name(type));
    if (count > 1)
        text_printf(text, "\"count\": %zu, ", count);
    text_printf(text, "\"value\": %d}", count == 1 && !element_is_float(type) && element_bytes(type) >= 4 ? 1024 : 1);
}

static void append_name(Text *text, const char *indent, const char *name) {
    text_printf(text, "%s{\"name\": ", indent);
    append_string(text, name);
    text_append(text, ", ");
}

// Writes the members only if they are all plain, and lie as the parameter's size says.
static bool append_members(Text *text, const Parameter *parameter, const Strings *members, const char *source) {
    SCOPED(text_free) Text fields = {0};
    int64_t offset = 0;
    for (size_t i = 0; i < members->count; i++) {
        Declaration member = declaration_resolve(members->items[i], source);
        int64_t bytes = member.pointer ? (int64_t)sizeof(CUdeviceptr) : (int64_t)element_bytes(member.type);
        int count = member.pointer ? 1 : member.extent * member.lanes;
        bool padded = !member.pointer && member.lanes % 2 == 0 && offset % (bytes * member.lanes);
        if (!(member.pointer ? member.extent == 1 : member.known && count) || padded)
            return false;
        offset = round_up(offset, bytes) + count * bytes;
        append_name(&fields, i ? ",\n      " : "\n      ", member.name);
        if (member.pointer)
            append_buffer(&fields, &member);
        else
            append_scalars(&fields, member.type, (size_t)count);
    }
    if (!offset || round_up(offset, MAX(parameter->alignment, 1)) != parameter->bytes)
        return false;
    text_printf(text, "\"align\": %d, \"fields\": [%s\n    ]}", MAX(parameter->alignment, 1), fields.data);
    return true;
}

// Where the declaration does not say, the PTX does: a float of that size, an integer, or a struct's raw words.
static ElementType type_by_value(const Parameter *parameter, const Declaration *declaration) {
    if (declaration->known && element_bytes(declaration->type) * (size_t)declaration->lanes == (size_t)parameter->bytes)
        return declaration->type;
    int bytes = parameter->aggregate ? MIN(parameter->alignment, 4) : parameter->bytes;
    if (parameter->type[0] == 'f')
        return bytes == 8 ? TYPE_F64 : bytes == 4 ? TYPE_F32 : TYPE_F16;
    return bytes == 8 ? TYPE_I64 : bytes == 4 ? TYPE_I32 : bytes == 2 ? TYPE_I16 : TYPE_U8;
}

static void append_argument(Text *text, const Parameter *parameter, const Declaration *declaration,
                            const char *source) {
    const char *numbered = strstr(parameter->name, "_param_"); // after the kernel's mangled name
    append_name(text, "    ", *declaration->name ? declaration->name : numbered ? numbered + 1 : parameter->name);
    SCOPED(strings_free) Strings members = declared_members(source, declaration->type_name);
    ElementType type = type_by_value(parameter, declaration);
    bool pointer = parameter->pointer || declaration->pointer || declaration->extent != 1;
    if (pointer && !parameter->aggregate && parameter->bytes == sizeof(CUdeviceptr))
        append_buffer(text, declaration);
    else if (!parameter->aggregate || !append_members(text, parameter, &members, source))
        append_scalars(text, type, (size_t)parameter->bytes / element_bytes(type));
}

// A path as the launch file needs it: from its own folder where the file lies below that, or else whole.
static void append_path(Text *text, const char *path, const char *launch_path) {
    SCOPED_FREE char *folder = xformat("%.*s.", (int)(base_name(launch_path) - launch_path), launch_path);
    SCOPED_FREE char *from = realpath(folder, NULL), *to = realpath(path, NULL);
    if (from && to && starts_with(to, from) && strchr("/", to[strlen(from)]))
        append_string(text, to[strlen(from)] ? to + strlen(from) + 1 : ".");
    else
        append_string(text, to ? to : path);
}

static void append_list(Text *text, const char *key, const Strings *list, const char *launch_path) {
    text_printf(text, "  \"%s\": [", key);
    for (size_t i = 0; i < list->count; i++) {
        text_append(text, i ? ", " : "");
        if (launch_path)
            append_path(text, list->items[i], launch_path);
        else
            append_string(text, list->items[i]);
    }
    text_append(text, "],\n");
}

static void append_path_field(Text *text, const char *key, const char *path, const char *launch_path) {
    text_printf(text, "  \"%s\": ", key);
    append_path(text, path, launch_path);
    text_append(text, ",\n");
}

static void append_source(Text *text, const Invocation *invocation, const char *entry, const char *path) {
    append_path_field(text, "source", invocation->file, path);
    text_append(text, "  \"entry\": ");
    append_string(text, entry);
    text_append(text, ",\n");
    append_list(text, "includes", &invocation->includes, path);
    append_list(text, "defines", &invocation->defines, NULL);
    if (invocation->compile_commands)
        append_path_field(text, "compile_commands", invocation->compile_commands, path);
    if (invocation->nvcc_flags.count) {
        append_list(text, "nvcc_flags", &invocation->nvcc_flags, NULL);
        append_path_field(text, "nvcc_folder", ".", path);
    }
}

static void append_shape(Text *text, const Signature *signature) {
    const int *required = signature->required_block;
    int x = required[0] ? required[0] : signature->max_threads ? signature->max_threads : GUESSED_BLOCK;
    int y = MAX(required[1], 1), z = MAX(required[2], 1);
    text_printf(text, "  \"grid\": [%d, 1, 1],\n  \"block\": [%d, %d, %d],\n  \"dynamic_shared_bytes\": %d,\n",
                MAX(GUESSED_THREADS / x / y / z, 1), x, y, z, signature->uses_dynamic_shared ? 4 * x * y * z : 0);
}

// A variable with an initialiser keeps it.
static void append_constants(Text *text, const Signatures *signatures, const char *ptx) {
    size_t written = 0;
    text_append(text, "  \"constants\": {");
    for (size_t i = 0; i < signatures->constant_count; i++) {
        const ConstantSymbol *symbol = &signatures->constants[i];
        bool initialised = false;
        for (const char *at = ptx; (at = strstr(at, ".const ")); at++) {
            SCOPED_FREE char *head = xformat("%.*s", (int)strcspn(at, "=;"), at);
            SCOPED(strings_free) Strings words = strings_split(head, " \t[");
            initialised |= at[strlen(head)] == '=' && strings_contain(&words, symbol->name);
        }
        if (initialised)
            continue;
        SCOPED_FREE char *name = unmangled_name(symbol->name);
        bool words = symbol->bytes % 4 == 0;
        text_append(text, written++ ? ",\n    " : "\n    ");
        append_string(text, name);
        text_printf(text, ": {\"type\": \"%s\", \"count\": %lld, \"range\": [0, 1]}", words ? "f32" : "u8",
                    (long long)symbol->bytes / (words ? 4 : 1));
    }
    text_append(text, written ? "\n  },\n" : "},\n");
}

// The declaration has the name. A mangled name has the type, with templates and typedefs worked out.
static Declaration describe_parameter(const char *declared, const char *type, const char *source) {
    Declaration declaration = declaration_resolve(declared, source);
    if (!type)
        return declaration;
    SCOPED_FREE char *named = xformat("%s x", type);
    Declaration typed = declaration_read(named);
    memcpy(typed.name, declaration.name, sizeof typed.name);
    return typed.known || !declaration.known ? typed : declaration;
}

static void append_arguments(Text *text, const KernelSource *source) {
    const Signature *signature = source->signature;
    const char *code = text_string(&source->text);
    SCOPED_FREE char *name = own_name(signature->name);
    SCOPED(strings_free) Strings declared = declared_parameters(code, name, signature->parameter_count);
    SCOPED(strings_free) Strings types = parameter_types(signature->name);
    text_append(text, "  \"arguments\": [");
    for (size_t i = 0; i < signature->parameter_count; i++) {
        Declaration declaration =
            describe_parameter(declared.count ? declared.items[i] : "",
                               types.count == signature->parameter_count ? types.items[i] : NULL, code);
        text_append(text, i ? ",\n" : "\n");
        append_argument(text, &signature->parameters[i], &declaration, code);
    }
    text_append(text, "\n  ]\n");
}

// The name in C++, where that finds the kernel again.
static char *entry_name(const KernelSource *source) {
    if (source->invocation->entry)
        return xstrdup(source->invocation->entry);
    SCOPED_FREE char *name = instance_name(source->kernel);
    return xstrdup(find_entry(&source->signatures, name, "", &(Error){0}) ? name : source->kernel);
}

bool skeleton_write(const Invocation *invocation, const Target *target, const char *arch, const char *path,
                    cJSON *metrics, Error *err) {
    SCOPED(binary_free) Binary binary = {0};
    SCOPED(source_free) KernelSource source = {0};
    if (!source_build(&source, invocation, target, arch, &binary, err)) {
        SCOPED_FREE char *message = xstrdup(err->message);
        return starts_with(message, "entry: ") && FAIL(err, "--%s", message); // here the entry is a flag
    }
    SCOPED_FREE char *entry = entry_name(&source);
    SCOPED(text_free) Text text = {0};
    text_printf(&text, "{\n  \"schema\": %d,\n", LAUNCH_SCHEMA);
    text_append(
        &text,
        "  \"comment\": \"Sizes and values are guesses. Set them as your program does, or let gpuchar capture.\",\n");
    append_source(&text, invocation, entry, path);
    append_shape(&text, source.signature);
    append_constants(&text, &source.signatures, source.ptx);
    append_arguments(&text, &source);
    text_append(&text, "}\n");
    json_set_text(json_set_text(metrics, "entry", entry), "written", path);
    return access(path, F_OK) != 0 ? file_replace(path, text.data, text.length, err)
                                   : FAIL(err, "%s: %s", path, strerror(EEXIST));
}
