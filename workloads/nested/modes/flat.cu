// Nothing is launched.
#include "workloads/nested/kernels.cuh"

KERNELS(parents, (CHILD_THREADS), run_parents<Worker<Flat, COUNTED>>(app, mode))
