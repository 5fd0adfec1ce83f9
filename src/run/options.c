#include "run/options.h"

#include <ctype.h>
#include <math.h>
#include <sys/stat.h>

// cJSON keeps 15 digits.
static const double LARGEST_NUMBER = 999999999999999;

Options options_create(void) {
    return (Options){.axes = cJSON_CreateObject(), .given = cJSON_CreateObject()};
}

void options_free(Options *options) {
    strings_free(&options->operands);
    json_release(&options->axes);
    json_release(&options->given);
}

bool option_has(const Options *options, const char *axis, const char *name) {
    const cJSON *value;
    cJSON_ArrayForEach (value, option_list(options, axis)) {
        if (cJSON_IsString(value) && equal(value->valuestring, name))
            return true;
    }
    return false;
}

void option_paths(const Options *options, const Axis *axis, PathUse use, Strings *paths) {
    const cJSON *given = json_get(options->axes, axis->name);
    if (!given || use != (axis->file_suffix ? PATH_SOURCE : axis->path))
        return;
    bool list = cJSON_IsArray(given);
    for (const cJSON *value = list ? given->child : given; value; value = list ? value->next : NULL)
        if (cJSON_IsString(value) && (!axis->file_suffix || ends_with(value->valuestring, axis->file_suffix)))
            strings_add(paths, "%s", value->valuestring);
}

Strings axis_choices(const Axis *axis) {
    Strings choices = strings_split(axis->choices ? axis->choices : "", ",");
    if (axis->list_choices)
        axis->list_choices(&choices);
    return choices;
}

const char *axis_argument(const Axis *axis) {
    static const char *const by_kind[] = {
        [AXIS_NAMES] = "LIST", [AXIS_INTEGERS] = "LIST", [AXIS_TEXTS] = "TEXT", [AXIS_NUMBER] = "N",
        [AXIS_BYTES] = "SIZE", [AXIS_TEXT] = "TEXT",     [AXIS_FLAG] = NULL,
    };
    return axis->argument && axis->kind != AXIS_FLAG ? axis->argument : by_kind[axis->kind];
}

static double largest(const Axis *axis) {
    return axis->max > 0 ? axis->max : LARGEST_NUMBER;
}

// "" where any text will do.
static char *valid_values(const Axis *axis) {
    SCOPED(strings_free) Strings values = axis_choices(axis);
    if (axis->kind == AXIS_NAMES && !strings_contain(&values, "all"))
        strings_add(&values, "all");
    if (axis->file_suffix)
        strings_add(&values, "or a %s file", axis->file_suffix);
    if ((axis->kind == AXIS_INTEGERS || axis->kind == AXIS_NUMBER) && axis->max > 0)
        strings_add(&values, "%.15g to %.15g", axis->min, axis->max);
    return strings_join(&values, ", ");
}

char *axis_description(const Axis *axis) {
    Text text = {0};
    SCOPED_FREE char *values = valid_values(axis);
    text_printf(&text, "%s%s%s", axis->help ? axis->help : "", *values ? ": " : "", values);
    if (axis->fallback && axis->quick)
        text_printf(&text, " (default %s; with --quick %s)", axis->fallback, axis->quick);
    else if (axis->fallback || axis->quick)
        text_printf(&text, axis->fallback ? " (default %s)" : " (with --quick %s)",
                    axis->fallback ? axis->fallback : axis->quick);
    return text_take(&text);
}

static bool refuse(const Axis *axis, const char *text, Error *err) {
    SCOPED_FREE char *values = valid_values(axis);
    bool integers = axis->kind == AXIS_INTEGERS || axis->whole;
    if (axis->kind == AXIS_BYTES)
        return FAIL_AS(err, ERROR_USAGE, "--%s cannot be \"%s\"; it takes a size, such as 512M or 20GiB", axis->name,
                       text);
    if (!*values || (integers && axis->max <= 0))
        return FAIL_AS(err, ERROR_USAGE, "--%s cannot be \"%s\"; it takes %s from %.15g to %.15g%s%s", axis->name, text,
                       integers ? "whole numbers" : "numbers", axis->min, largest(axis), *values ? ", or " : "",
                       values);
    return FAIL_AS(err, ERROR_USAGE, "--%s cannot be \"%s\"; the valid values are %s%s", axis->name, text, values,
                   integers ? " (whole numbers)" : "");
}

// K, M, G and T are powers of 1024, with or without B or iB.
static bool parse_bytes(const char *text, double *bytes) {
    static const char prefixes[] = "KMGT";
    char *unit;
    *bytes = strtod(text, &unit);
    if (unit == text)
        return false;
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        *bytes = ldexp(*bytes, 10 * (int)(prefix - prefixes + 1));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    *bytes = floor(*bytes);
    return !*unit || strcasecmp(unit, "B") == 0;
}

static cJSON *parse_quantity(const Axis *axis, const char *text) {
    double value;
    bool parsed = axis->kind == AXIS_BYTES ? parse_bytes(text, &value) : parse_number(text, &value);
    bool whole = axis->whole || axis->kind == AXIS_INTEGERS;
    bool valid = parsed && value >= axis->min && value <= largest(axis) && (!whole || value == floor(value));
    return valid ? cJSON_CreateNumber(value) : NULL;
}

// Takes `value`.
static void add_once(cJSON *list, cJSON *value) {
    const cJSON *known;
    cJSON_ArrayForEach (known, list) {
        if (cJSON_Compare(known, value, true)) {
            cJSON_Delete(value);
            return;
        }
    }
    cJSON_AddItemToArray(list, value);
}

static bool add_item(cJSON *list, const Axis *axis, const Strings *choices, const char *item, Error *err) {
    struct stat status;
    if (strings_contain(choices, item)) {
        add_once(list, cJSON_CreateString(item));
    } else if (axis->kind == AXIS_INTEGERS) {
        cJSON *number = parse_quantity(axis, item);
        if (!number)
            return refuse(axis, item, err);
        add_once(list, number);
    } else if (equal(item, "all")) {
        for (size_t i = 0; i < choices->count; i++)
            add_once(list, cJSON_CreateString(choices->items[i]));
    } else if (axis->file_suffix && ends_with(item, axis->file_suffix)) {
        if (stat(item, &status) != 0 || S_ISDIR(status.st_mode))
            return FAIL_AS(err, ERROR_USAGE, "--%s: there is no file %s", axis->name, item);
        add_once(list, cJSON_CreateString(item));
    } else {
        return refuse(axis, item, err);
    }
    return true;
}

static bool add_items(cJSON *axes, const Axis *axis, const Strings *choices, const char *text, Error *err) {
    if (!json_get(axes, axis->name))
        json_set(axes, axis->name, cJSON_CreateArray());
    cJSON *list = json_get(axes, axis->name);
    if (axis->kind == AXIS_TEXTS) {
        add_once(list, cJSON_CreateString(text));
        return true;
    }
    SCOPED(strings_free) Strings items = strings_split(text, ",");
    for (size_t i = 0; i < items.count; i++)
        if (!add_item(list, axis, choices, items.items[i], err))
            return false;
    return items.count > 0 || refuse(axis, text, err);
}

static bool set_value(cJSON *axes, const Axis *axis, const char *text, Error *err) {
    SCOPED(strings_free) Strings choices = axis_choices(axis);
    cJSON *value = NULL;
    switch (axis->kind) {
    case AXIS_NAMES:
    case AXIS_INTEGERS:
    case AXIS_TEXTS:
        return add_items(axes, axis, &choices, text, err);
    case AXIS_NUMBER:
    case AXIS_BYTES:
        value = strings_contain(&choices, text) ? cJSON_CreateString(text) : parse_quantity(axis, text);
        break;
    case AXIS_TEXT:
        if (!*text && choices.count == 0)
            return FAIL_AS(err, ERROR_USAGE, "--%s cannot be empty", axis->name);
        value = choices.count == 0 || strings_contain(&choices, text) ? cJSON_CreateString(text) : NULL;
        break;
    case AXIS_FLAG:
        value = cJSON_CreateTrue();
        break;
    }
    if (!value)
        return refuse(axis, text, err);
    json_set(axes, axis->name, value);
    return true;
}

bool option_parse(Options *options, const Axis *axis, const char *text, Error *err) {
    json_set_flag(options->given, axis->name, true);
    return set_value(options->axes, axis, text, err);
}

bool options_default(Options *options, const Axis *axes, Error *err) {
    for (const Axis *axis = axes; axis && axis->name; axis++) {
        const char *text = options->quick && axis->quick ? axis->quick : axis->fallback;
        if (text && !json_get(options->axes, axis->name) && !set_value(options->axes, axis, text, err))
            return false;
    }
    return true;
}
