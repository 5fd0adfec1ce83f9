#include "cli/present.h"

#include "base/names.h"
#include "record/record.h"
#include "report/side_by_side.h"

#include <math.h>

enum { SUMMARY_REASONS = 12, FINDINGS_REASONS = 3, REASON_BYTES = 300 };

static void tabulate_plainly(Records *records, Report *report) {
    Table *table = report_table(report, "%s", "");
    TABLE_COLUMNS(table, ALIGN_LEFT, "input", "benchmark", "variant", "params");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "value");
    TABLE_COLUMNS(table, ALIGN_LEFT, "unit");
    table_column(table, ALIGN_LEFT, "95%% interval");
    TABLE_COLUMNS(table, ALIGN_LEFT, "metrics");
    for (const cJSON *record; (record = records_next(records));) {
        SCOPED_FREE char *params = record_fields_text(json_get(record, "params"));
        SCOPED_FREE char *metrics = record_fields_text(json_get(record, "metrics"));
        const cJSON *interval = json_get(record, "ci95");
        double value = json_number(record, "value");
        TABLE_ROW(table, *json_text(record, "input") ? json_text(record, "input") : "-", json_text(record, "benchmark"),
                  json_text(record, "variant"), params);
        if (record_ok(record))
            table_number(table, value, 2);
        else
            table_cell(table, "%s", json_text(record, "status"));
        table_cell(table, "%s", isnan(value) ? "" : json_text(record, "unit"));
        if (cJSON_GetArraySize(interval) == 2)
            table_cell(table, "%.2f to %.2f", interval->child->valuedouble, interval->child->next->valuedouble);
        else
            table_cell(table, "%s", "");
        table_cell(table, "%s", metrics);
    }
}

typedef struct {
    char *status, *reason, *first;
    size_t count;
} Problem;

typedef struct {
    Names keys;
    Problem *problems;
    size_t problem_count, ok, skipped, failed, throttled, shared;
} Tally;

static void tally_add(Tally *tally, const cJSON *record) {
    tally->throttled += json_get(json_get(record, "metrics"), "throttled") != NULL;
    tally->shared += json_flag(json_get(record, "metrics"), "shared_gpu");
    *(record_ok(record) ? &tally->ok : record_failed(record) ? &tally->failed : &tally->skipped) += 1;
    if (record_ok(record))
        return;
    const char *status = json_text(record, "status"), *reason = json_text(record, "reason");
    SCOPED_FREE char *key = xformat("%s %s", status, reason);
    size_t index = names_add(&tally->keys, key);
    if (index == tally->problem_count)
        *PUSH(tally->problems, tally->problem_count) =
            (Problem){xstrdup(status), xstrdup(reason), record_case_name(record)};
    tally->problems[index].count++;
}

static void tally_free(Tally *tally) {
    for (size_t i = 0; i < tally->problem_count; i++) {
        free(tally->problems[i].status);
        free(tally->problems[i].reason);
        free(tally->problems[i].first);
    }
    free(tally->problems);
    names_free(&tally->keys);
}

// Gives how many reasons there are of this kind, shown or not.
static size_t problem_rows(Table *table, const Tally *tally, bool skips, size_t room) {
    size_t count = 0;
    for (size_t i = 0; i < tally->problem_count; i++) {
        const Problem *problem = &tally->problems[i];
        if (equal(problem->status, "skipped") != skips || count++ >= room)
            continue;
        TABLE_ROW(table, problem->status);
        table_cell(table, "%zu", problem->count);
        table_cell(table, "%s", problem->first);
        table_cell(table, "%.*s%s", REASON_BYTES, problem->reason, strlen(problem->reason) > REASON_BYTES ? "…" : "");
    }
    return count;
}

static void report_tally(const Tally *tally, View view, Report *report) {
    size_t room = view == VIEW_FULL ? SIZE_MAX : view == VIEW_SUMMARY ? SUMMARY_REASONS : FINDINGS_REASONS;
    Table *table = report_table(report, "Cases with no result, by reason");
    TABLE_COLUMNS(table, ALIGN_LEFT, "status");
    TABLE_COLUMNS(table, ALIGN_RIGHT, "cases");
    TABLE_COLUMNS(table, ALIGN_LEFT, "the first of them", "reason");
    size_t reasons = problem_rows(table, tally, false, room);
    if (view != VIEW_FINDINGS)
        reasons += problem_rows(table, tally, true, room - MIN(reasons, room));

    SCOPED(text_free) Text line = {0};
    size_t total = tally->ok + tally->skipped + tally->failed;
    text_printf(&line, "%zu case%s: %zu ok, %zu skipped, %zu wrong, failed or timed out.", total, total == 1 ? "" : "s",
                tally->ok, tally->skipped, tally->failed);
    if (reasons > room)
        text_printf(&line, " The table leaves out %zu of the reasons; gpuchar show lists them all.", reasons - room);
    if (tally->throttled)
        text_printf(&line, " The GPU was throttled during %zu.", tally->throttled);
    if (tally->shared)
        text_printf(&line, " Another process was using the GPU during %zu.", tally->shared);
    report_text(report, "%s", line.data);
}

// The end of a heading.
static char *machine_of(const Section *section) {
    if (*section->gpu)
        return xformat(" (%s)", section->gpu);
    return *section->arch ? xformat(" (%s, static)", section->arch) : xstrdup("");
}

static void call(void (*callback)(Records *, Report *), Records *records, Report *report) {
    records_rewind(records);
    if (callback)
        callback(records, report);
}

static const Suite *suite_of(const Section *section) {
    static const Suite unknown = {0}; // of a later gpuchar
    const Suite *suite = suite_named(section->suite);
    return suite ? suite : &unknown;
}

// The sections of the same suite. The caller frees the array.
static const Section **peers_of(const Records *records, const Section *section, size_t *count) {
    const Section **peers = NULL;
    *count = 0;
    for (size_t i = 0; i < records_section_count(records); i++)
        if (equal(records_section(records, i)->suite, section->suite))
            *PUSH(peers, *count) = records_section(records, i);
    return peers;
}

static void present_section(Records *records, const Section *section, View view, Report *report) {
    const Suite *suite = suite_of(section);
    size_t peer_count;
    SCOPED_FREE const Section **peers = peers_of(records, section, &peer_count);
    size_t gpu_count = 0;
    for (size_t i = 0; i < peer_count; i++)
        gpu_count += *peers[i]->gpu != '\0';
    bool has_own = suite->side_by_side && peer_count > 1;
    if ((has_own || (gpu_count > 1 && view == VIEW_FULL)) && peers[0] == section) {
        report_heading(report, "%s, side by side", section->suite);
        if (has_own)
            suite->side_by_side(records, peers, peer_count, view == VIEW_SUMMARY, report);
        else
            tabulate_side_by_side(records, peers, peer_count, report);
        records_select(records, section);
    }
    SCOPED_FREE char *machine = machine_of(section);
    report_heading(report, "%s%s", section->suite, machine);
    if (!*section->gpu && *section->arch)
        report_text(report,
                    "These figures are static: they come from compiling and analysis, and nothing ran on a GPU.");
    if (view == VIEW_FULL && !has_own)
        call(suite->tabulate ? suite->tabulate : tabulate_plainly, records, report);
    call(suite->summarise, records, report);
}

// To fit one screen, the suites of one machine share a heading.
static void present_findings(Records *records, const Section *section, const Section *before, Report *report) {
    SCOPED_FREE char *machine = machine_of(section);
    if (!before || !equal(before->gpu, section->gpu) || !equal(before->arch, section->arch))
        report_heading(report, "Findings%s", machine);
    report_label(report, section->suite);
    call(suite_of(section)->findings, records, report);
    if (!report_label_used(report))
        report_text(report, "No findings from its %zu cases%s.", section->count, *section->gpu ? "" : " without a GPU");
    report_label(report, NULL);
}

void present_records(Records *records, View view, Report *report) {
    SCOPED(tally_free) Tally tally = {0};
    for (size_t i = 0; i < records_section_count(records); i++) {
        const Section *section = records_section(records, i);
        records_select(records, section);
        if (view == VIEW_FINDINGS)
            present_findings(records, section, i ? records_section(records, i - 1) : NULL, report);
        else
            present_section(records, section, view, report);
    }
    records_select(records, NULL);
    for (const cJSON *record; (record = records_next(records));)
        tally_add(&tally, record);
    report_tally(&tally, view, report);
}
