#include "base/json.h"

#include <math.h>
#include <stdio.h>

void json_release(cJSON **json) {
    cJSON_Delete(*json);
    *json = NULL;
}

cJSON *json_get(const cJSON *object, const char *key) {
    // As cJSON's own search, but most keys are passed over by their first letter, with no call.
    for (cJSON *field = cJSON_IsObject(object) ? object->child : NULL; field; field = field->next)
        if (field->string[0] == key[0] && equal(field->string, key))
            return field;
    return NULL;
}

const char *json_text(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(json_get(object, key));
    return text ? text : "";
}

double json_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(json_get(object, key));
}

int64_t json_integer(const cJSON *object, const char *key) {
    double value = json_number(object, key);
    return fabs(value) < 0x1p63 ? (int64_t)value : 0;
}

bool json_flag(const cJSON *object, const char *key) {
    return cJSON_IsTrue(json_get(object, key));
}

cJSON *json_set(cJSON *object, const char *key, cJSON *value) {
    if (json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
    return object;
}

cJSON *json_set_text(cJSON *object, const char *key, const char *value) {
    return json_set(object, key, cJSON_CreateString(value));
}

cJSON *json_set_number(cJSON *object, const char *key, double value) {
    return json_set(object, key, isfinite(value) ? cJSON_CreateNumber(value) : cJSON_CreateNull());
}

cJSON *json_set_integer(cJSON *object, const char *key, int64_t value) {
    return json_set_number(object, key, (double)value);
}

cJSON *json_set_flag(cJSON *object, const char *key, bool value) {
    return json_set(object, key, cJSON_CreateBool(value));
}

cJSON *json_set_rounded(cJSON *object, const char *key, double value, int digits) {
    char text[64];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return json_set_number(object, key, strtod(text, NULL));
}

Strings json_strings(const cJSON *object, const char *key) {
    Strings values = {0};
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(object, key))
        if (cJSON_IsString(item))
            strings_add(&values, "%s", item->valuestring);
    return values;
}

cJSON *json_set_strings(cJSON *object, const char *key, const Strings *values) {
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < values->count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateString(values->items[i]));
    return json_set(object, key, list);
}
