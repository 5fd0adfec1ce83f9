#include "workloads/spill/kernels.h"
#include "workloads/spill/kernels/neighbours.h"
#include "workloads/spill/kernels/shapes.h"

#include <math.h>

enum { POINTS, DEGREES, CANDIDATES, SIZES };

// The points are uniform in a cube, at the density that gives one in its middle this many candidates.
static const double MEAN_CANDIDATES = 380;
static const float THRESHOLD = 1;

static void generate(Invocation *invocation, bool small, uint64_t seed) {
    int count = small ? 48 : 32768;
    double side = THRESHOLD * (small ? 1 : cbrt(count * 4 * M_PI / 3 / MEAN_CANDIDATES));
    size_t numbers = 4 * (size_t)count;
    float *points = xcalloc(numbers, sizeof *points);
    element_fill_random(TYPE_F32, points, numbers, 0, side, seed);
    SCOPED_FREE double *places = xcalloc(numbers, sizeof *places);
    for (size_t i = 0; i < numbers; i++)
        places[i] = points[i];
    Neighbours near = neighbours_find(places, count, side, THRESHOLD, QTC_MAX_CANDIDATES, LISTS_BY_POINT);

    float threshold_squared = THRESHOLD * THRESHOLD;
    invocation->grid.x = (unsigned)count;
    INVOCATION_SCALAR(invocation, threshold_squared);
    invocation_input(invocation, "points", TYPE_F32, numbers, points);
    invocation_input(invocation, "degrees", TYPE_I32, (size_t)count, near.degrees);
    invocation_input(invocation, "candidates", TYPE_I32, (size_t)count * QTC_MAX_CANDIDATES, near.lists);
    invocation_output(invocation, "sizes", TYPE_I32, (size_t)count);
}

// It rounds as the kernel does, since one near tie decided otherwise gives another cluster.
static float squared_distance(const float *a, const float *b) {
    float x = a[0] - b[0], y = a[1] - b[1], z = a[2] - b[2];
    return fmaf(x, x, fmaf(y, y, z * z));
}

static bool seed_is_right(const Invocation *invocation, size_t seed, Error *err) {
    const float(*points)[4] = (const float(*)[4])invocation->buffers[POINTS].initial;
    const int *list = (const int *)invocation->buffers[CANDIDATES].initial + seed * QTC_MAX_CANDIDATES;
    int degree = ((const int *)invocation->buffers[DEGREES].initial)[seed], size = 1;
    float reach[QTC_MAX_CANDIDATES] = {0};
    for (const float *newest = points[seed]; degree; size++) {
        int best = 0;
        for (int slot = 0; slot < degree; slot++) {
            reach[slot] = MAX(reach[slot], squared_distance(points[list[slot]], newest));
            best = reach[slot] < reach[best] ? slot : best;
        }
        if (reach[best] > THRESHOLD * THRESHOLD)
            break;
        reach[best] = INFINITY;
        newest = points[list[best]];
    }
    return expect_near("the cluster's size", ((const int *)invocation->buffers[SIZES].result)[seed], size, 0, err);
}

const SpillKernel qtc_kernel = {
    .name = "qtc",
    .summary = "Quality-threshold clustering: a candidate cluster from each of 32,768 points",
    .block = {QTC_BLOCK},
    .device_bytes = 1.4e8,
    .generate = generate,
    .item_is_right = seed_is_right,
    .item_bytes = sizeof(int),
    .sample_items = 4096,
};
