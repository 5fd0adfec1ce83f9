#include "workloads/spill/heavy/shapes.h"
#include "workloads/spill/kernels.h"

enum { NOW, BEFORE, SPEEDS, NEXT };

// The central difference of the second derivative, of order 2 WAVE_RADIUS.
static void find_weights(double weights[WAVE_RADIUS + 1]) {
    double ratio = -1;
    weights[0] = 0;
    for (int k = 1; k <= WAVE_RADIUS; k++) {
        ratio *= -(double)(WAVE_RADIUS - k + 1) / (WAVE_RADIUS + k);
        weights[k] = 2 * ratio / (k * k);
        weights[0] -= 2 * weights[k];
    }
}

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int side = small ? WAVE_BLOCK_X : 320;
    size_t cells = (size_t)side * side * side, pitch = (size_t)side + (size_t)2 * WAVE_RADIUS;
    double weights[WAVE_RADIUS + 1];
    find_weights(weights);
    invocation->grid = (Dim){(unsigned)side / WAVE_BLOCK_X, (unsigned)side / (WAVE_BLOCK_Y * WAVE_ROWS_PER_THREAD),
                             (unsigned)side / WAVE_PLANES};
    text_append_bytes(&invocation_constant(invocation, "weights")->bytes, weights, sizeof weights);
    INVOCATION_SCALAR(invocation, side);
    random_input(invocation, "now", TYPE_F64, pitch * pitch * pitch, -1, 1, seed);
    random_input(invocation, "before", TYPE_F64, cells, -1, 1, seed);
    random_input(invocation, "speeds", TYPE_F64, cells, 0.02, 0.1, seed);
    invocation_output(invocation, "next", TYPE_F64, cells);
}

static bool cell_is_right(const Invocation *invocation, size_t cell, Error *err) {
    const double *now = invocation->buffers[NOW].initial, *before = invocation->buffers[BEFORE].initial;
    const double *speeds = invocation->buffers[SPEEDS].initial, *next = invocation->buffers[NEXT].result;
    int64_t side = argument_int(invocation, 0), pitch = side + (int64_t)2 * WAVE_RADIUS;
    const int64_t strides[3] = {1, pitch, pitch * pitch};
    for (int64_t axis = 0, rest = (int64_t)cell; axis < 3; axis++, rest /= side)
        now += (rest % side + WAVE_RADIUS) * strides[axis];
    double weights[WAVE_RADIUS + 1], laplacian = 0;
    find_weights(weights);
    for (int axis = 0; axis < 3; axis++)
        for (int k = -WAVE_RADIUS; k <= WAVE_RADIUS; k++)
            laplacian += weights[abs(k)] * now[k * strides[axis]];
    return expect_near("the pressure", next[cell], 2 * *now - before[cell] + speeds[cell] * laplacian, 1e-13, err);
}

const SpillKernel wave_kernel = {
    .name = "wave",
    .summary = "A step of the FP64 wave equation with a stencil of order 16, on 320 x 320 x 320 cells",
    .heavy = true,
    .block = {WAVE_BLOCK_X, WAVE_BLOCK_Y},
    .device_bytes = 2.5e9,
    .generate = generate,
    .item_is_right = cell_is_right,
    .item_bytes = sizeof(double),
    .sample_items = 1 << 18,
};
