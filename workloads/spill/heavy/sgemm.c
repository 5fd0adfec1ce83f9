#include "workloads/spill/heavy/shapes.h"
#include "workloads/spill/kernels.h"

#include <float.h>
#include <math.h>

enum { A, B, C };

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int width = small ? SGEMM_TILE : 4096, depth = small ? 2 * SGEMM_DEPTH : 1024;
    invocation->grid = (Dim){(unsigned)width / SGEMM_TILE, (unsigned)width / SGEMM_TILE, 1};
    INVOCATION_SCALAR(invocation, width);
    INVOCATION_SCALAR(invocation, depth);
    random_input(invocation, "a", TYPE_F32, (size_t)width * depth, -1, 1, seed);
    random_input(invocation, "b", TYPE_F32, (size_t)width * depth, -1, 1, seed);
    invocation_output(invocation, "c", TYPE_F32, (size_t)width * width);
}

static bool entry_is_right(const Invocation *invocation, size_t entry, Error *err) {
    const float *a = invocation->buffers[A].initial, *b = invocation->buffers[B].initial;
    const float *c = invocation->buffers[C].result;
    size_t width = (size_t)argument_int(invocation, 0), depth = (size_t)argument_int(invocation, 1);
    double sum = 0, scale = 0;
    for (size_t k = 0; k < depth; k++) {
        double product = (double)a[entry / width * depth + k] * b[k * width + entry % width];
        sum += product;
        scale += fabs(product);
    }
    return expect_near("the entry", c[entry], sum, 16 * FLT_EPSILON * scale, err);
}

const SpillKernel sgemm_kernel = {
    .name = "sgemm",
    .summary = "A register-tiled FP32 product of 4,096 x 1,024 by 1,024 x 4,096",
    .heavy = true,
    .block = {SGEMM_BLOCK},
    .device_bytes = 2.7e8,
    .generate = generate,
    .item_is_right = entry_is_right,
    .item_bytes = sizeof(float),
    .sample_items = 1 << 14,
};
