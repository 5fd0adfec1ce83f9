// ptxas, with tuned kernels in place of those in its input.
#include "base/file.h"
#include "base/process.h"
#include "compile/build.h"
#include "compile/tuned/tuned.h"
#include "regdem/ptx/mangling.h"
#include "regdem/ptx/splice.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct {
    const Tuned *tuned;
    const Strings *command;
    const char *arch; // the end of one of its words
    size_t arch_word;
    size_t input;      // the word that names the PTX, or 0
    const char *unfit; // an option under which no tuning holds, or NULL
    bool verbose;
    char *ptx;                  // with the builds put in
    Strings names;              // of their kernels
    const TunedBuild **applied; // beside those
} Run;

static void run_free(Run *run) {
    free(run->ptx);
    free(run->applied);
    strings_free(&run->names);
}

// Triton hides what ptxas prints, so each line also goes to a file where that can be written.
static void PRINTF_LIKE(2) tell(const Run *run, const char *format, ...) {
    char line[sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    notice("%s", line);
    SCOPED_FREE char *path = xformat("%s/applied.log", run->tuned->folder);
    FILE *log = fopen(path, "ae");
    if (log) {
        fprintf(log, "%s\n", line);
        fclose(log);
    }
}

static void read_command(Run *run) {
    SCOPED(strings_free) Strings unfit = strings_split("-c --compile-only -g --device-debug", " ");
    for (size_t i = 1; i < run->command->count; i++) {
        const char *word = run->command->items[i];
        if (starts_with(word, "-arch=") || starts_with(word, "--gpu-name="))
            run->arch = strchr(run->command->items[run->arch_word = i], '=') + 1;
        else if ((equal(word, "-arch") || equal(word, "--gpu-name")) && i + 1 < run->command->count)
            run->arch = run->command->items[run->arch_word = i + 1];
        else if (*word != '-' && ends_with(word, ".ptx"))
            run->input = i;
        run->unfit = strings_contain(&unfit, word) ? word : run->unfit;
        run->verbose |= equal(word, "-v") || equal(word, "--verbose");
    }
}

static bool has_fingerprint(const TunedBuild *build, const char *fingerprint) {
    return equal(json_text(build->manifest, "fingerprint"), fingerprint);
}

static bool put_in(Run *run, const TunedBuild *build, const char *name, Error *err) {
    if (run->unfit)
        return FAIL(err, "it was not tuned for separate compilation or debugging (ptxas %s)", run->unfit);
    if (json_integer(build->manifest, "dynamic_shared_bytes") !=
        json_integer(build->manifest, "own_dynamic_shared_bytes"))
        return FAIL(
            err, "its tuned build needs another launch; put \"keep_launch\": true in the launch file and tune again");
    SCOPED_FREE char *donor = spelt_like(build->ptx, run->ptx);
    char *spliced = ptx_splice(run->ptx, donor, name, err);
    if (!spliced)
        return false;
    free(run->ptx);
    run->ptx = spliced;
    size_t count = run->names.count;
    *PUSH(run->applied, count) = build;
    strings_add(&run->names, "%s", name);
    return true;
}

static void consider(Run *run, const PtxModule *module, const PtxFunction *kernel) {
    SCOPED_FREE char *name = token_copy(kernel->name);
    const TunedBuild *named = NULL;
    HashText fingerprint = {""};
    for (const TunedBuild *build = run->tuned->builds; build < run->tuned->builds + run->tuned->count; build++) {
        SCOPED_FREE char *entry = spelt_like(json_text(build->manifest, "entry"), name);
        if (!equal(entry, name) || !tuned_for(build, run->arch))
            continue;
        fingerprint = named ? fingerprint : hash_text(kernel_fingerprint(module, kernel));
        named = named && has_fingerprint(named, fingerprint.text) ? named : build;
    }
    Error err;
    if (named && !has_fingerprint(named, fingerprint.text))
        tell(run, "warning: %s is left alone: %s; tune it again", named->stem,
             json_get(named->manifest, "fingerprint") ? "its PTX has changed since it was tuned"
                                                      : "an earlier gpuchar emitted it");
    else if (named && !json_flag(named->manifest, "unchanged") && !put_in(run, named, name, &err))
        tell(run, "warning: %s is left alone: %s", named->stem, err.message);
}

static void put_builds_in(Run *run) {
    SCOPED(text_free) Text text = {0};
    SCOPED(module_free) PtxModule module = {0};
    Error err;
    if (!file_read(run->command->items[run->input], &text, &err))
        return; // ptxas will say so
    if (!module_read(text_string(&text), &module, &err)) {
        tell(run, "warning: %s is left alone: %s", run->command->items[run->input], err.message);
        return;
    }
    run->ptx = xstrdup(text_string(&text));
    for (size_t i = 0; i < module.entry_count; i++)
        consider(run, &module, &module.entries[i]);
}

static void report_build(const Run *run, const TunedBuild *build, const Resources *made) {
    const cJSON *manifest = build->manifest, *size;
    int threads = 1;
    cJSON_ArrayForEach (size, json_get(manifest, "block"))
        threads *= MIN(MAX(size->valueint, 1), 1024);
    tell(run, "%s: built as tuned (%s, %d registers), for blocks of up to %d threads", build->stem,
         json_text(manifest, "variant"), made->registers, threads);
    if (made->registers != json_integer(manifest, "registers") ||
        made->local_bytes != json_integer(manifest, "local_bytes"))
        tell(run,
             "warning: %s was timed with %d registers and %d bytes of local memory, and has %d and %d here; "
             "tune it with this ptxas and these options",
             build->stem, (int)json_integer(manifest, "registers"), (int)json_integer(manifest, "local_bytes"),
             made->registers, made->local_bytes);
    if (json_integer(manifest, "carveout_percent") >= 0)
        tell(run, "%s was timed with cudaFuncAttributePreferredSharedMemoryCarveout at %d, which the program must set",
             build->stem, (int)json_integer(manifest, "carveout_percent"));
}

static bool assemble(const Run *run, Error *err) {
    SCOPED(scratch_close) Scratch input = {0};
    SCOPED(strings_free) Strings command = {0};
    SCOPED(text_free) Text log = {0};
    if (!scratch_open(&input, run->ptx, strlen(run->ptx), err))
        return false;
    const char *arch = run->arch; // a build may need the suffix, as in sm_90a
    for (size_t i = 0; i < run->names.count; i++)
        if (strlen(json_text(run->applied[i]->manifest, "arch")) > strlen(arch))
            arch = json_text(run->applied[i]->manifest, "arch");
    for (size_t i = 0; i < run->command->count; i++) {
        const char *word = run->command->items[i];
        if (i == run->arch_word)
            strings_add(&command, "%.*s%s", (int)(run->arch - word), word, arch);
        else
            strings_add(&command, "%s", i == run->input ? input.path : word);
    }
    if (!run->verbose)
        strings_add(&command, "--verbose");
    if (!process_run(&command, &log, err))
        return false;
    SCOPED(strings_free) Strings lines = strings_split(text_string(&log), "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (run->verbose || strstr(lines.items[i], "warning"))
            fprintf(stderr, "%s\n", lines.items[i]);
    SCOPED(binary_free) Binary made = {0};
    resources_read(text_string(&log), &made);
    for (size_t i = 0; i < run->names.count; i++)
        if (binary_kernel(&made, run->names.items[i]))
            report_build(run, run->applied[i], binary_kernel(&made, run->names.items[i]));
    return true;
}

// Triton keys its cache by what --version prints, so a new tuning must show there.
static void print_version(const Tuned *tuned) {
    Hash hash = {0};
    for (size_t i = 0; i < tuned->count; i++)
        hash_string(&hash, tuned->builds[i].ptx);
    printf("With gpuchar's tuned builds %s\n", hash_text(hash).text);
}

bool tuned_run_ptxas(const Tuned *tuned, const Strings *command, int *exit_code, Error *err) {
    SCOPED(run_free) Run run = {tuned, command, ""};
    read_command(&run);
    if (run.input)
        put_builds_in(&run);
    *exit_code = 0;
    if (run.names.count && assemble(&run, err))
        return true;
    if (run.names.count)
        tell(&run, "warning: the tuned builds do not assemble here, so their kernels are left alone: %.1000s",
             err->message);
    if (!process_run_attached(command, exit_code, err))
        return false;
    if (strings_contain(command, "--version"))
        print_version(tuned);
    return true;
}
