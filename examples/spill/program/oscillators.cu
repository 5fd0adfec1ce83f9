// An ordinary program to capture, tune and rebuild: many rings of coupled oscillators, one to a thread, advanced by the
// classical Runge-Kutta method. A ring needs more registers than a thread can have.
#include <cstdio>
#include <vector>

namespace {

template <int N> __device__ void find_slopes(const double *state, const double *stiffness, double *slopes) {
#pragma unroll
    for (int i = 0; i < N; i++) {
        double x = state[i], pull = state[(i + 1) % N] + state[(i + N - 1) % N] - 2 * x;
        slopes[i] = state[N + i];
        slopes[N + i] = stiffness[i] * pull - x * x * x;
    }
}

template <int N> __global__ void advance(int rings, int steps, double dt, const double *springs, double *states) {
    int ring = blockIdx.x * blockDim.x + threadIdx.x;
    if (ring >= rings)
        return;
    double state[2 * N], stiffness[N];
#pragma unroll
    for (int i = 0; i < 2 * N; i++) {
        state[i] = states[i * rings + ring];
        stiffness[i / 2] = springs[i / 2 * rings + ring];
    }
    for (int step = 0; step < steps; step++) {
        double probe[2 * N], slopes[2 * N], sum[2 * N] = {};
#pragma unroll
        for (int i = 0; i < 2 * N; i++)
            probe[i] = state[i];
#pragma unroll 1
        for (int stage = 0; stage < 4; stage++) {
            find_slopes<N>(probe, stiffness, slopes);
#pragma unroll
            for (int i = 0; i < 2 * N; i++) {
                sum[i] += (stage % 3 ? 2 : 1) * slopes[i];
                probe[i] = state[i] + (stage < 2 ? dt / 2 : dt) * slopes[i];
            }
        }
#pragma unroll
        for (int i = 0; i < 2 * N; i++)
            state[i] += dt / 6 * sum[i];
    }
#pragma unroll
    for (int i = 0; i < 2 * N; i++)
        states[i * rings + ring] = state[i];
}

double *upload(size_t count, double low, double high) {
    std::vector<double> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] = low + (high - low) * double(i * 2654435761U % 1000) / 1000;
    double *copy = nullptr;
    cudaMalloc(&copy, count * sizeof(double));
    cudaMemcpy(copy, values.data(), count * sizeof(double), cudaMemcpyHostToDevice);
    return copy;
}

} // namespace

int main() {
    constexpr int N = 22, RINGS = 1 << 17, BLOCK = 128, LAUNCHES = 20;
    double *springs = upload(N * RINGS, 1, 2), *states = upload(2 * N * RINGS, -1, 1);
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    for (int launch = 0; launch <= LAUNCHES; launch++) {
        advance<N><<<RINGS / BLOCK, BLOCK>>>(RINGS, 16, 0.01, springs, states);
        cudaEventRecord(launch ? end : start);
    }
    std::vector<unsigned long long> bits(2 * N * RINGS);
    cudaMemcpy(bits.data(), states, bits.size() * sizeof(double), cudaMemcpyDeviceToHost);
    unsigned long long checksum = 0;
    for (unsigned long long word : bits)
        checksum = checksum * 1000003 + word;
    float ms = 0;
    cudaEventElapsedTime(&ms, start, end);
    cudaError_t status = cudaGetLastError();
    std::printf("%s, checksum %016llx\n%.1f us a launch\n", cudaGetErrorString(status), checksum, 1000 * ms / LAUNCHES);
    return status != cudaSuccess;
}
