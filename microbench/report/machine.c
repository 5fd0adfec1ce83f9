// The tables of every benchmark but the instruction forms. Each is a list of columns taken from the records' metrics.
#include "microbench/report/tables.h"

#include <math.h>

typedef enum { LATENCY, ISSUE, PIPE, WAYS, NUMBER, BYTES, LEAST_SAMPLE, GREATEST_SAMPLE } ColumnKind;

typedef struct {
    const char *header;
    ColumnKind kind;
    const char *key; // of a metric
    int decimals;
} Column;

enum { MAX_COLUMNS = 10 };
typedef struct {
    const char *benchmarks; // blank-separated
    const char *title, *row_header;
    Column columns[MAX_COLUMNS];
    const char *note;
    bool (*selects)(const cJSON *record); // optional
} Sheet;

static bool is_contended(const cJSON *record) {
    return starts_with(json_text(record, "variant"), "atomic-");
}

static bool is_chased(const cJSON *record) {
    return !is_contended(record);
}

static const Sheet sheets[] = {
    {"opcode",
     "Machine instructions, in cycles",
     "opcode",
     {{"latency", LATENCY}, {"issue", ISSUE}, {"pipe", PIPE}},
     "Each chain holds one opcode alone; ~ is solved by subtracting a second one. \"issue\" is the interval on one "
     "scheduler. A pipe is that of the opcode with which it must take turns; * is named and not measured, and - not "
     "found."},
    {"memory",
     "Memory, by pointer chasing",
     "level",
     {{"cycles", LATENCY},
      {"ns", NUMBER, "ns", 1},
      {"capacity", BYTES, "capacity_bytes"},
      {"driver says", BYTES, "driver_capacity_bytes"},
      {"line", BYTES, "line_bytes"},
      {"sector", BYTES, "sector_bytes"},
      {"fetch", BYTES, "fetch_bytes"},
      {"driver says", BYTES, "driver_sector_bytes"},
      {"ways", WAYS}},
     "A sector is the least that is valid by itself, and \"fetch\" what one miss brings.",
     is_chased},
    {"memory",
     "Atomic additions to one word",
     "contenders",
     {{"threads", NUMBER, "threads"},
      {"cycles for a thread", LATENCY},
      {"cycles for each atomic", NUMBER, "cycles_per_atomic", 2}},
     .selects = is_contended},
    {"bandwidth store",
     "Bandwidth of the whole GPU: reading, unless the name says otherwise",
     "level",
     {{"GB/s", NUMBER, "gbps"},
      {"bytes per SM and cycle", NUMBER, "bytes_per_sm_cycle", 1},
      {"GB/s by the driver's clocks", NUMBER, "driver_gbps"}}},
    {"tlb",
     "TLBs",
     "level",
     {{"cycles that a miss adds", LATENCY},
      {"reach", BYTES, "reach_bytes"},
      {"entries", NUMBER, "entries"},
      {"each of", BYTES, "page_bytes"},
      {"timed over", BYTES, "span_bytes"}}},
    {"l2-map",
     "L2 from each SM, in cycles",
     "access",
     {{"least SM", LEAST_SAMPLE},
      {"middle", LATENCY},
      {"greatest", GREATEST_SAMPLE},
      {"partitions", NUMBER, "partitions"},
      {"near", NUMBER, "near_cycles", 1},
      {"far", NUMBER, "far_cycles", 1}}},
    {"register-banks",
     "Register banks: cycles for each FFMA",
     "sources",
     {{"cycles", NUMBER, NULL, 2},
      {"conflict", NUMBER, "conflict_cycles", 2},
      {"reuse saves", NUMBER, "saved_cycles", 2},
      {"banks", NUMBER, "banks"}}},
    {"instruction-cache",
     "Instruction caches, in cycles",
     "level",
     {{"a jump", LATENCY},
      {"a miss adds", NUMBER, "miss_cycles", 1},
      {"span held", BYTES, "capacity_bytes"},
      {"128 straight bytes", NUMBER, "straight_cycles_per_line", 1},
      {"straight code held", BYTES, "straight_capacity_bytes"}}},
    {"peak",
     "Sustained rate of the whole GPU, in 10^12 operations a second",
     "form",
     {{"measured", NUMBER, "tflops", 1},
      {"at full clock", NUMBER, "clock_tflops", 1},
      {"per SM and cycle", NUMBER, "operations_per_sm_cycle"},
      {"MHz under load", NUMBER, "loaded_mhz"}},
     "\"At full clock\" is one SM's rate alone, times the SMs and the driver's highest clock. A sparse product counts "
     "its zeros."},
};

static double extreme_sample(const cJSON *record, double (*pick)(double, double)) {
    double extreme = NAN;
    const cJSON *sample = NULL;
    cJSON_ArrayForEach (sample, json_get(record, "samples"))
        extreme = pick(extreme, sample->valuedouble);
    return extreme;
}

static void write_cell(Table *table, const Column *column, const cJSON *record) {
    const cJSON *metrics = json_get(record, "metrics");
    const char *key = column->kind == WAYS ? "ways" : column->key;
    // Before L2's sector was measured by writing, records gave the fetch under that name.
    if (column->kind == BYTES && equal(json_text(record, "variant"), "l2") && !json_get(metrics, "ways") &&
        !json_get(metrics, "ways_unknown"))
        key = equal(key, "fetch_bytes") ? "sector_bytes" : equal(key, "sector_bytes") ? "fetch_bytes" : key;
    double number = key ? json_number(metrics, key) : json_number(record, "value");
    if (column->kind == LATENCY)
        table_cell(table, "%s", latency_text(record).text);
    else if (column->kind == ISSUE)
        table_cell(table, "%s", issue_text(metrics).text);
    else if (column->kind == PIPE)
        table_cell(table, "%s", pipe_text(metrics).text);
    else if (column->kind == LEAST_SAMPLE || column->kind == GREATEST_SAMPLE)
        table_number(table, extreme_sample(record, column->kind == LEAST_SAMPLE ? fmin : fmax), 1);
    else if (isnan(number))
        table_cell(table, "%s", column->kind == WAYS && json_get(metrics, "ways_unknown") ? "?" : "");
    else if (column->kind == BYTES)
        table_cell(table, "%s", human_bytes(number).text);
    else
        table_number(table, number, column->decimals);
}

// Why a figure is missing, from the metrics that end in _unknown.
static void add_unknowns(const cJSON *record, Strings *notes) {
    const cJSON *metric = NULL;
    cJSON_ArrayForEach (metric, json_get(record, "metrics"))
        if (cJSON_IsString(metric) && ends_with(metric->string, "_unknown"))
            strings_add(notes, "No %.*s for %s: %s.", (int)(strlen(metric->string) - strlen("_unknown")),
                        metric->string, json_text(record, "variant"), metric->valuestring);
    if (equal(json_text(record, "variant"), "texture") && record_ok(record))
        strings_add(notes,
                    "The chain of texture is one fetch with an integer coordinate and no conversion, so its time "
                    "beyond L1's is the texture unit's own.");
}

static void tabulate_sheet(const Sheet *sheet, Records *records, bool measured, Report *report) {
    SCOPED(strings_free) Strings benchmarks = strings_split(sheet->benchmarks, " "), notes = {0};
    bool has_stalls = sheet == sheets, has_rows = false;
    Table *table =
        report_table(report, "%s%s", sheet->title, measured || has_stalls ? "" : " (this needs a GPU to time)");
    table_column(table, ALIGN_LEFT, "%s", sheet->row_header);
    for (const Column *column = sheet->columns; measured && column->header; column++)
        table_column(table, column->kind == PIPE ? ALIGN_LEFT : ALIGN_RIGHT, "%s", column->header);
    if (!measured && has_stalls)
        table_column(table, ALIGN_RIGHT, "stall counts");
    if (!measured)
        table_column(table, ALIGN_LEFT, "SASS per step");
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        if (is_form_record(record) || !strings_contain(&benchmarks, json_text(record, "benchmark")) ||
            (sheet->selects && !sheet->selects(record)) || is_absent(record))
            continue;
        has_rows = true;
        table_row(table);
        name_cell(table, json_text(record, "variant"));
        for (const Column *column = sheet->columns; measured && column->header; column++)
            write_cell(table, column, record);
        if (!measured && has_stalls)
            table_cell(table, "%s", latency_text(record).text);
        if (!measured) {
            SCOPED_FREE char *sass = sass_text(record);
            clipped_cell(table, sass, 40);
        }
        add_unknowns(record, &notes);
    }
    SCOPED_FREE char *joined = strings_join(&notes, " ");
    if (has_rows && measured && (sheet->note || notes.count))
        report_text(report, "%s%s%s", sheet->note ? sheet->note : "", sheet->note && notes.count ? " " : "", joined);
}

void tabulate_opcodes(Records *records, bool measured, Report *report) {
    tabulate_sheet(&sheets[0], records, measured, report);
}

void tabulate_machine(Records *records, bool measured, Report *report) {
    for (size_t i = 1; i < COUNT_OF(sheets); i++)
        tabulate_sheet(&sheets[i], records, measured, report);
}
