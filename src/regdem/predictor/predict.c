// An SM with N resident warps finishes one every warp_cycles / N cycles, until its busiest unit is saturated. So the
// cost is a soft maximum of those two bounds, and the softness is the occupancy curve.
#include "regdem/predictor/predict.h"

#include "regdem/predictor/timeline.h"

#include <math.h>

// Fitted by tests/regdem/fit_occupancy.c.
static const double CURVE_EXPONENT = 3.0;

// The share by which another build must beat the default.
static const double TRUST_MARGIN = 0.05;

double occupancy_curve(double warp_cycles, double busy_cycles, double warps, double exponent) {
    return pow(pow(warp_cycles / warps, exponent) + pow(busy_cycles, exponent), 1 / exponent);
}

bool predict_cost(const Target *target, const Latencies *latencies, const Binary *binary, const char *kernel,
                  int block_threads, int dynamic_shared_bytes, Prediction *prediction, Error *err) {
    SCOPED(text_free) Text listing = {0};
    SCOPED(sass_free) Sass sass = {0};
    if (!disassemble(binary, &listing, err) || !sass_parse(text_string(&listing), &sass, err))
        return false;
    const Resources *resources = binary_kernel(binary, kernel);
    const SassKernel *code = sass_kernel(&sass, kernel);
    if (!resources || !code)
        return FAIL(err, "the cubin has no kernel %s", kernel);
    int shared_bytes = resources->shared_bytes + dynamic_shared_bytes;
    int blocks = target_resident_blocks(target, block_threads, resources->registers, shared_bytes);
    if (!blocks)
        return FAIL_AS(err, ERROR_SKIPPED, "a block of %s does not fit on an SM", kernel);

    Timeline timeline = timeline_of(code, target, latencies);
    double warps = (double)(blocks * ceil_div(block_threads, WARP_THREADS));
    prediction->cost =
        occupancy_curve(timeline.warp_cycles, timeline.busy_cycles, warps, CURVE_EXPONENT) / timeline.work;
    return true;
}

static double ranked_cost(const Prediction *predictions, size_t index) {
    return predictions[index].cost * (index ? 1 + TRUST_MARGIN : 1);
}

void predict_ranks(const Prediction *predictions, size_t count, int *ranks) {
    for (size_t i = 0; i < count; i++) {
        ranks[i] = 1;
        for (size_t j = 0; j < count; j++) {
            double own = ranked_cost(predictions, i), other = ranked_cost(predictions, j);
            ranks[i] += other < own || (other == own && j < i);
        }
    }
}

void prediction_describe(const Prediction *prediction, cJSON *metrics) {
    json_set_rounded(metrics, "predicted_cycles", prediction->cost, 4);
}
