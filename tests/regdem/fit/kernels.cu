// The kernels that the predictor's constants are fitted on. None is in the spill suite. All take INPUTS numbers or more
// from 0 to 1 and write up to 64 for each thread. BLOCKS is the second launch bound, or 0 for none.
constexpr int THREADS = 128, INPUTS = 1 << 23;

#define KERNEL(name)                                                                                                   \
    template <class T, int N, int BLOCKS>                                                                              \
    __global__ void __launch_bounds__(THREADS, BLOCKS) name(const T *__restrict__ in, T *__restrict__ out, int steps)
#define UNROLLED(i, first, end) _Pragma("unroll") for (int i = first; i < (end); i++)
#define ROLLED(i, end) _Pragma("unroll 1") for (int i = 0; i < (end); i++)

static __device__ int place(int row) {
    return (row * gridDim.x + blockIdx.x) * THREADS + threadIdx.x;
}

template <int N, class T> static __device__ void load(const T *in, T *x) {
    UNROLLED(i, 0, N) x[i] = in[place(i)];
}

template <int N, class T> static __device__ void store(T *out, const T *x) {
    UNROLLED(i, 0, N < 64 ? N : 64) {
        T sum = 0;
        UNROLLED(j, 0, (N - i + 63) / 64) sum += x[i + 64 * j];
        out[place(i)] = sum;
    }
}

// Running sums of powers over a stream.
KERNEL(moments) {
    T sums[N] = {};
    ROLLED(step, steps) {
        T x = in[place(step) % INPUTS], power = x;
        UNROLLED(i, 0, N) sums[i] += power, power *= x;
    }
    store<N>(out, sums);
}

// Gravity on N bodies a thread, from tiles in shared memory.
KERNEL(bodies) {
    __shared__ T tile[4][THREADS];
    T at[3 * N], pull[3 * N] = {};
    load<3 * N>(in, at);
    ROLLED(step, steps) {
        __syncthreads();
        UNROLLED(a, 0, 4) tile[a][threadIdx.x] = in[(4 * step + a) * THREADS + threadIdx.x];
        __syncthreads();
        ROLLED(j, THREADS) UNROLLED(i, 0, N) {
            T x = tile[0][j] - at[3 * i], y = tile[1][j] - at[3 * i + 1], z = tile[2][j] - at[3 * i + 2];
            T r = rsqrt(x * x + y * y + z * z + T(0.01)), s = tile[3][j] * r * r * r;
            pull[3 * i] += s * x, pull[3 * i + 1] += s * y, pull[3 * i + 2] += s * z;
        }
    }
    store<3 * N>(out, pull);
}

// Distances between 8 and N points a thread, from tiles in shared memory.
KERNEL(distances) {
    __shared__ T tile[8][2 * THREADS];
    T sums[8 * N] = {};
    ROLLED(step, steps) {
        __syncthreads();
        UNROLLED(k, 0, 16) tile[k / 2][k % 2 * THREADS + threadIdx.x] = in[place(16 * step + k) % (1 << 21)];
        __syncthreads();
        UNROLLED(k, 0, 8) UNROLLED(i, 0, 8) UNROLLED(j, 0, N) {
            T apart = tile[k][threadIdx.x / 8 * 8 + i] - tile[k][THREADS + threadIdx.x % 8 + 8 * j];
            sums[i * N + j] += apart * apart;
        }
    }
    store<8 * N>(out, sums);
}

// The Cholesky factor of a small matrix.
KERNEL(cholesky) {
    T a[N * (N + 1) / 2];
    load<N *(N + 1) / 2>(in, a);
    UNROLLED(i, 0, N) UNROLLED(j, 0, i + 1) {
        T sum = a[i * (i + 1) / 2 + j] + (i == j ? N : 0);
        UNROLLED(k, 0, j) sum -= a[i * (i + 1) / 2 + k] * a[j * (j + 1) / 2 + k];
        a[i * (i + 1) / 2 + j] = i == j ? rsqrt(sum) : sum * a[j * (j + 1) / 2 + j];
    }
    store<N *(N + 1) / 2>(out, a);
}

// Layers of a perceptron, with the weights in shared memory.
KERNEL(layers) {
    __shared__ __align__(16) T weights[N][16];
    for (int i = threadIdx.x; i < 16 * N; i += THREADS)
        weights[i / 16][i % 16] = (in[i] - T(0.45)) / 4;
    T x[N], y[N];
    load<N>(in, x);
    ROLLED(step, steps) {
        __syncthreads();
        UNROLLED(i, 0, N) {
            y[i] = T(0.1);
            UNROLLED(j, 0, 16) y[i] += weights[i][j] * x[(i + j * (N / 16)) % N];
        }
        UNROLLED(i, 0, N) x[i] = max(y[i], T(0));
    }
    store<N>(out, x);
}

// Lorenz's model of 1996, by the classical Runge-Kutta method.
KERNEL(lorenz) {
    T x[N];
    load<N>(in, x);
    ROLLED(step, steps) {
        T probe[N], slope[N], sum[N] = {};
        UNROLLED(i, 0, N) probe[i] = x[i];
        ROLLED(stage, 4) {
            UNROLLED(i, 0, N) slope[i] = (probe[(i + 1) % N] - probe[(i + N - 2) % N]) * probe[(i + N - 1) % N] + 8;
            T weight = stage % 3 ? 2 : 1, reach = stage < 2 ? T(0.005) : T(0.01);
            UNROLLED(i, 0, N) slope[i] -= probe[i], sum[i] += weight * slope[i], probe[i] = x[i] + reach * slope[i];
        }
        UNROLLED(i, 0, N) x[i] += T(0.01 / 6) * sum[i];
    }
    store<N>(out, x);
}

// A Walsh-Hadamard transform, bound by memory.
KERNEL(butterflies) {
    T x[N];
    load<N>(in, x);
    UNROLLED(level, 0, 7) UNROLLED(i, 0, N) if (!(i >> level & 1) && i + (1 << level) < N) {
        T other = x[i + (1 << level)];
        x[i + (1 << level)] = x[i] - other, x[i] += other;
    }
    store<N>(out, x);
}

// Rounds of adding, rotating and xoring, with a key that is used once a round.
KERNEL(mix) {
    unsigned x[N], key[N];
    UNROLLED(i, 0, N) x[i] = key[i] = unsigned(in[place(i)] * T(1e9));
    ROLLED(step, steps) {
        UNROLLED(round, 0, 4) UNROLLED(i, 0, N) {
            unsigned sum = x[(i + 1) % N] + x[(i + 5 + round) % N];
            x[i] ^= sum << (7 + round) | sum >> (25 - round);
        }
        UNROLLED(i, 0, N) x[i] += key[i];
    }
    UNROLLED(i, 0, N < 64 ? N : 64) out[place(i)] = T(x[i] ^ x[N - 1 - i] >> 1);
}

// N long-lived values around a chain of dependent loads.
KERNEL(walk) {
    T kept[N];
    load<N>(in, kept);
    unsigned at = blockIdx.x * 4 + threadIdx.x / 32;
    ROLLED(step, steps) {
        T sum = 0;
        ROLLED(hop, 16) {
            const T *row = in + at % (1 << 15) * 32;
            sum += row[threadIdx.x % 32];
            at = at * 5 + unsigned(row[0] * 1000);
        }
        UNROLLED(i, 0, N) kept[i] = kept[i] * T(0.5) + sum;
    }
    store<N>(out, kept);
}

// A filter with its taps and its window in registers.
KERNEL(filter) {
    T taps[N], window[N], sums[4] = {};
    load<N>(in, taps);
    load<N>(in + 4096, window);
    ROLLED(step, steps) UNROLLED(part, 0, 4) {
        UNROLLED(i, 1, N) window[i - 1] = window[i];
        window[N - 1] = in[place(4 * step + part) % INPUTS];
        UNROLLED(i, 0, N) sums[part] += taps[i] * window[i];
    }
    store<4>(out, sums);
}

// The N least of scattered values, which live on hits in L1.
KERNEL(least) {
    T best[N];
    UNROLLED(i, 0, N) best[i] = 2;
    unsigned state = place(0);
    ROLLED(step, steps) {
        state = state * 1664525 + 1013904223;
        T x = in[blockIdx.x % 256 * 2048 + (state >> 21)];
        UNROLLED(i, 0, N) {
            T lower = min(x, best[i]);
            x = max(x, best[i]), best[i] = lower;
        }
    }
    store<N>(out, best);
}

// An element's matrix by quadrature, with a division and an exponential at each point.
KERNEL(element) {
    T nodes[3 * N], matrix[N * (N + 1) / 2] = {};
    load<3 * N>(in, nodes);
    ROLLED(point, steps) {
        T shape[N], volume = 1;
        UNROLLED(i, 0, N) {
            const T *basis = in + (point * N + i) * 3;
            shape[i] = basis[0] * nodes[3 * i] + basis[1] * nodes[3 * i + 1] + basis[2] * nodes[3 * i + 2];
            volume += shape[i];
        }
        T weight = exp(-volume) / volume;
        UNROLLED(i, 0, N) UNROLLED(j, 0, i + 1) matrix[i * (i + 1) / 2 + j] += weight * shape[i] * shape[j];
    }
    store<N *(N + 1) / 2>(out, matrix);
}
