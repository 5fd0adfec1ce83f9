#include "microbench/catalog.h"

#include "compile/embedded.h"

#include <ctype.h>
#include <stdio.h>

const char *const chain_names[CHAIN_KINDS] = {"plain", "crossed", "guarded"};

enum {
    MAX_FORMS = 4096,
    MAX_GROUPS = 9,
    MAX_ROW_BYTES = 16384,
    MAX_VECTOR = 128,
    DEFAULT_STEPS = 16,
    MAX_STEPS = 64,
    MAX_CLUSTER = 8
};
static const char header[] = "gpuchar-catalog 1", blanks[] = " \t\n";

static const struct {
    const char *name;
    Register fallback;
} types[] = {
    {"pred", {PREDICATE_BITS, 0, false, "1"}},
    {"b16", {16, 0, false, "1"}},
    {"s16", {16, 0, false, "1"}},
    {"u16", {16, 0, false, "1"}},
    {"f16", {16, 0, false, "0x3C00"}},
    {"bf16", {16, 0, false, "0x3F80"}},
    {"b32", {32, 0, false, "1"}},
    {"s32", {32, 0, false, "1"}},
    {"u32", {32, 0, false, "1"}},
    {"s16x2", {32, 0, false, "0x10001"}},
    {"u16x2", {32, 0, false, "0x10001"}},
    {"f16x2", {32, 0, false, "0x3C003C00"}},
    {"bf16x2", {32, 0, false, "0x3F803F80"}},
    {"f32", {32, 0, true, "1.0"}},
    {"b64", {64, 0, false, "1"}},
    {"s64", {64, 0, false, "1"}},
    {"u64", {64, 0, false, "1"}},
    {"f32x2", {64, 0, false, "0x3F8000003F800000"}},
    {"f64", {64, 0, true, "1.0"}},
};

static const Register *find_type(const char *name) {
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (equal(types[i].name, name))
            return &types[i].fallback;
    return NULL;
}

// The last type among an opcode's parts: f32 for "fma.rn.f32".
static const Register *type_of_opcode(const char *opcode, size_t length) {
    SCOPED_FREE char *copy = xformat("%.*s", (int)length, opcode);
    SCOPED(strings_free) Strings parts = strings_split(copy, ".");
    for (size_t i = parts.count; i-- > 0;)
        if (find_type(parts.items[i]))
            return find_type(parts.items[i]);
    return NULL;
}

// That of the first instruction that names a type.
static const Register *type_of_step(const char *step) {
    for (const char *word = step; *word; word += strspn(word, " \t\n;")) {
        size_t length = strcspn(word, " \t\n;");
        const Register *type = isalpha((unsigned char)*word) ? type_of_opcode(word, length) : NULL;
        if (type)
            return type;
        word += length;
    }
    return find_type("b32");
}

static bool in_identifier(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '%' || c == '.' || c == ':';
}

char register_at(const char *ptx, const char *at) {
    if (*at < 'a' || *at > 'z' || (at > ptx && in_identifier(at[-1])))
        return 0;
    return in_identifier(at[1 + strspn(at + 1, "0123456789")]) ? '\0' : *at;
}

// Gives each letter that the PTX uses, and no setting has described, the step's type; p and q are predicates.
static void declare_remaining(Form *form, const char *ptx) {
    const Register *type = type_of_step(form->step);
    for (const char *at = ptx; *at; at++) {
        char letter = register_at(ptx, at);
        if (letter && !form->registers[letter - 'a'].bits)
            form->registers[letter - 'a'] = letter == 'p' || letter == 'q' ? *find_type("pred") : *type;
    }
}

static bool read_count(const char *text, int lowest, int highest, int *count, Error *err) {
    int64_t value = 0;
    if (!parse_integer(text, &value) || value < lowest || value > highest)
        return FAIL(err, "\"%s\" is not a whole number from %d to %d", text, lowest, highest);
    *count = (int)value;
    return true;
}

// TYPE[*COUNT][:VALUE]
static bool read_register(Register *reg, char *text, Error *err) {
    char *count = strsep(&text, ":");
    const char *type = strsep(&count, "*");
    if (!find_type(type))
        return FAIL(err, "\"%s\" is not a register type such as pred, b16, s32, f16x2 or f64", type);
    *reg = *find_type(type);
    if (text && (!*text || snprintf(reg->value, sizeof reg->value, "%s", text) >= (int)sizeof reg->value))
        return FAIL(err, "a value has 1 to %zu characters", sizeof reg->value - 1);
    return !count || read_count(count, 1, MAX_VECTOR, &reg->count, err);
}

static bool read_chain(Form *form, const char *value, Error *err) {
    for (form->chain = 0; form->chain < CHAIN_KINDS; form->chain++)
        if (equal(value, chain_names[form->chain]))
            return true;
    return FAIL(err, "\"%s\" is not plain, crossed or guarded", value);
}

static bool read_setting(Form *form, const char *key, char *value, Error *err) {
    if (islower((unsigned char)key[0]) && !key[1])
        return read_register(&form->registers[key[0] - 'a'], value, err);
    if (equal(key, "sm")) {
        form->specific = ends_with(value, "a");
        value[strlen(value) - form->specific] = '\0';
        return read_count(value, 50, 999, &form->lowest_sm, err);
    }
    if (equal(key, "chain"))
        return read_chain(form, value, err);
    if (equal(key, "steps"))
        return read_count(value, 2, MAX_STEPS, &form->steps, err);
    if (equal(key, "threads"))
        return read_count(value, 1, MAX_BLOCK_THREADS, &form->threads, err);
    if (equal(key, "cluster"))
        return read_count(value, 1, MAX_CLUSTER, &form->cluster, err);
    if (equal(key, "steady")) {
        form->steady = equal(value, "yes");
        return form->steady || equal(value, "no") || FAIL(err, "\"%s\" is not yes or no", value);
    }
    char **text = equal(key, "helper") ? &form->helper : equal(key, "expect") ? &form->expect : NULL;
    if (!text)
        return FAIL(
            err, "the settings are sm, chain, steps, threads, cluster, steady, helper, expect and the letters a to z");
    free(*text);
    *text = xstrdup(value);
    return *value || FAIL(err, "it has no value");
}

// Runs of blanks become one space, so that the layout of a row changes nothing.
static char *squeeze(const char *text) {
    SCOPED(strings_free) Strings words = strings_split(text, blanks);
    return strings_join(&words, " ");
}

// People leave off the last semicolon.
static char *statements(const char *text) {
    SCOPED_FREE char *code = squeeze(text);
    return xformat("%s%s", code, !*code || strchr(";:}", code[strlen(code) - 1]) ? "" : ";");
}

// [KEY=VALUE]... STEP [setup: PTX]
static bool read_body(Form *form, const char *body, Error *err) {
    SCOPED_FREE char *copy = squeeze(body);
    char *rest = copy;
    while (rest && rest[strcspn(rest, "= ")] == '=') {
        char *value = strsep(&rest, " ");
        const char *key = strsep(&value, "=");
        if (!read_setting(form, key, value, err))
            return FAIL_IN(err, "setting %s", key);
    }
    char *setup = rest ? strstr(rest, "setup:") : NULL;
    form->setup = statements(setup ? setup + strlen("setup:") : "");
    if (setup)
        *setup = '\0';
    form->step = statements(rest ? rest : "");
    if (!*form->step)
        return FAIL(err, "there is no PTX to time");
    declare_remaining(form, form->step);
    declare_remaining(form, form->setup);
    return !form->steady || form->registers['x' - 'a'].bits || FAIL(err, "steady=yes needs a register x");
}

static void form_free(Form *form) {
    free(form->name);
    free(form->class_name);
    free(form->step);
    free(form->setup);
    free(form->helper);
    free(form->expect);
}

static bool add_form(Catalog *catalog, const char *class_name, const char *name, const char *body, Error *err) {
    if (catalog->count == MAX_FORMS)
        return FAIL(err, "a catalog has at most %d forms", MAX_FORMS);
    if (!*name)
        return FAIL(err, "a form has no name");
    if (catalog_find(catalog, name))
        return FAIL(err, "%s is there twice; tell the two apart with a tag, as in %s/other", name, name);
    Form form = {.name = xstrdup(name), .class_name = xstrdup(class_name), .steps = DEFAULT_STEPS};
    if (!read_body(&form, body, err)) {
        form_free(&form);
        return FAIL_IN(err, "%s", name);
    }
    names_add(&catalog->names, name);
    *PUSH(catalog->forms, catalog->count) = form;
    return true;
}

typedef struct {
    const char *class_name, *body;
    const char *choices[MAX_GROUPS];
    int choice_count;
} Row;

// `$1` is the first group's choice, and `$` the name without its tag. A label such as $L1 stays as it is.
static char *substitute(const Row *row, const char *name) {
    Text text = {0};
    for (const char *at = row->body; *at; at++) {
        if (*at == '$' && at[1] >= '1' && at[1] < '1' + row->choice_count)
            text_append(&text, row->choices[*++at - '1']);
        else if (*at == '$' && !isalnum((unsigned char)at[1]) && at[1] != '_')
            text_append_bytes(&text, name, strcspn(name, "/"));
        else
            text_append_bytes(&text, at, 1);
    }
    text_append(&text, "");
    return text_take(&text);
}

// Adds a form for every choice from each {a,b} group of the pattern.
static bool expand(Catalog *catalog, Row row, const char *pattern, Error *err) {
    const char *open = strchr(pattern, '{'), *close = strchr(pattern, '}');
    if (!open && !close) {
        SCOPED_FREE char *body = substitute(&row, pattern);
        return add_form(catalog, row.class_name, pattern, body, err);
    }
    if (!open || !close || open + 1 + strcspn(open + 1, "{}") != close || row.choice_count == MAX_GROUPS)
        return FAIL(err, "a name has up to %d groups such as {a,b}, with no blank or group inside", MAX_GROUPS);
    SCOPED_FREE char *group = xformat("%.*s", (int)(close - open - 1), open + 1);
    const char **choice = &row.choices[row.choice_count++];
    for (char *rest = group; rest;) {
        *choice = strsep(&rest, ",");
        SCOPED_FREE char *narrowed = xformat("%.*s%s%s", (int)(open - pattern), pattern, *choice, close + 1);
        if (!expand(catalog, row, narrowed, err))
            return false;
    }
    return true;
}

static bool read_class(char **class_name, const char *entry, Error *err) {
    SCOPED(strings_free) Strings words = strings_split(entry, "[] \t\n");
    if (words.count != 1 || !strchr(entry, ']'))
        return FAIL(err, "a class is one word in brackets, such as [fp32]");
    if (starts_with(words.items[0], "memory") || equal(words.items[0], "bandwidth"))
        return FAIL(err, "the name %s belongs to the memory benchmarks", words.items[0]);
    free(*class_name);
    *class_name = xstrdup(words.items[0]);
    return true;
}

// An entry is a line and the lines indented further below it. `*class_name` is NULL until the header has been read.
static bool read_entry(Catalog *catalog, char **class_name, const char *entry, Error *err) {
    if (strlen(entry) > MAX_ROW_BYTES)
        return FAIL(err, "a row has at most %d bytes", MAX_ROW_BYTES);
    if (!*class_name) {
        SCOPED_FREE char *first = squeeze(entry);
        *class_name = xstrdup("custom");
        return equal(first, header) || FAIL(err, "expected \"%s\", not \"%.40s\"", header, first);
    }
    if (*entry == '[')
        return read_class(class_name, entry, err);
    size_t length = strcspn(entry, blanks);
    SCOPED_FREE char *pattern = xformat("%.*s", (int)length, entry);
    return expand(catalog, (Row){*class_name, entry + length}, pattern, err);
}

// Cuts off the comment, and turns the no-break spaces of text pasted from a page into blanks.
static void clean_line(char *line) {
    for (char *at = line; (at = strstr(at, "\xC2\xA0"));)
        memset(at, ' ', 2);
    line[strcspn(line, "#")] = '\0';
    char *slashes = strstr(line, "//");
    if (slashes)
        *slashes = '\0';
}

bool catalog_parse(Catalog *catalog, const char *text, Error *err) {
    SCOPED_FREE char *copy = xstrdup(text);
    SCOPED_FREE char *class_name = NULL;
    SCOPED(text_free) Text entry = {0};
    size_t entry_line = 0, entry_indent = 0, count_before = catalog->count;
    char *rest = copy;
    for (size_t number = 1; rest || entry.length; number++) {
        char *line = strsep(&rest, "\n");
        if (line)
            clean_line(line);
        size_t indent = line ? strspn(line, blanks) : 0;
        if (line && !line[indent])
            continue;
        bool is_row = class_name && entry.length && entry.data[0] != '[';
        if (entry.length && !(is_row && indent > entry_indent)) {
            if (!read_entry(catalog, &class_name, entry.data, err))
                return FAIL_IN(err, "line %zu", entry_line);
            text_free(&entry);
        }
        if (!entry.length) {
            entry_line = number;
            entry_indent = indent;
        }
        if (line)
            text_printf(&entry, "%s\n", line + indent);
    }
    return catalog->count > count_before || FAIL(err, "it has no rows");
}

bool catalog_add_snippet(Catalog *catalog, const char *snippet, Error *err) {
    if (strlen(snippet) > MAX_ROW_BYTES)
        return FAIL(err, "a snippet has at most %d bytes", MAX_ROW_BYTES);
    SCOPED(strings_free) Strings lines = strings_split(snippet, "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        clean_line(lines.items[i]);
    SCOPED_FREE char *joined = strings_join(&lines, " ");
    SCOPED_FREE char *name = squeeze(joined);
    if (!*name)
        return FAIL(err, "there is no PTX to time");
    return catalog_find(catalog, name) || add_form(catalog, "custom", name, name, err);
}

static bool can_interleave(const Form *form, const char *copies) {
    int operands = 0;
    for (int i = 0; i < LETTERS; i++)
        operands += form->registers[i].bits > PREDICATE_BITS;
    for (const char *letter = copies + 1; *letter; letter++)
        if (form->registers[*letter - 'a'].bits)
            return false;
    const Register *x = &form->registers['x' - 'a'];
    if (x->bits == 64 && !x->is_float && !strstr(form->step, "f32x2"))
        return false; // a sequence of instructions, which share operands among themselves
    const char *end = strchr(form->step, ';'), *result = strchr(form->step, ' ');
    return (operands >= 3 || strstr(form->step, "f16x2")) && end && !end[1] && result &&
           register_at(form->step, result + 1) == 'x' && !*form->setup && !form->expect && !form->helper &&
           form->chain == CHAIN_PLAIN;
}

void catalog_add_interleaved(Catalog *catalog, const Form *form) {
    static const char copies[INTERLEAVED_CHAINS + 1] = "xyzs";
    if (!can_interleave(form, copies) || catalog_find(catalog, form->name))
        return;
    Form wide = *form;
    Text step = {0};
    for (const char *letter = copies; *letter; letter++) {
        wide.registers[*letter - 'a'] = form->registers['x' - 'a'];
        for (const char *at = form->step; *at; at++)
            text_append_bytes(&step, register_at(form->step, at) == 'x' ? letter : at, 1);
        text_append(&step, " ");
    }
    wide.name = xstrdup(form->name);
    wide.class_name = xstrdup(form->class_name);
    wide.step = text_take(&step);
    wide.setup = xstrdup("");
    wide.interleaved = true;
    names_add(&catalog->names, wide.name);
    *PUSH(catalog->forms, catalog->count) = wide;
}

Catalog catalog_built_in(void) {
    static const char *const files[] = {"integer", "float", "cooperative", "tensor"};
    Catalog catalog = {0};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        SCOPED_FREE char *name = xformat("microbench/catalog/%s.txt", files[i]);
        Error err;
        if (!catalog_parse(&catalog, embedded_text(name), &err)) {
            notice("%s: %s", name, err.message);
            abort(); // a mistake in our own text, which the tests meet first
        }
    }
    for (size_t i = 0; i < catalog.count; i++)
        catalog.forms[i].built_in = true;
    return catalog;
}

const Form *catalog_find(const Catalog *catalog, const char *name) {
    ptrdiff_t index = names_find(&catalog->names, name);
    return index < 0 ? NULL : &catalog->forms[index];
}

void catalog_free(Catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        form_free(&catalog->forms[i]);
    free(catalog->forms);
    names_free(&catalog->names);
    *catalog = (Catalog){0};
}
