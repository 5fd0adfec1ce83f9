#include "data/formats/npy.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_HEADER_BYTES = 1 << 12, PIECE_ITEMS = 1 << 12, MAX_ITEM_BYTES = 16, CHECKED_ITEMS = 1 << 20 };

static bool read_exactly(Scanner *scanner, void *bytes, size_t count, Error *err) {
    ssize_t got = scanner_bytes(scanner, bytes, count, err);
    return got >= 0 && ((size_t)got == count || FAIL(err, "the array is cut short"));
}

static uint64_t unsigned_at(const unsigned char *bytes, int count, bool big_endian) {
    uint64_t value = 0;
    for (int i = 0; i < count; i++)
        value = value << 8 | bytes[big_endian ? i : count - 1 - i];
    return value;
}

// What follows a key of the header, which is a Python dictionary; "" where it is missing.
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *type, NpyArray *array, Error *err) {
    static const char readable[] = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16 S3 U3";
    Span name = {type + (*type != '\0'), type + strcspn(type, "'\"")};
    if (!*type || !strchr("<>|", *type) || !span_among(name, readable) || !strchr("biufcSU", *name.at))
        return FAIL(err, "its dtype, \"%s\", is not read; convert it with astype(float)",
                    span_shown((Span){type, name.end}).text);
    array->big_endian = *type == '>';
    array->kind = *name.at;
    array->item_bytes = (int)strtol(name.at + 1, NULL, 10);
    array->count = 1;
    if (array->kind == 'S' || array->kind == 'U') {
        array->count = array->item_bytes;
        array->item_bytes = array->kind == 'U' ? 4 : 1;
    }
    return true;
}

static bool parse_extents(const char *at, NpyArray *array, Error *err) {
    if (*at++ != '(')
        return FAIL(err, "its header has no shape");
    for (char *end; *at != ')'; at = end + strspn(end, "L, ")) {
        int64_t extent = strtoll(at, &end, 10);
        if (end == at || extent < 0 || array->dimensions == MAX_NPY_DIMENSIONS)
            return FAIL(err, "its header has no shape of up to %d dimensions", MAX_NPY_DIMENSIONS);
        array->extents[array->dimensions++] = extent;
        if (extent > MAX_ENTRIES || __builtin_mul_overflow(array->count, extent, &array->count) ||
            array->count > MAX_ENTRIES)
            return FAIL(err, "the size is past the stated limit of %" PRId64 " entries", MAX_ENTRIES);
    }
    return true;
}

static bool read_header(Scanner *scanner, NpyArray *array, Error *err) {
    unsigned char start[8], length_bytes[4];
    char header[MAX_HEADER_BYTES + 1] = {0};
    if (!read_exactly(scanner, start, sizeof start, err))
        return false;
    if (memcmp(start, "\x93NUMPY", 6) != 0 || start[6] < 1 || start[6] > 3)
        return FAIL(err, "not a NumPy array of version 1 to 3");
    int width = start[6] == 1 ? 2 : 4;
    if (!read_exactly(scanner, length_bytes, (size_t)width, err))
        return false;
    uint64_t length = unsigned_at(length_bytes, width, false);
    if (length > MAX_HEADER_BYTES)
        return FAIL(err, "its header is past the stated limit of %d bytes", MAX_HEADER_BYTES);
    if (!read_exactly(scanner, header, length, err))
        return false;
    array->by_columns = starts_with(value_of(header, "fortran_order"), "True");
    return parse_type(value_of(header, "descr"), array, err) && parse_extents(value_of(header, "shape"), array, err);
}

static int64_t integer_at(const NpyArray *array, const unsigned char *item) {
    uint64_t bits = unsigned_at(item, array->item_bytes, array->big_endian);
    uint64_t sign = array->kind == 'i' ? UINT64_C(1) << (8 * array->item_bytes - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size =
        exponent == 31 ? (fraction ? NAN : INFINITY) : ldexp(fraction + (exponent ? 1024 : 0), MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static double real_at(const NpyArray *array, const unsigned char *item) {
    if (array->kind == 'i')
        return (double)integer_at(array, item);
    int bytes = array->kind == 'c' ? array->item_bytes / 2 : array->item_bytes;
    union {
        uint64_t bits;
        double value;
    } wide = {unsigned_at(item, bytes, array->big_endian)};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    if (array->kind != 'f' && array->kind != 'c')
        return (double)wide.bits;
    return bytes == 8 ? wide.value : bytes == 4 ? narrow.value : half_value(wide.bits);
}

// The array grows as its items are seen, so a false header costs no memory.
static bool read_items(Scanner *scanner, bool reals, NpyArray *array, Error *err) {
    unsigned char piece[PIECE_ITEMS * MAX_ITEM_BYTES];
    for (size_t done = 0, total = (size_t)array->count; done < total;) {
        size_t count = MIN(total - done, PIECE_ITEMS), bytes = (size_t)array->item_bytes;
        if (!read_exactly(scanner, piece, count * bytes, err) ||
            (done == CHECKED_ITEMS && !capacity_check(16 * (double)total, err)))
            return false;
        for (const unsigned char *item = piece; item < piece + count * bytes; item += bytes) {
            if (reals)
                *PUSH(array->reals, done) = real_at(array, item);
            else
                *PUSH(array->integers, done) = integer_at(array, item);
        }
    }
    ssize_t extra = scanner_bytes(scanner, (char *)piece, 1, err); // which also meets the archive's checksum
    return extra == 0 || (extra > 0 && FAIL(err, "the array is longer than its header says"));
}

bool npy_read(Scanner *scanner, NpyWanted wanted, NpyArray *array, Error *err) {
    *array = (NpyArray){0};
    if (!read_header(scanner, array, err))
        return false;
    if (wanted != NPY_HEADER && strchr(wanted == NPY_INTEGERS ? "fc" : "SU", array->kind))
        return FAIL(err, "it must hold %s", wanted == NPY_INTEGERS ? "integers" : "numbers");
    return wanted == NPY_HEADER || read_items(scanner, wanted == NPY_REALS, array, err);
}

void npy_free(NpyArray *array) {
    free(array->integers);
    free(array->reals);
    *array = (NpyArray){0};
}
