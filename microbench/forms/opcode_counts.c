#include "microbench/forms/opcode_counts.h"

#include "compile/sass.h"

#include <math.h>

double opcodes_count(const cJSON *opcodes, const char *stem) {
    SCOPED_FREE char *untagged = stem ? xformat("%.*s", (int)strcspn(stem, "/"), stem) : NULL;
    double count = 0;
    const cJSON *opcode = NULL;
    cJSON_ArrayForEach (opcode, opcodes)
        if (!stem || sass_is(&(SassInstruction){.opcode = opcode->string}, untagged))
            count += opcode->valuedouble;
    return count;
}

static bool is_move_opcode(const char *opcode) {
    return sass_is_any(&(SassInstruction){.opcode = opcode}, "MOV UMOV IMAD.MOV NOP");
}

bool opcodes_alternate(const cJSON *opcodes) {
    int alternating = 0;
    const cJSON *opcode = NULL;
    cJSON_ArrayForEach (opcode, opcodes)
        alternating +=
            opcode->string && !is_move_opcode(opcode->string) && opcode->valuedouble != floor(opcode->valuedouble);
    return alternating >= 2;
}
