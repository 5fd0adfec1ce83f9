// Fits the exponent of the predictor's occupancy curve on a GPU. It times the loops of occupancy.cu at many
// occupancies, which it sets with unused shared memory, and finds the exponent that best predicts each loop's speed-up
// from one occupancy to the next.
//
// usage: fit_occupancy tests/regdem/occupancy.cu
#include "base/host.h"
#include "gpu/arena.h"
#include "regdem/predictor/timeline.h"

#include <math.h>
#include <stdio.h>

enum { BLOCK = 128, TABLE_WORDS = 1 << 20, TURNS = 2000, REPEATS = 3, LEVELS = 7 };

static const int sixteenths[LEVELS] = {2, 4, 6, 8, 10, 12, 16}; // of full occupancy

static const struct {
    int loads, fmas, chains, shared;
} mixes[] = {
    {1, 8, 4, 0},   {1, 16, 4, 0},  {1, 32, 1, 0}, {1, 32, 4, 0},  {1, 64, 1, 0},  {1, 64, 4, 0},   {1, 128, 1, 0},
    {1, 128, 4, 0}, {1, 256, 2, 0}, {2, 16, 4, 0}, {2, 64, 2, 0},  {4, 16, 4, 0},  {4, 64, 4, 0},   {4, 128, 2, 0},
    {8, 32, 4, 0},  {8, 256, 4, 0}, {1, 32, 4, 8}, {1, 64, 2, 16}, {2, 64, 4, 32}, {4, 128, 4, 16},
};

typedef struct {
    Binary binary;
    Timeline timeline;
    double warps[LEVELS], seconds_per_warp[LEVELS];
    bool ok;
    Error error;
} Mix;

typedef struct {
    Gpu gpu;
    const char *path;
    Mix mixes[COUNT_OF(mixes)];
} Fit;

static void build_mix(size_t index, void *state) {
    Fit *fit = state;
    Mix *mix = &fit->mixes[index];
    SCOPED(strings_free) Strings defines = {0};
    strings_add(&defines, "LOADS=%d", mixes[index].loads);
    strings_add(&defines, "FMAS=%d", mixes[index].fmas);
    strings_add(&defines, "CHAINS=%d", mixes[index].chains);
    strings_add(&defines, "SHARED=%d", mixes[index].shared);
    Unit unit = {{.files = {fit->path}}, {"mix", 32, BLOCK}};
    memcpy(unit.source.defines, defines.items, defines.count * sizeof *defines.items);
    SCOPED(text_free) Text listing = {0};
    SCOPED(sass_free) Sass sass = {0};
    mix->ok = build_unit(&fit->gpu.target, &unit, &mix->binary, &mix->error) &&
              disassemble(&mix->binary, &listing, &mix->error) && sass_parse(listing.data, &sass, &mix->error);
    Latencies latencies = latencies_default();
    if (mix->ok)
        mix->timeline = timeline_of(sass_kernel(&sass, "mix"), &fit->gpu.target, &latencies);
}

// One wave of blocks, each launch long enough for the host's clock to time it.
static bool time_mix(Gpu *gpu, Mix *mix, Error *err) {
    SCOPED(arena_free) Arena arena = {.gpu = gpu};
    const Target *target = &gpu->target;
    CUdeviceptr table, out;
    CUmodule module;
    CUfunction kernel;
    if (!arena_zeros(&arena, 2 * sizeof(unsigned) * TABLE_WORDS, &table, err) ||
        !arena_alloc(&arena, sizeof(float) * (size_t)(gpu->sm_count * target->threads_per_sm), &out, err) ||
        !arena_module(&arena, &mix->binary, &module, err) || !module_kernel(gpu, module, "mix", &kernel, err))
        return false;
    unsigned mask = TABLE_WORDS - 1;
    int turns = TURNS;
    for (int level = 0; level < LEVELS; level++) {
        int blocks = target->threads_per_sm / BLOCK * sixteenths[level] / 16;
        int shared_bytes = (target->shared_per_sm_bytes / blocks - target->shared_reserved_bytes) / 256 * 256;
        Launch launch = {kernel, {(unsigned)(blocks * gpu->sm_count)}, {BLOCK}, (unsigned)shared_bytes};
        double best = INFINITY;
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            double start = host_seconds();
            if (!gpu_launch(gpu, &launch, ARGUMENTS(&table, &mask, &turns, &out), err) || !gpu_wait(gpu, err))
                return false;
            best = fmin(best, host_seconds() - start);
        }
        mix->warps[level] = (double)blocks * BLOCK / WARP_THREADS;
        mix->seconds_per_warp[level] = best / mix->warps[level];
    }
    return true;
}

// The root mean square, over all loops and steps, of the logarithm of predicted over measured speed-up.
static double fit_error(const Fit *fit, double exponent) {
    double sum = 0, count = 0;
    for (const Mix *mix = fit->mixes; mix < fit->mixes + COUNT_OF(mixes); mix++) {
        double error[LEVELS];
        for (int level = 0; level < LEVELS; level++)
            error[level] =
                log(occupancy_curve(mix->timeline.warp_cycles, mix->timeline.busy_cycles, mix->warps[level], exponent) /
                    mix->seconds_per_warp[level]);
        for (int level = 1; level < LEVELS; level++) {
            sum += pow(error[level] - error[level - 1], 2);
            count++;
        }
    }
    return sqrt(sum / count);
}

static void print_fit(const Fit *fit) {
    printf("%s\nloads fmas chains shared | warps to saturate, predicted | cycles per warp and turn, by occupancy\n",
           fit->gpu.name);
    for (size_t i = 0; i < COUNT_OF(mixes); i++) {
        const Mix *mix = &fit->mixes[i];
        printf("%5d %4d %6d %6d | %5.1f |", mixes[i].loads, mixes[i].fmas, mixes[i].chains, mixes[i].shared,
               mix->timeline.warp_cycles / mix->timeline.busy_cycles);
        for (int level = 0; level < LEVELS; level++)
            printf(" %7.2f", mix->seconds_per_warp[level] * 1e6 * fit->gpu.sm_mhz / TURNS);
        printf("\n");
    }
    double best = 1;
    for (int tenths = 10; tenths <= 200; tenths++)
        best = fit_error(fit, tenths / 10.0) < fit_error(fit, best) ? tenths / 10.0 : best;
    printf("exponent %.1f, with an error of %.1f%% (rms) in the speed-up of a step\n", best,
           100 * fit_error(fit, best));
}

int main(int count, char **arguments) {
    static Fit fit;
    Error err;
    fit.path = arguments[1];
    bool ok = (count == 2 || FAIL(&err, "give the path of occupancy.cu")) && gpu_open(NULL, &fit.gpu, &err);
    if (ok)
        parallel_for(COUNT_OF(mixes), build_mix, &fit);
    for (Mix *mix = fit.mixes; ok && mix < fit.mixes + COUNT_OF(mixes); mix++)
        ok = (mix->ok || FAIL(&err, "%s", mix->error.message)) && time_mix(&fit.gpu, mix, &err);
    if (ok)
        print_fit(&fit);
    else
        notice("%s", err.message);
    return !ok;
}
