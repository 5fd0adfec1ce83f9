#include "compile/sass_edit.h"

#include <elf.h>

enum { INSTRUCTION_BYTES = 16, FFMA_OF_REGISTERS = 0x223, RESULT_BYTE = 2, KEEP_WARP_BIT = 109, REUSE_BIT = 122 };

static bool read_at(const Text *cubin, size_t offset, void *to, size_t bytes) {
    if (offset > cubin->length || bytes > cubin->length - offset)
        return false;
    memcpy(to, cubin->data + offset, bytes);
    return true;
}

SassCode sass_code(Text *cubin, const char *kernel) {
    SCOPED_FREE char *wanted = xformat(".text.%s", kernel);
    Elf64_Ehdr file;
    Elf64_Shdr names, section;
    if (!read_at(cubin, 0, &file, sizeof file) ||
        !read_at(cubin, file.e_shoff + file.e_shstrndx * sizeof names, &names, sizeof names))
        return (SassCode){0};
    for (size_t i = 0; i < file.e_shnum && read_at(cubin, file.e_shoff + i * sizeof section, &section, sizeof section);
         i++) {
        size_t name = names.sh_offset + section.sh_name;
        if (name < cubin->length && equal(cubin->data + name, wanted) &&
            section.sh_offset + section.sh_size <= cubin->length)
            return (SassCode){(unsigned char *)cubin->data + section.sh_offset, section.sh_size / INSTRUCTION_BYTES};
    }
    return (SassCode){0};
}

static unsigned char *instruction(SassCode code, size_t index) {
    return code.bytes + index * INSTRUCTION_BYTES;
}

bool sass_is_ffma(SassCode code, size_t index) {
    return index < code.count &&
           ((instruction(code, index)[1] & 15) << 8 | instruction(code, index)[0]) == FFMA_OF_REGISTERS;
}

int sass_result(SassCode code, size_t index) {
    return instruction(code, index)[RESULT_BYTE];
}

bool sass_may_reuse(SassCode code, size_t index) {
    return instruction(code, index)[KEEP_WARP_BIT / 8] >> KEEP_WARP_BIT % 8 & 1;
}

void sass_set_source(SassCode code, size_t index, int source, int number, bool reuse) {
    static const int source_bytes[] = {3, 4, 8};
    unsigned char *bytes = instruction(code, index), flag = (unsigned char)(1 << (REUSE_BIT % 8 + source));
    bytes[source_bytes[source]] = (unsigned char)number;
    bytes[REUSE_BIT / 8] = (unsigned char)((bytes[REUSE_BIT / 8] & ~flag) | (reuse ? flag : 0));
}
