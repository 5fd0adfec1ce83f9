// Groups that are too small for a block. Such a group is some *teams* of up to 32 threads, and a block runs teams of
// several groups side by side. It keeps its own groups in shared memory and runs the newest first. They reach the table
// of dtbl.cuh only if they are large, if it has no room, or if other blocks are idle; those get the oldest.
//
//     struct Child : DtblTeamFunction {
//         static constexpr unsigned threads = 128;   // of a block
//         struct Parameters { float *row; int length; };
//         static __device__ void run(DtblTeams<Child> &teams, DtblTeam team, Parameters parameters) { ... }
//     };
//     __global__ void kernel(Dtbl dtbl) {
//         DtblTeams<Child> teams = {dtbl, 4, 8};     // teams of 16, and a group of up to 8 stays
//         teams.open();
//         teams.launch((length + 15) / 16, {row, length});
//         teams.run_own();
//         teams.serve();
//     }
#pragma once

#include "gpuchar/dtbl.cuh"

// A function derives from this, adds `threads`, `Parameters` of up to 20 bytes and `run`, and may hide these.
struct DtblTeamFunction : DtblFunction {
    static constexpr bool launches = true; // false promises that `run` does not, and saves two barriers for each team
    static constexpr unsigned room = 256;  // teams that a block can hold, a power of two
};

// A whole warp calls `run` together, so it may shuffle; it must not wait at a barrier.
struct DtblTeam {
    unsigned index;         // in its group
    unsigned rank, threads; // the thread's number in the team, and the team's size
    bool live;              // false for one that only fills up its warp, whose parameters are zero
};

template <class Function> struct DtblTeams {
    const Dtbl &dtbl;
    unsigned team_log2;    // up to 5
    unsigned most_teams;   // of a group that stays in its block
    unsigned bottom, turn; // the runtime's own, and 0 to start with

    // All threads call this first.
    __device__ __forceinline__ void open() {
        if (threadIdx.x == 0)
            own().tops[0] = own().idle_blocks = 0;
        __syncthreads();
    }

    // Any thread may call it, and it never waits. Lanes that call it with no teams help the others.
    __device__ __forceinline__ void launch(unsigned teams, const typename Function::Parameters &parameters) {
        bool stays = teams && teams <= most_teams;
        if (stays) {
            unsigned place = atomicAdd(&own().tops[turn], teams),
                     left = Function::room - min(place - bottom, Function::room);
            stays = teams <= left;
#pragma unroll 1
            for (unsigned i = 0; i < min(teams, left); i++)
                own().entries[(place + i) % Function::room] = {parameters, stays ? i : NO_TEAM};
        }
        dtbl_launch<Blocks>(dtbl, stays || !teams ? 0 : ((teams - 1) >> block_teams_log2()) + 1, {parameters, teams});
    }

    // All threads of the block call it. It runs the block's own groups until none is left, and passes `context` on.
    template <class... Context> __device__ __forceinline__ void run_own(Context &&...context) {
        if constexpr (Function::launches) {
            while (run_newest(context...))
                ;
        } else {
            __syncthreads();
            unsigned size = min(own().tops[turn], Function::room), warp_teams = 32 >> team_log2;
#pragma unroll 1
            for (unsigned i = team(); i / warp_teams * warp_teams < size; i += 1u << block_teams_log2())
                run_entry(i < size ? own().entries[i] : Entry{{}, NO_TEAM}, context...);
            turn ^= 1;
            if (threadIdx.x == 0)
                own().tops[turn] = 0;
            __syncthreads();
        }
    }

    // All threads of the block call it, and agree. It may miss teams that are being launched.
    __device__ __forceinline__ bool holds_over(unsigned teams) const {
        return __syncthreads_or(*(volatile unsigned *)&own().tops[turn] - bottom > teams);
    }

    // As dtbl_serve, once the block has run its own.
    template <class... Context> __device__ __forceinline__ void serve(Context &&...context) {
        dtbl_serve<Blocks>(dtbl, *this, context...);
    }

    // The rest is the runtime's own.

    static constexpr unsigned NO_TEAM = ~0u, ONE_TEAM = 1u << 31;

    struct Entry {
        typename Function::Parameters parameters;
        unsigned index;
    };

    // A ring from `bottom` to the top. The two tops take turns, so that one is set while threads still read the other.
    struct Own {
        unsigned tops[2], idle_blocks;
        Entry entries[Function::room];
    };

    // In the table, `index` is a group's number of teams, or ONE_TEAM and the number of the one that was given away.
    struct Blocks {
        static constexpr unsigned id = Function::id, threads = Function::threads;
        static constexpr bool ordered = Function::ordered;
        typedef Entry Parameters;

        template <class... Context>
        static __device__ __forceinline__ void run(const Dtbl &, DtblBlock block, Entry group, DtblTeams &teams,
                                                   Context &&...context) {
            bool one = group.index & ONE_TEAM;
            unsigned index = (one ? group.index - ONE_TEAM : block.index << teams.block_teams_log2()) + teams.team();
            group.index = (one ? teams.team() == 0 : index < group.index) ? index : NO_TEAM;
            teams.run_entry(group, context...);
            if (Function::launches)
                teams.run_own(context...);
        }
    };

    static __device__ __forceinline__ Own &own() {
        __shared__ __align__(16) char bytes[sizeof(Own)];
        return *(Own *)bytes;
    }

    __device__ unsigned team() const {
        return threadIdx.x >> team_log2;
    }

    __device__ unsigned block_teams_log2() const {
        static_assert((Function::threads & (Function::threads - 1)) == 0, "a block of teams is a power of two");
        return 31 - __clz(Function::threads) - team_log2;
    }

    template <class... Context> __device__ __forceinline__ void run_entry(Entry entry, Context &&...context) {
        unsigned threads = 1u << team_log2;
        bool live = entry.index != NO_TEAM;
        if (__any_sync(FULL_WARP, live))
            Function::run(*this, {live ? entry.index : 0, threadIdx.x & (threads - 1), threads, live},
                          live ? entry.parameters : typename Function::Parameters{}, context...);
    }

    // Runs a team's worth of the newest entries for each team, and gives up to half of the rest to idle blocks.
    template <class... Context> __device__ __forceinline__ bool run_newest(Context &&...context) {
        __syncthreads();
        unsigned size = min(own().tops[turn] - bottom, Function::room), top = bottom + size;
        unsigned taken = min(size, 1u << block_teams_log2()), given = min(own().idle_blocks, (size - taken) / 2);
        Entry entry = own().entries[(top - 1 - team()) % Function::room], gift = {{}, NO_TEAM};
        entry.index = team() < taken ? entry.index : NO_TEAM;
        if (threadIdx.x < given)
            gift = own().entries[(bottom + threadIdx.x) % Function::room];
        bottom += given;
        turn ^= 1;
        if (threadIdx.x == 0)
            own().tops[turn] = top - taken;
        __syncthreads();
        if (size == 0)
            return false;
        if (gift.index != NO_TEAM)
            dtbl_launch<Blocks>(dtbl, 1, {gift.parameters, ONE_TEAM | gift.index});
        // The count is loaded now and used after the work, so that nothing waits for it.
        int waiting =
            threadIdx.x == 0 ? (int)load_relaxed((const unsigned long long *)DTBL_WAITING(dtbl, Function::id)) : 0;
        run_entry(entry, context...);
        if (threadIdx.x == 0)
            own().idle_blocks = min(max(-waiting, 0), 32);
        return true;
    }
};
