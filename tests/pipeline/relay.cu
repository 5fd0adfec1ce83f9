// A pipeline of all that skips a queue: a dense first stage, a loop by Then that carries data and votes, a push out of
// that chain, and an item built for a Then. Teams are two warps, so a block holds several.
#include "gpuchar/pipeline.cuh"
#include "relay.h"

// A stage's optional declarations must not hide these.
constexpr unsigned dense_rounds = 3, Carried = 1;

struct Baton {
    unsigned words[TEAM];
};

struct Data {
    Baton homes[MAX_RUNNERS];
    unsigned sums[MAX_RUNNERS];
};

struct Runner {
    unsigned index, laps;
};

struct Leg : Stage {
    using Item = Runner;
    using Next = Stages<>;
    static constexpr unsigned threads = TEAM, capacity = MAX_RUNNERS;

    static __device__ unsigned laps_of(unsigned index) { return ::Carried + index % dense_rounds; }
};

struct Start : Leg {
    using Then = struct Lap;
    using Carried = Baton;
    static constexpr unsigned seeds = 9;

    static __device__ unsigned dense_items(unsigned seeds) { return seeds; }
    static __device__ Item dense_item(unsigned index, unsigned) { return {index, 0}; }

    static __device__ void run(Task &task, Runner runner) {
        task.carried(task.data.homes[runner.index]).words[task.thread] = runner.index * task.thread;
        task.pass<Lap>(runner);
    }
};

// Each lap moves the words along by one. A runner whose index is ENDLESS_RUNNER never stops.
struct Lap : Leg {
    using Next = Stages<struct Pack>;
    using Then = Lap;
    using Carried = Baton;

    static __device__ void run(Task &task, Runner runner) {
        Baton &baton = task.carried(task.data.homes[runner.index]);
        unsigned next = baton.words[(task.thread + 1) % TEAM];
        runner.laps++;
        bool again = task.any(task.thread == TEAM - 1 &&
                              (runner.laps < laps_of(runner.index) || runner.index == ENDLESS_RUNNER));
        baton.words[task.thread] = next;
        if (again)
            task.pass<Lap>(runner);
        else if (task.thread == 0)
            task.push<Pack>(Runner{runner.index, next});
    }
};

struct Parcel {
    unsigned index, words[TEAM];
};

struct Pack : Leg {
    using Then = struct Sum;

    static __device__ void run(Task &task, Runner runner) {
#pragma unroll 1
        for (unsigned copy = 0; copy < 2; copy++)
            task.build<Sum>([&](Parcel &parcel) {
                parcel.index = runner.index;
                parcel.words[task.thread] = runner.laps + copy * task.thread;
            });
    }
};

struct Sum : Leg {
    using Item = Parcel;
    using Scratch = Baton;
    static constexpr unsigned capacity = 2 * MAX_RUNNERS;

    static __device__ void run(Task &task, const Parcel &parcel) {
        unsigned *words = task.scratch<Baton>().words;
        words[task.thread] = parcel.words[TEAM - 1 - task.thread];
        task.sync();
        atomicAdd(&task.data.sums[parcel.index], words[task.thread ^ 32]);
    }
};

__device__ bool check(const Data &data, unsigned runners) {
    bool right = true;
    for (unsigned i = 0; i < runners; i++)
        right &= data.sums[i] == 2 * TEAM * i * Leg::laps_of(i) + TEAM * (TEAM - 1) / 2;
    return right;
}

PIPELINE(Start, Lap, Pack, Sum)
