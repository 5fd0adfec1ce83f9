// A pointer says nothing of how far a kernel reaches from it, so whole allocations are saved. Arguments that alias, or
// that lie in one block of a pool, then still do.
#include "base/file.h"
#include "base/hash.h"
#include "capture/library/library.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_ALLOCATIONS = 4096, SMALL_HOST_BYTES = 64 << 10, LAUNCHES_ON_DISK = 4 };

// The gibibytes of address space in which the program has allocated. They spare the driver most words of a buffer.
enum { ZONE_BITS = 30, ZONES = 1 << 18 };
static atomic_bool zones[ZONES];

static _Atomic int64_t written_bytes;

void memory_note_allocation(CUdeviceptr address, size_t bytes) {
    for (uint64_t zone = address >> ZONE_BITS; zone <= (address + bytes) >> ZONE_BITS && zone < ZONES; zone++)
        zones[zone] = true;
}

static bool range_at(CUdeviceptr address, CUdeviceptr *base, size_t *bytes) {
    return DRIVER(cuMemGetAddressRange)(base, bytes, address) == CUDA_SUCCESS;
}

static bool is_mapped_piece(CUdeviceptr address) {
    CUmemGenericAllocationHandle handle;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes this address as a pointer
    return DRIVER(cuMemRetainAllocationHandle)(&handle, (void *)(uintptr_t)address) == CUDA_SUCCESS &&
           DRIVER(cuMemRelease)(handle) == CUDA_SUCCESS;
}

// With virtual memory, as in PyTorch's expandable segments, one array may span many mappings.
static void join_mappings(CUdeviceptr *base, size_t *bytes) {
    CUdeviceptr other;
    size_t more;
    if (!is_mapped_piece(*base))
        return;
    while (is_mapped_piece(*base + *bytes) && range_at(*base + *bytes, &other, &more))
        *bytes = other + more - *base;
    while (is_mapped_piece(*base - 1) && range_at(*base - 1, &other, &more)) {
        *bytes += *base - other;
        *base = other;
    }
}

static bool add(Reach *reach, Allocation allocation, Error *err) {
    *PUSH(reach->items, reach->count) = allocation;
    reach->bytes += (int64_t)allocation.bytes;
    int64_t limit = json_integer(reach->settings, "max_bytes");
    if (reach->bytes > limit)
        return FAIL(err, "its memory is at least %s, and --max-size is %s", human_bytes((double)reach->bytes).text,
                    human_bytes((double)limit).text);
    return reach->count < MAX_ALLOCATIONS || FAIL(err, "it reaches %d allocations or more", MAX_ALLOCATIONS);
}

static Allocation *known(const Reach *reach, uint64_t word) {
    for (size_t i = reach->count; i--;)
        if (!reach->items[i].variable && word - reach->items[i].address < reach->items[i].bytes)
            return &reach->items[i];
    return NULL;
}

bool reach_pointer(Reach *reach, uint64_t word, const char *holder, Allocation **found, Error *err) {
    CUdeviceptr base;
    size_t bytes;
    if ((*found = known(reach, word)) || !word)
        return true;
    if (!range_at(word, &base, &bytes) && ((*found = known(reach, word - 1)) || !range_at(word - 1, &base, &bytes)))
        return true;
    unsigned kind = CU_MEMORYTYPE_DEVICE;
    DRIVER(cuPointerGetAttribute)(&kind, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, base);
    if (kind == CU_MEMORYTYPE_HOST && bytes > SMALL_HOST_BYTES)
        return FAIL(err, "%s points to the host's memory, and a copy on the GPU would not take the same time", holder);
    join_mappings(&base, &bytes);
    memory_note_allocation(base, bytes);
    if (!add(reach, (Allocation){base, bytes, .name = xformat("%s.%zu", holder, reach->count)}, err))
        return false;
    *found = &reach->items[reach->count - 1];
    return true;
}

bool reach_variable(Reach *reach, const char *name, CUdeviceptr address, size_t bytes, Error *err) {
    return add(reach, (Allocation){address, bytes, name, .name = xstrdup(name)}, err);
}

bool reach_download(const Reach *reach, void *to, CUdeviceptr from, size_t bytes, Error *err) {
    return CU(err, cuMemcpyDtoHAsync, to, from, bytes, reach->stream) && CU(err, cuStreamSynchronize, reach->stream);
}

static bool follow_pointers(Reach *reach, size_t index, const uint64_t *words, Error *err) {
    for (size_t i = 0, count = reach->items[index].bytes / sizeof *words; i < count; i++) {
        Allocation *found = NULL;
        if (words[i] >> ZONE_BITS < ZONES &&
            atomic_load_explicit(&zones[words[i] >> ZONE_BITS], memory_order_relaxed) &&
            !reach_pointer(reach, words[i], "reached", &found, err))
            return false;
        reach->items[index].holds_pointers |= found != NULL;
    }
    return true;
}

static bool save_allocation(Reach *reach, size_t index, Error *err) {
    size_t bytes = reach->items[index].bytes;
    SCOPED_FREE void *contents = malloc(bytes);
    if (!contents)
        return FAIL(err, "the host has no room for %s of its memory", human_bytes((double)bytes).text);
    if (!reach_download(reach, contents, reach->items[index].address, bytes, err) ||
        (reach->code->loads_pointers && !follow_pointers(reach, index, contents, err)))
        return false;
    Hash hash = {0};
    hash_bytes(&hash, contents, bytes);
    reach->items[index].file = xformat(MEMORY_FOLDER "/%s.bin", hash_text(hash).text);
    SCOPED_FREE char *path = xformat("%s/%s", json_text(reach->settings, "folder"), reach->items[index].file);
    if (access(path, F_OK) == 0)
        return true;
    if (written_bytes + (int64_t)bytes > LAUNCHES_ON_DISK * json_integer(reach->settings, "max_bytes"))
        return FAIL(err, "earlier kernels have filled %d times --max-size; name this one with --kernel",
                    LAUNCHES_ON_DISK);
    written_bytes += (int64_t)bytes;
    return file_replace(path, contents, bytes, err);
}

static int by_address(const void *left, const void *right) {
    const Allocation *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static cJSON *describe(const Allocation *allocation, const KernelCode *code) {
    const char *type = allocation->type ? allocation->type : "";
    bool fits = *type && allocation->bytes % (strtoul(type + strcspn(type, "123456789"), NULL, 10) / 8) == 0;
    SCOPED_FREE char *address = xformat("0x%" PRIx64, (uint64_t)allocation->address);
    cJSON *json = json_set_text(cJSON_CreateObject(), "name", allocation->name);
    json_set_text(json, "buffer", fits ? type : allocation->bytes % 4 ? "u8" : "u32");
    json_set_text(json, "file", allocation->file);
    json_set_text(json, allocation->variable ? "variable" : "address",
                  allocation->variable ? allocation->variable : address);
    if (fits && (equal(type, "f32") ? code->sums_f32 : equal(type, "f64") && code->sums_f64))
        json_set_number(json, "scaled_tolerance", equal(type, "f32") ? 1e-4 : 1e-12);
    return allocation->holds_pointers ? json_set_flag(json, "pointers", true) : json;
}

cJSON *reach_save(Reach *reach, Error *err) {
    for (size_t i = 0; i < reach->count; i++)
        if (!save_allocation(reach, i, err))
            return NULL;
    if (reach->count)
        qsort(reach->items, reach->count, sizeof *reach->items, by_address);
    cJSON *memory = cJSON_CreateArray();
    for (size_t i = 0; i < reach->count; i++)
        cJSON_AddItemToArray(memory, describe(&reach->items[i], reach->code));
    return memory;
}

void reach_free(Reach *reach) {
    for (size_t i = 0; i < reach->count; i++) {
        free(reach->items[i].name);
        free(reach->items[i].file);
    }
    free(reach->items);
}
