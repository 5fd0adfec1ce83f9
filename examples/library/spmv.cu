// A sparse product in your own program, on a matrix whose row i has i ones.
#include <gpuchar/schedules.cuh>

#include <cstdio>
#include <vector>

struct Spmv : gpuchar::Sum<float> {
    const int *columns;
    const float *values, *x;
    float *y;
    static constexpr bool ignores_tile = true;
    __device__ float apply(int, int entry) const { return values[entry] * x[columns[entry]]; }
    __device__ void finish(int row, float total) const { y[row] = total; }
};

// Try MergePath, Vector or Binned.
typedef gpuchar::Plan<gpuchar::RowBlocks<Spmv>> SpmvPlan;

static void require(cudaError_t result) {
    if (result != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
        std::exit(1);
    }
}

template <class T> static T *on_device(const std::vector<T> &host) {
    T *copy;
    require(cudaMalloc(&copy, host.size() * sizeof(T)));
    require(cudaMemcpy(copy, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

int main() {
    const int rows = 3000;
    std::vector<int> offsets = {0}, columns;
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < row; column++)
            columns.push_back(column);
        offsets.push_back((int)columns.size());
    }
    std::vector<float> values(columns.size(), 1), x(rows, 2), y(rows, -1);
    Spmv spmv = {{}, on_device(columns), on_device(values), on_device(x), on_device(y)};

    SpmvPlan plan(on_device(offsets), rows, offsets.back());
    void *scratch;
    require(cudaMalloc(&scratch, plan.scratch_bytes()));
    require(plan.prepare(scratch));
    require(plan.run(spmv));
    require(plan.check());

    require(cudaMemcpy(y.data(), spmv.y, rows * sizeof(float), cudaMemcpyDeviceToHost));
    int wrong = 0;
    for (int row = 0; row < rows; row++)
        wrong += y[row] != 2.0f * row;
    std::printf("%d of %d rows are right\n", rows - wrong, rows);
    return wrong != 0;
}
