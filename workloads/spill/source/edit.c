// Launch bounds also change the PTX that the compiler writes, so a cap in the PTX is not what the same cap in the
// source gives. The builds that may be advised are therefore made from the edited source: the edit is what is timed.
#include "base/process.h"
#include "regdem/ptx/mangling.h"
#include "workloads/spill/source/source.h"

#include <ctype.h>
#include <libgen.h>
#include <stdio.h>

// How attributes look before the preprocessor, and after it.
typedef struct {
    const char *global, *bounds[2];
    const char *before, *after;
} Dialect;

static const Dialect written = {"__global__", {"__launch_bounds__", "__maxnreg__"}, "", ""};
static const Dialect expanded = {"__attribute__((global))", {"launch_bounds", "maxnreg"}, "__attribute__((", "))"};

static bool in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

// The bracket that follows `word` if that starts at `at`, or NULL.
static const char *bracket_after(const char *text, const char *at, const char *word, const char *brackets) {
    if (!starts_with(at, word) || (at > text && in_word(at[-1])))
        return NULL;
    at += strlen(word);
    at += strspn(at, " \t\n");
    return *at && strchr(brackets, *at) ? at : NULL;
}

// The first of `stops` outside parentheses, or the end of the text.
static const char *find_outside(const char *at, const char *stops) {
    for (int depth = 0; *at && (depth || !strchr(stops, *at)); at++)
        depth += (*at == '(') - (*at == ')');
    return at;
}

typedef struct {
    const char *text;
    const Dialect *dialect;
    const char *name, *attribute;
    bool pragma;
} Edit;

static bool declares_kernel(const Edit *edit, const char *at, const char *end) {
    while (at < end && !bracket_after(edit->text, at, edit->name, "(<"))
        at++;
    return at < end;
}

static void append_without_bounds(const Edit *edit, const char *at, const char *end, Text *out) {
    while (at < end) {
        const char *open = bracket_after(edit->text, at, edit->dialect->bounds[0], "(");
        open = open ? open : bracket_after(edit->text, at, edit->dialect->bounds[1], "(");
        if (!open)
            text_append_bytes(out, at, 1);
        at = (open ? find_outside(open + 1, ")") : at) + 1;
    }
}

// Edits every declaration of a kernel of that name, as the user would.
static char *apply(const Edit *edit) {
    Text out = {0};
    const char *from = edit->text;
    for (const char *at = from; (at = strstr(MAX(at, from), edit->dialect->global)); at++) {
        const char *start = at, *end = find_outside(at, "{;");
        if (!declares_kernel(edit, at, end))
            continue;
        while (start > from && !strchr(";{}", start[-1]))
            start--;
        text_append_bytes(&out, from, (size_t)(start - from));
        append_without_bounds(edit, start, at, &out);
        text_printf(&out, "%s%s%s ", edit->dialect->before, edit->attribute, edit->dialect->after);
        append_without_bounds(edit, at, from = end + (*end != 0), &out);
        if (edit->pragma && *end == '{')
            text_append(&out, " asm volatile(\".pragma \\\"" SPILL_PRAGMA_NAME "\\\";\");");
    }
    text_append(&out, from);
    return text_take(&out);
}

static bool compile_edited(const KernelSource *source, const char *text, Binary *binary, Error *err) {
    if (source->compiler == COMPILER_NVCC)
        return nvcc_compile(&source->nvcc, source->arch.text, text, &binary->ptx, err);
    SCOPED(scratch_close) Scratch file = {0};
    SCOPED_FREE char *path = xstrdup(source->invocation->file);
    Source edited = source_for_nvrtc(source);
    memmove(edited.includes + 1, edited.includes, sizeof edited.includes - sizeof *edited.includes);
    edited.includes[0] = dirname(path);
    edited.files[0] = file.path;
    return scratch_open(&file, text, strlen(text), err) && compile_cuda(source->target, &edited, binary, err);
}

bool source_build_edited(const KernelSource *source, const RegisterCap *cap, Binary *binary, ShortText *bounds) {
    const Target *target = source->target;
    int blocks = target_resident_blocks(target, cap->block_threads, cap->registers, 0);
    bool by_blocks =
        cap->registers == 255 || blocks > target_resident_blocks(target, cap->block_threads, cap->registers + 1, 0);
    bool pragma = cap->spill == SPILL_PRAGMA;
    // The pragma sizes its memory by the bounds. One that is there already may come from anywhere.
    if (!source->text.length || !blocks || (pragma && !by_blocks) || strstr(source->ptx, SPILL_PRAGMA_NAME) ||
        strstr(source->ptx, "setmaxnreg"))
        return false;
    const Dialect *dialect = source->compiler == COMPILER_NVCC ? &expanded : &written;
    SCOPED_FREE char *numbers =
        by_blocks ? xformat("(%d, %d)", cap->block_threads, blocks) : xformat("(%d)", cap->registers);
    SCOPED_FREE char *attribute = xformat("%s%s", dialect->bounds[!by_blocks], numbers);
    SCOPED_FREE char *name = own_name(source->kernel);
    SCOPED_FREE char *text = apply(&(Edit){source->text.data, dialect, name, attribute, pragma});

    Error ignored; // the cap is then written into the PTX, and that build gives the reason if there is one
    SCOPED(binary_free) Binary whole = {0};
    SCOPED(signatures_free) Signatures signatures = {0};
    Assembly assembly = source_assembly(source);
    if (!compile_edited(source, text, &whole, &ignored) ||
        !(binary->ptx = ptx_with_only(whole.ptx, source->kernel, &ignored)) ||
        !signatures_read(binary->ptx, &signatures, &ignored))
        return false;
    const Signature *made = signature_named(&signatures, source->kernel);
    bool took = by_blocks ? made->min_blocks == blocks && made->max_threads == cap->block_threads
                          : made->max_registers == cap->registers;
    if (!took || !assemble_ptx(&assembly, binary, &ignored) ||
        binary_kernel(binary, source->kernel)->registers > cap->registers)
        return false;
    snprintf(bounds->text, sizeof bounds->text, "%s%s", written.bounds[!by_blocks], numbers);
    return true;
}
