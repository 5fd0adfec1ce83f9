// The lists of `worklist`, written down once. From then on a launch costs nothing, and each level's size is known.
// Its kernels overlap, so that it does not pay for starting them either.
#define OVERLAPS
#include "workloads/nested/modes/pieces.cuh"

PIECE_KERNELS(children, (CHILD_THREADS), run_pieces<COUNTED, ALWAYS>(app, mode, pieces, mode.recorded))
