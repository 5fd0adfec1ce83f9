#include "workloads/spill/kernels.h"
#include "workloads/spill/kernels/shapes.h"

#include <float.h>
#include <math.h>

enum { IMAGE, FILTERED };
enum { TAPS = 2 * CONV_RADIUS + 1, TILE_ROWS = CONV_BLOCK_Y * CONV_ROWS_PER_THREAD };

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int width = small ? 2 * CONV_BLOCK_X : 7680, height = small ? 3 * TILE_ROWS : 68 * TILE_ROWS;
    size_t pixels = (size_t)width * height;
    float *image = xcalloc(pixels, sizeof *image), taps[TAPS];
    element_fill_random(TYPE_F32, image, pixels, 0, 1, seed);
    element_fill_random(TYPE_F32, taps, TAPS, 0.01, 0.1, ~seed);
    invocation->grid = (Dim){(unsigned)width / CONV_BLOCK_X, (unsigned)height / TILE_ROWS, 1};
    text_append_bytes(&invocation_constant(invocation, "taps")->bytes, taps, sizeof taps);
    INVOCATION_SCALAR(invocation, width);
    INVOCATION_SCALAR(invocation, height);
    invocation_input(invocation, "image", TYPE_F32, pixels, image);
    invocation_output(invocation, "filtered", TYPE_F32, pixels);
}

static bool pixel_is_right(const Invocation *invocation, size_t pixel, Error *err) {
    const float *image = invocation->buffers[IMAGE].initial, *filtered = invocation->buffers[FILTERED].result;
    int64_t width = argument_int(invocation, 0), pixels = width * argument_int(invocation, 1);
    float taps[TAPS];
    memcpy(taps, invocation->constants[0].bytes.data, sizeof taps);
    double sum = 0;
    for (int tap = 0; tap < TAPS; tap++) {
        int64_t source = (int64_t)pixel + (tap - CONV_RADIUS) * width;
        sum += source >= 0 && source < pixels ? (double)taps[tap] * image[source] : 0;
    }
    return expect_near("the pixel", filtered[pixel], sum, TAPS * FLT_EPSILON * sum, err);
}

const SpillKernel conv_kernel = {
    .name = "conv",
    .summary = "The column pass of a separable convolution of radius 8, on 7,680 x 4,352 floats",
    .block = {CONV_BLOCK_X, CONV_BLOCK_Y},
    .device_bytes = 5.4e8,
    .generate = generate,
    .item_is_right = pixel_is_right,
    .item_bytes = sizeof(float),
    .sample_items = 1 << 22,
};
