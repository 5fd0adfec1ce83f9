// One record: its version, the identity of its case, and its text.
#pragma once

#include "base/hash.h"
#include "base/json.h"

enum { RECORD_SCHEMA = 1 };

cJSON *record_create(const char *type);

static inline bool record_is(const cJSON *record, const char *type) {
    return equal(json_text(record, "type"), type);
}

// Sets the field to null where `value` is NULL or empty.
void record_set_text(cJSON *record, const char *key, const char *value);

void record_copy_field(cJSON *to, const cJSON *from, const char *key); // null where `from` lacks it
void record_copy_fields(cJSON *to, const cJSON *from);

// One line of valid UTF-8, with no newline. The caller frees it.
char *record_line(const cJSON *record);

// Stands for the suite, benchmark, variant, input and params, in whatever order the params are.
Hash record_case_hash(const cJSON *record);
HashText record_case_id(const cJSON *record);

// Adds any value, as it reads back from a file and in whatever order an object's members are. NULL adds nothing.
void record_hash_value(Hash *hash, const cJSON *value);

// Stands for the suite and the input.
HashText record_input_id(const cJSON *record);

// The input's hash without the user's sources, so that runs from before and after an edit can be compared.
const char *record_data_hash(const cJSON *record);

// For people: "precision=f32 block=256". The caller frees these.
char *record_fields_text(const cJSON *object);
char *record_value_text(const cJSON *value); // a string as it is, "" for null, anything else as JSON
char *record_case_name(const cJSON *record); // "usroads spmv merge-path precision=f32"
