// Changes the operands of instructions in a cubin for sm_70 or later. The places of the fields are not documented, so
// disassemble the result and check it.
#pragma once

#include "base/text.h"

enum { SASS_ZERO_REGISTER = 255 };

// A kernel's instructions, inside the cubin.
typedef struct {
    unsigned char *bytes;
    size_t count;
} SassCode;

SassCode sass_code(Text *cubin, const char *kernel); // empty where the cubin has no such kernel

// Whether the instruction exists and is an FFMA whose sources are all registers.
bool sass_is_ffma(SassCode code, size_t index);

int sass_result(SassCode code, size_t index);

// Whether the warp keeps the scheduler after this instruction, without which no operand can be reused.
bool sass_may_reuse(SassCode code, size_t index);

// `source` is 0, 1 or 2. With `reuse`, the next instruction finds that operand in the operand cache.
void sass_set_source(SassCode code, size_t index, int source, int number, bool reuse);
