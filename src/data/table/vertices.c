// A hash table in shards, each with its lock. base/names.h would cost three cache misses for each end of each edge, so
// here a short name lies in its slot.
#include "data/table/vertices.h"

#include "base/hash.h"
#include "base/host.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { SHARDS = 64, FIRST_SLOTS = 4 };

typedef struct {
    uint32_t length;
    int32_t stand_in; // -1 - its number in order of arrival; 0 in an empty slot
    union {
        char near[24];
        char *far;
    };
} Slot;

typedef struct {
    pthread_mutex_t lock;
    Slot *slots;
    size_t slot_count, used;
} Shard;

struct Vertices {
    Shard shards[SHARDS];
    _Atomic int64_t count;
};

static Span name_of(const Slot *slot) {
    const char *at = slot->length > sizeof slot->near ? slot->far : slot->near;
    return (Span){at, at + slot->length};
}

static Hash hash_of(Span name) {
    Hash hash = {0};
    hash_bytes(&hash, name.at, span_length(name));
    return hash;
}

static Slot *slot_of(const Shard *shard, Span name, Hash hash) {
    for (uint64_t i = hash.low;; i++) {
        Slot *slot = &shard->slots[i & (shard->slot_count - 1)];
        if (!slot->stand_in || span_equal(name_of(slot), name))
            return slot;
    }
}

static void grow(Shard *shard) {
    SCOPED_FREE Slot *old = shard->slots;
    size_t old_count = shard->slot_count;
    shard->slot_count = MAX(2 * old_count, FIRST_SLOTS);
    shard->slots = xcalloc(shard->slot_count, sizeof *shard->slots);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].stand_in)
            *slot_of(shard, name_of(&old[i]), hash_of(name_of(&old[i]))) = old[i];
}

Vertices *vertices_create(void) {
    Vertices *vertices = xcalloc(1, sizeof *vertices);
    for (Shard *shard = vertices->shards; shard < vertices->shards + SHARDS; shard++) {
        pthread_mutex_init(&shard->lock, NULL);
        grow(shard);
    }
    return vertices;
}

void vertices_free(Vertices **vertices) {
    for (Shard *shard = (*vertices)->shards; shard < (*vertices)->shards + SHARDS; shard++) {
        for (const Slot *slot = shard->slots; slot < shard->slots + shard->slot_count; slot++)
            if (slot->length > sizeof slot->near)
                free(slot->far);
        free(shard->slots);
    }
    free(*vertices);
}

static bool refuse_count(Error *err) {
    return FAIL(err, "the vertices are past the stated limit of %" PRId64, MAX_DIMENSION);
}

bool vertices_add(Vertices *vertices, Span name, int32_t *stand_in, Error *err) {
    Hash hash = hash_of(name);
    Shard *shard = &vertices->shards[hash.high % SHARDS];
    pthread_mutex_lock(&shard->lock);
    if (4 * (shard->used + 1) > 3 * shard->slot_count)
        grow(shard);
    Slot *slot = slot_of(shard, name, hash);
    int64_t number = slot->stand_in ? 0 : vertices->count++;
    if (!slot->stand_in && number < MAX_DIMENSION) {
        *slot = (Slot){(uint32_t)span_length(name), (int32_t)(-1 - number)};
        memcpy(slot->length > sizeof slot->near ? slot->far = xmalloc(slot->length) : slot->near, name.at,
               slot->length);
        shard->used++;
    }
    *stand_in = slot->stand_in;
    pthread_mutex_unlock(&shard->lock);
    return *stand_in || refuse_count(err);
}

int64_t vertices_count(const Vertices *vertices) {
    return vertices->count;
}

int32_t vertices_find(const Vertices *vertices, const char *name) {
    Hash hash = hash_of(span_of(name));
    return slot_of(&vertices->shards[hash.high % SHARDS], span_of(name), hash)->stand_in;
}

typedef struct {
    Vertices *vertices;
    Blocks *blocks;
    int32_t *ranks; // by order of arrival
    atomic_bool too_many;
} Renumbering;

static void name_id(Renumbering *work, int32_t *id) {
    char digits[16];
    Error ignored;
    if (*id >= 0 && !vertices_add(work->vertices, (Span){digits, digits + sprintf(digits, "%d", *id)}, id, &ignored))
        work->too_many = true;
}

static void name_ids(size_t index, void *state) {
    Renumbering *work = state;
    const Block *block = &work->blocks->items[index];
    for (int64_t i = 0; i < block->count; i++) {
        name_id(work, &block->positions[i].row);
        name_id(work, &block->positions[i].column);
    }
}

static int by_length_and_bytes(const void *one, const void *other) {
    const Slot *a = one, *b = other;
    return a->length != b->length ? (a->length < b->length ? -1 : 1) : memcmp(name_of(a).at, name_of(b).at, a->length);
}

static int32_t *rank_names(const Vertices *vertices) {
    size_t count = 0;
    SCOPED_FREE Slot *all = xcalloc((size_t)vertices->count, sizeof *all);
    for (const Shard *shard = vertices->shards; shard < vertices->shards + SHARDS; shard++)
        for (const Slot *slot = shard->slots; slot < shard->slots + shard->slot_count; slot++)
            if (slot->stand_in)
                all[count++] = *slot;
    qsort(all, count, sizeof *all, by_length_and_bytes);
    int32_t *ranks = xcalloc(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[-1 - all[i].stand_in] = (int32_t)i;
    return ranks;
}

static void put_ranks(size_t index, void *state) {
    const Renumbering *work = state;
    const Block *block = &work->blocks->items[index];
    for (int64_t i = 0; i < block->count; i++) {
        Position at = block->positions[i];
        block->positions[i] = (Position){work->ranks[-1 - at.row], work->ranks[-1 - at.column]};
    }
}

bool vertices_renumber(Vertices *vertices, Blocks *blocks, Error *err) {
    Renumbering work = {vertices, blocks};
    parallel_for(blocks->count, name_ids, &work);
    if (work.too_many)
        return refuse_count(err);
    if (!capacity_check(2.0 * sizeof(Slot) * (double)vertices->count, err))
        return false;
    SCOPED_FREE int32_t *ranks = work.ranks = rank_names(vertices);
    parallel_for(blocks->count, put_ranks, &work);
    return true;
}
