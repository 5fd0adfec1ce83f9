#include "microbench/forms/steps.h"

#include "microbench/forms/probe.h"

#include <ctype.h>

// Waits for the present phase of %barrier to end. It gives up after a thousand tries, and then faults.
static const char await[] = "{ .reg .pred %done, %again; .reg .b32 %tries; mov.u32 %tries, 1000;"
                            " $await: .pragma \"nounroll\";"
                            " mbarrier.try_wait.parity.shared.b64 %done, [%barrier], %phase; sub.u32 %tries, %tries, 1;"
                            " setp.ne.and.u32 %again, %tries, 0, !%done; @%again bra $await; @!%done trap;"
                            " xor.b32 %phase, %phase, 1; }";

void write_code(Text *ptx, const Form *form, const char *code, int step, bool crossed) {
    for (const char *at = code; *at; at++) {
        if (starts_with(at, "%step")) {
            text_printf(ptx, "%d", step);
            at += strlen("%step") - 1;
            continue;
        }
        if (starts_with(at, "%await;")) {
            text_append(ptx, await);
            at += strlen("%await;") - 1;
            continue;
        }
        char letter = register_at(code, at);
        if (crossed && (letter == 'x' || letter == 'a'))
            letter = letter == 'x' ? 'a' : 'x';
        int count = letter && !isdigit((unsigned char)at[1]) ? register_of(form, letter)->count : 0;
        if (!count)
            text_append_bytes(ptx, letter ? &letter : at, 1);
        for (int i = 0; i < count; i++)
            text_printf(ptx, "%s%c%d%s", i ? ", " : "{", letter, i, i + 1 == count ? "}" : "");
    }
}

void write_step(Text *ptx, const Form *form, ChainKind chain, int index) {
    text_append(ptx, "  { ");
    if (chain == CHAIN_GUARDED) {
        SCOPED(strings_free) Strings statements = strings_split(form->step, ";");
        for (size_t i = 0; i < statements.count; i++) {
            text_printf(ptx, "@%%guard%d ", index % 2);
            write_code(ptx, form, statements.items[i], index, false);
            text_append(ptx, "; ");
        }
    } else {
        write_code(ptx, form, form->step, index, chain == CHAIN_CROSSED && index % 2);
    }
    text_append(ptx, " }\n");
}

static void write_predicate_action(Text *ptx, const char *name, const char *value, Action action, int offset) {
    if (action == DECLARE)
        text_printf(ptx, "  .reg .pred %s;\n", name);
    else if (action == INITIALISE)
        text_printf(ptx, "  setp.ne.u32 %s, %s, 0;\n", name, value);
    else if (action == LOAD)
        text_printf(ptx, "  ld.volatile.global.b32 %%word, [%%slots+%d]; setp.ne.u32 %s, %%word, 0;\n", offset, name);
    else
        text_printf(ptx, "  selp.b32 %%word, 1, 0, %s; st.volatile.global.b32 [%%slots+%d], %%word;\n", name, offset);
}

void write_data_action(Text *ptx, const char *name, const Register *reg, Action action, int offset) {
    if (action == DECLARE)
        text_printf(ptx, "  .reg .b%d %s;\n", reg->bits, name);
    else if (action == INITIALISE)
        text_printf(ptx, "  mov.%c%d %s, %s;\n", reg->is_float ? 'f' : 'b', reg->bits, name, reg->value);
    else if (action == LOAD)
        text_printf(ptx, "  ld.volatile.global.b%d %s, [%%slots+%d];\n", reg->bits, name, offset);
    else
        text_printf(ptx, "  st.volatile.global.b%d [%%slots+%d], %s;\n", reg->bits, offset, name);
}

void write_noise_word(Text *ptx, const char *to, const char *from, int salt) {
    text_printf(ptx,
                "  mad.lo.u32 %s, %s, 0x9E3779B1, %d; mul.lo.u32 %s, %s, %s; prmt.b32 %s, %s, %s, 0x2132;"
                " lop3.b32 %s, %s, 0xBFBFBFBF, 0x38003800, 0xEA;\n",
                to, from, salt, to, to, to, to, to, to, to, to);
}

static void write_noise(Text *ptx, const char *name, const Register *reg, int salt) {
    write_noise_word(ptx, "%word", "%thread", salt);
    if (reg->bits == 64)
        text_printf(ptx, "  mov.b64 %s, {%%word, %%word};\n", name);
    else
        text_printf(ptx, "  %s %s, %%word;\n", reg->bits == 32 ? "mov.b32" : "cvt.u16.u32", name);
}

void write_for_registers(Text *ptx, const Form *form, Action action) {
    for (int index = 0; index < LETTERS; index++) {
        char letter = (char)('a' + index);
        const Register *reg = register_of(form, letter);
        if (!reg->bits || (action != DECLARE && is_temporary(letter)))
            continue;
        int offset = probe_slot_offset(letter, action == SAVE_LAST);
        // A vector's elements share their slots, which are left with the first one's values.
        // A wgmma computes all its sums if one is kept, and ptxas is slow over hundreds of stores.
        bool first_only =
            action == SAVE_FIRST || (action == SAVE_LAST && form->built_in && strstr(form->step, "wgmma.mma_async"));
        for (int i = first_only ? 0 : MAX(reg->count - 1, 0); i >= 0; i--) {
            SCOPED_FREE char *name = reg->count ? xformat("%c%d", letter, i) : xformat("%c", letter);
            if (reg->bits == PREDICATE_BITS)
                write_predicate_action(ptx, name, reg->value, action, offset);
            else
                write_data_action(ptx, name, reg, action, offset);
            if (action == INITIALISE && form->noisy && (letter == 'a' || letter == 'b'))
                write_noise(ptx, name, reg, letter);
        }
    }
}
