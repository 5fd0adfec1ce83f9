#include "compile/toolkit.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/cache.h"
#include "src/compile/roots.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <library_types.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { PROGRAM, LIBRARY, UNLOADED_LIBRARY, PLAIN_FILE } PartKind;

enum { LAST_FOR_VOLTA = 13000 };

static bool reads_volta;

static const struct {
    const char *name, *variable, *file, *purpose, *wheel, *conda;
    PartKind kind;
    Part leader; // the part whose major release it must share, or itself
} wanted[PART_COUNT] = {
    [PART_NVRTC] = {"nvrtc", "GPUCHAR_NVRTC", "libnvrtc.so", "every suite", "nvidia-cuda-nvrtc", "cuda-nvrtc", LIBRARY,
                    PART_NVRTC},
    [PART_PTXAS] = {"ptxas", "GPUCHAR_PTXAS", "ptxas", "every suite", "nvidia-cuda-nvcc", "cuda-nvcc-tools", PROGRAM,
                    PART_PTXAS},
    [PART_NVDISASM] = {"nvdisasm", "GPUCHAR_NVDISASM", "nvdisasm", "latency and the spill predictor",
                       "nvidia-cuda-nvdisasm", "cuda-nvdisasm", PROGRAM, PART_NVDISASM},
    [PART_NVJITLINK] = {"nvjitlink", "GPUCHAR_NVJITLINK", "libnvJitLink.so", "device-side launches and cuSPARSE",
                        "nvidia-nvjitlink", "libnvjitlink", LIBRARY, PART_PTXAS},
    [PART_CUDADEVRT] = {"cudadevrt", "GPUCHAR_CUDADEVRT", "libcudadevrt.a", "device-side launches",
                        "nvidia-cuda-runtime", "cuda-cudart-static", PLAIN_FILE, PART_PTXAS},
    [PART_CUSPARSE] = {"cusparse", "GPUCHAR_CUSPARSE", "libcusparse.so", "the sweep's baseline", "nvidia-cusparse",
                       "libcusparse", LIBRARY, PART_PTXAS},
    [PART_HEADERS] = {"headers", "GPUCHAR_HEADERS", "cuda_runtime.h", "users' kernels that include them",
                      "nvidia-cuda-runtime", "cuda-cudart-dev", PLAIN_FILE, PART_NVRTC},
    [PART_NVCC] = {"nvcc", "GPUCHAR_NVCC", "nvcc", "sweep --baseline, and spill on sources with host code",
                   "nvidia-cuda-nvcc", "cuda-nvcc", PROGRAM, PART_PTXAS},
    [PART_CUPTI] = {"cupti", "GPUCHAR_CUPTI", "libcupti.so", "capture", "nvidia-cuda-cupti", "cuda-cupti",
                    UNLOADED_LIBRARY, PART_CUPTI},
};

typedef struct {
    Part part;
    int major;    // the release that it must come from, or 0 for any
    Text refusal; // why a file that is there was not taken
} Search;

static char *find_under(const char *root, const char *file, PartKind kind) {
    static const char *const folders[] = {"bin",
                                          "lib64",
                                          "lib",
                                          "include",
                                          "targets/*/lib",
                                          "targets/*/include",
                                          "lib/*-linux-gnu",
                                          "extras/CUPTI/lib64"};
    char *path = NULL;
    for (size_t f = 0; f < COUNT_OF(folders) && !path; f++) {
        SCOPED_FREE char *pattern =
            xformat("%s/%s/%s%s", root, folders[f], file, kind == LIBRARY || kind == UNLOADED_LIBRARY ? ".[0-9]*" : "");
        glob_t found;
        path = glob(pattern, 0, NULL, &found) == 0 ? xstrdup(found.gl_pathv[0]) : NULL;
        globfree(&found);
    }
    return path;
}

static char *find_on_path(const char *program) {
    SCOPED(strings_free) Strings folders = strings_split(getenv("PATH") ? getenv("PATH") : "", ":");
    for (size_t i = 0; i < folders.count; i++) {
        SCOPED_FREE char *path = xformat("%s/%s", folders.items[i], program);
        if (access(path, X_OK) == 0)
            return xstrdup(path);
    }
    return NULL;
}

// The major release of a toolkit's folder, or 0 where it has no cuda.h. libcudadevrt.a itself carries none.
static int major_under(const char *root) {
    static const char definition[] = "#define CUDA_VERSION ";
    SCOPED_FREE char *path = find_under(root, "cuda.h", PLAIN_FILE);
    SCOPED(text_free) Text header = {0};
    Error ignored;
    const char *at = path && file_read(path, &header, &ignored) ? strstr(text_string(&header), definition) : NULL;
    return at ? (int)strtol(at + strlen(definition), NULL, 10) / 1000 : 0;
}

static bool release_fits(Search *search, const char *path, int major) {
    if (!search->major || !major || major == search->major)
        return true;
    if (!search->refusal.length)
        text_printf(&search->refusal, "%s is from CUDA %d, but %s is from CUDA %d; ", path, major,
                    wanted[wanted[search->part].leader].name, search->major);
    return false;
}

static void read_program_version(PartInfo *info);

static bool knows_target(Search *search, char *path) {
    PartInfo info = {.path = path};
    if (search->part == PART_NVDISASM && reads_volta)
        read_program_version(&info);
    if (info.release > LAST_FOR_VOLTA && !search->refusal.length)
        text_printf(&search->refusal, "%s is from CUDA %s, which cannot read code from before sm_%d; ", path,
                    info.version, TURING_SM);
    return info.release <= LAST_FOR_VOLTA;
}

static char *locate(Search *search) {
    const char *file = wanted[search->part].file;
    PartKind kind = wanted[search->part].kind;
    const char *roots[] = {getenv("GPUCHAR_CUDA"), getenv("CUDA_HOME"), getenv("CUDA_PATH"), BUILD_TIME_ROOTS,
                           "/usr/local/cuda"};
    for (size_t r = 0; r < COUNT_OF(roots); r++) {
        SCOPED(strings_free) Strings list = strings_split(roots[r] ? roots[r] : "", ":");
        for (size_t i = 0; i < list.count; i++) {
            SCOPED_FREE char *path = find_under(list.items[i], file, kind);
            if (path && knows_target(search, path) &&
                (!search->major || release_fits(search, path, major_under(list.items[i]))))
                return xstrdup(path);
        }
    }
    if (kind == PROGRAM)
        return find_on_path(file);
    // A bare name goes to the loader, whose path may well lead to the library that was just refused.
    return kind == LIBRARY && !search->refusal.length ? xstrdup(file) : NULL;
}

static char *choose(Search *search) {
    const char *variable = wanted[search->part].variable, *chosen = getenv(variable);
    if (!chosen || !*chosen)
        return locate(search);
    if (access(chosen, R_OK) == 0)
        return xstrdup(chosen);
    text_printf(&search->refusal, "%s names %s: %s; ", variable, chosen, strerror(errno));
    return NULL;
}

static char *cure_of(const Search *search) {
    Part part = search->part;
    Text cure = {0};
    text_append(&cure, text_string(&search->refusal));
    int major = part == PART_NVDISASM && reads_volta ? 12 : search->major;
    if (major == 12 && (part == PART_CUDADEVRT || part == PART_NVDISASM)) // no wheel of CUDA 12 holds these
        text_append(&cure, "run scripts/setup --prefix DIR, or install");
    else
        text_printf(&cure, "run scripts/setup, or install the wheel %s%s or", wanted[part].wheel,
                    major == 12 ? "-cu12" : "");
    text_printf(&cure, " conda-forge's %s", wanted[part].conda);
    if (major)
        text_printf(&cure, " for CUDA %d", major);
    text_printf(&cure, " and set %s to its %s", wanted[part].variable, wanted[part].file);
    return text_take(&cure);
}

static void hash_file_identity(const char *path, Hash *key) {
    struct stat status = {0};
    SCOPED_FREE char *real = path ? realpath(path, NULL) : NULL;
    if (real)
        stat(real, &status);
    hash_string(key, real ? real : "");
    hash_bytes(key, (int64_t[]){status.st_size, status.st_mtime}, 2 * sizeof(int64_t));
}

static AnyFunction symbol_of(const PartInfo *info, const char *name) {
    void *address = dlsym(info->library, name);
    AnyFunction function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void set_version(PartInfo *info, int major, int minor) {
    snprintf(info->version, sizeof info->version, "%d.%d", major, minor);
    info->release = 1000 * major + 10 * minor;
}

// nvdisasm takes half a second even to print its version, so the answer is cached.
static void read_program_version(PartInfo *info) {
    SCOPED(text_free) Text output = {0}, nothing = {0};
    Hash key = {0};
    hash_string(&key, "version");
    hash_file_identity(info->path, &key);
    if (!compile_cache_get(key, &output, &nothing)) {
        SCOPED(strings_free) Strings command = {0};
        strings_add(&command, "%s", info->path);
        strings_add(&command, "--version");
        Error ignored;
        if (process_run(&command, &output, &ignored))
            compile_cache_put(key, &output, &nothing);
    }
    const char *at = strstr(text_string(&output), ", V");
    if (at) {
        char *rest;
        int major = (int)strtol(at + 3, &rest, 10);
        set_version(info, major, *rest ? (int)strtol(rest + 1, NULL, 10) : 0);
        snprintf(info->version, sizeof info->version, "%.*s", (int)strspn(at + 3, "0123456789."), at + 3);
    }
}

static void open_library(Search *search, PartInfo *info) {
    info->library = dlopen(info->path, RTLD_NOW);
    if (!info->library && strchr(info->path, '/'))
        text_printf(&search->refusal, "%s; ", dlerror());
    free(info->path);
    struct link_map *map;
    info->path = info->library && dlinfo(info->library, RTLD_DI_LINKMAP, &map) == 0 ? xstrdup(map->l_name) : NULL;
}

static void read_library_version(Part part, PartInfo *info) {
    int major = 0, minor = 0, patch = 0;
    if (part == PART_CUSPARSE) {
        int (*property)(libraryPropertyType, int *) = (__typeof__(property))symbol_of(info, "cusparseGetProperty");
        if (property && !property(MAJOR_VERSION, &major) && !property(MINOR_VERSION, &minor) &&
            !property(PATCH_LEVEL, &patch))
            snprintf(info->version, sizeof info->version, "%d.%d.%d", major, minor, patch);
        return;
    }
    const char *name = part == PART_NVRTC ? "nvrtcVersion" : "nvJitLinkVersion";
    int (*version)(int *, int *) = (__typeof__(version))symbol_of(info, name);
    if (version && version(&major, &minor) == 0)
        set_version(info, major, minor);
}

// NVRTC opens its builtins by name alone, which finds them only if they are on the loader's path or loaded already.
static void preload_builtins(const PartInfo *nvrtc) {
    SCOPED_FREE char *path = xformat("%.*s/libnvrtc-builtins.so.%s", (int)(strrchr(nvrtc->path, '/') - nvrtc->path),
                                     nvrtc->path, nvrtc->version);
    dlopen(path, RTLD_NOW);
}

static void find_part(Search *search, PartInfo *info) {
    Part part = search->part;
    *info = (PartInfo){.name = wanted[part].name, .purpose = wanted[part].purpose, .path = choose(search)};
    if (info->path && wanted[part].kind == LIBRARY)
        open_library(search, info);
    if (info->path && wanted[part].kind == LIBRARY)
        read_library_version(part, info);
    if (info->path && wanted[part].kind == PROGRAM)
        read_program_version(info);
    if ((info->path && !knows_target(search, info->path)) || !release_fits(search, info->path, info->release / 1000)) {
        free(info->path);
        *info = (PartInfo){.name = info->name, .purpose = info->purpose};
    }
    if (info->path && part == PART_NVRTC)
        preload_builtins(info);
    if (info->path && part == PART_HEADERS && ends_with(info->path, "/cuda_runtime.h"))
        *strrchr(info->path, '/') = '\0';
    info->cure = cure_of(search);
}

static const PartInfo *part_locked(Part part) {
    static PartInfo parts[PART_COUNT];
    if (parts[part].name)
        return &parts[part];
    if (part == PART_CUSPARSE) // it links against this
        part_locked(PART_NVJITLINK);
    Part leader = wanted[part].leader;
    Search search = {.part = part, .major = leader == part ? 0 : part_locked(leader)->release / 1000};
    find_part(&search, &parts[part]);
    text_free(&search.refusal);
    return &parts[part];
}

const PartInfo *toolkit_part(Part part) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const PartInfo *info = part_locked(part);
    pthread_mutex_unlock(&lock);
    return info;
}

bool toolkit_require(Part part, Error *err) {
    const PartInfo *info = toolkit_part(part);
    return info->path ||
           FAIL_AS(err, ERROR_UNAVAILABLE, "the CUDA toolkit's %s was not found; %s", wanted[part].file, info->cure);
}

AnyFunction toolkit_symbol(Part part, const char *name) {
    return symbol_of(toolkit_part(part), name);
}

void toolkit_hash(Part part, Hash *key) {
    hash_string(key, toolkit_part(part)->version);
    hash_file_identity(toolkit_part(part)->path, key);
}

void toolkit_need_volta(void) {
    reads_volta = true;
}

void toolkit_describe(cJSON *object) {
    cJSON *versions = cJSON_CreateObject();
    for (Part part = 0; part < PART_NVCC; part++) // what nvcc makes is in a record's input_hash
        if (toolkit_part(part)->version[0])
            json_set_text(versions, toolkit_part(part)->name, toolkit_part(part)->version);
    json_set(object, "toolkit", versions);
}
