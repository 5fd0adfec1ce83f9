#include "record/reader.h"

#include "record/record.h"
#include "record/records.h"
#include "record/utf8.h"

#include <errno.h>
#include <limits.h>
#include <math.h>

enum { MAX_RECORD_BYTES = 16 << 20, MAX_DEPTH = 32 };

bool reader_open(Reader *reader, const char *path, Error *err) {
    *reader = (Reader){.path = path, .file = fopen(path, "re"), .line = 1};
    return reader->file || FAIL(err, "%s: %s", path, strerror(errno));
}

void reader_close(Reader *reader) {
    if (reader->file)
        fclose(reader->file);
    cJSON_Delete(reader->record);
    text_free(&reader->text);
    *reader = (Reader){0};
}

static int next_byte(Reader *reader) {
    int byte = getc_unlocked(reader->file);
    reader->offset += byte != EOF;
    reader->line += byte == '\n';
    return byte;
}

// Passes over blanks, an array's punctuation and byte-order marks, and gives the byte after them.
static int skip_between(Reader *reader) {
    for (;;) {
        int byte = next_byte(reader);
        if (byte == '[' && reader->count == 0) {
            if (reader->array)
                return byte;
            reader->array = true;
        } else if (byte == 0xEF) {
            int second = next_byte(reader), third = next_byte(reader);
            if (second != 0xBB || third != 0xBF)
                return byte;
        } else if (byte <= 0 || !strchr(" \t\r\n,[]", byte)) {
            return byte;
        }
    }
}

// A machine that loses power can leave zeros where the last writes were.
static bool only_zeros_follow(Reader *reader) {
    int byte = 0;
    for (size_t i = 0; byte == 0 && i < MAX_RECORD_BYTES; i++)
        byte = next_byte(reader);
    return byte == EOF;
}

// Copies a stretch of bytes that say nothing of where a record ends, and gives the byte after it.
static int next_telling_byte(Reader *reader) {
    static const bool telling[UCHAR_MAX + 1] = {
        [0] = true, ['\n'] = true, ['"'] = true, ['\\'] = true, ['['] = true, [']'] = true, ['{'] = true, ['}'] = true};
    char stretch[256];
    size_t count = 0;
    int byte;
    while ((byte = next_byte(reader)) != EOF && !telling[byte] && count < sizeof stretch)
        stretch[count++] = (char)byte;
    text_append_bytes(&reader->text, stretch, count);
    return byte;
}

// Gathers the text of one object, whose opening brace has been read.
static bool gather_object(Reader *reader, Error *err) {
    reader->text.length = 0;
    text_append(&reader->text, "{");
    bool quoted = false, escaped = false;
    for (int depth = 1; depth > 0;) {
        int byte = escaped ? next_byte(reader) : next_telling_byte(reader);
        if (byte == EOF || (byte == 0 && only_zeros_follow(reader))) {
            reader->torn = reader->line == reader->record_line;
            return reader->torn || FAIL(err, "damaged: the record that starts here never ends");
        }
        if (byte == 0 || (quoted && byte == '\n'))
            return FAIL(err, "damaged: the record breaks off");
        text_append_bytes(&reader->text, &(char){(char)byte}, 1);
        if (!quoted)
            depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (byte == '"' && !escaped)
            quoted = !quoted;
        escaped = quoted && byte == '\\' && !escaped;
        if (depth > MAX_DEPTH)
            return FAIL(err, "nested more than %d deep, which no record is", MAX_DEPTH);
        if (reader->text.length > MAX_RECORD_BYTES)
            return FAIL(err, "damaged, or longer than the limit of %s for a record",
                        human_bytes(MAX_RECORD_BYTES).text);
    }
    return true;
}

static bool finite_numbers(const cJSON *array) {
    const cJSON *item;
    cJSON_ArrayForEach (item, array) {
        if (!isfinite(cJSON_GetNumberValue(item)))
            return false;
    }
    return true;
}

static bool check_result(const cJSON *record, Error *err) {
    enum { OPTIONAL = cJSON_NULL };
    static const struct {
        const char *name;
        int types;
    } fields[] = {
        {"suite", cJSON_String},
        {"benchmark", cJSON_String},
        {"variant", cJSON_String},
        {"source", cJSON_String},
        {"status", cJSON_String},
        {"gpu", cJSON_String | OPTIONAL},
        {"arch", cJSON_String | OPTIONAL},
        {"input", cJSON_String | OPTIONAL},
        {"input_hash", cJSON_String | OPTIONAL},
        {"unit", cJSON_String | OPTIONAL},
        {"reason", cJSON_String | OPTIONAL},
        {"role", cJSON_String | OPTIONAL},
        {"comparison", cJSON_String | OPTIONAL},
        {"verdict", cJSON_String | OPTIONAL},
        {"seed", cJSON_Number | OPTIONAL},
        {"value", cJSON_Number | OPTIONAL},
        {"ci95", cJSON_Array | OPTIONAL},
        {"samples", cJSON_Array | OPTIONAL},
        {"params", cJSON_Object | OPTIONAL},
        {"metrics", cJSON_Object | OPTIONAL},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const cJSON *field = json_get(record, fields[i].name);
        if (!((field ? field->type : OPTIONAL) & fields[i].types) || isinf(cJSON_GetNumberValue(field)) ||
            (cJSON_IsArray(field) && !finite_numbers(field)))
            return FAIL(err, "damaged: \"%s\" is %s", fields[i].name, field ? "of the wrong type" : "missing");
    }
    static char *statuses[] = {"ok", "wrong", "failed", "timeout", "skipped"};
    if (!strings_contain(&(Strings){statuses, COUNT_OF(statuses)}, json_text(record, "status")))
        return FAIL(err, "damaged: \"status\" is not ok, wrong, failed, timeout or skipped");
    bool measured = equal(json_text(record, "source"), "measured");
    if (!measured && !record_static(record))
        return FAIL(err, "damaged: \"source\" is not measured or static");
    if ((measured && record_ok(record)) != cJSON_IsNumber(json_get(record, "value")))
        return FAIL(err, "damaged: a record has a \"value\" if, and only if, it is measured and ok");
    const cJSON *interval = json_get(record, "ci95");
    return !cJSON_IsArray(interval) || cJSON_GetArraySize(interval) == 2 ||
           FAIL(err, "damaged: \"ci95\" is not a pair of numbers");
}

static bool check_record(const cJSON *record, Error *err) {
    double schema = json_number(record, "schema");
    if (schema > RECORD_SCHEMA)
        return FAIL(err, "schema %g is newer than the %d that this gpuchar reads; update gpuchar", schema,
                    RECORD_SCHEMA);
    if (schema != RECORD_SCHEMA)
        return FAIL(err, "not a gpuchar record: it has no valid \"schema\"");
    if (record_is(record, "result"))
        return check_result(record, err);
    return record_is(record, "run") || FAIL(err, "not a record of a run: \"type\" is not run or result");
}

static bool read_record(Reader *reader, Error *err) {
    int byte = skip_between(reader);
    reader->record_line = reader->line;
    if (byte == EOF)
        return true;
    if (byte == 0 && reader->count > 0 && only_zeros_follow(reader)) {
        reader->torn = true;
        return true;
    }
    if (reader->count == 0 && (byte == 0xFF || byte == 0xFE))
        return FAIL(err, "binary or UTF-16; save it as UTF-8 text");
    if (byte == '[')
        return FAIL(err, "nested arrays, where a record file has one array or none");
    if (byte != '{')
        return reader->count ? FAIL(err, "damaged: a record must start with {")
                             : FAIL(err, "not a record file, which is uncompressed JSON Lines or a JSON array");
    if (!gather_object(reader, err))
        return false;
    if (reader->torn)
        return true;
    const char *stop = "";
    reader->record = cJSON_ParseWithOpts(reader->text.data, &stop, true);
    if (!reader->record) {
        SCOPED_FREE char *raw = xformat("%.24s", stop), *place = utf8_one_line(raw);
        return FAIL(err, "damaged: not valid JSON at `%s`", place);
    }
    reader->count++;
    reader->whole_bytes = reader->offset;
    return check_record(reader->record, err);
}

bool reader_next(Reader *reader, Error *err) {
    json_release(&reader->record);
    bool ok = read_record(reader, err);
    if (ferror(reader->file))
        return FAIL(err, "%s: %s", reader->path, strerror(errno));
    return ok || FAIL_IN(err, "%s:%zu", reader->path, reader->record_line);
}
