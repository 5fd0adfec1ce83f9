// A workload in two steps: the softmax of the scores in each row, as in graph attention. The first step finds each
// row's largest score and its sum of exponentials in one pass (Milakov and Gimelshein, arXiv 1805.02867).
//
//     gpuchar sweep --workload examples/sweep/softmax.cu
#include <gpuchar/model.cuh>

template <class Number> struct SoftmaxArrays {
    const Number *scores;
    Number *largest, *sums, *weights;
};

template <class Number> struct Exponentials {
    Number largest, sum; // the sum is relative to exp(largest)
};

template <class Number, class Index>
struct SumRows : gpuchar::Workload<Exponentials<Number>, Index>, SoftmaxArrays<Number> {
    typedef Exponentials<Number> Value;
    static constexpr bool ignores_tile = true;

    static __device__ Value identity() { return {(Number)-1e30, 0}; }
    static __device__ Value combine(Value a, Value b) {
        Value high = a.largest < b.largest ? b : a, low = a.largest < b.largest ? a : b;
        return {high.largest, high.sum + low.sum * exp(low.largest - high.largest)};
    }
    __device__ Value apply(int, Index entry) const { return {this->scores[entry], 1}; }
    __device__ void finish(int row, Value total) const {
        this->largest[row] = total.largest;
        this->sums[row] = total.sum;
    }
};

template <class Number, class Index> struct Normalise : gpuchar::ForEach<Index>, SoftmaxArrays<Number> {
    __device__ void apply(int row, Index entry) const {
        this->weights[entry] = exp(this->scores[entry] - this->largest[row]) / this->sums[row];
    }

    // A row's weights follow from its scores alone. The bound is that of a sum of positive terms in any order.
    __device__ bool check(int, Index begin, Index end) const {
        double sum = 0, bound = (end - begin + 64) * (sizeof(Number) == 4 ? 0x1p-22 : 0x1p-50);
        for (Index entry = begin; entry < end; entry++)
            sum += exp((double)this->scores[entry]);
        for (Index entry = begin; entry < end; entry++)
            if (!(fabs(this->weights[entry] * sum / exp((double)this->scores[entry]) - 1) <= bound))
                return false;
        return true;
    }
};

#ifdef GPUCHAR_WORKLOAD
GPUCHAR_WORKLOAD(SumRows<Real, Offset>, Normalise<Real, Offset>)
#endif
