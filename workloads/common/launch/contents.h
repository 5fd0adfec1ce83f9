// The numbers that a value holds: one, a list, a random range or a file.
#pragma once

#include "workloads/common/launch/fields.h"

// The elements of a buffer, or of a scalar or array that is passed by value.
typedef struct {
    const cJSON *item;
    const char *field;
    ElementType type;
    int64_t count;
    const cJSON *contents; // its `value`, `values`, `range` or `file`; NULL for none
} Elements;

bool field_number(const cJSON *item, const char *field, ElementType type, Number *number, Error *err);

// Fills in the rest from `item` and `field`.
bool elements_read(const LaunchReader *reader, Elements *elements, bool is_buffer, Error *err);

// With no `data` it only checks.
bool elements_fill(LaunchReader *reader, const Elements *elements, void *data, Error *err);
