// A workload with arrays of its own, which sddmm.work.json describes. For each entry of a sparse matrix it takes the
// dot product of a row of each of two dense ones: out[i][j] = scale A[i][j] (left[i] . right[j]).
//
//     gpuchar sweep --workload examples/sweep/sddmm.cu
//
// The same struct runs in your own program, under gpuchar::Plan.
#include <gpuchar/model.cuh>

template <class Number, class Index> struct Sddmm : gpuchar::ForEach<Index> {
    static constexpr int depth = 16;
    const int *columns;
    const Number *values, *left, *right;
    Number *out;
    Number scale;

    struct __align__(16) Row {
        Number of[depth];
    };

    __device__ void apply(int row, Index entry) const {
        Row a = ((const Row *)left)[row], b = ((const Row *)right)[columns[entry]];
        Number dot = 0;
        for (int k = 0; k < depth; k++)
            dot += a.of[k] * b.of[k];
        out[entry] = scale * values[entry] * dot;
    }

    // The sweep calls it on each row, after a run. NaN must fail.
    __device__ bool check(int row, Index begin, Index end) const {
        for (Index entry = begin; entry < end; entry++) {
            double dot = 0, factor = (double)scale * values[entry];
            for (int k = 0; k < depth; k++)
                dot += (double)left[(long long)row * depth + k] * right[(long long)columns[entry] * depth + k];
            if (!(fabs(out[entry] - factor * dot) <= 2e-5 * fabs(factor) + 1e-37))
                return false;
        }
        return true;
    }
};

#ifdef GPUCHAR_WORKLOAD
GPUCHAR_WORKLOAD(Sddmm<Real, Offset>)
#endif
