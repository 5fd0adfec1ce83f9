#include "regdem/ptx/module.h"

#include <stdio.h>

static void read_qualifiers(const Token **cursor, PtxVariable *variable, int64_t *lanes) {
    const Token *at = *cursor;
    for (int64_t alignment; at->kind == TOKEN_DIRECTIVE; at++) {
        if (token_is(at, ".align") && token_integer(at + 1, &alignment)) {
            at++;
            if (!variable->pointer) // after .ptr it is that of the memory pointed at
                variable->alignment = alignment;
        } else if (token_is_any(at, ".v2 .v4 .v8")) {
            *lanes = at->text[2] - '0';
        } else if (token_type_bytes(at)) {
            variable->type = at;
        } else if (token_is(at, ".ptr")) {
            variable->pointer = true;
        } else if (token_is(at + 1, "(") && token_skip_group(at + 1)) { // .attribute(…)
            at = token_skip_group(at + 1) - 1;
        }
    }
    *cursor = at;
}

bool variable_read(const Token **cursor, PtxVariable *variable, Error *err) {
    const Token *at = *cursor;
    int64_t lanes = 1;
    read_qualifiers(&at, variable, &lanes);
    if (at->kind != TOKEN_NAME)
        return REFUSE(err, at, "a declaration has no name");
    variable->name = at++;
    variable->bytes = lanes * (variable->type ? token_type_bytes(variable->type) : 8);
    variable->alignment = variable->alignment ? variable->alignment : variable->bytes;
    variable->aggregate = lanes > 1 || token_is(at, "[");
    while (token_is(at, "[")) {
        int64_t length = 0;
        at += 1 + token_integer(at + 1, &length);
        if (!token_is(at, "]") || __builtin_mul_overflow(variable->bytes, length, &variable->bytes))
            return REFUSE(err, at, "the size of %.*s is not understood", TOKEN_TEXT(variable->name));
        at++;
    }
    *cursor = at;
    return true;
}

static bool skip_group(const Token **at, Error *err) {
    const Token *end = token_skip_group(*at);
    if (!end)
        return REFUSE(err, *at, "this %.*s is never closed", TOKEN_TEXT(*at));
    *at = end;
    return true;
}

static bool read_function(PtxModule *module, const Token **cursor, Error *err) {
    const Token *at = *cursor;
    bool is_kernel = token_is(at, ".entry");
    PtxFunction function = {.start = at, .name = at + 1};
    if (at > module->tokens && token_is_any(at - 1, ".visible .weak .extern"))
        function.start--;
    while (!is_kernel && (function.name->kind == TOKEN_DIRECTIVE || token_is(function.name, "("))) // its result
        if (!token_is(function.name, "("))
            function.name++;
        else if (!skip_group(&function.name, err))
            return false;
    if (function.name->kind != TOKEN_NAME)
        return REFUSE(err, at, "a %s has no name", is_kernel ? "kernel" : "function");
    for (at = function.name + 1; !token_is_any(at, "{ ;"); at++) {
        if (at->kind == TOKEN_END)
            return REFUSE(err, function.name, "the %s %.*s has no body", is_kernel ? "kernel" : "function",
                          TOKEN_TEXT(function.name));
        if (at->kind == TOKEN_STRING && token_is(at + 1, ";")) // a .pragma
            at++;
    }
    if (token_is(at, "{")) {
        function.open = at;
        if (!skip_group(&at, err))
            return false;
        function.close = at - 1;
        if (is_kernel)
            *PUSH(module->entries, module->entry_count) = function;
        else
            *PUSH(module->functions, module->function_count) = function;
    }
    *cursor = at;
    return true;
}

static bool read_variables(const Token **at, PtxVariable **list, size_t *count, Error *err) {
    for (PtxVariable variable = {0};; ++*at) {
        if (!variable_read(at, &variable, err))
            return false;
        *PUSH(*list, *count) = variable;
        while ((*at)->kind != TOKEN_END && !token_is_any(*at, ", ;")) { // its initial value
            if (!token_is_any(*at, "{ ("))
                ++*at;
            else if (!skip_group(at, err))
                return false;
        }
        if (!token_is(*at, ","))
            return true;
    }
}

static bool read_next(PtxModule *module, const Token **at, Error *err) {
    if (token_is_any(*at, ".entry .func"))
        return read_function(module, at, err);
    if (token_is(*at, ".const"))
        return read_variables(at, &module->constants, &module->constant_count, err);
    if (token_is(*at, ".global"))
        return read_variables(at, &module->globals, &module->global_count, err);
    if (token_is(*at, ".version") && (*at)[1].kind == TOKEN_NUMBER)
        module->version = *at + 1;
    if (token_is(*at, ".target") && (*at)[1].kind == TOKEN_NAME)
        module->architecture = *at + 1;
    if (token_is_any(*at, "{ ("))
        return skip_group(at, err);
    if (token_is(*at, ".extern") && token_is(*at + 1, ".shared")) {
        PtxVariable array = {0};
        const Token *start = *at;
        if (!variable_read(at, &array, err))
            return false;
        if (starts_with(array.name->text, SLOTS_PREFIX) && token_is(*at, ";") &&
            token_is_any(*at + 1, ".visible .weak .entry"))
            module->slots = start;
        module->dynamic_alignment = MAX(module->dynamic_alignment, array.alignment);
        return true;
    }
    ++*at;
    return true;
}

bool module_read(const char *ptx, PtxModule *module, Error *err) {
    module->text = ptx;
    if (!tokens_read(ptx, &module->tokens, err))
        return false;
    for (module->end = module->tokens; module->end->kind != TOKEN_END;)
        if (!read_next(module, &module->end, err))
            return false;
    return true;
}

void module_free(PtxModule *module) {
    free(module->tokens);
    free(module->entries);
    free(module->functions);
    free(module->constants);
    free(module->globals);
    *module = (PtxModule){0};
}

const PtxFunction *function_named(const PtxFunction *functions, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (token_is(functions[i].name, name))
            return &functions[i];
    return NULL;
}

const PtxFunction *module_kernel_named(const PtxModule *module, const char *name, Error *err) {
    const PtxFunction *kernel = function_named(module->entries, module->entry_count, name);
    if (!kernel)
        error_set(err, ERROR_FAILED, "the PTX has no kernel %s", name);
    return kernel;
}

int module_version(const PtxModule *module) {
    return module->version ? (int)(10 * MIN(strtod(module->version->text, NULL), 1e6) + 0.5) : 0;
}

ShortText module_architecture(const PtxModule *module, const char *arch) {
    ShortText name;
    for (const char *suffix = "af"; module->architecture && *suffix; suffix++) {
        snprintf(name.text, sizeof name.text, "%s%c", arch, *suffix);
        if (token_is(module->architecture, name.text))
            return name;
    }
    snprintf(name.text, sizeof name.text, "%s", arch);
    return name;
}

bool module_mentions(const PtxModule *module, const char *names) {
    return tokens_mention(module->tokens, module->end, names);
}
