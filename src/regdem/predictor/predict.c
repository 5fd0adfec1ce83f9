// An SM with N resident warps finishes one every warp_cycles / N cycles, until its busiest unit is saturated. So its
// own cost is a soft maximum of those two bounds, and the softness is the occupancy curve. What goes past L1 adds to
// that.
#include "regdem/predictor/predict.h"

#include "regdem/predictor/timeline.h"

#include <math.h>

// Fitted by tests/regdem/fit_occupancy.c.
static const double CURVE_EXPONENT = 3.0;

// Fitted by tests/regdem/fit/fit_traffic.py: cycles of an SM for a word that each thread of a warp sends or gets past
// L1, which writes through, and for one that it loads from local memory, which mostly hits.
static const double WORD_CYCLES = 2.6, RELOAD_CYCLES = 0.9;

// The share by which another build must beat the default, from the same script. The model sees too few of the units
// that a kernel may be bound by, so it is trusted less where the gain may come from more warps.
static const double TRUST_MARGIN = 0.05, OCCUPANCY_MARGIN = 0.15;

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
    *prediction =
        (Prediction){.own_cycles = occupancy_curve(timeline.warp_cycles, timeline.busy_cycles, warps, CURVE_EXPONENT) /
                                   timeline.work,
                     .words = (timeline.global_words + timeline.local_store_words) / timeline.work,
                     .reloads = timeline.local_load_words / timeline.work,
                     .blocks = blocks};
    prediction->cost = prediction->own_cycles + WORD_CYCLES * prediction->words + RELOAD_CYCLES * prediction->reloads;
    return true;
}

static double ranked_cost(const Prediction *predictions, size_t index) {
    return predictions[index].cost * (!index                                            ? 1
                                      : predictions[index].blocks > predictions->blocks ? 1 + OCCUPANCY_MARGIN
                                                                                        : 1 + TRUST_MARGIN);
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
    json_set_rounded(metrics, "predicted_own_cycles", prediction->own_cycles, 4);
    json_set_rounded(metrics, "predicted_words", prediction->words, 4);
    json_set_rounded(metrics, "predicted_reloads", prediction->reloads, 4);
}
