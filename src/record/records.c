#include "record/records.h"

#include "base/file.h"
#include "base/hash_index.h"
#include "base/names.h"
#include "record/comparison.h"
#include "record/packed.h"
#include "record/reader.h"
#include "record/record.h"
#include "record/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { NO_SECTION = -1, WRITE_BYTES = 1 << 20 };

// Where a record lies in the temporary file.
typedef struct {
    int64_t offset;
    uint32_t length;
    int section;
    uint32_t input; // numbered in order of arrival
    uint32_t timed; // its place in `timed`, plus 1; 0 for none
} Entry;

typedef struct {
    size_t comparison;
    Timing timing;
} Timed;

typedef struct {
    const cJSON *record; // NULL until it arrives
    size_t result_count;
} RunInfo;

struct Records {
    int descriptor;
    int64_t size;
    Text unwritten; // the last of those bytes
    Entry *entries;
    size_t count;

    HashIndex section_keys, inputs, comparisons;
    Names run_ids;
    HashIndex loaded;
    Timed *timed;
    size_t timed_count, settled_count;
    Section *sections;
    RunInfo *run_infos;
    size_t section_count, run_count;
    cJSON *runs;

    Entry *selection; // NULL for all
    size_t selection_count, position;
    Unpacked unpacked;
    cJSON *current;
};

Records *records_create(Error *err) {
    const char *folder = getenv("TMPDIR");
    SCOPED_FREE char *path = xformat("%s/gpuchar-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        error_set(err, ERROR_FAILED, "cannot make %s: %s; set TMPDIR to a writable folder", path, strerror(errno));
        return NULL;
    }
    unlink(path);
    Records *records = xmalloc(sizeof *records);
    *records = (Records){.descriptor = descriptor, .runs = cJSON_CreateArray()};
    return records;
}

void records_release(Records **address) {
    Records *records = *address;
    if (!records)
        return;
    for (size_t i = 0; i < records->section_count; i++) {
        free(records->sections[i].suite);
        free(records->sections[i].gpu);
        free(records->sections[i].arch);
    }
    hash_index_free(&records->section_keys);
    hash_index_free(&records->inputs);
    names_free(&records->run_ids);
    hash_index_free(&records->loaded);
    hash_index_free(&records->comparisons);
    free(records->timed);
    cJSON_Delete(records->runs);
    unpacked_free(&records->unpacked);
    text_free(&records->unwritten);
    close(records->descriptor);
    free(records->entries);
    free(records->sections);
    free(records->run_infos);
    free(records->selection);
    free(records);
    *address = NULL;
}

static RunInfo *run_of(Records *records, const cJSON *record) {
    size_t index = names_add(&records->run_ids, json_text(record, "run_id"));
    if (index == records->run_count)
        *PUSH(records->run_infos, records->run_count) = (RunInfo){0};
    return &records->run_infos[index];
}

static Hash hash_fields(const cJSON *record, Hash hash, const char *const *keys) {
    for (; *keys; keys++) {
        const cJSON *field = json_get(record, *keys);
        record_hash_value(&hash, field ? field : &(cJSON){.type = cJSON_NULL});
    }
    return hash;
}
#define HASH_FIELDS(record, start, ...) hash_fields(record, start, (const char *const[]){__VA_ARGS__, NULL})

// Gives a timed record its role and comparison, and room for its verdict.
static void file_result(Records *records, cJSON *record, Entry *entry) {
    Hash section = HASH_FIELDS(record, (Hash){0}, "suite", "gpu", "arch");
    entry->section = (int)hash_index_add(&records->section_keys, section);
    if ((size_t)entry->section == records->section_count)
        *PUSH(records->sections, records->section_count) =
            (Section){utf8_mend(json_text(record, "suite")), utf8_mend(json_text(record, "gpu")),
                      utf8_mend(json_text(record, "arch"))};
    records->sections[entry->section].count++;
    entry->input = (uint32_t)hash_index_add(&records->inputs, HASH_FIELDS(record, section, "input", "input_hash"));
    run_of(records, record)->result_count++;
    if (!record_timed(record))
        return;
    record_upgrade(record);
    Timing timing = record_timing(record);
    if (timing.role != ROLE_BOUND && timing.verdict == VERDICT_NONE)
        json_set_text(record, "verdict", "");
    *PUSH(records->timed, records->timed_count) =
        (Timed){hash_index_add(&records->comparisons, HASH_FIELDS(record, section, "comparison")), timing};
    entry->timed = (uint32_t)records->timed_count;
}

static bool store(Records *records, cJSON *record, Error *err) {
    Entry entry = {.offset = records->size, .section = NO_SECTION};
    if (record_is(record, "result"))
        file_result(records, record, &entry);
    if (record_is(record, "run")) {
        SCOPED_FREE char *line = record_line(record);
        cJSON *copy = cJSON_Parse(line);
        cJSON_AddItemToArray(records->runs, copy);
        run_of(records, record)->record = copy;
    }
    size_t start = records->unwritten.length;
    record_pack(record, &records->unwritten);
    entry.length = (uint32_t)(records->unwritten.length - start);
    records->size += entry.length;
    *PUSH(records->entries, records->count) = entry;
    size_t length = records->unwritten.length;
    if (length < WRITE_BYTES)
        return true;
    records->unwritten.length = 0;
    return write_all(records->descriptor, records->unwritten.data, length) ||
           FAIL(err, "cannot write a temporary file: %s; set TMPDIR to a folder with room", strerror(errno));
}

bool records_add(Records *records, const cJSON *record, Error *err) {
    SCOPED_JSON cJSON *copy = cJSON_Duplicate(record, true);
    return store(records, copy, err);
}

bool records_load(Records *records, const char *path, Error *err) {
    SCOPED(reader_close) Reader reader = {0};
    if (!reader_open(&reader, path, err))
        return false;
    while (reader_next(&reader, err)) {
        if (!reader.record) {
            if (reader.torn)
                notice("%s:%zu: the last record is cut short and was left out; --resume mends the file", path,
                       reader.record_line);
            else if (reader.count == 0)
                notice("%s holds no records", path);
            return true;
        }
        // The same file named twice, or beside a merged copy, must not count twice.
        if (hash_index_is_new(&records->loaded,
                              HASH_FIELDS(reader.record, record_case_hash(reader.record), "type", "run_id", "gpu",
                                          "arch", "input_hash", "status", "reason", "value")) &&
            !store(records, reader.record, err))
            return false;
    }
    return false;
}

size_t records_section_count(const Records *records) {
    return records->section_count;
}

const Section *records_section(const Records *records, size_t index) {
    return &records->sections[index];
}

static int by_input(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->input != b->input)
        return a->input < b->input ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

void records_select(Records *records, const Section *section) {
    free(records->selection);
    records->selection = NULL;
    records->selection_count = records->position = 0;
    if (!section)
        return;
    records->selection = xcalloc(section->count, sizeof(Entry));
    for (size_t i = 0; i < records->count; i++)
        if (records->entries[i].section == section - records->sections)
            records->selection[records->selection_count++] = records->entries[i];
    qsort(records->selection, records->selection_count, sizeof(Entry), by_input);
}

static int by_comparison(const void *left, const void *right) {
    const Timed *a = *(Timed *const *)left, *b = *(Timed *const *)right;
    return a->comparison != b->comparison ? (a->comparison < b->comparison ? -1 : 1) : (a > b) - (a < b);
}

static void settle_verdicts(Records *records) {
    size_t count = records->settled_count = records->timed_count;
    SCOPED_FREE Timed **sorted = xcalloc(count, sizeof(Timed *));
    SCOPED_FREE Timing **timings = xcalloc(count, sizeof(Timing *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &records->timed[i];
    qsort(sorted, count, sizeof(Timed *), by_comparison);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t bests = 0, undecided = 0;
        for (; end < count && sorted[end]->comparison == sorted[first]->comparison; end++) {
            const Timing *timing = timings[end] = &sorted[end]->timing;
            bests += timing->verdict == VERDICT_BEST;
            undecided += timing->verdict == VERDICT_NONE && timing->role != ROLE_BOUND;
        }
        if (bests != 1 || undecided)
            decide_verdicts(timings + first, end - first);
    }
}

static const cJSON *fetch(Records *records, const Entry *entry) {
    Text *bytes = &records->unpacked.bytes;
    if (entry->length > bytes->capacity)
        *bytes = (Text){xrealloc(bytes->data, 2UL * entry->length), .capacity = 2UL * entry->length};
    int64_t written = records->size - (int64_t)records->unwritten.length;
    if (entry->offset >= written)
        memcpy(bytes->data, records->unwritten.data + (entry->offset - written), entry->length);
    else if (pread(records->descriptor, bytes->data, entry->length, entry->offset) != (ssize_t)entry->length) {
        // Going on would summarise a part of the records as if it were all.
        notice("cannot read back a temporary file");
        abort();
    }
    if (records->settled_count < records->timed_count)
        settle_verdicts(records);
    records->current = record_unpack(&records->unpacked);
    Verdict verdict = entry->timed ? records->timed[entry->timed - 1].timing.verdict : VERDICT_NONE;
    if (verdict != VERDICT_NONE)
        json_get(records->current, "verdict")->valuestring = (char *)verdict_names[verdict];
    return records->current;
}

const cJSON *records_next(Records *records) {
    const Entry *entries = records->selection ? records->selection : records->entries;
    size_t count = records->selection ? records->selection_count : records->count;
    while (records->position < count) {
        const Entry *entry = &entries[records->position++];
        if (entry->section != NO_SECTION)
            return fetch(records, entry);
    }
    return NULL;
}

const cJSON *records_next_any(Records *records) {
    return records->position < records->count ? fetch(records, &records->entries[records->position++]) : NULL;
}

size_t records_position(const Records *records) {
    return records->position - 1;
}

const cJSON *records_at(Records *records, size_t position) {
    return fetch(records, &records->entries[position]);
}

void records_rewind(Records *records) {
    records->position = 0;
}

const cJSON *records_run(const Records *records) {
    ptrdiff_t index = names_find(&records->run_ids, json_text(records->current, "run_id"));
    return index < 0 ? NULL : records->run_infos[index].record;
}

const cJSON *records_runs(const Records *records) {
    return records->runs;
}

size_t records_of_run(const Records *records, const char *run_id) {
    ptrdiff_t index = names_find(&records->run_ids, run_id);
    return index < 0 ? 0 : records->run_infos[index].result_count;
}
