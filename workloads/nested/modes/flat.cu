// Nothing is launched.
#include "workloads/nested/worker.cuh"

KERNELS(parents, (CHILD_THREADS), run_parents<Worker<Flat, COUNTED>>(app, mode))
