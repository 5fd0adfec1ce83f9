// What the parts of the launch file's reader share. `field` is a place in the file, such as "arguments[2].count", and
// every error starts with it.
#pragma once

#include "base/json_file.h"
#include "workloads/common/launch/invocation.h"

typedef enum {
    READ_SHAPES, // check everything, but leave the buffers empty
    READ_DATA,
} LaunchReading;

typedef struct {
    Invocation *invocation;
    const char *folder; // the launch file's, with its slash; its paths start there
    LaunchReading reading;
    uint64_t seed;
    uint64_t streams; // of random numbers handed out so far
} LaunchReader;

// The path that a string names. The caller frees it. NULL unless it exists, as a folder or else as a plain file.
char *field_path(const LaunchReader *reader, const cJSON *item, const char *field, bool folder, Error *err);

// Appends a scalar, an array, a struct or the address of a new buffer to `value`.
bool field_value(LaunchReader *reader, const cJSON *item, const char *field, Value *value, Error *err);

// Reads a list of buffers that values may then point into, by name. `items` may be NULL.
bool field_memory(LaunchReader *reader, const cJSON *items, const char *field, Error *err);
