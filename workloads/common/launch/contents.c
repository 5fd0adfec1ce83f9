#include "workloads/common/launch/contents.h"

#include "base/stamp.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

static const int64_t MAX_COUNT = (int64_t)1 << 40;

// JSON's numbers are doubles, so a wide integer, a hexadecimal one, inf and nan are written as strings.
bool field_number(const cJSON *item, const char *field, ElementType type, Number *number, Error *err) {
    char *end = NULL;
    errno = 0;
    if (cJSON_IsString(item))
        *number = strtold(item->valuestring, &end);
    else
        *number = cJSON_IsBool(item) ? (Number)cJSON_IsTrue(item) : cJSON_GetNumberValue(item);
    if (end ? *end || end == item->valuestring || errno : !isfinite(*number))
        return FAIL(err, "%s: must be a number", field);
    if (!element_holds(type, *number))
        return FAIL(err, "%s: %.20Lg is not a value of %s", field, *number, element_name(type));
    if (!end && !element_is_float(type) && fabsl(*number) >= 0x1p53L)
        return FAIL(err, "%s: JSON rounds an integer this large; write it in quotes", field);
    return true;
}

static bool contents_are(const Elements *elements, const char *key) {
    return elements->contents && equal(elements->contents->string, key);
}

static bool find_contents(Elements *elements, Error *err) {
    static const char *const keys[] = {"value", "values", "range", "file"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const cJSON *contents = json_get(elements->item, keys[i]);
        if (contents && elements->contents)
            return FAIL(err, "%s: has both %s and %s; give one", elements->field, elements->contents->string, keys[i]);
        elements->contents = contents ? contents : elements->contents;
    }
    return true;
}

static bool count_in_file(const LaunchReader *reader, const Elements *elements, const char *field, int64_t *count,
                          Error *err) {
    SCOPED_FREE char *path = field_path(reader, elements->contents, field, false, err);
    struct stat status;
    if (!path || (stat(path, &status) != 0 && !FAIL(err, "%s: %s: %s", field, path, strerror(errno))))
        return false;
    if (ends_with(path, ".npy") || ends_with(path, ".csv") || ends_with(path, ".txt"))
        return FAIL(err, "%s: %s must hold bare binary elements, as NumPy's tofile() writes them", field, path);
    int64_t bytes = (int64_t)element_bytes(elements->type);
    *count = status.st_size / bytes;
    return (*count > 0 && status.st_size % bytes == 0) ||
           FAIL(err, "%s: %s has %" PRId64 " bytes, which is not one or more whole elements of %s", field, path,
                (int64_t)status.st_size, element_name(elements->type));
}

static bool find_count(const LaunchReader *reader, Elements *elements, bool is_buffer, Error *err) {
    const cJSON *count = json_get(elements->item, "count");
    SCOPED_FREE char *count_field = xformat("%s.count", elements->field);
    SCOPED_FREE char *field = xformat("%s.%s", elements->field, elements->contents ? elements->contents->string : "");
    int64_t implied = 0;
    if (contents_are(elements, "file") && !count_in_file(reader, elements, field, &implied, err))
        return false;
    if (contents_are(elements, "values") &&
        !(cJSON_IsArray(elements->contents) && (implied = cJSON_GetArraySize(elements->contents))))
        return FAIL(err, "%s: must be a list of numbers, in [ ]", field);
    elements->count = implied ? implied : 1;
    if ((count || (is_buffer && !implied)) && !field_integer(count, count_field, 1, MAX_COUNT, &elements->count, err))
        return false;
    return !implied || implied == elements->count ||
           FAIL(err, "%s: is %" PRId64 ", but %s holds %" PRId64, count_field, elements->count, field, implied);
}

static bool fill_from_file(const LaunchReader *reader, const Elements *elements, const char *field, void *data,
                           Error *err) {
    SCOPED_FREE char *path = field_path(reader, elements->contents, field, false, err);
    if (!path)
        return false;
    const Strings paths = {&path, data != NULL};
    FileStamp stamp = files_stamp(&paths);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(err, "%s: %s: %s", field, path, strerror(errno));
    size_t count = (size_t)elements->count;
    bool whole = !data || fread(data, element_bytes(elements->type), count, file) == count;
    fclose(file);
    return files_unchanged(&paths, stamp, err) &&
           (whole || FAIL(err, "%s: %s could not be read to its end", field, path));
}

static bool fill_from_range(LaunchReader *reader, const Elements *elements, const char *field, void *data, Error *err) {
    const cJSON *range = elements->contents;
    Number low, high;
    if (!cJSON_IsArray(range) || cJSON_GetArraySize(range) != 2)
        return FAIL(err, "%s: must be [lowest, highest]", field);
    if (!field_number(range->child, field, elements->type, &low, err) ||
        !field_number(range->child->next, field, elements->type, &high, err))
        return false;
    if (!isfinite(low) || !isfinite(high) || low > high)
        return FAIL(err, "%s: must be two finite numbers, the lower first", field);
    uint64_t seed = random_stream(reader->seed, reader->streams++).state;
    if (data)
        element_fill_random(elements->type, data, (size_t)elements->count, low, high, seed);
    return true;
}

bool elements_fill(LaunchReader *reader, const Elements *elements, void *data, Error *err) {
    SCOPED_FREE char *field = xformat("%s.%s", elements->field, elements->contents->string);
    if (contents_are(elements, "file"))
        return fill_from_file(reader, elements, field, data, err);
    if (contents_are(elements, "range"))
        return fill_from_range(reader, elements, field, data, err);
    Number number;
    if (contents_are(elements, "value")) {
        if (!field_number(elements->contents, field, elements->type, &number, err))
            return false;
        for (int64_t i = 0; data && i < elements->count; i++)
            element_store(elements->type, data, (size_t)i, number);
        return true;
    }
    size_t index = 0;
    for (const cJSON *item = elements->contents->child; item; item = item->next, index++) {
        SCOPED_FREE char *place = xformat("%s[%zu]", field, index);
        if (!field_number(item, place, elements->type, &number, err))
            return false;
        if (data)
            element_store(elements->type, data, index, number);
    }
    return true;
}

bool elements_read(const LaunchReader *reader, Elements *elements, bool is_buffer, Error *err) {
    const char *key = is_buffer ? "buffer" : "type";
    if (!element_named(json_text(elements->item, key), &elements->type))
        return FAIL(err, "%s.%s: must be one of " ELEMENT_NAMES, elements->field, key);
    return find_contents(elements, err) && find_count(reader, elements, is_buffer, err);
}
