// PTX to a cubin and back to text, by the toolkit's ptxas, nvJitLink and nvdisasm.
#include "base/file.h"
#include "base/process.h"
#include "compile/build.h"
#include "compile/cache.h"
#include "compile/toolkit.h"

#include <ctype.h>
#include <nvJitLink.h>

// In the early releases of CUDA 12, the library has its functions only under names that hold a version.
static AnyFunction linker_symbol(const char *name) {
    SCOPED_FREE char *versioned = xformat("__%s_12_0", name);
    return toolkit_symbol(PART_NVJITLINK, toolkit_symbol(PART_NVJITLINK, name) ? name : versioned);
}

#define LINKER(function) ((__typeof__(&(function)))linker_symbol(#function))

// Its own cache opens the driver. Up to 12.4 that cannot be turned off, and the option is rejected.
static bool start_linker(const char *arch, nvJitLinkHandle *linker, Error *err) {
    SCOPED_FREE char *arch_option = xformat("-arch=%s", arch);
    const char *options[] = {arch_option, "-no-cache"};
    for (uint32_t count = 1 + (toolkit_part(PART_NVJITLINK)->release > 12040); count > 0; count--)
        if (LINKER(nvJitLinkCreate)(linker, count, options) == NVJITLINK_SUCCESS)
            return true;
    if (driver_present() && DRIVER(cuInit)(0) != CUDA_SUCCESS)
        return FAIL_AS(err, ERROR_SKIPPED,
                       "this nvJitLink does not start beside a driver that has no usable GPU; that of CUDA 12.9 does");
    return FAIL(err, "nvJitLink does not know %s", arch);
}

static bool link_device_runtime(const char *arch, Text *cubin, Error *err) {
    nvJitLinkHandle linker;
    if (!start_linker(arch, &linker, err))
        return false;
    size_t size = 0;
    bool ok = !LINKER(nvJitLinkAddData)(linker, NVJITLINK_INPUT_CUBIN, cubin->data, cubin->length, "unit") &&
              !LINKER(nvJitLinkAddFile)(linker, NVJITLINK_INPUT_LIBRARY, toolkit_part(PART_CUDADEVRT)->path) &&
              !LINKER(nvJitLinkComplete)(linker) && !LINKER(nvJitLinkGetLinkedCubinSize)(linker, &size);
    if (!ok)
        LINKER(nvJitLinkGetErrorLogSize)(linker, &size);
    SCOPED_FREE char *output = xcalloc(size + 1, 1);
    if (ok) {
        LINKER(nvJitLinkGetLinkedCubin)(linker, output);
        cubin->length = 0;
        text_append_bytes(cubin, output, size);
    } else {
        LINKER(nvJitLinkGetErrorLog)(linker, output);
        error_set(err, ERROR_FAILED, "nvJitLink: %s", output);
    }
    LINKER(nvJitLinkDestroy)(&linker);
    return ok;
}

// Keeps ptxas's complaints, with the scratch file's path turned into "ptx".
static bool fail_with_complaints(const Text *log, const char *path, Error *err) {
    SCOPED(strings_free) Strings lines = strings_split(text_string(log), "\n");
    SCOPED(text_free) Text message = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *at = strstr(line, path);
        if (at)
            text_printf(&message, "%sptx%s", message.length ? "\n" : "", at + strlen(path));
        else if (starts_with(line, "ptxas") && !starts_with(line, "ptxas info") && !strstr(line, "aborted due to"))
            text_printf(&message, "%s%s", message.length ? "\n" : "", line);
    }
    return message.length ? FAIL(err, "%s", message.data) : false;
}

static bool run_ptxas(const Assembly *assembly, const char *ptx, Text *cubin, Text *log, Error *err) {
    SCOPED(scratch_close) Scratch input = {0}, output = {0};
    if (!scratch_open(&input, ptx, strlen(ptx), err) || !scratch_open(&output, "", 0, err))
        return false;
    SCOPED(strings_free) Strings command = {0};
    strings_add(&command, "%s", toolkit_part(PART_PTXAS)->path);
    strings_add(&command, "--verbose");
    strings_add(&command, "--gpu-name=%s", assembly->arch);
    if (!assembly->options || !assembly->options->count) // those may have their own
        strings_add(&command, "--opt-level=%d", assembly->opt);
    if (assembly->device_launches)
        strings_add(&command, "--compile-only");
    for (size_t i = 0; assembly->options && i < assembly->options->count; i++)
        strings_add(&command, "%s", assembly->options->items[i]);
    strings_add(&command, "--output-file=%s", output.path);
    strings_add(&command, "%s", input.path);
    if (!process_run(&command, log, err))
        return fail_with_complaints(log, input.path, err);
    return file_read(output.path, cubin, err);
}

// Sets `*value` where the line has a number just before `label`.
static void read_before(const char *line, const char *label, int *value) {
    const char *at = strstr(line, label);
    if (!at)
        return;
    while (at > line && isdigit((unsigned char)at[-1]))
        at--;
    *value = MAX(*value, (int)strtol(at, NULL, 10));
}

static int number_before(const char *line, const char *label) {
    int value = 0;
    read_before(line, label, &value);
    return value;
}

void resources_read(const char *log, Binary *binary) {
    static const char entry[] = "Compiling entry function '", properties[] = "Function properties for ";
    SCOPED(strings_free) Strings lines = strings_split(log, "\n");
    Resources *kernel = NULL;
    bool about_kernel = false; // and not about a function that it calls
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *name;
        if ((name = strstr(line, entry))) {
            name += strlen(entry);
            kernel = PUSH(binary->kernels, binary->kernel_count);
            *kernel = (Resources){.name = xformat("%.*s", (int)strcspn(name, "'"), name)};
        } else if (kernel && (name = strstr(line, properties))) {
            about_kernel = equal(name + strlen(properties), kernel->name);
        } else if (kernel) {
            int stores = number_before(line, " bytes spill stores");
            kernel->spill_store_bytes += stores;
            kernel->callee_spill_bytes += about_kernel ? 0 : stores;
            kernel->spill_load_bytes += number_before(line, " bytes spill loads");
        }
        if (about_kernel) {
            read_before(line, " registers", &kernel->registers);
            read_before(line, " bytes smem", &kernel->shared_bytes);
            read_before(line, " bytes stack frame", &kernel->local_bytes);
            read_before(line, " bytes cumulative stack size", &kernel->local_bytes);
        }
    }
}

static void drop_assembly(Binary *binary) {
    for (size_t i = 0; i < binary->kernel_count; i++)
        free(binary->kernels[i].name);
    free(binary->kernels);
    text_free(&binary->cubin);
    *binary = (Binary){.ptx = binary->ptx, .instance = binary->instance};
}

void binary_free(Binary *binary) {
    drop_assembly(binary);
    free(binary->ptx);
    free(binary->instance);
    *binary = (Binary){0};
}

bool assemble_ptx(const Assembly *assembly, Binary *binary, Error *err) {
    drop_assembly(binary);
    if (!toolkit_require(PART_PTXAS, err))
        return false;
    Hash key = {0};
    toolkit_hash(PART_PTXAS, &key);
    hash_string(&key, assembly->arch);
    hash_bytes(&key, &assembly->opt, sizeof assembly->opt);
    hash_string(&key, binary->ptx);
    for (size_t i = 0; assembly->options && i < assembly->options->count; i++)
        hash_string(&key, assembly->options->items[i]);
    if (assembly->device_launches) {
        if (!toolkit_require(PART_NVJITLINK, err) || !toolkit_require(PART_CUDADEVRT, err)) {
            err->kind = ERROR_SKIPPED; // the cases that launch nothing from the device can still run
            return false;
        }
        toolkit_hash(PART_NVJITLINK, &key);
        toolkit_hash(PART_CUDADEVRT, &key);
    }
    SCOPED(text_free) Text log = {0};
    if (!compile_cache_get(key, &binary->cubin, &log)) {
        if (!run_ptxas(assembly, binary->ptx, &binary->cubin, &log, err) ||
            (assembly->device_launches && !link_device_runtime(assembly->arch, &binary->cubin, err)))
            return false;
        compile_cache_put(key, &binary->cubin, &log);
    }
    resources_read(text_string(&log), binary);
    return true;
}

// An nvdisasm of another release reads most code, so the release is named only once it has failed.
static bool fail_to_disassemble(Error *err) {
    const PartInfo *nvdisasm = toolkit_part(PART_NVDISASM), *ptxas = toolkit_part(PART_PTXAS);
    if (nvdisasm->release == ptxas->release)
        return false;
    return FAIL_IN(err,
                   "set GPUCHAR_NVDISASM to the nvdisasm of CUDA %s (conda-forge's cuda-nvdisasm), since %s failed",
                   ptxas->version, nvdisasm->path);
}

bool disassemble(const Binary *binary, Text *listing, Error *err) {
    if (!toolkit_require(PART_NVDISASM, err))
        return false;
    Hash key = {0};
    toolkit_hash(PART_NVDISASM, &key);
    hash_bytes(&key, binary->cubin.data, binary->cubin.length);
    SCOPED(text_free) Text output = {0}, nothing = {0};
    if (!compile_cache_get(key, &output, &nothing)) {
        SCOPED(scratch_close) Scratch input = {0};
        if (!scratch_open(&input, binary->cubin.data, binary->cubin.length, err))
            return false;
        SCOPED(strings_free) Strings command = {0};
        strings_add(&command, "%s", toolkit_part(PART_NVDISASM)->path);
        strings_add(&command, "-hex");
        strings_add(&command, "-c");
        strings_add(&command, "--no-dataflow"); // a quarter of its memory, for a branch stack that sm_70 dropped
        strings_add(&command, "%s", input.path);
        if (!process_run(&command, &output, err))
            return fail_to_disassemble(err);
        compile_cache_put(key, &output, &nothing);
    }
    text_append_bytes(listing, output.data, output.length);
    return true;
}
