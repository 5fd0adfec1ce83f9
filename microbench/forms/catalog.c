#include "microbench/forms/catalog.h"

#include "compile/embedded.h"

#include <ctype.h>
#include <stdio.h>

enum { MAX_FORMS = 4096, MAX_GROUPS = 9, MAX_ROW_BYTES = 16384 };
static const char header[] = "gpuchar-catalog 1", blanks[] = " \t\n";

void catalog_add(Catalog *catalog, Form form) {
    names_add(&catalog->names, form.name);
    *PUSH(catalog->forms, catalog->count) = form;
}

static bool add_form(Catalog *catalog, const char *class_name, const char *name, const char *body, Error *err) {
    if (catalog->count == MAX_FORMS)
        return FAIL(err, "a catalog has at most %d forms", MAX_FORMS);
    if (!*name)
        return FAIL(err, "a form has no name");
    if (catalog_find(catalog, name))
        return FAIL(err, "%s is there twice; tell the two apart with a tag, as in %s/other", name, name);
    Form form = {.name = xstrdup(name), .class_name = xstrdup(class_name)};
    if (!form_read(&form, body, err)) {
        form_free(&form);
        return FAIL_IN(err, "%s", name);
    }
    catalog_add(catalog, form);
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
        SCOPED_FREE char *first = squeeze_blanks(entry);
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
    SCOPED_FREE char *name = squeeze_blanks(joined);
    if (!*name)
        return FAIL(err, "there is no PTX to time");
    return catalog_find(catalog, name) || add_form(catalog, "custom", name, name, err);
}

bool needs_interleaving(const Form *form) {
    int operands = 0;
    for (int i = 0; i < LETTERS; i++)
        operands += form->registers[i].bits > PREDICATE_BITS;
    return operands >= 3 || strstr(form->step, "f16x2");
}

static bool can_interleave(const Form *form, const char *copies) {
    for (const char *letter = copies + 1; *letter; letter++)
        if (form->registers[*letter - 'a'].bits)
            return false;
    const Register *x = &form->registers['x' - 'a'];
    const char *end = strchr(form->step, ';'), *result = strchr(form->step, ' ');
    bool is_one_on_x =
        end && !end[1] && result && register_at(form->step, result + 1) == 'x' && !form->expect && !form->helper;
    if (form->built_in && (equal(form->class_name, "opcode") || equal(form->class_name, "pipe")))
        return is_one_on_x && !(*form->setup && x->count) && !form->threads;
    if (x->bits == 64 && !x->is_float && !strstr(form->step, "f32x2"))
        return false; // a sequence of instructions, which share operands among themselves
    return is_one_on_x && needs_interleaving(form) && !*form->setup && !form->threads && form->chain == CHAIN_PLAIN;
}

void catalog_add_interleaved(Catalog *catalog, const Form *form) {
    static const char copies[INTERLEAVED_CHAINS + 1] = "xyzs";
    if (!can_interleave(form, copies) || catalog_find(catalog, form->name))
        return;
    Form wide = form_copy(form);
    const Register *x = &form->registers['x' - 'a'];
    Text step = {0}, setup = {0};
    text_append(&setup, form->setup);
    for (const char *letter = copies; *letter; letter++) {
        wide.registers[*letter - 'a'] = *x;
        for (const char *at = form->step; *at; at++)
            text_append_bytes(&step, register_at(form->step, at) == 'x' ? letter : at, 1);
        text_append(&step, " ");
        if (*form->setup)
            text_printf(&setup, " mov.b%d %c, x;", x->bits, *letter);
    }
    free(wide.step);
    free(wide.setup);
    wide.step = text_take(&step);
    wide.setup = text_take(&setup);
    wide.interleaved = true;
    catalog_add(catalog, wide);
}

Catalog catalog_embedded(const char *files) {
    SCOPED(strings_free) Strings stems = strings_split(files, " ");
    Catalog catalog = {0};
    for (size_t i = 0; i < stems.count; i++) {
        SCOPED_FREE char *name = xformat("microbench/catalog/%s.txt", stems.items[i]);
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

Catalog catalog_built_in(void) {
    return catalog_embedded("integer float cooperative memory tensor blackwell");
}

const Form *catalog_find(const Catalog *catalog, const char *name) {
    ptrdiff_t index = names_find(&catalog->names, name);
    return index < 0 ? NULL : &catalog->forms[index];
}

const Form *catalogs_find(const Catalog *first, const Catalog *second, const char *name) {
    const Form *form = catalog_find(first, name);
    return form ? form : catalog_find(second, name);
}

void catalog_free(Catalog *catalog) {
    for (size_t i = 0; i < catalog->count; i++)
        form_free(&catalog->forms[i]);
    free(catalog->forms);
    names_free(&catalog->names);
    *catalog = (Catalog){0};
}
