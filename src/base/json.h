// Short forms of the cJSON calls that records need. Getters accept a NULL object and a missing or mistyped field.
#pragma once

#include "base/text.h"

#include <cJSON.h>

#define SCOPED_JSON SCOPED(json_release)
void json_release(cJSON **json);

cJSON *json_get(const cJSON *object, const char *key);       // NULL if absent
const char *json_text(const cJSON *object, const char *key); // "" if absent
double json_number(const cJSON *object, const char *key);    // NaN if absent
int64_t json_integer(const cJSON *object, const char *key);  // 0 if absent
bool json_flag(const cJSON *object, const char *key);        // false if absent

Strings json_strings(const cJSON *object, const char *key); // those of an array; the caller frees them

// Setters replace a field that is there, and return the object.
cJSON *json_set(cJSON *object, const char *key, cJSON *value); // takes `value`
cJSON *json_set_text(cJSON *object, const char *key, const char *value);
cJSON *json_set_number(cJSON *object, const char *key, double value);
cJSON *json_set_integer(cJSON *object, const char *key, int64_t value);
cJSON *json_set_flag(cJSON *object, const char *key, bool value);
cJSON *json_set_strings(cJSON *object, const char *key, const Strings *values);

// Keeps `digits` significant digits, so that a derived figure claims no more than it has and records stay small.
cJSON *json_set_rounded(cJSON *object, const char *key, double value, int digits);
