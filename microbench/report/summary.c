// The latency suite's headline figures: the opcodes, a few everyday forms, the rest of the machine, and how much was
// verified.
#include "microbench/report/tables.h"

static const char *const headline_forms[] = {
    "add.s32",
    "xor.b32",
    "mad.lo.s32",
    "div.u32",
    "fma.rn.f32",
    "fma.rn.f64",
    "fma.rn.f16x2",
    "rcp.approx.ftz.f32",
    "div.rn.f32",
    "div.rn.f32/slow",
    "shfl.sync.bfly.b32",
    "bar.sync/256-threads",
    "atom.shared.add.u32",
    "atom.global.add.u32",
    "mov.u32/clock",
    "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
    "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16",
    "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16/with-wait",
    "st.shared.u32",
    "st.global.u32",
    "st.volatile.global.u32",
};

typedef struct {
    int forms, supported, verified, fixed, disagreeing, exact, exact_disagreeing;
} Coverage;

// Returns the highest level that has records, or -1.
static int count_coverage(Records *records, Coverage levels[OPT_LEVELS]) {
    int highest = -1;
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        const cJSON *metrics = json_get(record, "metrics");
        int64_t opt = json_integer(json_get(record, "params"), "opt");
        if (!is_form_record(record) || opt < 0 || opt >= OPT_LEVELS)
            continue;
        highest = MAX(highest, (int)opt);
        levels[opt].forms++;
        levels[opt].supported += !starts_with(json_text(record, "reason"), "needs sm_");
        levels[opt].verified += record_ok(record);
        levels[opt].fixed += record_ok(record) && json_flag(metrics, "fixed_latency");
        bool is_exact = record_ok(record) && equal(json_text(metrics, "stall_bound"), "exact");
        levels[opt].exact += is_exact;
        levels[opt].exact_disagreeing += is_exact && disagrees_with_stalls(record);
        levels[opt].disagreeing += disagrees_with_stalls(record);
    }
    return highest;
}

static bool any_measured(Records *records) {
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));)
        if (record_ok(record) && !record_static(record))
            return true;
    return false;
}

static void report_coverage(const Coverage *level, int opt, bool measured, Report *report) {
    if (!level->supported)
        return;
    SCOPED(text_free) Text line = {0};
    text_printf(&line, "-O%d: %d of the %d forms that this architecture has are verified (%.1f%%)", opt,
                level->verified, level->supported, 100.0 * level->verified / level->supported);
    if (level->forms > level->supported)
        text_printf(&line, "; %d more need another", level->forms - level->supported);
    if (measured && level->fixed)
        text_printf(&line,
                    ". %d of the %d with a fixed latency agree with the compiler's stall counts, as do %d of the %d "
                    "whose counts are marked exact",
                    level->fixed - level->disagreeing, level->fixed, level->exact - level->exact_disagreeing,
                    level->exact);
    report_text(report, "%s.", line.data);
}

// The record is valid until the stream is next read.
static const cJSON *find_record(Records *records, const char *benchmark, const char *variant, int opt) {
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        bool matches = benchmark ? equal(json_text(record, "benchmark"), benchmark)
                                 : is_form_record(record) && json_integer(json_get(record, "params"), "opt") == opt;
        if (matches && record_ok(record) && equal(json_text(record, "variant"), variant))
            return record;
    }
    return NULL;
}

static void tabulate_headline_forms(Records *records, int opt, bool measured, Report *report) {
    Table *table = report_table(report,
                                "Everyday PTX forms at -O%d, in cycles; mix is a chain of alternating opcodes, and a "
                                "store is timed with a load of it",
                                opt);
    table_column(table, ALIGN_LEFT, "form");
    table_column(table, ALIGN_RIGHT, measured ? "latency" : "stall counts");
    if (measured)
        table_column(table, ALIGN_RIGHT, "issue");
    records_rewind(records);
    for (const cJSON *record; (record = records_next(records));) {
        for (size_t i = 0; i < COUNT_OF(headline_forms); i++) {
            if (!equal(json_text(record, "variant"), headline_forms[i]) ||
                json_integer(json_get(record, "params"), "opt") != opt)
                continue;
            TABLE_ROW(table, headline_forms[i], latency_text(record).text);
            if (measured)
                table_cell(table, "%s", issue_text(json_get(record, "metrics")).text);
        }
    }
}

void latency_summarise(Records *records, Report *report) {
    Coverage levels[OPT_LEVELS] = {0};
    int highest = count_coverage(records, levels);
    bool measured = any_measured(records);
    tabulate_opcodes(records, measured, report);
    // A short run's own table says as much.
    if (highest >= 0 && levels[highest].forms > 200)
        tabulate_headline_forms(records, highest, measured, report);
    tabulate_machine(records, measured, report);
    for (int opt = 0; opt <= highest; opt++)
        report_coverage(&levels[opt], opt, measured, report);
}

// One line of cycles for those of the blank-separated variants that have a result.
static void report_cycles(Records *records, const char *title, const char *benchmark, const char *variants, int opt,
                          Report *report) {
    SCOPED(strings_free) Strings names = strings_split(variants, " ");
    SCOPED(strings_free) Strings parts = {0};
    for (size_t i = 0; i < names.count; i++) {
        const cJSON *record = find_record(records, benchmark, names.items[i], opt);
        if (record)
            strings_add(&parts, "%s %s", names.items[i], latency_text(record).text);
    }
    SCOPED_FREE char *joined = strings_join(&parts, ", ");
    if (parts.count)
        report_text(report, "%s: %s.", title, joined);
}

void latency_findings(Records *records, Report *report) {
    Coverage levels[OPT_LEVELS] = {0};
    int highest = count_coverage(records, levels);
    bool measured = any_measured(records);
    report_cycles(records, measured ? "Latency in cycles" : "Stall counts in cycles", NULL,
                  "mad.lo.s32 fma.rn.f32 fma.rn.f64 div.rn.f32", highest, report);
    if (measured)
        report_cycles(records, "Loads in cycles", "memory", "shared l1 l2 l2-far dram", 0, report);
    const cJSON *dram = find_record(records, "bandwidth", "dram", 0);
    if (dram)
        report_text(report, "DRAM reads at %.0f GB/s.", json_number(json_get(dram, "metrics"), "gbps"));
    if (highest >= 0 && levels[highest].supported)
        report_text(report, "The machine code of %d of %d instruction forms is verified at -O%d.",
                    levels[highest].verified, levels[highest].supported, highest);
}
