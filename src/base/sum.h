// A sum with about twice the precision of a double, by the error-free transformations of Ogita, Rump and Oishi (2005).
// long double would not do: on AArch64 it is software, and tens of times slower.
#pragma once

#include <math.h>

typedef struct {
    double rounded, lost;
} Sum; // start from {0}

static inline void sum_add(Sum *sum, double term) {
    double next = sum->rounded + term, taken = next - sum->rounded;
    sum->lost += (sum->rounded - (next - taken)) + (term - taken);
    sum->rounded = next;
}

static inline void sum_add_product(Sum *sum, double a, double b) {
    sum_add(sum, a * b);
    sum->lost += fma(a, b, -(a * b));
}

static inline double sum_value(Sum sum) {
    return isfinite(sum.rounded) ? sum.rounded + sum.lost : sum.rounded;
}
