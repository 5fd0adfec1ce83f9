// Reads what `nvdisasm -hex -c` prints (see disassemble) for sm_70 and later, where an instruction is 128 bits.
//
// The places of the control bits are from Jia et al., "Dissecting the NVIDIA Volta GPU Architecture via
// Microbenchmarking", arXiv 1804.06826. NVIDIA does not document SASS, so the registers that an instruction reads and
// writes are inferred from its text: its operands' order, and the widths that its opcode implies.
#pragma once

#include "compile/build.h"

// Registers of every kind share one numbering: R5 is SASS_R + 5, UP1 is SASS_UP + 1. RZ, URZ, PT and UPT have none.
enum { SASS_R = 0, SASS_UR = 256, SASS_P = 512, SASS_UP = 520, SASS_REGISTERS = 528 };

typedef struct {
    uint64_t words[(SASS_REGISTERS + 63) / 64];
} RegisterSet;

static inline void registers_add(RegisterSet *set, int number) {
    set->words[number / 64] |= (uint64_t)1 << (number % 64);
}

// The lowest member that is at least `from`, or -1: `for (int r = -1; (r = registers_next(&set, r + 1)) >= 0;)`
int registers_next(const RegisterSet *set, int from);

enum { SASS_SCOREBOARDS = 6, SASS_MAX_OPERANDS = 12 };

typedef enum {
    FLOW_NEXT,
    FLOW_BRANCH, // to `target`, which is -1 for an indirect branch
    FLOW_CALL,   // to `target`, which is -1 for a function outside this kernel's section
    FLOW_RETURN,
    FLOW_EXIT,
} Flow;

typedef struct {
    unsigned address;   // in bytes from the kernel's start
    const char *text;   // "@!P0 IMAD.WIDE R2, R0, 0x4, R2"
    const char *guard;  // "!P0", or ""
    const char *opcode; // "IMAD.WIDE"
    const char *operands[SASS_MAX_OPERANDS];
    int operand_count;
    RegisterSet reads, writes; // `reads` includes the guard

    bool conditional; // it has a guard, or is a branch with a condition among its operands
    Flow flow;
    ptrdiff_t target; // the index of the instruction that it names (BRA, CALL, BSSY), or -1

    int stall_cycles;     // before the warp issues its next instruction
    int write_scoreboard; // held until its result is written; -1 for none, as for every fixed-latency instruction
    int read_scoreboard;  // held until its operands have been read; -1 for none
    unsigned wait_mask;   // bit i: it waits for scoreboard i before it issues
} SassInstruction;

// One code section: a kernel, followed by the subroutines that ptxas placed with it.
typedef struct {
    char *name;
    SassInstruction *instructions;
    size_t count;
} SassKernel;

typedef struct {
    SassKernel *kernels;
    size_t count;
} Sass;

// Free `sass`, which starts as {0}, whether or not this succeeds.
bool sass_parse(const char *listing, Sass *sass, Error *err);
bool sass_of_binary(const Binary *binary, Sass *sass, Error *err); // disassembles it first
void sass_free(Sass *sass);

const SassKernel *sass_kernel(const Sass *sass, const char *name); // NULL where it has none

// Appends a range of instructions with their stall counts and scoreboards. Gives the first instruction that the range
// calls, or the kernel's end.
size_t sass_list(Text *text, const SassKernel *kernel, size_t begin, size_t end);

// Whether the opcode is `stem` or goes on from it with a dot: IMAD.MOV.U32 is "IMAD" and "IMAD.MOV", but not "IMA".
bool sass_is(const SassInstruction *instruction, const char *stem);

// The same for any of the blank-separated `stems`.
bool sass_is_any(const SassInstruction *instruction, const char *stems);

// Whether the opcode has this modifier: "WIDE" for IMAD.WIDE.U32.
bool sass_has(const SassInstruction *instruction, const char *modifier);
