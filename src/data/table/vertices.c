#include "data/table/vertices.h"

#include "base/host.h"
#include "base/names.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

// A stand-in is -1 - (its number in its shard * SHARDS + the shard).
enum { SHARDS = 64, SHORT_NAME_BYTES = 128 };

struct Vertices {
    struct Shard {
        _Alignas(64) pthread_mutex_t lock;
        Names names;
        int32_t *ranks;
    } shards[SHARDS];
    void *allocation;
};

Vertices *vertices_create(void) {
    char *allocation = xcalloc(1, sizeof(Vertices) + _Alignof(Vertices));
    Vertices *vertices = (Vertices *)(allocation + -(uintptr_t)allocation % _Alignof(Vertices));
    vertices->allocation = allocation;
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&vertices->shards[i].lock, NULL);
    return vertices;
}

void vertices_free(Vertices **vertices) {
    for (size_t i = 0; i < SHARDS; i++) {
        names_free(&(*vertices)->shards[i].names);
        free((*vertices)->shards[i].ranks);
    }
    free((*vertices)->allocation);
}

static size_t shard_of(Span name) {
    uint32_t sum = 0;
    for (const char *at = name.at; at < name.end; at++)
        sum = (sum + (unsigned char)*at) * 0x9E3779B1U;
    return (sum >> 24) % SHARDS;
}

bool vertices_add(Vertices *vertices, Span name, int32_t *stand_in, Error *err) {
    char near[SHORT_NAME_BYTES];
    SCOPED_FREE char *far = span_length(name) < sizeof near ? NULL : xmalloc(span_length(name) + 1);
    char *text = far ? far : near;
    *(char *)mempcpy(text, name.at, span_length(name)) = '\0';
    size_t index = shard_of(name);
    struct Shard *shard = &vertices->shards[index];
    pthread_mutex_lock(&shard->lock);
    size_t code = names_add(&shard->names, text) * SHARDS + index;
    pthread_mutex_unlock(&shard->lock);
    *stand_in = (int32_t)(-1 - (int64_t)code);
    return code < MAX_DIMENSION || FAIL(err, "the vertices are past the stated limit of %" PRId64, MAX_DIMENSION);
}

int64_t vertices_count(const Vertices *vertices) {
    size_t count = 0;
    for (size_t i = 0; i < SHARDS; i++)
        count += vertices->shards[i].names.list.count;
    return (int64_t)count;
}

int32_t vertices_find(const Vertices *vertices, const char *name) {
    size_t index = shard_of(span_of(name));
    ptrdiff_t number = names_find(&vertices->shards[index].names, name);
    return number < 0 ? 0 : (int32_t)(-1 - number * SHARDS - (ptrdiff_t)index);
}

typedef struct {
    Vertices *vertices;
    Blocks *blocks;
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

typedef struct {
    const char *name;
    size_t length;
    int32_t *rank;
} Ranked;

static int by_length_and_bytes(const void *one, const void *other) {
    const Ranked *a = one, *b = other;
    return a->length != b->length ? (a->length < b->length ? -1 : 1) : memcmp(a->name, b->name, a->length);
}

static void rank_names(Vertices *vertices) {
    size_t count = 0;
    SCOPED_FREE Ranked *all = xcalloc((size_t)vertices_count(vertices), sizeof *all);
    for (struct Shard *shard = vertices->shards; shard < vertices->shards + SHARDS; shard++) {
        const Strings *names = &shard->names.list;
        shard->ranks = xcalloc(names->count, sizeof *shard->ranks);
        for (size_t i = 0; i < names->count; i++)
            all[count++] = (Ranked){names->items[i], strlen(names->items[i]), &shard->ranks[i]};
    }
    qsort(all, count, sizeof *all, by_length_and_bytes);
    for (size_t i = 0; i < count; i++)
        *all[i].rank = (int32_t)i;
}

static int32_t rank_of(const Vertices *vertices, int32_t stand_in) {
    return vertices->shards[(-1 - stand_in) % SHARDS].ranks[(-1 - stand_in) / SHARDS];
}

static void put_ranks(size_t index, void *state) {
    const Renumbering *work = state;
    const Block *block = &work->blocks->items[index];
    for (Position *at = block->positions; block->count && at < block->positions + block->count; at++)
        *at = (Position){rank_of(work->vertices, at->row), rank_of(work->vertices, at->column)};
}

bool vertices_renumber(Vertices *vertices, Blocks *blocks, Error *err) {
    Renumbering work = {vertices, blocks};
    parallel_for(blocks->count, name_ids, &work);
    if (work.too_many)
        return FAIL(err, "the vertices are past the stated limit of %" PRId64, MAX_DIMENSION);
    if (!capacity_check(2.0 * sizeof(Ranked) * (double)vertices_count(vertices), err))
        return false;
    rank_names(vertices);
    parallel_for(blocks->count, put_ranks, &work);
    return true;
}
