// The test data of SpMM, for host and device. Each number follows from its index, so neither side keeps a copy.
#pragma once

#include "gpu/portable.h"
#include "gpuchar/shared.h"

enum { CHECK_THREADS = 256, CHECK_LONG_ROW = 2048 };

typedef struct {
    unsigned long long x_key, values_key;
    int digits; // of a stored number's significand, at most 24
    int exact;  // it is the exact pass
} TestData;

// An integer from ±1 to ±7 for the exact pass, else 0.5 <= |x| < 1 in as many digits as are stored.
PORTABLE float test_number(const TestData *data, unsigned long long key, long long index) {
    unsigned long long bits = key + (unsigned long long)index * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    unsigned top = (unsigned)((bits ^ bits >> 27) * 0x94D049BB133111EBU >> 32);
    float size = data->exact ? (float)(1 + ((top >> 8) * 7 >> 24))
                             : 0.5F + (float)(top >> (33 - data->digits) << (24 - data->digits)) * 0x1p-24F;
    return size * (float)(1 - (int)(top >> 6 & 2));
}

// The CPU works out this column of each row.
PORTABLE int anchor_column(long long row, int columns) {
    return (int)(row % columns);
}

typedef struct {
    TestData data;
    DEVICE_POINTER(const void) offsets;
    DEVICE_POINTER(const int) columns;
    DEVICE_POINTER(void) values;
    DEVICE_POINTER(void) x;
    DEVICE_POINTER(double) expected;
    DEVICE_POINTER(double) bounds;
    DEVICE_POINTER(const double) anchors; // a sum and a magnitude for each row
    DEVICE_POINTER(const int) long_rows;  // those of over CHECK_LONG_ROW entries
    DEVICE_POINTER(unsigned) disagrees;
    long long rows, cols, nnz;
    int dense_columns, column_major, wide;
    double log_growth, underflow; // of one operation
} SpmmCheck;
