#include "regdem/ptx/splice.h"

#include "base/names.h"
#include "regdem/ptx/mangling.h"

#include <ctype.h>

// Debugging information refers to the labels of every function.
static bool has_debug_info(const PtxModule *module) {
    for (const Token *at = module->tokens; at->kind != TOKEN_END; at++)
        if (token_is(at, ".debug_info"))
            return true;
    return false;
}

static void add_names(const Token *at, const Token *end, Names *names) {
    for (; at < end && at->kind != TOKEN_END; at++) {
        SCOPED_FREE char *name = at->kind == TOKEN_NAME && *at->text != '%' ? token_copy(at) : NULL;
        if (name && !token_is(at - 1, ".entry"))
            names_add(names, name);
    }
}

static bool is_named(const Names *names, const Token *token) {
    SCOPED_FREE char *name = token_copy(token);
    return names_find(names, name) >= 0;
}

char *module_with_only(const PtxModule *module, const PtxFunction *kernel) {
    if (module->entry_count == 1 || has_debug_info(module))
        return xstrdup(module->text);
    SCOPED(names_free) Names mentioned = {0};
    add_names(module->tokens + 1, module->end, &mentioned);
    Text out = {0};
    const char *from = module->text;
    for (const PtxFunction *entry = module->entries; entry < module->entries + module->entry_count; entry++) {
        if (entry == kernel || is_named(&mentioned, entry->name))
            continue;
        text_append_bytes(&out, from, (size_t)(entry->start->text - from));
        from = entry->close->text + 1;
    }
    text_append(&out, from);
    return text_take(&out);
}

// Past the directive at `at` if it only serves a debugger or a profiler, or else `at`.
static const Token *skip_line_information(const Token *at) {
    if (token_is(at, ".section") && starts_with(at[1].text, ".debug_") && token_is(at + 2, "{"))
        return token_skip_group(at + 2);
    return token_is(at, ".loc") ? token_skip_location(at) : at;
}

static bool has_prefix(const Token *token, const char *prefix) {
    return starts_with(token->text, prefix);
}

static void hash_function(const PtxFunction *function, Hash *hash) {
    SCOPED(names_free) Names numbered = {0};
    for (const Token *at = function->name, *next; at < function->close; at = next) {
        if ((next = skip_line_information(at)) > at)
            continue;
        next = at + 1;
        SCOPED_FREE char *word = token_copy(at), *plain = strstr(word, "_") ? spelt_like(word, "") : xstrdup(word);
        if (has_prefix(at, "$L__tmp") || has_prefix(at, "$L__func_"))
            next += token_is(next, ":");
        else if (has_prefix(at, "$L__") || has_prefix(at, "__local_depot") || has_prefix(at, "prototype_"))
            hash_bytes(hash, &(uint64_t){names_add(&numbered, word)}, sizeof(uint64_t));
        else
            hash_string(hash, plain);
    }
}

Hash kernel_fingerprint(const PtxModule *module, const PtxFunction *kernel) {
    Hash hash = {0};
    SCOPED(names_free) Names mentioned = {0};
    hash_function(kernel, &hash);
    add_names(kernel->open, kernel->close, &mentioned);
    for (size_t i = 0; i < mentioned.list.count && module->function_count; i++) {
        const PtxFunction *callee = function_named(module->functions, module->function_count, mentioned.list.items[i]);
        if (!callee)
            continue;
        hash_function(callee, &hash);
        add_names(callee->open, callee->close, &mentioned);
    }
    return hash;
}

// Appends the text from `first` up to `end`.
static void append_tokens(Text *out, const Token *first, const Token *end, bool with_lines) {
    const char *from = first->text;
    for (const Token *at = first, *next; !with_lines && at < end; at = MAX(next, at + 1)) {
        if ((next = skip_line_information(at)) == at)
            continue;
        text_append_bytes(out, from, (size_t)(at->text - from));
        from = next->text;
    }
    text_append_bytes(out, from, (size_t)(end->text - from));
}

char *ptx_splice(const char *ptx, const char *tuned, const char *name, Error *err) {
    SCOPED(module_free) PtxModule module = {0}, donor = {0};
    const PtxFunction *old, *new;
    if (!module_read(ptx, &module, err) || !module_read(tuned, &donor, err) ||
        !(old = module_kernel_named(&module, name, err)) || !(new = module_kernel_named(&donor, name, err)))
        return NULL;
    if (!module.version || !donor.version || !donor.architecture || module.architecture != module.version + 2) {
        error_set(err, ERROR_FAILED, "the PTX does not start with its .version and .target");
        return NULL;
    }
    bool with_lines = !has_debug_info(&module);
    Text out = {0};
    const Token *version = module_version(&donor) > module_version(&module) ? donor.version : module.version;
    const Token *target = donor.architecture->length > module.architecture->length &&
                                  isalpha((unsigned char)donor.architecture->text[donor.architecture->length - 1])
                              ? donor.architecture
                              : module.architecture;
    text_printf(&out, "%.*s%.*s\n.target %.*s\n", (int)(module.version->text - ptx), ptx, TOKEN_TEXT(version),
                TOKEN_TEXT(target));
    append_tokens(&out, module.architecture + 1, old->start, with_lines);
    if (donor.slots)
        append_tokens(&out, donor.slots, new->start, true);
    append_tokens(&out, new->start, new->close, false);
    append_tokens(&out, old->close, module.end, with_lines);
    return text_take(&out);
}
