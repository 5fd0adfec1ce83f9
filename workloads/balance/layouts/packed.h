// The layout of packed.cu, for host and device.
#pragma once

#include "gpuchar/shared.h"

typedef struct {
    DEVICE_POINTER(char) records;
    DEVICE_POINTER(int) starts;       // of each chunk's record, in units of 16 bytes
    DEVICE_POINTER(unsigned) codings; // of each chunk
    DEVICE_POINTER(unsigned) bases;   // the least key of each
    DEVICE_POINTER(Real) values;
} PackedMatrix;
