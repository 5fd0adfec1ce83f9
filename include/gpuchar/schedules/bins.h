// The most atoms for each class of Binned. It is C as well as CUDA C++.
#pragma once

enum { GPUCHAR_THREAD_TILE_ATOMS = 16, GPUCHAR_WARP_TILE_ATOMS = 1024 };
