#include "workloads/common/launch/element.h"

#include "base/host.h"
#include "base/text.h"

#include <float.h>
#include <math.h>

static const struct {
    const char *name;
    size_t bytes;
    Number lowest, highest;
    int fraction_bits; // of the 16-bit floats, which C lacks
} types[TYPE_COUNT] = {
    [TYPE_I8] = {"i8", 1, INT8_MIN, INT8_MAX},
    [TYPE_U8] = {"u8", 1, 0, UINT8_MAX},
    [TYPE_I16] = {"i16", 2, INT16_MIN, INT16_MAX},
    [TYPE_U16] = {"u16", 2, 0, UINT16_MAX},
    [TYPE_I32] = {"i32", 4, INT32_MIN, INT32_MAX},
    [TYPE_U32] = {"u32", 4, 0, UINT32_MAX},
    [TYPE_I64] = {"i64", 8, INT64_MIN, INT64_MAX},
    [TYPE_U64] = {"u64", 8, 0, UINT64_MAX},
    [TYPE_F16] = {"f16", 2, -65504, 65504, 10},
    [TYPE_BF16] = {"bf16", 2, -0x1.FEp127, 0x1.FEp127, 7},
    [TYPE_F32] = {"f32", 4, -0x1.FFFFFEFp127, 0x1.FFFFFEFp127}, // what rounds to FLT_MAX, as 3.4028235e38 does
    [TYPE_F64] = {"f64", 8, -DBL_MAX, DBL_MAX},
};

bool element_named(const char *name, ElementType *type) {
    for (*type = 0; *type < TYPE_COUNT; ++*type)
        if (equal(types[*type].name, name))
            return true;
    return false;
}

const char *element_name(ElementType type) {
    return types[type].name;
}

size_t element_bytes(ElementType type) {
    return types[type].bytes;
}

bool element_holds(ElementType type, Number number) {
    if (!isfinite(number))
        return element_is_float(type);
    return number >= types[type].lowest && number <= types[type].highest &&
           (element_is_float(type) || number == floorl(number));
}

static uint16_t encode_half(double number, int fraction_bits) {
    int bias = (1 << (14 - fraction_bits)) - 1, infinity = (2 * bias + 1) << fraction_bits;
    int sign = signbit(number) ? 0x8000 : 0;
    if (!isfinite(number))
        return (uint16_t)(isnan(number) ? 0x7FFF : sign | infinity);
    int exponent = number == 0 ? 1 - bias : MAX(ilogb(number), 1 - bias);
    // The significand's leading one adds 1 to the exponent field, and so does a carry out of the rounding.
    int significand = (int)nearbyint(ldexp(fabs(number), fraction_bits - exponent));
    return (uint16_t)(sign | MIN(((exponent + bias - 1) << fraction_bits) + significand, infinity));
}

static double decode_half(uint64_t bits, int fraction_bits) {
    int bias = (1 << (14 - fraction_bits)) - 1, one = 1 << fraction_bits;
    int field = (int)(bits & 0x7FFF) >> fraction_bits, fraction = (int)bits & (one - 1);
    double magnitude = field == 2 * bias + 1
                           ? (fraction ? NAN : INFINITY)
                           : ldexp(fraction + (field ? one : 0), MAX(field, 1) - bias - fraction_bits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

// CUDA's hosts are all little-endian, so a narrow value is the start of a wide one.
typedef union {
    uint64_t bits;
    float f32;
    double f64;
} Element;

void element_store(ElementType type, void *elements, size_t index, Number number) {
    Element element = {0};
    if (type == TYPE_F64)
        element.f64 = (double)number;
    else if (type == TYPE_F32)
        element.f32 = (float)number;
    else if (element_is_float(type))
        element.bits = encode_half((double)number, types[type].fraction_bits);
    else
        element.bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    memcpy((char *)elements + index * types[type].bytes, &element, types[type].bytes);
}

Number element_load(ElementType type, const void *elements, size_t index) {
    Element element = {0};
    memcpy(&element, (const char *)elements + index * types[type].bytes, types[type].bytes);
    if (type == TYPE_F64 || type == TYPE_F32)
        return type == TYPE_F64 ? element.f64 : element.f32;
    if (element_is_float(type))
        return decode_half(element.bits, types[type].fraction_bits);
    Number number = element.bits;
    return number > types[type].highest ? number + 2 * types[type].lowest : number;
}

typedef struct {
    ElementType type;
    void *elements;
    Number low, high;
    uint64_t seed;
} Filling;

static void fill_range(int64_t begin, int64_t end, void *state) {
    const Filling *filling = state;
    Random random = random_stream(filling->seed, (uint64_t)begin);
    Number width = filling->high - filling->low;
    uint64_t choices = element_is_float(filling->type) ? 0 : (uint64_t)width + 1; // wraps to 0 for all 2^64
    for (int64_t i = begin; i < end; i++) {
        Number offset = element_is_float(filling->type) ? width * random_unit(&random)
                        : choices                       ? (Number)random_below(&random, choices)
                                                        : (Number)random_bits(&random);
        element_store(filling->type, filling->elements, (size_t)i, filling->low + offset);
    }
}

void element_fill_random(ElementType type, void *elements, size_t count, Number low, Number high, uint64_t seed) {
    parallel_ranges((int64_t)count, 1 << 16, fill_range, &(Filling){type, elements, low, high, seed});
}
