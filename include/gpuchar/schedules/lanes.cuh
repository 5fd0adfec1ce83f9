// Combining a workload's values across lanes, warps and a block. S is the schedule.
#pragma once

#include "gpuchar/model.cuh"

namespace gpuchar {

template <class Value> union Words {
    static constexpr int count = (sizeof(Value) + 3) / 4;
    Value value;
    unsigned words[count];
};

// `shuffle` moves one word.
template <class S, class Shuffle> GPUCHAR_DEVICE ValueOf<S> shuffle_value(ValueOf<S> value, Shuffle shuffle) {
    Words<ValueOf<S>> parts = {value};
#pragma unroll
    for (int i = 0; S::reduces && i < Words<ValueOf<S>>::count; i++)
        parts.words[i] = shuffle(parts.words[i]);
    return parts.value;
}

// Gives each aligned group of `lanes` lanes, a power of two, its total. The whole warp calls it.
template <class S> GPUCHAR_DEVICE ValueOf<S> combine_lanes(ValueOf<S> value, int lanes = 32) {
#pragma unroll
    for (int flip = lanes / 2; S::reduces && flip > 0; flip /= 2)
        value = S::Work::combine(
            value, shuffle_value<S>(value, [&](unsigned word) { return __shfl_xor_sync(FULL_WARP, word, flip); }));
    return value;
}

template <class S> GPUCHAR_DEVICE ValueOf<S> from_lane_below(ValueOf<S> value, int by) {
    return shuffle_value<S>(value, [&](unsigned word) { return __shfl_up_sync(FULL_WARP, word, by); });
}

// A segmented scan: the total from the nearest lane at or below this one whose bit is in `starts`, or from lane 0.
template <class S> GPUCHAR_DEVICE ValueOf<S> scan_lanes(ValueOf<S> value, unsigned starts) {
    int lane = threadIdx.x % 32, reach = lane - (31 - __clz((starts & FULL_WARP >> (31 - lane)) | 1));
#pragma unroll
    for (int by = 1; by < 32; by *= 2) {
        ValueOf<S> below = from_lane_below<S>(value, by);
        value = by <= reach ? S::Work::combine(below, value) : value;
    }
    return value;
}

// Gives thread 0 the block's total. It starts and ends with a barrier.
template <class S> GPUCHAR_DEVICE ValueOf<S> combine_block(ValueOf<S> value) {
    if constexpr (S::reduces) {
        __shared__ ValueOf<S> of_warp[S::block / 32];
        value = combine_lanes<S>(value);
        __syncthreads();
        if (lane_id() == 0)
            of_warp[threadIdx.x / 32] = value;
        __syncthreads();
        value = combine_lanes<S>(threadIdx.x < S::block / 32 ? of_warp[threadIdx.x] : S::Work::identity());
    }
    return value;
}

// The total of every Stride-th of the values in [slot, end), with four reads in flight.
template <class S, int Stride> GPUCHAR_DEVICE ValueOf<S> combine_slots(const ValueOf<S> *values, int slot, int end) {
    typedef WorkOf<S> W;
    ValueOf<S> total = W::identity();
#pragma unroll 1
    for (; slot < end; slot += 4 * Stride) {
        ValueOf<S> parts[4];
#pragma unroll
        for (int i = 0; i < 4; i++)
            parts[i] = i == 0 || slot + i * Stride < end ? values[slot + i * Stride] : W::identity();
        total = W::combine(total, W::combine(W::combine(parts[0], parts[1]), W::combine(parts[2], parts[3])));
        if (S::longest <= 4 * Stride)
            break;
    }
    return total;
}

} // namespace gpuchar
