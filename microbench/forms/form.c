#include "microbench/forms/form.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

const char *const chain_names[CHAIN_KINDS] = {"plain", "crossed", "guarded"};

enum {
    MAX_VECTOR = 128,
    DEFAULT_STEPS = 16,
    MAX_STEPS = 64,
    MAX_BOX_EXTENT = 256,
    MAX_BOX_ELEMENTS = 8192,
    NEWEST_SM_RUN = 90
};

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

// TYPE[*COUNT[/DIVISOR]][:VALUE]
static bool read_register(Register *reg, char *text, Error *err) {
    char *count = strsep(&text, ":");
    const char *type = strsep(&count, "*");
    if (!find_type(type))
        return FAIL(err, "\"%s\" is not a register type such as pred, b16, s32, f16x2 or f64", type);
    *reg = *find_type(type);
    if (text && (!*text || snprintf(reg->value, sizeof reg->value, "%s", text) >= (int)sizeof reg->value))
        return FAIL(err, "a value has 1 to %zu characters", sizeof reg->value - 1);
    if (!count)
        return true;
    int dividend = 0, divisor = 1;
    const char *first = strsep(&count, "/");
    if (count && !read_count(count, 1, MAX_VECTOR, &divisor, err))
        return false;
    if (!read_count(first, divisor, MAX_VECTOR * divisor, &dividend, err))
        return false;
    reg->count = dividend / divisor;
    return dividend % divisor == 0 || FAIL(err, "%d/%d is not a whole number", dividend, divisor);
}

static bool read_chain(Form *form, const char *value, Error *err) {
    for (form->chain = 0; form->chain < CHAIN_KINDS; form->chain++)
        if (equal(value, chain_names[form->chain]))
            return true;
    return FAIL(err, "\"%s\" is not plain, crossed or guarded", value);
}

// "80", "90a" or "100a,120a"
static bool read_architectures(Form *form, char *value, Error *err) {
    form->specific = ends_with(value, "a");
    memset(form->specific_sms, 0, sizeof form->specific_sms);
    if (!form->specific)
        return read_count(value, 50, 999, &form->lowest_sm, err);
    form->lowest_sm = INT_MAX;
    for (int i = 0; value; i++) {
        char *sm = strsep(&value, ",");
        if (i == MAX_SPECIFIC_SMS || !ends_with(sm, "a"))
            return FAIL(err, "a list has up to %d architectures, each with the suffix a", MAX_SPECIFIC_SMS);
        sm[strlen(sm) - 1] = '\0';
        if (!read_count(sm, 50, 999, &form->specific_sms[i], err))
            return false;
        form->lowest_sm = MIN(form->lowest_sm, form->specific_sms[i]);
    }
    return true;
}

// "32x8". Its elements have four bytes.
static bool read_box(Form *form, char *value, Error *err) {
    int64_t elements = 1;
    memset(form->box, 0, sizeof form->box);
    for (int i = 0; value; i++) {
        if (i == MAX_TENSOR_RANK)
            return FAIL(err, "a box has at most %d extents", MAX_TENSOR_RANK);
        if (!read_count(strsep(&value, "x"), 1, MAX_BOX_EXTENT, &form->box[i], err))
            return false;
        elements *= form->box[i];
    }
    return (form->box[0] % 4 == 0 && elements <= MAX_BOX_ELEMENTS) ||
           FAIL(err, "a box has at most %d elements, and its first extent is a multiple of 4", MAX_BOX_ELEMENTS);
}

static bool read_setting(Form *form, const char *key, char *value, Error *err) {
    if (islower((unsigned char)key[0]) && !key[1])
        return read_register(&form->registers[key[0] - 'a'], value, err);
    if (equal(key, "sm"))
        return read_architectures(form, value, err);
    if (equal(key, "box"))
        return read_box(form, value, err);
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
    char **text = equal(key, "helper")   ? &form->helper
                  : equal(key, "expect") ? &form->expect
                  : equal(key, "pipe")   ? &form->pipe
                                         : NULL;
    if (!text)
        return FAIL(err, "the settings are sm, chain, steps, threads, cluster, steady, helper, expect, box and "
                         "the letters a to z");
    free(*text);
    *text = xstrdup(value);
    return *value || FAIL(err, "it has no value");
}

char *squeeze_blanks(const char *text) {
    SCOPED(strings_free) Strings words = strings_split(text, " \t\n");
    return strings_join(&words, " ");
}

// People leave off the last semicolon.
static char *statements(const char *text) {
    SCOPED_FREE char *code = squeeze_blanks(text);
    return xformat("%s%s", code, !*code || strchr(";:}", code[strlen(code) - 1]) ? "" : ";");
}

bool form_mentions(const Form *form, const char *word) {
    for (int i = 0; i < LETTERS; i++)
        if (strstr(form->registers[i].value, word))
            return true;
    return strstr(form->step, word) || strstr(form->setup, word);
}

static bool declares(const char *ptx, const char *name) {
    for (const char *reg = ptx; (reg = strstr(reg, ".reg")); reg++)
        if (memmem(reg, strcspn(reg, ";"), name, strlen(name)))
            return true;
    return false;
}

bool form_uses(const Form *form, const char *name) {
    return form_mentions(form, name) && !declares(form->setup, name) && !declares(form->step, name);
}

bool form_read(Form *form, const char *body, Error *err) {
    form->steps = DEFAULT_STEPS;
    SCOPED_FREE char *copy = squeeze_blanks(body);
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
    if (!form->box[0] && form_uses(form, "%map"))
        return FAIL(err, "%%map needs a setting such as box=32x8");
    return !form->steady || form->registers['x' - 'a'].bits || FAIL(err, "steady=yes needs a register x");
}

void form_free(Form *form) {
    free(form->name);
    free(form->class_name);
    free(form->step);
    free(form->setup);
    free(form->helper);
    free(form->expect);
    free(form->pipe);
}

static char *copy_text(const char *text) {
    return text ? xstrdup(text) : NULL;
}

Form form_copy(const Form *form) {
    Form copy = *form;
    char **texts[] = {&copy.name, &copy.class_name, &copy.step, &copy.setup, &copy.helper, &copy.expect, &copy.pipe};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copy_text(*texts[i]);
    return copy;
}

ShortText form_needs(const Form *form) {
    ShortText needs = {""};
    if (form->lowest_sm && !form->specific)
        snprintf(needs.text, sizeof needs.text, "sm_%d", form->lowest_sm);
    for (size_t i = 0, used = 0; i < MAX_SPECIFIC_SMS && form->specific_sms[i]; i++, used = strlen(needs.text))
        snprintf(needs.text + used, sizeof needs.text - used, "%ssm_%da", i ? " or " : "", form->specific_sms[i]);
    return needs;
}

bool form_supported(const Form *form, int sm, Error *err) {
    bool supported = !form->specific && sm >= form->lowest_sm;
    for (int i = 0; i < MAX_SPECIFIC_SMS; i++)
        supported |= form->specific_sms[i] == sm;
    return supported ||
           FAIL_AS(err, ERROR_SKIPPED, "needs %s%s", form_needs(form).text, form->specific ? "" : " or later");
}

bool form_never_run(const Form *form) {
    return form->built_in && form->lowest_sm > NEWEST_SM_RUN;
}
