// Sizes and layouts that the register-heavy kernels' host and device code share.
#pragma once

enum { SGEMM_BLOCK = 128, SGEMM_TILE = 128, SGEMM_DEPTH = 16 };
enum { ATTENTION_BLOCK = 128, HEAD_DIMENSION = 64, KEY_TILE = 32 };
enum { WAVE_RADIUS = 8, WAVE_BLOCK_X = 32, WAVE_BLOCK_Y = 4, WAVE_ROWS_PER_THREAD = 4, WAVE_PLANES = 32 };
enum { LBM_BLOCK = 128, LBM_DIRECTIONS = 27 };
enum { RSA_BLOCK = 128, RSA_LIMBS = 32 };

// Each reaction is first + second -> third + fourth, in which species number SPECIES stands for none.
enum { CHEMISTRY_BLOCK = 128, SPECIES = 10, REACTIONS = 20 };
// clang-format off
#define MECHANISM {                                                                                                    \
    {0, 10, 1, 2}, {2, 10, 3, 10}, {1, 3, 0, 10},  {0, 2, 1, 10}, {0, 3, 4, 10}, {4, 10, 0, 2}, {4, 1, 0, 0},          \
    {4, 0, 5, 10}, {5, 10, 4, 0},  {3, 10, 6, 6},  {6, 3, 7, 10}, {7, 3, 6, 10}, {7, 1, 6, 0},  {6, 0, 8, 10},         \
    {8, 6, 4, 10}, {7, 7, 9, 10},  {9, 10, 6, 6},  {9, 6, 7, 10}, {6, 7, 10, 10}, {8, 10, 6, 0}}
// clang-format on
