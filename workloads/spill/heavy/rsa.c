#include "workloads/spill/heavy/shapes.h"
#include "workloads/spill/kernels.h"

enum { MODULI, SIGNATURES, MESSAGES };

// Any odd number will do for a modulus. Its top bit is set and the signature's is not, so that is below it.
static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int count = small ? 130 : 1 << 18;
    size_t limbs = (size_t)RSA_LIMBS * count, top = limbs - (size_t)count;
    invocation->grid.x = (unsigned)ceil_div(count, RSA_BLOCK);
    INVOCATION_SCALAR(invocation, count);
    uint32_t *moduli = random_input(invocation, "moduli", TYPE_U32, limbs, 0, UINT32_MAX, seed);
    uint32_t *signatures = random_input(invocation, "signatures", TYPE_U32, limbs, 0, UINT32_MAX, seed);
    for (int i = 0; i < count; i++) {
        moduli[i] |= 1;
        moduli[top + i] |= 1U << 31;
        signatures[top + i] >>= 1;
    }
    invocation_output(invocation, "messages", TYPE_U32, limbs);
}

typedef struct {
    uint32_t limbs[RSA_LIMBS + 1];
} Integer;

// Adds `b` times `sign`, which is 1 or -1.
static void add(Integer *a, const Integer *b, int sign) {
    int64_t carry = 0;
    for (int j = 0; j <= RSA_LIMBS; j++) {
        carry += a->limbs[j] + sign * (int64_t)b->limbs[j];
        a->limbs[j] = (uint32_t)carry;
        carry >>= 32;
    }
}

// x y / 2^1024 mod n, a bit at a time.
static Integer product(Integer x, Integer y, const Integer *n) {
    Integer sum = {0};
    for (int bit = 0; bit < 32 * RSA_LIMBS; bit++) {
        if (y.limbs[bit / 32] >> bit % 32 & 1)
            add(&sum, &x, 1);
        if (sum.limbs[0] & 1)
            add(&sum, n, 1);
        for (int j = 0; j <= RSA_LIMBS; j++)
            sum.limbs[j] = sum.limbs[j] >> 1 | (j < RSA_LIMBS ? sum.limbs[j + 1] << 31 : 0);
    }
    Integer less = sum;
    add(&less, n, -1);
    return less.limbs[RSA_LIMBS] >> 31 ? sum : less;
}

static bool message_is_right(const Invocation *invocation, size_t item, Error *err) {
    const uint32_t *moduli = invocation->buffers[MODULI].initial, *signatures = invocation->buffers[SIGNATURES].initial;
    const uint32_t *messages = invocation->buffers[MESSAGES].result;
    size_t count = (size_t)argument_int(invocation, 0);
    Integer n = {0}, base = {0};
    for (size_t j = 0; j < RSA_LIMBS; j++) {
        n.limbs[j] = moduli[j * count + item];
        base.limbs[j] = signatures[j * count + item];
    }
    Integer power = base;
    for (int step = 0; step <= 16; step++)
        power = product(power, step < 16 ? power : base, &n);
    for (size_t j = 0; j < RSA_LIMBS; j++)
        if (!expect_near("a limb", messages[item * RSA_LIMBS + j], power.limbs[j], 0, err))
            return false;
    return true;
}

const SpillKernel rsa_kernel = {
    .name = "rsa",
    .summary = "Verifying 262,144 RSA signatures of 1,024 bits, by Montgomery multiplication",
    .heavy = true,
    .block = {RSA_BLOCK},
    .device_bytes = 2.4e8,
    .generate = generate,
    .item_is_right = message_is_right,
    .item_bytes = RSA_LIMBS * sizeof(uint32_t),
    .sample_items = 128,
};
