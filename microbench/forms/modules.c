#include "microbench/forms/modules.h"

#include "base/host.h"
#include "microbench/forms/probe.h"

#include <stdio.h>

// nvdisasm takes half a second to start, as long as it then takes for forty probes, so there are no more modules than
// keep the cores busy. A kernel for one architecture alone, such as a wgmma's, takes ptxas several times as long.
enum { MIN_MODULE_PROBES = 32, MIN_SPECIFIC_PROBES = 8, MAX_MODULE_PROBES = 400, MAX_PARALLEL_MODULES = 12 };

typedef struct {
    Probes *probes;
    size_t first_probe, first_module;
    Error *errors; // by module, from the first; an empty message where all went well
} Pass;

static void push_probe(Probes *probes, const Form *form, size_t form_index, ChainKind kind) {
    Probe probe = {.form = form, .kind = kind};
    snprintf(probe.kernel, sizeof probe.kernel, "%s%zu", chain_names[kind], form_index);
    *PUSH(probes->probes, probes->probe_count) = probe;
}

size_t probes_add(Probes *probes, const Form *form) {
    for (size_t i = 0; i < probes->probe_count; i++)
        if (probes->probes[i].form == form)
            return i;
    push_probe(probes, form, probes->probe_count, probes->opt > 0 ? form->chain : CHAIN_PLAIN); // -O0 folds nothing
    return probes->probe_count - 1;
}

bool newest_ptx_version(const Target *target, ShortText *version, Error *err) {
    SCOPED(binary_free) Binary empty = {0};
    if (!compile_cuda(target, &(Source){.files = {"microbench/layout.h"}}, &empty, err))
        return false;
    const char *directive = strstr(empty.ptx, "\n.version");
    return (directive && sscanf(directive, " .version %15s", version->text) == 1) ||
           FAIL(err, "NVRTC wrote PTX with no version");
}

static bool assemble(const Pass *pass, Probe *const *members, size_t count, Binary *binary, Error *err) {
    SCOPED_FREE char *arch = xformat("%s%s", pass->probes->target->arch, members[0]->form->specific ? "a" : "");
    Text ptx = {0};
    probe_write_header(&ptx, pass->probes->version.text, arch);
    for (size_t i = 0; i < count; i++)
        if (!members[i]->refusal)
            probe_write(&ptx, members[i]->kernel, members[i]->form, members[i]->kind);
    binary_free(binary);
    binary->ptx = text_take(&ptx);
    return assemble_ptx(&(Assembly){.arch = arch, .opt = pass->probes->opt}, binary, err);
}

// ptxas repeats its complaint for every step, at lines of generated code that the user never sees.
static char *distinct_complaints(const char *message) {
    SCOPED(strings_free) Strings lines = strings_split(message, "\n");
    SCOPED(strings_free) Strings complaints = {0};
    for (size_t i = 0; i < lines.count && complaints.count < 3; i++) {
        char *text = strstr(lines.items[i], " : "), *place = strstr(lines.items[i], " on line ");
        bool is_cut_short = i > 0 && i + 1 == lines.count;
        if (!text || is_cut_short || starts_with(lines.items[i], "ptxas info"))
            continue;
        SCOPED_FREE char *complaint =
            xformat("%.*s", (int)(place && place > text + 3 ? place - text - 3 : (ptrdiff_t)strlen(text)), text + 3);
        if (!strings_contain(&complaints, complaint))
            strings_add(&complaints, "%s", complaint);
    }
    SCOPED_FREE char *joined = strings_join(&complaints, "; ");
    return complaints.count ? xformat("ptxas: %s", joined) : xstrdup(message);
}

static void find_refused(const Pass *pass, Probe *const *members, size_t count) {
    for (size_t i = 0; i < count; i++) {
        SCOPED(binary_free) Binary alone = {0};
        Error err;
        if (!assemble(pass, &members[i], 1, &alone, &err))
            members[i]->refusal = distinct_complaints(err.message);
    }
}

static void check_probe(Probe *probe, const Sass *sass, const Probes *probes) {
    const SassKernel *kernel = sass_kernel(sass, probe->kernel);
    if (!kernel) {
        probe->refusal = xstrdup("the disassembly lacks the form's kernel");
        return;
    }
    ChainSpec spec = {probe->form->steps, probe->form->expect, probe->kind == CHAIN_GUARDED};
    probe->chain = chain_check(kernel, &spec);
    probe->folded = !probe->chain.verified;
    if (probes->inspect)
        probes->inspect(probe, kernel);
    if (probes->keep_listings) {
        probe->listing = cJSON_CreateObject();
        chain_describe_listing(kernel, &spec, probe->listing);
    }
}

static bool build_members(const Pass *pass, Probe *const *members, size_t count, Binary *binary, Error *err) {
    if (!assemble(pass, members, count, binary, err)) {
        if (err->kind == ERROR_UNAVAILABLE)
            return false;
        find_refused(pass, members, count);
        if (!assemble(pass, members, count, binary, err))
            return false;
    }
    for (size_t i = 0; i < count && pass->probes->rewrite; i++)
        if (!members[i]->refusal)
            pass->probes->rewrite(members[i], binary);
    SCOPED(sass_free) Sass sass = {0};
    if (binary->kernel_count && !sass_of_binary(binary, &sass, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!members[i]->refusal)
            check_probe(members[i], &sass, pass->probes);
    return true;
}

static void build_module(size_t index, void *state) {
    const Pass *pass = state;
    Probes *probes = pass->probes;
    SCOPED_FREE Probe **members = NULL;
    size_t count = 0, module = pass->first_module + index;
    for (size_t i = pass->first_probe; i < probes->probe_count; i++)
        if (probes->probes[i].module == module)
            *PUSH(members, count) = &probes->probes[i];
    Error err;
    if (count && !build_members(pass, members, count, &probes->modules[module], &err))
        pass->errors[index] = err;
}

// Interleaved forms are built only for a GPU. Apart, they leave the other modules as a static run has cached them.
typedef enum { GROUP_PLAIN, GROUP_SPECIFIC, GROUP_INTERLEAVED, GROUP_SPECIFIC_INTERLEAVED, GROUPS } Group;

static Group group_of(const Probe *probe) {
    return (probe->form->specific ? GROUP_SPECIFIC : 0) + (probe->form->interleaved ? GROUP_INTERLEAVED : 0);
}

// Dealing in turn spreads the costly forms.
static void deal_modules(const Pass *pass, Group group) {
    Probes *probes = pass->probes;
    int64_t count = 0, dealt = 0;
    for (size_t i = pass->first_probe; i < probes->probe_count; i++)
        count += group_of(&probes->probes[i]) == group;
    if (!count)
        return;
    bool is_specific = group == GROUP_SPECIFIC || group == GROUP_SPECIFIC_INTERLEAVED;
    int64_t most = is_specific ? MIN(ceil_div(count, MIN_SPECIFIC_PROBES), ceil_div(host_cores(), 4))
                               : ceil_div(count, MIN_MODULE_PROBES);
    int64_t modules = MIN(MAX(MIN(host_cores(), MAX_PARALLEL_MODULES), ceil_div(count, MAX_MODULE_PROBES)), most);
    for (size_t i = pass->first_probe; i < probes->probe_count; i++)
        if (group_of(&probes->probes[i]) == group)
            probes->probes[i].module = probes->module_count + (size_t)(dealt++ % modules);
    while (modules--)
        *PUSH(probes->modules, probes->module_count) = (Binary){0};
}

// Builds the probes from `first_probe` on.
static bool run_pass(Pass *pass, size_t first_probe, Error *err) {
    pass->first_probe = first_probe;
    pass->first_module = pass->probes->module_count;
    for (Group group = 0; group < GROUPS; group++)
        deal_modules(pass, group);
    size_t count = pass->probes->module_count - pass->first_module;
    SCOPED_FREE Error *errors = xcalloc(count + 1, sizeof *errors);
    pass->errors = errors;
    parallel_for(count, build_module, pass);
    for (size_t i = 0; i < count; i++) {
        if (*errors[i].message) {
            *err = errors[i];
            return false;
        }
    }
    return true;
}

// Crossing sends the chain through the second operand, which in a longer sequence, such as a division's, is another
// path.
static bool can_stand_in(const Probe *attempt) {
    return attempt->chain.verified && (attempt->kind != CHAIN_CROSSED || attempt->chain.instructions <= 2);
}

bool probes_build(Probes *probes, Error *err) {
    Pass pass = {.probes = probes};
    size_t form_count = probes->probe_count;
    if (!newest_ptx_version(probes->target, &probes->version, err) || !run_pass(&pass, 0, err))
        return false;
    for (size_t i = 0; i < form_count; i++) {
        const Probe first = probes->probes[i];
        for (ChainKind kind = 0; kind < CHAIN_KINDS && first.folded; kind++)
            if (kind != first.kind && probe_can_chain(first.form, kind))
                push_probe(probes, first.form, i, kind);
    }
    if (!run_pass(&pass, form_count, err))
        return false;
    for (size_t i = form_count; i < probes->probe_count; i++) {
        Probe *attempt = &probes->probes[i], *chosen = &probes->probes[probes_add(probes, attempt->form)];
        if (can_stand_in(attempt) && !chosen->chain.verified) {
            Probe folded = *chosen;
            *chosen = *attempt;
            *attempt = folded;
        }
    }
    return true;
}

void probes_free(Probes *probes) {
    for (size_t i = 0; i < probes->probe_count; i++) {
        free(probes->probes[i].refusal);
        chain_free(&probes->probes[i].chain);
        cJSON_Delete(probes->probes[i].listing);
    }
    for (size_t i = 0; i < probes->module_count; i++)
        binary_free(&probes->modules[i]);
    free(probes->probes);
    free(probes->modules);
}
