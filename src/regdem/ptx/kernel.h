// The body of one PTX kernel: its statements, the registers that each reads and writes, and where it branches.
#pragma once

#include "base/names.h"
#include "regdem/ptx/module.h"

enum { KERNEL_MAX_INSTRUCTIONS = 50000 };

// Registers are told apart by name alone, so one that an inner scope declares is pinned.
typedef struct {
    int bytes;   // 0 for a predicate
    bool pinned; // it must stay a register
} PtxRegister;

typedef struct {
    int reg;
    bool read, written; // a write under a guard also counts as a read, since the old value may survive
} Access;

typedef struct {
    const Token *first, *end;
} Operand;

typedef enum { STATEMENT_INSTRUCTION, STATEMENT_LABEL, STATEMENT_DIRECTIVE, STATEMENT_BRACE } StatementKind;

typedef struct {
    StatementKind kind;
    const Token *first, *end;
    int scope; // 0 is the kernel's own

    // Of an instruction. Its guard is [first, opcode), and its modifiers are [opcode + 1, modifiers_end).
    const Token *opcode, *modifiers_end;
    Operand *operands;
    size_t operand_count;
    Access *accesses;
    size_t access_count;
    size_t *targets; // the labels that it may branch to, as statements
    size_t target_count;
    bool falls_through;
} Statement;

typedef struct {
    PtxModule module;
    const PtxFunction *entry;
    Statement *statements;
    size_t statement_count;
    Names register_names; // of those that instructions use
    PtxRegister *registers;
    size_t register_count;
} PtxKernel;

// `ptx` must outlive the kernel. Free the kernel, which starts as {0}, either way. What is not understood is
// ERROR_SKIPPED, with its line.
bool kernel_read(const char *ptx, const char *name, PtxKernel *kernel, Error *err);
void kernel_free(PtxKernel *kernel);

void statement_print(const Statement *statement, Text *out);

// Whether it is an instruction with one of these opcodes, or has one of these modifiers. Both are blank-separated.
bool instruction_is(const Statement *statement, const char *opcodes);
bool instruction_has(const Statement *statement, const char *modifiers);

// The second half of kernel_read, in operands.c: fills the registers and each instruction's accesses.
bool kernel_find_accesses(PtxKernel *kernel, Error *err);
