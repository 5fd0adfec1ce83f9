// Writes the PTX kernel that times one form:
//
//     for each round, and for the short and then the long chain:
//         load the registers; wait for the block; read the clock
//         `repeats` times: the chain's steps
//         read the clock; store the registers and both readings
//
// Values pass through volatile memory, so ptxas knows none of them. The loop keeps the steps between the clock reads.
#pragma once

#include "microbench/forms/form.h"
#include "microbench/layout.h"

// The kernel's arguments are (slots, clocks, global, rounds, repeats).
enum {
    PROBE_ROW_BYTES = MAX_BLOCK_THREADS * 8, // `slots` has a row of first and a row of last values for each letter,
    // and all that for each block of a cluster
    PROBE_SLOT_BYTES = LETTERS * 2 * PROBE_ROW_BYTES,
    PROBE_WARPS = MAX_BLOCK_THREADS / 32, // `clocks` is ClockReadings[rounds][PROBE_WARPS]
    PROBE_MAX_ROUNDS = 32,
    PROBE_CLOCK_BYTES = (int)sizeof(ClockReadings) * PROBE_MAX_ROUNDS * PROBE_WARPS * 2,
    PROBE_GLOBAL_BYTES = 1 << 20,  // %global, which is zeroed; the tensor map %map follows it
    PROBE_SHARED_BYTES = 40 << 10, // %shared, likewise; the launch provides it
};

static inline int probe_slot_offset(char letter, bool last) {
    return ((letter - 'a') * 2 + last) * PROBE_ROW_BYTES;
}

// Starts a module. `version` is the PTX version, such as "9.0".
void probe_write_header(Text *ptx, const char *version, const char *arch);

void probe_write(Text *ptx, const char *kernel, const Form *form, ChainKind chain);

// A kernel that holds a chain of every form. The lower half of a full block runs the one that its argument
// `rounds` chooses, and the upper half the one that `repeats` does. A half that chooses no form exits.
enum { PAIR_REPEAT_BITS = 16 };
void probe_write_pairs(Text *ptx, const char *kernel, const Form *const *forms, const ChainKind *chains, size_t count);

static inline int probe_pair_steps(const Form *form) {
    return form->steps * (form->interleaved ? 1 : 4);
}

static inline unsigned probe_pair_choice(size_t form_index, int repeats) {
    return (unsigned)form_index << PAIR_REPEAT_BITS | (unsigned)repeats;
}

// Whether it makes sense to repeat the form's step in this way.
bool probe_can_chain(const Form *form, ChainKind chain);
