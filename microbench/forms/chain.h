// Checks that a kernel's machine code is the chain that we meant to time.
//
// The kernel reads the clock before and after a loop over a short chain, and then a loop over one LONG_TO_SHORT times
// as long. Whatever the two have in common cancels in the timing, so the checker looks at what the long one adds.
#pragma once

#include "compile/sass.h"
#include "microbench/forms/opcode_counts.h"

typedef struct {
    int steps;          // in the short chain
    const char *expect; // NULL to verify by register dependence; else the step's opcodes in order, as "A,B/C"
    bool guarded;       // every instruction must be predicated, or ptxas has put a select in the guard's place
} ChainSpec;

// All figures are per step.
typedef struct {
    bool verified;
    char reason[200];    // why not
    cJSON *opcodes;      // opcode → count; NULL where the chains were not found
    double instructions; // without moves
    double depth;        // instructions on the longest path of dependences, without moves
    double stall_cycles;
    bool fixed_latency; // no scoreboard or branch is involved
    bool stall_exact;   // nor can a busy pipe hold it up; otherwise `stall_cycles` is a lower bound
    bool by_order;
} Chain;

Chain chain_check(const SassKernel *kernel, const ChainSpec *spec);
void chain_free(Chain *chain);

// Withdraws the verdict of a verified chain. An earlier reason stands.
void chain_refuse(Chain *chain, const char *format, ...) PRINTF_LIKE(2);

// For each pair of clock reads in turn, the opcodes of the loop between them, without its counter: an array of objects.
cJSON *timed_loops(const SassKernel *kernel);

// Adds `sass`, `chain_verified`, `verified_by`, `mixture`, `fixed_latency`, `stall_cycles` and `stall_bound` to a
// record's metrics.
void chain_describe(const Chain *chain, cJSON *metrics);

// Adds `listing`: both chains from clock read to clock read, and any subroutine that they call.
void chain_describe_listing(const SassKernel *kernel, const ChainSpec *spec, cJSON *metrics);
