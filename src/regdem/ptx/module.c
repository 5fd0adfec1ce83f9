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

static bool read_entry(PtxModule *module, const Token **cursor, Error *err) {
    const Token *at = *cursor;
    PtxEntry entry = {.start = at, .name = at + 1};
    if (at > module->tokens && token_is_any(at - 1, ".visible .weak .extern"))
        entry.start--;
    if (entry.name->kind != TOKEN_NAME)
        return REFUSE(err, at, "a kernel has no name");
    for (at += 2; !token_is_any(at, "{ ;"); at++) {
        if (at->kind == TOKEN_END)
            return REFUSE(err, entry.name, "the kernel %.*s has no body", TOKEN_TEXT(entry.name));
        if (at->kind == TOKEN_STRING && token_is(at + 1, ";")) // a .pragma
            at++;
    }
    if (token_is(at, "{")) {
        entry.open = at;
        if (!skip_group(&at, err))
            return false;
        entry.close = at - 1;
        *PUSH(module->entries, module->entry_count) = entry;
    }
    *cursor = at;
    return true;
}

static bool read_constants(PtxModule *module, const Token **at, Error *err) {
    for (PtxVariable variable = {0};; ++*at) {
        if (!variable_read(at, &variable, err))
            return false;
        *PUSH(module->constants, module->constant_count) = variable;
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
    if (token_is(*at, ".entry"))
        return read_entry(module, at, err);
    if (token_is(*at, ".const"))
        return read_constants(module, at, err);
    if (token_is(*at, ".target"))
        module->architecture = *at + 1;
    if (token_is_any(*at, "{ ("))
        return skip_group(at, err);
    if (token_is(*at, ".extern") && token_is(*at + 1, ".shared")) {
        PtxVariable array = {0};
        if (!variable_read(at, &array, err))
            return false;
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
    for (const Token *at = module->tokens; at->kind != TOKEN_END;)
        if (!read_next(module, &at, err))
            return false;
    return true;
}

void module_free(PtxModule *module) {
    free(module->tokens);
    free(module->entries);
    free(module->constants);
    *module = (PtxModule){0};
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
    for (const Token *at = module->tokens; at->kind != TOKEN_END; at++)
        if (at->kind == TOKEN_NAME && token_is_any(at, names))
            return true;
    return false;
}
