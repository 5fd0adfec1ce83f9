// The checking program's one kernel, apart from the rest since nvcc is slow on the standard library.

// It gives up after some 50 ms.
static __global__ void hold(const volatile int *released) {
    for (long long deadline = clock64() + 100000000; !*released && clock64() < deadline;)
        ;
}

void hold_stream(cudaStream_t stream, const volatile int *released) {
    hold<<<1, 1, 0, stream>>>(released);
}
