#include "record/record.h"

#include "record/utf8.h"

#include <math.h>

cJSON *record_create(const char *type) {
    return json_set_text(json_set_integer(cJSON_CreateObject(), "schema", RECORD_SCHEMA), "type", type);
}

void record_set_text(cJSON *record, const char *key, const char *value) {
    json_set(record, key, value && *value ? cJSON_CreateString(value) : cJSON_CreateNull());
}

void record_copy_field(cJSON *to, const cJSON *from, const char *key) {
    const cJSON *value = json_get(from, key);
    json_set(to, key, value ? cJSON_Duplicate(value, true) : cJSON_CreateNull());
}

void record_copy_fields(cJSON *to, const cJSON *from) {
    const cJSON *field;
    cJSON_ArrayForEach (field, from)
        json_set(to, field->string, cJSON_Duplicate(field, true));
}

char *record_line(const cJSON *record) {
    SCOPED_FREE char *raw = cJSON_PrintUnformatted(record);
    return utf8_mend(raw);
}

// A name hashes as it is stored, so that a saved record matches the case that made it.
static void hash_stored(Hash *hash, const char *text) {
    SCOPED_FREE char *mended = utf8_is_ascii(text) ? NULL : utf8_mend(text);
    hash_string(hash, mended ? mended : text);
}

static Hash input_hash(const cJSON *record) {
    Hash hash = {0};
    hash_stored(&hash, json_text(record, "suite"));
    hash_stored(&hash, json_text(record, "input"));
    return hash;
}

HashText record_input_id(const cJSON *record) {
    return hash_text(input_hash(record));
}

void record_hash_value(Hash *hash, const cJSON *value) {
    if (!value)
        return;
    Hash members = {(unsigned char)value->type}; // a sum, which order does not change
    for (const cJSON *child = value->child; child; child = child->next) {
        Hash own = {0};
        if (cJSON_IsObject(value))
            hash_stored(&own, child->string);
        record_hash_value(cJSON_IsObject(value) ? &own : hash, child);
        members = (Hash){members.low + own.low, members.high + own.high};
    }
    if (cJSON_IsString(value))
        hash_stored(hash, value->valuestring);
    else if (cJSON_IsNumber(value)) // as a float, since printing may round off a double's last digit
        hash_bytes(hash, (double[]){(double)(float)value->valuedouble, trunc(value->valuedouble)}, 2 * sizeof(double));
    else
        hash_bytes(hash, &members, sizeof members);
}

Hash record_case_hash(const cJSON *record) {
    Hash hash = input_hash(record);
    hash_stored(&hash, json_text(record, "benchmark"));
    hash_stored(&hash, json_text(record, "variant"));
    const cJSON *params = json_get(record, "params");
    record_hash_value(&hash, params && params->child ? params : NULL);
    return hash;
}

HashText record_case_id(const cJSON *record) {
    return hash_text(record_case_hash(record));
}

char *record_value_text(const cJSON *value) {
    if (!value || cJSON_IsNull(value))
        return xstrdup("");
    return cJSON_IsString(value) ? xstrdup(value->valuestring) : record_line(value);
}

const char *record_data_hash(const cJSON *record) {
    const char *hash = cJSON_GetStringValue(json_get(json_get(record, "metrics"), "data_hash"));
    return hash ? hash : json_text(record, "input_hash");
}

char *record_fields_text(const cJSON *object) {
    Text text = {0};
    const cJSON *field;
    cJSON_ArrayForEach (field, object) {
        SCOPED_FREE char *value = record_value_text(field);
        if (*value && field->string)
            text_printf(&text, "%s%s=%s", text.length ? " " : "", field->string, value);
    }
    return text_take(&text);
}

char *record_case_name(const cJSON *record) {
    SCOPED_FREE char *params = record_fields_text(json_get(record, "params"));
    const char *parts[] = {json_text(record, "input"), json_text(record, "benchmark"), json_text(record, "variant"),
                           params};
    Text text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i])
            text_printf(&text, "%s%s", text.length ? " " : "", parts[i]);
    return text_take(&text);
}
