// Fused attention in FP32 with an online softmax, after Dao's FlashAttention-2. A thread keeps one query and its output
// row in registers, and the block stages tiles of keys and values in shared memory.
#include "workloads/spill/heavy/shapes.h"

// Each array is [head][position][HEAD_DIMENSION]. The length is a whole number of blocks.
extern "C" __global__ void __launch_bounds__(ATTENTION_BLOCK)
    attention(int length, float scale, const float *__restrict__ queries, const float *__restrict__ keys,
              const float *__restrict__ values, float *__restrict__ outputs) {
    __shared__ __align__(16) float key_tile[KEY_TILE][HEAD_DIMENSION];
    __shared__ __align__(16) float value_tile[KEY_TILE][HEAD_DIMENSION];
    int head = blockIdx.y * length * HEAD_DIMENSION;
    int own = head + (blockIdx.x * ATTENTION_BLOCK + threadIdx.x) * HEAD_DIMENSION;

    float query[HEAD_DIMENSION], output[HEAD_DIMENSION] = {}, highest = -1e30f, total = 0;
#pragma unroll
    for (int d = 0; d < HEAD_DIMENSION; d += 4) {
        float4 four = *(const float4 *)(queries + own + d);
        query[d] = four.x, query[d + 1] = four.y, query[d + 2] = four.z, query[d + 3] = four.w;
    }
    for (int first = 0; first < length; first += KEY_TILE) {
        __syncthreads();
        for (int i = threadIdx.x; i < KEY_TILE * HEAD_DIMENSION / 4; i += ATTENTION_BLOCK) {
            ((float4 *)key_tile)[i] = ((const float4 *)(keys + head + first * HEAD_DIMENSION))[i];
            ((float4 *)value_tile)[i] = ((const float4 *)(values + head + first * HEAD_DIMENSION))[i];
        }
        __syncthreads();
        for (int group = 0; group < KEY_TILE; group += 8) {
            float scores[8] = {}, before = highest;
#pragma unroll
            for (int j = 0; j < 8; j++) {
#pragma unroll
                for (int d = 0; d < HEAD_DIMENSION; d++)
                    scores[j] += query[d] * key_tile[group + j][d];
                highest = fmaxf(highest, scores[j]);
            }
            float shrink = expf((before - highest) * scale);
            total *= shrink;
#pragma unroll
            for (int d = 0; d < HEAD_DIMENSION; d++)
                output[d] *= shrink;
#pragma unroll
            for (int j = 0; j < 8; j++) {
                float weight = expf((scores[j] - highest) * scale);
                total += weight;
#pragma unroll
                for (int d = 0; d < HEAD_DIMENSION; d++)
                    output[d] += weight * value_tile[group + j][d];
            }
        }
    }
    float share = 1 / total;
#pragma unroll
    for (int d = 0; d < HEAD_DIMENSION; d += 4)
        *(float4 *)(outputs + own + d) =
            make_float4(output[d] * share, output[d + 1] * share, output[d + 2] * share, output[d + 3] * share);
}
