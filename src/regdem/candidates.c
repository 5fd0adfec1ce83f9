// Which registers may be demoted, and which cost ptxas no register at all.
#include "regdem/ptx/liveness.h"

static const char floating[] = ".f32 .f64 .f16 .f16x2 .bf16 .bf16x2 .f32x2";

// An explicit rounding mode forbids contraction.
static bool contracts(const Statement *statement, const char *opcodes) {
    return instruction_is(statement, opcodes) && instruction_has(statement, floating) &&
           !instruction_has(statement, ".rn .rz .rm .rp");
}

// ptxas expands div.approx, div.full and the other approximations into code that can end in a multiplication.
static bool makes_product(const Statement *statement) {
    return contracts(statement, "mul") ||
           (statement->kind == STATEMENT_INSTRUCTION && instruction_has(statement, ".approx .full"));
}

// Whether ptxas might see through it, from its result to an operand.
static bool is_transparent(const Statement *statement) {
    if (instruction_is(statement, "min max"))
        return statement->access_count == 3 && statement->accesses[1].reg == statement->accesses[2].reg;
    return instruction_is(statement, "mov neg abs selp") || contracts(statement, "cvt");
}

static bool accesses_marked(const Statement *statement, bool written, const bool *marks) {
    for (size_t i = 0; i < statement->access_count; i++)
        if (statement->accesses[i].written == written && marks[statement->accesses[i].reg])
            return true;
    return false;
}

// Marks the registers that the statement writes, or those that it only reads. Returns whether any is new.
static bool mark(const Statement *statement, bool written, bool *marks) {
    bool changed = false;
    for (size_t i = 0; i < statement->access_count; i++) {
        if (statement->accesses[i].written == written) {
            changed |= !marks[statement->accesses[i].reg];
            marks[statement->accesses[i].reg] = true;
        }
    }
    return changed;
}

static bool only_computes(const Statement *statement) {
    return instruction_is(statement, "mov add sub mul mad fma div rcp sqrt rsqrt neg abs min max cvt selp") &&
           !instruction_has(statement, ".cc");
}

bool *find_dead_code(const PtxKernel *kernel) {
    bool *dead = xcalloc(kernel->statement_count + 1, 1);
    SCOPED_FREE bool *used = xcalloc(kernel->register_count + 1, 1);
    memset(dead, true, kernel->statement_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = kernel->statement_count; i--;) {
            const Statement *statement = &kernel->statements[i];
            if (dead[i] && (!only_computes(statement) || accesses_marked(statement, true, used))) {
                dead[i] = false;
                changed |= mark(statement, false, used);
            }
        }
    }
    return dead;
}

// ptxas fuses a product into the sum that takes it, and rounds once. A product that came back from shared memory would
// have been rounded twice.
static void keep_fusable_products(Liveness *liveness) {
    const PtxKernel *kernel = liveness->kernel;
    SCOPED_FREE bool *product = xcalloc(kernel->register_count + 1, 1),
                     *addend = xcalloc(kernel->register_count + 1, 1);
    SCOPED(ints_free) Ints copies = {0};
    for (size_t i = 0; i < kernel->statement_count; i++) {
        const Statement *statement = &kernel->statements[i];
        if (makes_product(statement))
            mark(statement, true, product);
        if (contracts(statement, "add sub")) {
            for (size_t j = 0; j < statement->access_count; j++)
                addend[statement->accesses[j].reg] |= statement->accesses[j].read;
        }
        if (is_transparent(statement))
            ints_add(&copies, (int)i);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < copies.count; i++) {
            const Statement *forward = &kernel->statements[copies.items[i]];
            const Statement *backward = &kernel->statements[copies.items[copies.count - 1 - i]];
            changed |= accesses_marked(forward, false, product) && mark(forward, true, product);
            changed |= accesses_marked(backward, true, addend) && mark(backward, false, addend);
        }
    }
    for (size_t i = 0; i < kernel->register_count; i++)
        liveness->ranges[i].demotable &= !(product[i] && addend[i]);
}

static bool mentions(const Statement *statement, const char *names) {
    return tokens_mention(statement->modifiers_end, statement->end, names);
}

// What a register's one definition makes it, from cheapest to dearest.
typedef enum {
    VALUE_UNIFORM, // the same throughout a block: a constant, a parameter, or integer arithmetic on such values
    VALUE_SPECIAL, // a copy of a special register that tells threads apart
    VALUE_OTHER,
} Value;

static Value value_defined(const Liveness *liveness, const Statement *statement, const Value *values) {
    Value value = VALUE_UNIFORM;
    for (size_t i = 0; i < statement->access_count; i++) {
        Access access = statement->accesses[i];
        if (access.written && liveness->ranges[access.reg].definitions.count > 1)
            return VALUE_OTHER;
        value = access.read ? MAX(value, values[access.reg]) : value;
    }
    if (instruction_is(statement, "mov")) {
        if (mentions(statement, "%clock %clock64 %clock_hi %globaltimer %globaltimer_lo %globaltimer_hi"))
            return VALUE_OTHER;
        return mentions(statement, "%tid %laneid") ? VALUE_SPECIAL : value;
    }
    // A call's result is loaded from .param too, but in a scope of its own.
    bool constant = instruction_is(statement, "ld") && statement->scope == 0 &&
                    instruction_has(statement, ".param .param::entry .const");
    bool integer = instruction_is(statement, "cvta cvt add sub neg mul mad shl shr and or xor not") &&
                   !instruction_has(statement, floating);
    return (constant || integer) && value == VALUE_UNIFORM ? VALUE_UNIFORM : VALUE_OTHER;
}

// ptxas keeps these in constant banks and uniform registers, or computes them again, so demoting them frees nothing.
static void discount_cheap_values(Liveness *liveness) {
    const PtxKernel *kernel = liveness->kernel;
    SCOPED_FREE Value *values = xcalloc(kernel->register_count + 1, sizeof *values);
    for (size_t i = 0; i < kernel->register_count; i++)
        values[i] = VALUE_OTHER;
    for (const Statement *statement = kernel->statements; statement < kernel->statements + kernel->statement_count;
         statement++) {
        Value value = value_defined(liveness, statement, values);
        for (size_t i = 0; i < statement->access_count && value != VALUE_OTHER; i++) {
            if (statement->accesses[i].written) {
                values[statement->accesses[i].reg] = value;
                liveness->ranges[statement->accesses[i].reg].words = 0;
            }
        }
    }
}

static Extension extension_made(const Statement *statement) {
    if (!instruction_is(statement, "cvt") || statement->modifiers_end != statement->opcode + 3)
        return EXTENSION_NONE;
    const Token *to = statement->opcode + 1, *from = to + 1;
    if (token_is(to, ".s64") && token_is(from, ".s32"))
        return EXTENSION_SIGN;
    return token_is(to, ".u64") && token_is(from, ".u32") ? EXTENSION_ZERO : EXTENSION_NONE;
}

// An index that was widened for addressing needs only its low half kept.
static void narrow_extended_values(Liveness *liveness) {
    for (size_t i = 0; i < liveness->kernel->register_count; i++) {
        Range *range = &liveness->ranges[i];
        if (range->words != 2 || range->definitions.count != 1)
            continue;
        const Statement *definition =
            &liveness->kernel->statements[liveness->steps[range->definitions.items[0] / 2].last];
        range->extension = extension_made(definition);
        range->words -= range->extension != EXTENSION_NONE;
    }
}

void liveness_classify(Liveness *liveness) {
    const PtxKernel *kernel = liveness->kernel;
    for (size_t i = 0; i < kernel->register_count; i++)
        liveness->ranges[i].words = liveness->ranges[i].uses.count ? (int)ceil_div(kernel->registers[i].bytes, 4) : 0;
    if (kernel->statement_count)
        discount_cheap_values(liveness);
    narrow_extended_values(liveness);
    for (size_t i = 0; i < kernel->register_count; i++)
        liveness->ranges[i].demotable = liveness->ranges[i].words && !kernel->registers[i].pinned;
    keep_fusable_products(liveness);
}

int scratch_words(const Statement *statement) {
    if (instruction_is(statement, "call"))
        return 12;
    if (!instruction_is(statement, "div rem rcp sqrt") || instruction_has(statement, ".approx .full"))
        return 0;
    if (!instruction_has(statement, ".f64 .s64 .u64"))
        return 4;
    return instruction_is(statement, "div rem") ? 14 : 8;
}
