#include "regdem/ptx/mangling.h"

#include <ctype.h>
#include <dlfcn.h>

char *unmangled_name(const char *mangled) {
    if (!starts_with(mangled, "_Z"))
        return xstrdup(mangled);
    // _Z, then N if it is in a namespace, then each name after its length.
    bool nested = mangled[2] == 'N';
    Text name = {0};
    char *at = (char *)mangled + 2 + nested;
    while (isdigit((unsigned char)*at) && (nested || !name.length)) {
        size_t length = strtoul(at, &at, 10);
        length = strnlen(at, length);
        text_printf(&name, "%s%.*s", name.length ? "::" : "", (int)length, at);
        at += length;
    }
    return name.data ? text_take(&name) : xstrdup(mangled);
}

// By the C++ run-time library, which every CUDA program brings. Without that, it gives NULL.
static char *demangled(const char *mangled) {
    void *library = starts_with(mangled, "_Z") ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    void *address = library ? dlsym(library, "__cxa_demangle") : NULL;
    char *(*demangle)(const char *, char *, size_t *, int *);
    memcpy(&demangle, &address, sizeof demangle);
    return address ? demangle(mangled, NULL, NULL, &(int){0}) : NULL;
}

// The last `wanted` before `end` that no bracket encloses, or NULL.
static const char *last_outside(const char *text, const char *end, char wanted) {
    for (int depth = 0; end-- > text;) {
        if (!depth && *end == wanted)
            return end;
        depth += (strchr(")>]}", *end) != NULL) - (strchr("(<[{", *end) != NULL);
    }
    return NULL;
}

static const char *parameter_list(const char *declaration) {
    const char *end = declaration + strlen(declaration);
    const char *open = ends_with(declaration, ")") ? last_outside(declaration, end - 1, '(') : NULL;
    return open ? open : end;
}

char *instance_name(const char *mangled) {
    static const char anonymous[] = "(anonymous namespace)::";
    SCOPED_FREE char *declaration = demangled(mangled);
    if (!declaration)
        return unmangled_name(mangled);
    for (char *at; (at = strstr(declaration, anonymous));)
        memmove(at, at + strlen(anonymous), strlen(at + strlen(anonymous)) + 1);
    const char *end = parameter_list(declaration),
               *blank = last_outside(declaration, end, ' '); // after a result's type
    const char *start = blank ? blank + 1 : declaration;
    return xformat("%.*s", (int)(end - start), start);
}

char *own_name(const char *mangled) {
    SCOPED_FREE char *name = instance_name(mangled);
    name[strcspn(name, "<")] = '\0';
    return xstrdup(strrchr(name, ':') ? strrchr(name, ':') + 1 : name);
}

Strings parameter_types(const char *mangled) {
    SCOPED_FREE char *declaration = demangled(mangled);
    char *list = declaration ? (char *)parameter_list(declaration) : NULL;
    if (!list || !*list++)
        return (Strings){0};
    list[strlen(list) - 1] = '\0';
    for (char *comma = list + strlen(list); (comma = (char *)last_outside(list, comma, ','));)
        *comma = '\n';
    return strings_split(list, "\n");
}

// The next part of a mangled name that starts with `marker`, from the digits that give its length.
static const char *find_part(const char *text, const char *marker, size_t *bytes) {
    for (const char *at = text; (at = strstr(at, marker)); at++) {
        if (at - text < 3 || !isdigit((unsigned char)at[-1]) || !isdigit((unsigned char)at[-2]))
            continue;
        const char *start = at - (at[-3] == '1' && at[-2] < '3' && at[strlen(marker)] == '_' ? 3 : 2);
        size_t length = strtoul(start, NULL, 10);
        *bytes = (size_t)(at - start) + length;
        if (strnlen(at, length) == length)
            return start;
    }
    return NULL;
}

char *spelt_like(const char *text, const char *model) {
    static const char *const parts[][2] = {{"_GLOBAL__N_", "12_GLOBAL__N_1"}, {"_INTERNAL", "11_INTERNAL1_"}};
    char *spelt = xstrdup(text);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t wanted_bytes, bytes;
        const char *wanted = find_part(model, parts[i][0], &wanted_bytes), *from = spelt;
        Text out = {0};
        for (const char *at; (at = find_part(from, parts[i][0], &bytes)); from = at + bytes) {
            text_append_bytes(&out, from, (size_t)(at - from));
            text_append_bytes(&out, wanted ? wanted : parts[i][1], wanted ? wanted_bytes : strlen(parts[i][1]));
        }
        text_append(&out, from);
        free(spelt);
        spelt = text_take(&out);
    }
    return spelt;
}
