#include "data/generators/generate.h"

#include "base/host.h"
#include "base/random.h"
#include "data/generators/kinds.h"

#include <math.h>

enum { GENERATOR_VERSION = 1, GRAIN_ENTRIES = 1 << 16 };

typedef struct {
    const Generator *generator;
    Recipe recipe;
    Shape shape;
    Csr csr;
} Generation;

static double *field_of(Recipe *recipe, const Parameter *parameter) {
    return (double *)((char *)recipe + parameter->field);
}

static bool find_generator(const char *name, const Generator **found, Error *err) {
    SCOPED(text_free) Text known = {0};
    for (*found = generators; (*found)->name; ++*found) {
        if (equal((*found)->name, name))
            return true;
        text_printf(&known, "%s%s", known.length ? ", " : "", (*found)->name);
    }
    return FAIL(err, "no generator is named \"%s\"; there are %s", name, text_string(&known));
}

static bool set_value(Recipe *recipe, const Parameter *parameter, const char *text, Error *err) {
    double value;
    if (!parse_number(text, &value) || value < parameter->min || value > parameter->max ||
        (!parameter->fractional && value != floor(value)))
        return FAIL(err, "%s must be a %snumber from %.10g to %.10g, not \"%s\"", parameter->name,
                    parameter->fractional ? "" : "whole ", parameter->min, parameter->max, text);
    *field_of(recipe, parameter) = fabs(value); // -0 must hash as 0
    return true;
}

static bool set_parameter(Generation *generation, const char *name, const char *text, Error *err) {
    if (equal(name, "seed")) {
        int64_t seed;
        if (!parse_integer(text, &seed) || seed < 0)
            return FAIL(err, "seed must be a whole number from 0, not \"%s\"", text);
        generation->recipe.seed = (uint64_t)seed;
        return true;
    }
    SCOPED(text_free) Text known = {0};
    for (const Parameter *parameter = generation->generator->parameters; parameter->name; parameter++) {
        if (equal(parameter->name, name))
            return set_value(&generation->recipe, parameter, text, err);
        text_printf(&known, "%s, ", parameter->name);
    }
    return FAIL(err, "%s has no parameter \"%s\"; it takes %sseed", generation->generator->name, name,
                text_string(&known));
}

static bool set_parameters(Generation *generation, const Strings *words, Error *err) {
    for (const Parameter *parameter = generation->generator->parameters; parameter->name; parameter++)
        *field_of(&generation->recipe, parameter) = parameter->fallback;
    SCOPED(strings_free) Strings seen = {0};
    for (size_t i = 1; i < words->count; i++) {
        SCOPED(strings_free) Strings sides = strings_split(words->items[i], "=");
        if (sides.count != 2)
            return FAIL(err, "\"%s\" is not NAME=VALUE", words->items[i]);
        if (strings_contain(&seen, sides.items[0]))
            return FAIL(err, "%s is given twice", sides.items[0]);
        strings_add(&seen, "%s", sides.items[0]);
        if (!set_parameter(generation, sides.items[0], sides.items[1], err))
            return false;
    }
    if (generation->recipe.cols < 0)
        generation->recipe.cols = generation->recipe.rows;
    return true;
}

static bool measure(Generation *generation, Error *err) {
    Recipe *recipe = &generation->recipe;
    double nnz;
    if (!generation->generator->measure(recipe, &nnz, err))
        return false;
    generation->shape =
        (Shape){(int64_t)fmin(recipe->rows, 0x1p62), (int64_t)fmin(recipe->cols, 0x1p62), (int64_t)fmin(nnz, 0x1p62)};
    return capacity_check_limits(generation->shape, err);
}

static bool parse_spec(const char *spec, uint64_t seed, Generation *generation, Error *err) {
    *generation = (Generation){.recipe.seed = seed};
    SCOPED(strings_free)
    Strings words = strings_split(spec + (starts_with(spec, GENERATOR_PREFIX) ? strlen(GENERATOR_PREFIX) : 0), ",");
    if (find_generator(words.count ? words.items[0] : "", &generation->generator, err) &&
        set_parameters(generation, &words, err) && measure(generation, err))
        return true;
    err->kind = ERROR_USAGE;
    return FAIL_IN(err, "%s", spec);
}

bool generate_preview(const char *spec, uint64_t seed, Shape *shape, Hash *hash, Error *err) {
    Generation generation;
    if (!parse_spec(spec, seed, &generation, err))
        return false;
    *shape = generation.shape;
    *hash = (Hash){0};
    hash_string(hash, generation.generator->name);
    hash_bytes(hash, (uint64_t[]){GENERATOR_VERSION, generation.recipe.seed}, 2 * sizeof(uint64_t));
    for (const Parameter *parameter = generation.generator->parameters; parameter->name; parameter++)
        hash_bytes(hash, field_of(&generation.recipe, parameter), sizeof(double));
    return true;
}

static void count_rows(int64_t begin, int64_t end, void *state) {
    const Generation *generation = state;
    for (int64_t row = begin; row < end; row++)
        generation->csr.offsets[row + 1] = generation->generator->row(&generation->recipe, row, NULL);
}

// A value depends on its place alone, so the two halves of a symmetric matrix agree without meeting.
static void fill_rows(int64_t begin, int64_t end, void *state) {
    const Generation *generation = state;
    const Csr csr = generation->csr;
    const uint64_t key = mix64(~generation->recipe.seed);
    const bool symmetric = generation->recipe.symmetric != 0;
    for (int64_t row = begin; row < end; row++) {
        if (generation->generator->row)
            generation->generator->row(&generation->recipe, row, csr.columns + csr.offsets[row]);
        for (int64_t i = csr.offsets[row]; i < csr.offsets[row + 1]; i++) {
            int64_t column = csr.columns[i];
            int64_t place = symmetric ? MAX(row, column) << 32 | MIN(row, column) : row << 32 | column;
            double signed_unit = (double)((int64_t)(mix64(key + (uint64_t)place) >> 11) - (INT64_C(1) << 52)) * 0x1p-52;
            csr.values[i] = copysign(0.0625, signed_unit) + 0.937 * signed_unit;
        }
    }
}

bool generate(const char *spec, uint64_t seed, Csr *csr, Error *err) {
    Generation generation;
    if (!parse_spec(spec, seed, &generation, err))
        return false;
    Shape shape = generation.shape;
    if (!capacity_check(generation.generator->whole ? load_peak_bytes(shape) : csr_bytes(shape), err))
        return FAIL_IN(err, "%s", spec);
    int64_t grain = MAX(1, GRAIN_ENTRIES / (shape.nnz / MAX(shape.rows, 1) + 1));
    if (generation.generator->whole) {
        generation.csr = generation.generator->whole(&generation.recipe);
    } else {
        generation.csr = (Csr){shape.rows, shape.cols, .offsets = large_array(shape.rows + 1, sizeof(int64_t))};
        parallel_ranges(shape.rows, grain, count_rows, &generation);
        csr_allocate_entries(&generation.csr);
    }
    parallel_ranges(shape.rows, grain, fill_rows, &generation);
    *csr = generation.csr;
    csr->pattern = false;
    return true;
}
