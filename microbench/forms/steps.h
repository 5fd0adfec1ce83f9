// The pieces of PTX of which probe.c makes its kernels.
#pragma once

#include "microbench/forms/form.h"

static inline const Register *register_of(const Form *form, char letter) {
    return &form->registers[letter - 'a'];
}

// Copies PTX, spelling out vectors, %step and %await and, if `crossed`, with x and a in each other's places.
void write_code(Text *ptx, const Form *form, const char *code, int step, bool crossed);

// Each step is a block of its own, so it may declare labels and registers.
void write_step(Text *ptx, const Form *form, ChainKind chain, int index);

typedef enum { DECLARE, INITIALISE, SAVE_FIRST, LOAD, SAVE_LAST } Action;
void write_for_registers(Text *ptx, const Form *form, Action action);
void write_data_action(Text *ptx, const char *name, const Register *reg, Action action, int offset);

// Sets one 32-bit register to a hash of another. With each byte's highest exponent bit clear, it is finite and below 2
// in every floating-point format.
void write_noise_word(Text *ptx, const char *to, const char *from, int salt);
