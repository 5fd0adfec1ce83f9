#include "record/records.h"

#include "base/file.h"
#include "base/names.h"
#include "record/comparison.h"
#include "record/reader.h"
#include "record/record.h"
#include "record/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { NO_SECTION = -1 };

// Where a record lies in the temporary file.
typedef struct {
    int64_t offset;
    uint32_t length;
    int section;
    size_t input; // numbered in order of arrival
    size_t timed; // its place in `timed`, plus 1; 0 for none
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
    Entry *entries;
    size_t count;

    Names section_keys, inputs, run_ids, loaded, comparisons;
    Timed *timed;
    size_t timed_count, settled_count;
    Section *sections;
    RunInfo *run_infos;
    size_t section_count, run_count;
    cJSON *runs;

    Entry *selection; // NULL for all
    size_t selection_count, position;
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
    names_free(&records->section_keys);
    names_free(&records->inputs);
    names_free(&records->run_ids);
    names_free(&records->loaded);
    names_free(&records->comparisons);
    free(records->timed);
    cJSON_Delete(records->runs);
    cJSON_Delete(records->current);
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

static void file_result(Records *records, const cJSON *record, Entry *entry) {
    const char *suite = json_text(record, "suite"), *gpu = json_text(record, "gpu"), *arch = json_text(record, "arch");
    SCOPED_FREE char *key = xformat("%s\n%s\n%s", suite, gpu, arch);
    size_t index = names_add(&records->section_keys, key);
    if (index == records->section_count)
        *PUSH(records->sections, records->section_count) = (Section){xstrdup(suite), xstrdup(gpu), xstrdup(arch)};
    records->sections[index].count++;
    entry->section = (int)index;

    SCOPED_FREE char *input =
        xformat("%zu\n%s\n%s", index, json_text(record, "input"), json_text(record, "input_hash"));
    entry->input = names_add(&records->inputs, input);
    run_of(records, record)->result_count++;
    if (!record_timed(record))
        return;
    SCOPED_JSON cJSON *upgraded = cJSON_Duplicate(record, true);
    record_upgrade(upgraded);
    SCOPED_FREE char *comparison = xformat("%zu\n%s", index, json_text(upgraded, "comparison"));
    *PUSH(records->timed, records->timed_count) =
        (Timed){names_add(&records->comparisons, comparison), record_timing(upgraded)};
    entry->timed = records->timed_count;
}

// `line` is the record as valid UTF-8.
static bool store(Records *records, const cJSON *record, const char *line, Error *err) {
    Entry entry = {.offset = records->size, .length = (uint32_t)strlen(line), .section = NO_SECTION};
    if (!write_all(records->descriptor, line, entry.length))
        return FAIL(err, "cannot write a temporary file: %s; set TMPDIR to a folder with room", strerror(errno));
    records->size += entry.length;
    if (record_is(record, "result"))
        file_result(records, record, &entry);
    if (record_is(record, "run")) {
        cJSON *copy = cJSON_Parse(line);
        cJSON_AddItemToArray(records->runs, copy);
        run_of(records, record)->record = copy;
    }
    *PUSH(records->entries, records->count) = entry;
    return true;
}

bool records_add(Records *records, const cJSON *record, Error *err) {
    SCOPED_FREE char *line = record_line(record);
    return store(records, record, line, err);
}

// The same file named twice, or beside a merged copy, must not count twice.
static bool already_loaded(Records *records, const cJSON *record) {
    static const char *const keys[] = {"type", "run_id", "gpu", "arch", "input_hash", "status", "reason", "value"};
    Hash hash = {0};
    hash_string(&hash, record_case_id(record).text);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        SCOPED_FREE char *value = record_value_text(json_get(record, keys[i]));
        hash_string(&hash, value);
    }
    size_t known = records->loaded.list.count;
    return names_add(&records->loaded, hash_text(hash).text) < known;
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
        SCOPED_FREE char *line = utf8_mend(reader.text.data); // printing the numbers anew would take far longer
        if (!already_loaded(records, reader.record) && !store(records, reader.record, line, err))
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
    SCOPED_FREE char *line = xmalloc(entry->length);
    cJSON_Delete(records->current);
    bool whole = pread(records->descriptor, line, entry->length, entry->offset) == (ssize_t)entry->length;
    records->current = whole ? cJSON_ParseWithLength(line, entry->length) : NULL;
    if (!records->current) { // going on would summarise a part of the records as if it were all
        notice("cannot read back a temporary file");
        abort();
    }
    if (records->settled_count < records->timed_count)
        settle_verdicts(records);
    if (entry->timed) {
        record_upgrade(records->current);
        record_set_verdict(records->current, records->timed[entry->timed - 1].timing.verdict);
    }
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
