#include "compile/sass.h"

#include "base/names.h"
#include "compile/sass_registers.h"

#include <ctype.h>

int registers_next(const RegisterSet *set, int from) {
    for (int word = from / 64; word < (int)COUNT_OF(set->words); word++) {
        uint64_t bits = word == from / 64 ? set->words[word] & UINT64_MAX << (from % 64) : set->words[word];
        if (bits)
            return word * 64 + __builtin_ctzll(bits);
    }
    return -1;
}

static bool begins_with_part(const char *opcode, const char *part, size_t length) {
    return strncmp(opcode, part, length) == 0 && (opcode[length] == '\0' || opcode[length] == '.');
}

bool sass_is(const SassInstruction *instruction, const char *stem) {
    return begins_with_part(instruction->opcode, stem, strlen(stem));
}

bool sass_is_any(const SassInstruction *instruction, const char *stems) {
    while (*stems) {
        size_t length = strcspn(stems, " ");
        if (begins_with_part(instruction->opcode, stems, length))
            return true;
        stems += length + strspn(stems + length, " ");
    }
    return false;
}

bool sass_has(const SassInstruction *instruction, const char *modifier) {
    for (const char *dot = strchr(instruction->opcode, '.'); dot; dot = strchr(dot + 1, '.'))
        if (begins_with_part(dot + 1, modifier, strlen(modifier)))
            return true;
    return false;
}

// Ends the field at `*cursor` at its first separator outside brackets, and moves the cursor to the next field.
static const char *cut_field(char **cursor, const char *separators) {
    char *field = *cursor, *end = field;
    for (int depth = 0; *end && (depth > 0 || !strchr(separators, *end)); end++)
        depth += (strchr("[({", *end) != NULL) - (strchr("])}", *end) != NULL);
    *cursor = end + strspn(end, separators);
    *end = '\0';
    return field;
}

// One allocation, owned through `text`, holds the text and a second copy that is cut into the fields.
static void split_text(SassInstruction *instruction, const char *text, size_t length) {
    char *storage = xcalloc(2, length + 1), *cursor = storage + length + 1;
    memcpy(storage, text, length);
    memcpy(cursor, text, length);
    instruction->text = storage;
    instruction->guard = *cursor == '@' ? cut_field(&cursor, " ") + 1 : "";
    instruction->opcode = cut_field(&cursor, " ");
    while (*cursor && instruction->operand_count < SASS_MAX_OPERANDS)
        instruction->operands[instruction->operand_count++] = cut_field(&cursor, ", ");
}

static void find_flow(SassInstruction *instruction) {
    // On sm_8x, ptxas leaves a long loop by a CALL to a plain label, which never returns.
    bool jumps = sass_is(instruction, "CALL") && strstr(instruction->text, "`(.L");
    instruction->flow = jumps || sass_is_any(instruction, "BRA BRX BRXU JMP JMX JMXU") ? FLOW_BRANCH
                        : sass_is(instruction, "CALL")                                 ? FLOW_CALL
                        : sass_is(instruction, "RET")                                  ? FLOW_RETURN
                        : sass_is(instruction, "EXIT")                                 ? FLOW_EXIT
                                                                                       : FLOW_NEXT;
    instruction->conditional = *instruction->guard && !ends_with(instruction->guard, "PT");
    if (instruction->flow != FLOW_NEXT && instruction->operand_count > 0)
        instruction->conditional |= sass_is_predicate(instruction->operands[0]) || sass_has(instruction, "DIV") ||
                                    sass_has(instruction, "CONV");
}

static int scoreboard(uint64_t bits) {
    return (bits & 7) < SASS_SCOREBOARDS ? (int)(bits & 7) : -1;
}

static void decode_control(SassInstruction *instruction, uint64_t high_word) {
    instruction->stall_cycles = (int)(high_word >> 41 & 15);
    instruction->write_scoreboard = scoreboard(high_word >> 46);
    instruction->read_scoreboard = scoreboard(high_word >> 49);
    instruction->wait_mask = (unsigned)(high_word >> 52 & 63);
}

typedef struct {
    Sass *sass;
    Names labels;       // of the kernel being read
    size_t *positions;  // by label: the index of the instruction that follows it
    bool awaiting_word; // the last instruction's second word is still to come
} Parser;

static SassKernel *current_kernel(const Parser *parser) {
    return parser->sass->count ? &parser->sass->kernels[parser->sass->count - 1] : NULL;
}

// A target is the last operand, written `(label).
static ptrdiff_t find_target(const Parser *parser, const SassInstruction *instruction) {
    const char *last = instruction->operand_count ? instruction->operands[instruction->operand_count - 1] : "";
    if (!starts_with(last, "`(") || instruction->flow == FLOW_RETURN)
        return -1;
    SCOPED_FREE char *label = xformat("%.*s", (int)strcspn(last + 2, ")"), last + 2);
    ptrdiff_t number = names_find(&parser->labels, label);
    bool inside = number >= 0 && parser->positions[number] < current_kernel(parser)->count;
    return inside ? (ptrdiff_t)parser->positions[number] : -1;
}

static void finish_kernel(Parser *parser) {
    SassKernel *kernel = current_kernel(parser);
    for (size_t i = 0; kernel && i < kernel->count; i++)
        kernel->instructions[i].target = find_target(parser, &kernel->instructions[i]);
    names_free(&parser->labels);
    free(parser->positions);
    *parser = (Parser){.sass = parser->sass};
}

static void read_label(Parser *parser, const char *label) {
    if (starts_with(label, ".text.")) {
        finish_kernel(parser);
        *PUSH(parser->sass->kernels, parser->sass->count) = (SassKernel){.name = xstrdup(label + strlen(".text."))};
    } else if (current_kernel(parser)) {
        size_t count = parser->labels.list.count;
        if (names_add(&parser->labels, label) == count)
            *PUSH(parser->positions, count) = current_kernel(parser)->count;
    }
}

// "/*0040*/ @P0 LEA R2, P0, R0, UR4, 0x6 ; /* 0x0000000400027c11 */"
static bool read_instruction(Parser *parser, const char *line, Error *err) {
    char *text = NULL;
    unsigned address = (unsigned)strtoul(line + 2, &text, 16);
    const char *end = strchr(text, ';');
    SassKernel *kernel = current_kernel(parser);
    if (!end || !kernel || !starts_with(text, "*/"))
        return FAIL(err, "not an instruction of a kernel: %s", line);
    text += 2 + strspn(text + 2, " \t");
    while (end > text && end[-1] == ' ')
        end--;
    SassInstruction *instruction = PUSH(kernel->instructions, kernel->count);
    *instruction = (SassInstruction){.address = address};
    split_text(instruction, text, (size_t)(end - text));
    find_flow(instruction);
    sass_find_registers(instruction);
    parser->awaiting_word = true;
    return true;
}

static const char no_control_word[] = "an instruction lacks its second 64-bit word, which -hex prints from sm_70 on";

static bool read_line(Parser *parser, char *line, Error *err) {
    line += strspn(line, " \t");
    if (parser->awaiting_word) {
        if (!starts_with(line, "/* 0x"))
            return FAIL(err, "%s", no_control_word);
        SassKernel *kernel = current_kernel(parser);
        decode_control(&kernel->instructions[kernel->count - 1], strtoull(line + 3, NULL, 16));
        parser->awaiting_word = false;
    } else if (starts_with(line, "/*") && isxdigit((unsigned char)line[2])) {
        return read_instruction(parser, line, err);
    } else if (ends_with(line, ":")) {
        line[strlen(line) - 1] = '\0';
        read_label(parser, line);
    }
    return true;
}

bool sass_parse(const char *listing, Sass *sass, Error *err) {
    Parser parser = {.sass = sass};
    SCOPED_FREE char *copy = xstrdup(listing);
    bool ok = true;
    size_t number = 0;
    for (char *rest = copy; ok && rest; number++)
        ok = read_line(&parser, strsep(&rest, "\n"), err);
    if (ok && parser.awaiting_word)
        ok = FAIL(err, "%s", no_control_word);
    finish_kernel(&parser);
    return ok || FAIL_IN(err, "line %zu of the disassembly", number);
}

bool sass_of_binary(const Binary *binary, Sass *sass, Error *err) {
    SCOPED(text_free) Text listing = {0};
    return disassemble(binary, &listing, err) && sass_parse(text_string(&listing), sass, err);
}

void sass_free(Sass *sass) {
    for (size_t k = 0; k < sass->count; k++) {
        SassKernel *kernel = &sass->kernels[k];
        for (size_t i = 0; i < kernel->count; i++)
            free((void *)kernel->instructions[i].text);
        free(kernel->instructions);
        free(kernel->name);
    }
    free(sass->kernels);
    *sass = (Sass){0};
}

const SassKernel *sass_kernel(const Sass *sass, const char *name) {
    for (size_t k = 0; k < sass->count; k++)
        if (equal(sass->kernels[k].name, name))
            return &sass->kernels[k];
    return NULL;
}

size_t sass_list(Text *text, const SassKernel *kernel, size_t begin, size_t end) {
    size_t called = kernel->count;
    text_append(text, "        stall  sets  waits\n");
    for (size_t i = begin; i < end; i++) {
        const SassInstruction *in = &kernel->instructions[i];
        char waits[SASS_SCOREBOARDS + 1] = "-";
        for (int board = 0, count = 0; board < SASS_SCOREBOARDS; board++)
            if (in->wait_mask >> board & 1)
                waits[count++] = (char)('0' + board);
        text_printf(text, "  %04x  %5d  %4c  %5s  ", in->address, in->stall_cycles,
                    in->write_scoreboard < 0 ? '-' : '0' + in->write_scoreboard, waits);
        if (in->target < 0)
            text_printf(text, "%s\n", in->text);
        else
            text_printf(text, "%.*s%04x\n", (int)strcspn(in->text, "`"), in->text,
                        kernel->instructions[in->target].address);
        if (in->flow == FLOW_CALL && in->target >= 0)
            called = MIN(called, (size_t)in->target);
    }
    return called;
}
