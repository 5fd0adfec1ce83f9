#include "workloads/spill/kernels.h"
#include "workloads/spill/kernels/md5.h"
#include "workloads/spill/kernels/shapes.h"

#include <math.h>

enum { KEY_BYTES = 8, ARGUMENT_SOUGHT = 2 };
static const char alphabet[] = "0123456789abcdefghijklmnopqrstuvwxyz";

void md5_sines(uint32_t sines[MD5_STEPS]) {
    for (int step = 0; step < MD5_STEPS; step++)
        sines[step] = (uint32_t)(0x1p32 * fabs(sin(step + 1)));
}

void md5_short(const uint32_t sines[MD5_STEPS], const char *message, size_t bytes, uint32_t digest[4]) {
    static const int rotations[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint32_t start[4] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};
    uint32_t words[16] = {[14] = (uint32_t)(8 * bytes)}, a = start[0], b = start[1], c = start[2], d = start[3];
    memcpy(words, message, bytes);
    ((unsigned char *)words)[bytes] = 0x80;
    for (int step = 0; step < MD5_STEPS; step++) {
        const uint32_t mixed[4] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
        const int word[4] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
        int round = step / 16, rotation = rotations[round][step % 4];
        uint32_t sum = a + mixed[round] + sines[step] + words[word[round] % 16];
        a = d;
        d = c;
        c = b;
        b += sum << rotation | sum >> (32 - rotation);
    }
    memcpy(digest, (uint32_t[]){start[0] + a, start[1] + b, start[2] + c, start[3] + d}, sizeof start);
}

static void hash_key(const uint32_t *sines, uint64_t tail, uint64_t first, uint32_t digest[4]) {
    char key[KEY_BYTES] = {alphabet[first]};
    for (int place = 1; place < KEY_BYTES; place++, tail /= MD5_ALPHABET)
        key[place] = alphabet[tail % MD5_ALPHABET];
    md5_short(sines, key, sizeof key, digest);
}

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    Random random = random_stream(seed, 0);
    int first_tail = (int)random_below(&random, 1 << 30);
    int tails = small ? 300 : MD5_ALPHABET * MD5_ALPHABET * MD5_ALPHABET * MD5_ALPHABET;
    uint32_t sines[MD5_STEPS], sought[4];
    md5_sines(sines);
    uint64_t tail = (uint64_t)first_tail + random_below(&random, (uint64_t)tails);
    hash_key(sines, tail, random_below(&random, MD5_ALPHABET), sought);

    invocation->grid.x = (unsigned)ceil_div(tails, invocation->block.x);
    text_append_bytes(&invocation_constant(invocation, "sines")->bytes, sines, sizeof sines);
    INVOCATION_SCALAR(invocation, first_tail);
    INVOCATION_SCALAR(invocation, tails);
    INVOCATION_SCALAR(invocation, sought);
    invocation_output(invocation, "closest", TYPE_U32, (size_t)tails);
}

static bool tail_is_right(const Invocation *invocation, size_t thread, Error *err) {
    uint32_t sines[MD5_STEPS], sought[4], digest[4], best = 0;
    memcpy(sines, invocation->constants[0].bytes.data, sizeof sines);
    memcpy(sought, invocation->arguments[ARGUMENT_SOUGHT].bytes.data, sizeof sought);
    for (size_t first = 0; first < MD5_ALPHABET; first++) {
        hash_key(sines, (uint64_t)argument_int(invocation, 0) + thread, first, digest);
        uint32_t matched = 0;
        for (int word = 0; word < 4; word++)
            matched += (uint32_t)__builtin_popcount(~(digest[word] ^ sought[word]));
        best = MAX(best, matched << 8 | (uint32_t)alphabet[first]);
    }
    return expect_near("the closest key", ((const uint32_t *)invocation->buffers[0].result)[thread], best, 0, err);
}

const SpillKernel md5hash_kernel = {
    .name = "md5hash",
    .summary = "A search of 60 M keys for an MD5 digest",
    .block = {256},
    .device_bytes = 2e7,
    .generate = generate,
    .item_is_right = tail_is_right,
    .item_bytes = sizeof(uint32_t),
    .sample_items = 32768,
};
