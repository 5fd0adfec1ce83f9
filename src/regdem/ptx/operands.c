// Finds which registers each instruction reads and writes. A missed write would leave a stale value in a slot, so an
// opcode that is in neither list below is refused.
#include "regdem/ptx/kernel.h"

#include <ctype.h>

// These write their first operand, unless it is an address, and read the others.
static const char writers[] =
    "mov add ld fma mul setp sub cvt and or xor not shl shr mad selp cvta neg abs min max div rem rcp sqrt rsqrt sin "
    "cos lg2 ex2 tanh copysign testp addc subc madc mul24 mad24 sad popc clz bfind fns brev bfe bfi bmsk szext dp4a "
    "dp2a set slct cnot lop3 shf prmt shfl vote match redux activemask elect atom ldu isspacep mapa getctarank "
    "createpolicy alloca stacksave tex tld4 txq suld suq istypep mma wmma ldmatrix movmatrix mbarrier multimem vadd "
    "vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 "
    "vabsdiff4 vmin4 vmax4 vset4";

// These write no register, apart from bar.red, barrier.red and a call's results.
static const char readers[] = "st bra ret call bar barrier red brx exit trap brkpt membar fence prefetch prefetchu cp "
                              "sust sured nanosleep pmevent stmatrix griddepcontrol discard applypriority stackrestore "
                              "tensormap wgmma";

typedef struct {
    PtxRegister reg;
    int64_t count; // of a range
} Declaration;

typedef struct {
    Names names; // "%r<" stands for the range %r<N>
    Declaration *items;
    size_t count;
} Declarations;

static void declarations_free(Declarations *declarations) {
    names_free(&declarations->names);
    free(declarations->items);
}

static void declare(Declarations *declarations, const Token *name, bool range, Declaration declaration) {
    SCOPED_FREE char *key = xformat("%.*s%s", name->length, name->text, range ? "<" : "");
    size_t number = names_add(&declarations->names, key);
    if (number == declarations->count) {
        *PUSH(declarations->items, declarations->count) = declaration;
        return;
    }
    Declaration *old = &declarations->items[number];
    *old = (Declaration){{MAX(old->reg.bytes, declaration.reg.bytes), true}, MAX(old->count, declaration.count)};
}

static bool declare_registers(Declarations *declarations, const Statement *statement, Error *err) {
    const Token *at = statement->first + 1;
    int lanes = 1;
    if (token_is_any(at, ".v2 .v4"))
        lanes = at++->text[2] - '0';
    int bytes = token_type_bytes(at);
    if (!bytes && !token_is(at, ".pred"))
        return REFUSE(err, at, "the register type %.*s is not understood", TOKEN_TEXT(at));
    Declaration declaration = {{lanes * bytes, statement->scope > 0 || lanes > 1 || bytes < 2 || bytes > 8}};
    do {
        const Token *name = ++at;
        bool range = token_is(++at, "<");
        if (range && token_integer(at + 1, &declaration.count) && token_is(at + 2, ">"))
            at += 3;
        if (name->kind != TOKEN_NAME || !token_is_any(at, ", ;") || (range && isdigit(name->text[name->length - 1])))
            return REFUSE(err, name, "the declaration of %.*s is not understood", TOKEN_TEXT(name));
        declare(declarations, name, range, declaration);
    } while (token_is(at, ","));
    return true;
}

// Any other name that the body declares could hide a register.
static void declare_others(Declarations *declarations, const Statement *statement) {
    for (const Token *at = statement->first; at < statement->end; at++)
        if (at->kind == TOKEN_NAME)
            declare(declarations, at, token_is(at + 1, "<"), (Declaration){{0, true}, INT64_MAX});
}

// Sets `*number` to the register that the token names, or to -1.
static bool find_register(PtxKernel *kernel, const Declarations *declarations, const Token *token, int *number,
                          Error *err) {
    SCOPED_FREE char *name = token_copy(token);
    if ((*number = (int)names_find(&kernel->register_names, name)) >= 0)
        return true;
    int stem = token->length;
    while (isdigit((unsigned char)name[stem - 1]))
        stem--;
    SCOPED_FREE char *key = xformat("%.*s<", stem, name);
    ptrdiff_t single = names_find(&declarations->names, name);
    ptrdiff_t range = name[stem] ? names_find(&declarations->names, key) : -1;
    if (range >= 0 && name[stem] == '0' && name[stem + 1])
        return REFUSE(err, token, "%.*s may be another name for a register", TOKEN_TEXT(token));
    if (range >= 0 && strtoll(name + stem, NULL, 10) >= declarations->items[range].count)
        range = -1;
    if (single < 0 && range < 0)
        return true;
    PtxRegister reg = declarations->items[MAX(single, range)].reg;
    reg.pinned |= single >= 0 && range >= 0;
    *number = (int)names_add(&kernel->register_names, name);
    *PUSH(kernel->registers, kernel->register_count) = reg;
    return true;
}

static bool writes_first_operand(const Statement *statement) {
    if (!statement->operand_count || token_is(statement->operands[0].first, "["))
        return false;
    if (instruction_is(statement, "call"))
        return token_is(statement->operands[0].first, "(");
    if (instruction_is(statement, "bar barrier"))
        return instruction_has(statement, ".red");
    return instruction_is(statement, writers);
}

static bool find_accesses(PtxKernel *kernel, const Declarations *declarations, Statement *statement, Error *err) {
    if (instruction_is(statement, "setmaxnreg"))
        return REFUSE(err, statement->opcode, "a kernel with setmaxnreg shares out its own registers");
    if (!instruction_is(statement, writers) && !instruction_is(statement, readers))
        return REFUSE(err, statement->opcode, "the instruction %.*s is not understood", TOKEN_TEXT(statement->opcode));
    const Token *results_end = writes_first_operand(statement) ? statement->operands[0].end : statement->first;
    bool guarded = statement->opcode > statement->first;
    for (const Token *at = statement->modifiers_end; at < statement->end; at++) {
        int reg = -1;
        if (at->kind == TOKEN_NAME && !find_register(kernel, declarations, at, &reg, err))
            return false;
        if (reg < 0)
            continue;
        bool written = at < results_end, in_part = at[1].kind == TOKEN_DIRECTIVE; // v.x, r.h0
        // wgmma goes on using its registers after it has issued.
        kernel->registers[reg].pinned |= in_part || instruction_is(statement, "wgmma");
        if (kernel->registers[reg].bytes)
            *PUSH(statement->accesses, statement->access_count) =
                (Access){reg, !written || guarded || in_part, written};
    }
    return true;
}

bool kernel_find_accesses(PtxKernel *kernel, Error *err) {
    SCOPED(declarations_free) Declarations declarations = {0};
    for (size_t i = 0; i < kernel->statement_count; i++) {
        const Statement *statement = &kernel->statements[i];
        if (token_is(statement->first, ".reg")) {
            if (!declare_registers(&declarations, statement, err))
                return false;
        } else if (statement->kind != STATEMENT_INSTRUCTION) {
            declare_others(&declarations, statement);
        }
    }
    for (size_t i = 0; i < kernel->statement_count; i++)
        if (kernel->statements[i].kind == STATEMENT_INSTRUCTION &&
            !find_accesses(kernel, &declarations, &kernel->statements[i], err))
            return false;
    return true;
}
