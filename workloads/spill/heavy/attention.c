#include "workloads/spill/heavy/shapes.h"
#include "workloads/spill/kernels.h"

#include <math.h>

enum { QUERIES, KEYS, VALUES, OUTPUTS };

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int length = small ? ATTENTION_BLOCK : 512, heads = small ? 1 : 384;
    float scale = 1 / sqrtf(HEAD_DIMENSION);
    size_t count = (size_t)heads * length * HEAD_DIMENSION;
    invocation->grid = (Dim){(unsigned)length / ATTENTION_BLOCK, (unsigned)heads, 1};
    INVOCATION_SCALAR(invocation, length);
    INVOCATION_SCALAR(invocation, scale);
    random_input(invocation, "queries", TYPE_F32, count, -2, 2, seed);
    random_input(invocation, "keys", TYPE_F32, count, -2, 2, seed);
    random_input(invocation, "values", TYPE_F32, count, -1, 1, seed);
    invocation_output(invocation, "outputs", TYPE_F32, count);
}

static bool row_is_right(const Invocation *invocation, size_t row, Error *err) {
    const float *queries = invocation->buffers[QUERIES].initial, *keys = invocation->buffers[KEYS].initial;
    const float *values = invocation->buffers[VALUES].initial, *outputs = invocation->buffers[OUTPUTS].result;
    size_t length = (size_t)argument_int(invocation, 0), first = row / length * length;
    double sums[HEAD_DIMENSION] = {0}, total = 0;
    for (size_t key = first; key < first + length; key++) {
        double score = 0;
        for (size_t d = 0; d < HEAD_DIMENSION; d++)
            score += (double)queries[row * HEAD_DIMENSION + d] * keys[key * HEAD_DIMENSION + d];
        double weight = exp(score / sqrt(HEAD_DIMENSION));
        total += weight;
        for (size_t d = 0; d < HEAD_DIMENSION; d++)
            sums[d] += weight * values[key * HEAD_DIMENSION + d];
    }
    for (size_t d = 0; d < HEAD_DIMENSION; d++)
        if (!expect_near("an output", outputs[row * HEAD_DIMENSION + d], sums[d] / total, 2e-5, err))
            return false;
    return true;
}

const SpillKernel attention_kernel = {
    .name = "attention",
    .summary = "Fused FP32 attention: 384 heads of 512 positions and 64 dimensions",
    .heavy = true,
    .block = {ATTENTION_BLOCK},
    .device_bytes = 4.6e8,
    .generate = generate,
    .item_is_right = row_is_right,
    .item_bytes = HEAD_DIMENSION * sizeof(float),
    .sample_items = 1024,
};
