// A program with one kernel for each way in which a launch can reach its memory. Each traps unless it finds what the
// program gave it, so a launch file that spill can run is a right one.
#include <cstdio>
#include <vector>

#define REQUIRE(condition) ((condition) ? (void)0 : __trap())

struct Span {
    int count;
    const int *begin, *end;
    char tag;
};

struct Node {
    const Node *next;
    int value;
};

__constant__ Span table;
__device__ int totals[32];

__global__ void aliased(const int *in, int *out, double scale, float shift, char letter) {
    REQUIRE(out == in + 32 && scale == 0.1 && shift == -1.5f && letter == 'q');
    out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void spanned(Span span, int *out) {
    REQUIRE(span.end - span.begin == span.count && span.end[-1] == span.count - 1 && span.tag == 7);
    out[threadIdx.x] += 1;
}

__global__ void linked(const Node *node, int *out) {
    int sum = 0;
    for (; node; node = node->next)
        sum += node->value;
    REQUIRE(sum == 6);
    out[threadIdx.x] += sum;
}

__global__ void variables() {
    REQUIRE(table.begin[5] == 5 && totals[threadIdx.x] == threadIdx.x);
    totals[threadIdx.x] += 100;
}

__global__ void growing(int *out) {
    out[threadIdx.x % 32] = -7; // by its second launch, this changes nothing
}

__global__ void summed(float *sums) {
    atomicAdd(sums, 1.0f / (1 + blockIdx.x + threadIdx.x));
}

__global__ void graphed(int *out) {
    out[threadIdx.x] += 2;
}

__global__ void large(int *out) {
    out[threadIdx.x] = 3;
}

template <class T> static T *upload(const std::vector<T> &values) {
    T *copy = nullptr;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

int main() {
    std::vector<int> counting(1024);
    for (int i = 0; i < 1024; i++)
        counting[i] = i;
    int *pool = upload(counting), *numbers = upload(counting), *out;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocAsync(&out, 128, stream);
    cudaMemsetAsync(out, 0, 128, stream);
    aliased<<<1, 32>>>(pool + 100, pool + 132, 0.1, -1.5f, 'q');
    Span span = {1024, numbers, numbers + 1024, 7};
    spanned<<<1, 32, 0, stream>>>(span, out);
    const Node *list = nullptr;
    for (int value = 1; value <= 3; value++)
        list = upload(std::vector<Node>{{list, value}});
    linked<<<1, 32, 0, stream>>>(list, out);
    cudaMemcpyToSymbol(table, &span, sizeof span);
    cudaMemcpyToSymbol(totals, counting.data(), sizeof totals);
    variables<<<1, 32>>>();
    growing<<<1, 32>>>(pool);
    growing<<<2, 128>>>(pool);
    growing<<<50, 64>>>(pool);
    summed<<<500, 32>>>(upload(std::vector<float>(4)));
    large<<<1, 32>>>(upload(std::vector<int>(1 << 20)));

    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    graphed<<<1, 32, 0, stream>>>(out);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    for (int i = 0; i < 3; i++)
        cudaGraphLaunch(ready, stream);
    int found = 0;
    cudaMemcpy(&found, out, sizeof found, cudaMemcpyDeviceToHost);
    std::printf("%s %d\n", cudaGetErrorString(cudaGetLastError()), found);
    return 7;
}
