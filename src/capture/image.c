#include "capture/image.h"

#include <dlfcn.h>
#include <elf.h>
#include <limits.h>

static const uint32_t WRAPPER_MAGIC = 0x466243B1, FATBIN_MAGIC = 0xBA55ED50;
enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2, PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000, OLDEST_PTX_SM = 30 };

typedef struct {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} FatbinHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t body_bytes;
    uint32_t packed_bytes;
    uint32_t options_at; // of a Span, from the entry's start, or 0
    uint32_t code_version, sm, name_at, name_bytes;
    uint64_t flags, unused, unpacked_bytes;
} FatbinEntry;

typedef struct {
    uint32_t at, bytes;
} Span;

// Copies a header out of an image, which may be cut short or unaligned.
static bool read_at(const char *image, size_t bytes, uint64_t at, void *to, size_t count) {
    return at <= bytes && count <= bytes - at && memcpy(to, image + at, count);
}

static bool has_magic(const void *image, const void *magic) {
    return strncmp(image, magic, 4) == 0;
}

const void *image_unwrapped(const void *code) {
    if (has_magic(code, &WRAPPER_MAGIC))
        memcpy(&code, (const char *)code + 8, sizeof code);
    return code;
}

size_t image_bytes(const void *image) {
    FatbinHeader fatbin;
    Elf64_Ehdr elf;
    if (has_magic(image, &FATBIN_MAGIC) && memcpy(&fatbin, image, sizeof fatbin))
        return fatbin.header_bytes + fatbin.body_bytes;
    if (has_magic(image, ELFMAG) && memcpy(&elf, image, sizeof elf))
        return MAX(elf.e_shoff + (size_t)elf.e_shnum * elf.e_shentsize,
                   elf.e_phoff + (size_t)elf.e_phnum * elf.e_phentsize);
    return strlen(image);
}

static void add_text(ImagePtx *found, const char *text, size_t bytes, const char *options) {
    strings_add(&found->texts, "%.*s", (int)MIN(bytes, INT_MAX), text);
    strings_add(&found->options, "%s", options);
}

// With line information, ptxas keeps the PTX, with a NUL for each line's end.
static void read_cubin(const char *cubin, size_t bytes, ImagePtx *found) {
    static const char wanted[] = ".nv_debug_ptx_txt";
    Elf64_Ehdr elf;
    Elf64_Shdr names, section;
    if (!read_at(cubin, bytes, 0, &elf, sizeof elf) ||
        !read_at(cubin, bytes, elf.e_shoff + elf.e_shstrndx * sizeof names, &names, sizeof names))
        return;
    for (size_t i = 0;
         i < elf.e_shnum && read_at(cubin, bytes, elf.e_shoff + i * sizeof section, &section, sizeof section); i++) {
        char name[sizeof wanted];
        if (!read_at(cubin, bytes, names.sh_offset + section.sh_name, name, sizeof name) ||
            memcmp(name, wanted, sizeof name - 1) != 0 || section.sh_size > bytes)
            continue;
        SCOPED_FREE char *text = xcalloc(section.sh_size + 1, 1);
        if (!read_at(cubin, bytes, section.sh_offset, text, section.sh_size))
            continue;
        for (size_t at = 0; at < section.sh_size; at++)
            text[at] = (char)(text[at] ? text[at] : '\n');
        add_text(found, text, section.sh_size, "");
    }
}

// The two libraries are opened by name, so that a program is given no more of them than it needs.
static bool unpack(const FatbinEntry *entry, const char *body, char *to, Error *err) {
    bool zstd = entry->flags & PACKED_ZSTD;
    const char *name = zstd ? "libzstd.so.1" : "liblz4.so.1";
    void *library = dlopen(name, RTLD_LAZY);
    void *address = library ? dlsym(library, zstd ? "ZSTD_decompress" : "LZ4_decompress_safe") : NULL;
    if (!address)
        return FAIL(err, "its code is compressed, and %s is not installed", name);
    size_t (*by_zstd)(void *to, size_t room, const void *from, size_t bytes);
    int (*by_lz4)(const char *from, char *to, int bytes, int room);
    memcpy(&by_zstd, &address, sizeof address);
    memcpy(&by_lz4, &address, sizeof address);
    size_t made = zstd ? by_zstd(to, entry->unpacked_bytes, body, entry->packed_bytes)
                       : (size_t)by_lz4(body, to, (int)entry->packed_bytes, (int)entry->unpacked_bytes);
    return made <= entry->unpacked_bytes || FAIL(err, "its code is compressed in a way that gpuchar does not know");
}

static bool read_entry(const char *start, const FatbinEntry *entry, ImagePtx *found, Error *err) {
    const char *body = start + entry->header_bytes;
    bool packed = entry->flags & (PACKED_LZ4 | PACKED_ZSTD);
    if (packed && (entry->packed_bytes > entry->body_bytes || entry->unpacked_bytes > INT_MAX))
        return FAIL(err, "its fatbin is laid out in a way that gpuchar does not know");
    SCOPED_FREE char *unpacked = packed ? xcalloc(entry->unpacked_bytes + 1, 1) : NULL;
    if (packed && !unpack(entry, body, unpacked, err))
        return false;
    size_t bytes = packed ? entry->unpacked_bytes : entry->body_bytes;
    if (entry->kind == ENTRY_CUBIN) {
        read_cubin(packed ? unpacked : body, bytes, found);
        return true;
    }
    Span span = {0};
    bool has_options = entry->options_at &&
                       read_at(start, entry->header_bytes, entry->options_at, &span, sizeof span) &&
                       (uint64_t)span.at + span.bytes <= entry->header_bytes;
    SCOPED_FREE char *options = has_options ? xformat("%.*s", (int)span.bytes, start + span.at) : xstrdup("");
    add_text(found, packed ? unpacked : body, bytes, options);
    return true;
}

static bool read_entries(const char *fatbin, size_t bytes, int kind, int sm, ImagePtx *found, Error *err) {
    FatbinHeader header;
    FatbinEntry entry;
    if (!read_at(fatbin, bytes, 0, &header, sizeof header))
        return true;
    for (uint64_t at = header.header_bytes;
         read_at(fatbin, bytes, at, &entry, sizeof entry) && entry.header_bytes >= sizeof entry &&
         entry.body_bytes <= bytes && at + entry.header_bytes + entry.body_bytes <= bytes;
         at += entry.header_bytes + entry.body_bytes)
        if (entry.kind == kind && (int)entry.sm == sm && !read_entry(fatbin + at, &entry, found, err))
            return false;
    return true;
}

bool image_read_ptx(const void *image, size_t bytes, int sm, ImagePtx *found, Error *err) {
    if (bytes >= 4 && has_magic(image, ELFMAG)) {
        read_cubin(image, bytes, found);
    } else if (bytes < 4 || !has_magic(image, &FATBIN_MAGIC)) {
        add_text(found, image, bytes, "");
    } else {
        for (int each = sm; each >= OLDEST_PTX_SM && !found->texts.count; each--)
            if (!read_entries(image, bytes, ENTRY_PTX, each, found, err) ||
                (!found->texts.count && each == sm && !read_entries(image, bytes, ENTRY_CUBIN, each, found, err)))
                return false;
    }
    return true;
}

void image_ptx_free(ImagePtx *found) {
    strings_free(&found->texts);
    strings_free(&found->options);
}
