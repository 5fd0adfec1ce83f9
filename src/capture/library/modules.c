#include "base/file.h"
#include "base/names.h"
#include "capture/image.h"
#include "capture/library/library.h"
#include "compile/build.h"
#include "regdem/ptx/splice.h"

#include <pthread.h>

typedef struct {
    const void *bytes; // NULL once its PTX has been read
    size_t count;
    bool owned;
    ImagePtx ptx;
    char *problem;
} Image;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Image *images;
static size_t image_count;
static Names handles;
static ptrdiff_t *image_of; // by handle

// The driver gives a handle out again once its module is unloaded.
static void bind(const void *handle, ptrdiff_t image) {
    SCOPED_FREE char *key = xformat("%p", handle);
    size_t count = handles.list.count, index = names_add(&handles, key);
    *(index == count ? PUSH(image_of, count) : &image_of[index]) = image;
}

static ptrdiff_t look_up(const void *handle) {
    SCOPED_FREE char *key = xformat("%p", handle);
    pthread_mutex_lock(&lock);
    ptrdiff_t index = names_find(&handles, key), image = index < 0 ? -1 : image_of[index];
    pthread_mutex_unlock(&lock);
    return image;
}

static void add(const void *handle, Image image) {
    pthread_mutex_lock(&lock);
    *PUSH(images, image_count) = image;
    bind(handle, (ptrdiff_t)image_count - 1);
    pthread_mutex_unlock(&lock);
}

// What the run-time wraps is part of the program and stays. Anything else may be freed once it is loaded.
void modules_add(const void *handle, const void *code) {
    const void *image = image_unwrapped(code);
    size_t bytes = image_bytes(image);
    add(handle, (Image){image == code ? memcpy(xmalloc(bytes + 1), image, bytes) : image, bytes, image == code});
}

void modules_add_file(const void *handle, const char *path) {
    Text text = {0};
    file_read(path, &text, &(Error){0}); // its kernels then have no PTX
    add(handle, (Image){text.data, text.length, true});
}

void modules_alias(const void *handle, const void *known) {
    ptrdiff_t image = look_up(known);
    pthread_mutex_lock(&lock);
    bind(handle, image);
    pthread_mutex_unlock(&lock);
}

ptrdiff_t modules_find(CUfunction function) {
    CUmodule module;
    CUlibrary library;
    CUfunction own;
    if (DRIVER(cuKernelGetFunction)(&own, (CUkernel)function) == CUDA_SUCCESS) {
        // By name, since headers before CUDA 12.5 lack it.
        CUresult (*library_of)(CUlibrary *, CUkernel) = (__typeof__(library_of))driver_symbol("cuKernelGetLibrary");
        if (library_of(&library, (CUkernel)function) == CUDA_SUCCESS)
            return look_up(library);
        function = own;
    }
    ptrdiff_t image = look_up(function);
    return image < 0 && DRIVER(cuFuncGetModule)(&module, function) == CUDA_SUCCESS ? look_up(module) : image;
}

static int current_sm(void) {
    CUdevice device = 0;
    int major = 0, minor = 0;
    DRIVER(cuCtxGetDevice)(&device);
    DRIVER(cuDeviceGetAttribute)(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    DRIVER(cuDeviceGetAttribute)(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return 10 * major + minor;
}

// The texts never change once they are read, so the copy may be used with no lock.
static Image read_image(ptrdiff_t index, int sm) {
    pthread_mutex_lock(&lock);
    Image *image = &images[index];
    Error err;
    if (image->bytes && !image_read_ptx(image->bytes, image->count, sm, &image->ptx, &err))
        image->problem = xstrdup(err.message);
    if (image->owned)
        free((void *)image->bytes);
    image->bytes = NULL;
    Image copy = *image;
    pthread_mutex_unlock(&lock);
    return copy;
}

static void note_accesses(const PtxModule *module, KernelCode *code) {
    for (const Token *at = module->tokens; at < module->end; at++) {
        if (!token_is_any(at, "ld ldu atom red"))
            continue;
        const Token *end = at + 1;
        while (end->kind == TOKEN_DIRECTIVE)
            end++;
        code->loads_pointers |= !token_is(at, "red") && tokens_mention(at, end, ".u64 .b64 .s64 .b128") &&
                                !tokens_mention(at, end, ".param .param::entry .param::func");
        code->sums_f32 |= tokens_mention(at, end, ".add") && tokens_mention(at, end, ".f32");
        code->sums_f64 |= tokens_mention(at, end, ".add") && tokens_mention(at, end, ".f64");
    }
}

static bool inspect(KernelCode *code, const char *entry, int sm, Error *err) {
    SCOPED(module_free) PtxModule module = {0};
    SCOPED_FREE char *arch = xformat("sm_%d", sm);
    if (!module_read(code->ptx, &module, err) || !signatures_read(code->ptx, &code->signatures, err))
        return false;
    code->signature = signature_named(&code->signatures, entry);
    code->fingerprint = xstrdup(hash_text(kernel_fingerprint(&module, module_kernel_named(&module, entry, err))).text);
    code->arch = module_architecture(&module, arch);
    note_accesses(&module, code);
    if (module_mentions(&module, "tex tld4 txq suld sust sured suq"))
        return FAIL(err, "it uses a texture or a surface");
    if (module_mentions(&module, ".callprototype"))
        return FAIL(err, "it calls a function through a pointer, which would be another in a new build");
    return !module_mentions(&module, "malloc free") || FAIL(err, "it uses the device's own heap");
}

bool modules_read_code(ptrdiff_t index, const char *entry, KernelCode *code, Error *err) {
    int sm = current_sm();
    Image image = index < 0 ? (Image){0} : read_image(index, sm);
    if (image.problem)
        return FAIL(err, "%s", image.problem);
    for (size_t i = 0; i < image.ptx.texts.count; i++) {
        SCOPED(module_free) PtxModule module = {0};
        if (strstr(image.ptx.texts.items[i], entry) && !module_read(image.ptx.texts.items[i], &module, err))
            return false;
        const PtxFunction *kernel = function_named(module.entries, module.entry_count, entry);
        if (!kernel)
            continue;
        SCOPED(strings_free) Strings words = strings_split(image.ptx.options.items[i], " ");
        ptxas_keep_options(&words, &code->ptxas_options);
        code->ptx = module_with_only(&module, kernel);
        return inspect(code, entry, sm, err);
    }
    return FAIL(err, "it has no PTX; if it is yours, compile it with -arch=sm_%d and no -rdc", sm);
}

void kernel_code_free(KernelCode *code) {
    free(code->ptx);
    free(code->fingerprint);
    strings_free(&code->ptxas_options);
    signatures_free(&code->signatures);
    *code = (KernelCode){0};
}
