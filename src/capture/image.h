// The PTX inside what a program gives the driver to load: a fatbin, a cubin that was built with line information, or
// PTX itself. NVIDIA does not document the fatbin's layout, so it is as nvcc 12 and 13 were seen to write it.
#pragma once

#include "base/text.h"

// The image behind the CUDA run-time's wrapper, or `code` itself where it is not wrapped.
const void *image_unwrapped(const void *code);

size_t image_bytes(const void *image); // from its headers

typedef struct {
    Strings texts;   // the modules of PTX for the newest architecture that an SM of this number can run
    Strings options; // beside each, what its ptxas was given
} ImagePtx;

// Free `found`, which starts as {0}, either way.
bool image_read_ptx(const void *image, size_t bytes, int sm, ImagePtx *found, Error *err);
void image_ptx_free(ImagePtx *found);
