// RSA verification, a signature to a thread: its 65,537th power by a modulus of 1,024 bits, in Montgomery's form. The
// product is the coarsely integrated operand scanning of Koç, Acar and Kaliski (IEEE Micro 16, 3).
#include "workloads/spill/heavy/shapes.h"

typedef unsigned long long Wide;

// x = x y / 2^1024 mod n, where `inverse` is -1 / n mod 2^32. It uses y up, shifting each limb in turn to the front.
static __device__ __forceinline__ void multiply(unsigned *x, unsigned *y, const unsigned *n, unsigned inverse) {
    unsigned t[RSA_LIMBS + 1] = {};
#pragma unroll 4
    for (int i = 0; i < RSA_LIMBS; i++) {
        unsigned limb = y[0];
        Wide product = (Wide)x[0] * limb + t[0];
        unsigned m = (unsigned)product * inverse;
        Wide reduced = (Wide)n[0] * m + (unsigned)product;
#pragma unroll
        for (int j = 1; j < RSA_LIMBS; j++) {
            product = (Wide)x[j] * limb + t[j] + (product >> 32);
            reduced = (Wide)n[j] * m + (unsigned)product + (reduced >> 32);
            t[j - 1] = (unsigned)reduced;
            y[j - 1] = y[j];
        }
        Wide top = t[RSA_LIMBS] + (product >> 32) + (reduced >> 32);
        t[RSA_LIMBS - 1] = (unsigned)top;
        t[RSA_LIMBS] = (unsigned)(top >> 32);
    }
    Wide difference = 0;
#pragma unroll
    for (int j = 0; j < RSA_LIMBS; j++) {
        difference = (Wide)t[j] - n[j] - (difference >> 63);
        x[j] = (unsigned)difference;
    }
    bool below = t[RSA_LIMBS] < (difference >> 63);
#pragma unroll
    for (int j = 0; j < RSA_LIMBS; j++)
        x[j] = below ? t[j] : x[j];
}

// The inputs are [limb][signature], and the output [signature][limb].
extern "C" __global__ void rsa(int count, const unsigned *__restrict__ moduli, const unsigned *__restrict__ signatures,
                               unsigned *__restrict__ messages) {
    int own = blockIdx.x * blockDim.x + threadIdx.x;
    if (own >= count)
        return;
    unsigned n[RSA_LIMBS], base[RSA_LIMBS], power[RSA_LIMBS];
#pragma unroll
    for (int j = 0; j < RSA_LIMBS; j++) {
        n[j] = moduli[j * count + own];
        power[j] = base[j] = signatures[j * count + own];
    }
    unsigned inverse = n[0];
    for (int i = 0; i < 4; i++)
        inverse *= 2 - n[0] * inverse;

#pragma unroll 1
    for (int step = 0; step <= 16; step++) {
        unsigned factor[RSA_LIMBS];
#pragma unroll
        for (int j = 0; j < RSA_LIMBS; j++)
            factor[j] = step < 16 ? power[j] : base[j];
        multiply(power, factor, n, -inverse);
    }
#pragma unroll
    for (int j = 0; j < RSA_LIMBS; j++)
        messages[own * RSA_LIMBS + j] = power[j];
}
