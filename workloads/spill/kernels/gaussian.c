#include "workloads/spill/kernels.h"
#include "workloads/spill/kernels/shapes.h"

#include <math.h>

enum { IMAGES, BLURRED };
enum { SIDE = 128, CHANNELS = 4 };
static const double SIGMA = 3;

// The impulse response is gain * (1 + alpha |n|) * exp(-alpha |n|), whose variance is 4 / alpha^2.
static double filter_gain(double alpha) {
    double decay = exp(-alpha);
    return (1 - decay) * (1 - decay) / (1 + 2 * alpha * decay - decay * decay);
}

static Deriche deriche_for(double alpha) {
    double decay = exp(-alpha), gain = filter_gain(alpha), leak = (1 - decay) * (1 - decay);
    double before = gain * decay * (alpha - 1), after1 = gain * decay * (alpha + 1), after2 = -gain * decay * decay;
    return (Deriche){.now = (float)gain,
                     .before = (float)before,
                     .after1 = (float)after1,
                     .after2 = (float)after2,
                     .feedback1 = (float)(2 * decay),
                     .feedback2 = (float)(-decay * decay),
                     .down_gain = (float)((gain + before) / leak),
                     .up_gain = (float)((after1 + after2) / leak)};
}

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int width = SIDE, height = SIDE;
    size_t images = small ? 2 : 4096, bytes = images * SIDE * SIDE * CHANNELS;
    void *pixels = xmalloc(bytes);
    element_fill_random(TYPE_U64, pixels, bytes / sizeof(uint64_t), 0, UINT64_MAX, seed);
    Deriche filter = deriche_for(2 / SIGMA);
    invocation->grid = (Dim){(unsigned)ceil_div(width, invocation->block.x), (unsigned)images, 1};
    INVOCATION_SCALAR(invocation, width);
    INVOCATION_SCALAR(invocation, height);
    INVOCATION_SCALAR(invocation, filter);
    invocation_input(invocation, "images", TYPE_U8, bytes, pixels);
    invocation_output(invocation, "blurred", TYPE_U8, bytes);
}

// A direct convolution with the impulse response. The kernel rounds to whole levels after each of its two passes.
static bool column_is_right(const Invocation *invocation, size_t column, Error *err) {
    enum { REACH = 32, ROW_BYTES = SIDE * CHANNELS };
    size_t start = column / SIDE * SIDE * ROW_BYTES + column % SIDE * CHANNELS;
    const uint8_t *in = (const uint8_t *)invocation->buffers[IMAGES].initial + start;
    const uint8_t *out = (const uint8_t *)invocation->buffers[BLURRED].result + start;
    double alpha = 2 / SIGMA, weights[REACH + 1];
    for (int n = 0; n <= REACH; n++)
        weights[n] = filter_gain(alpha) * (1 + alpha * n) * exp(-alpha * n);
    for (int row = 0; row < SIDE; row++) {
        for (int channel = 0; channel < CHANNELS; channel++) {
            double sum = 0;
            for (int n = -REACH; n <= REACH; n++)
                sum += weights[abs(n)] * in[MIN(MAX(row + n, 0), SIDE - 1) * ROW_BYTES + channel];
            if (!expect_near("a pixel", out[row * ROW_BYTES + channel], sum, 1.01, err))
                return false;
        }
    }
    return true;
}

const SpillKernel gaussian_kernel = {
    .name = "gaussian",
    .summary = "Recursive Gaussian blur down the columns of 4,096 RGBA images of 128 x 128",
    .block = {64},
    .device_bytes = 1.1e9,
    .generate = generate,
    .item_is_right = column_is_right,
    .item_bytes = (size_t)SIDE * CHANNELS,
    .sample_items = 8192,
};
