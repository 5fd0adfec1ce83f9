// The files beside this one are the templates, and this gives each {name} in them its value.
//
// The options, the rules for L2's and DRAM's latency and the DRAM timings are those of Accel-Sim's tuner: Khairy et
// al., "Accel-Sim: An Extensible Simulation Framework for Validated GPU Modeling", ISCA 2020.
#include "microbench/export/accel_sim.h"

#include "compile/embedded.h"
#include "gpu/target.h"
#include "microbench/report/tables.h"
#include "record/utf8.h"

#include <math.h>

const char *const accel_sim_names[ACCEL_SIM_FILES] = {"gpgpusim.config", "trace.config"};

enum {
    KIB = 1024,
    MAX_UNIT_CYCLES = 511,
    SCHEDULERS = 4,
    L1_SETS = 4,
    L1_STEP_KIB = 32,
    LEAST_L2_WAYS = 16,
    SLICES_PER_CHANNEL = 2
};

typedef struct {
    cJSON *found;  // "BENCHMARK VARIANT" → its last measured record
    cJSON *run;    // of one of them
    cJSON *values; // by name in the templates
    Strings missing, missing_classes, *notes;
} Export;

static void export_free(Export *export) {
    cJSON_Delete(export->found);
    cJSON_Delete(export->run);
    cJSON_Delete(export->values);
    strings_free(&export->missing);
    strings_free(&export->missing_classes);
}

static bool collect(Export *export, Records *records, Error *err) {
    const Section *chosen = NULL;
    for (size_t i = 0; i < records_section_count(records); i++) {
        const Section *section = records_section(records, i);
        if (!equal(section->suite, "latency") || !*section->gpu)
            continue;
        if (chosen)
            return FAIL(err, "the records are of both %s and %s; give those of one GPU", chosen->gpu, section->gpu);
        chosen = section;
    }
    if (!chosen)
        return FAIL(err, "there are no latency records from a GPU; there, `gpuchar latency -o FILE` measures them");
    records_select(records, chosen);
    for (const cJSON *record; (record = records_next(records));) {
        bool is_usable = record_ok(record) && !record_static(record) && !*json_text(record, "input_hash") &&
                         (!is_form_record(record) || json_integer(json_get(record, "params"), "opt") == 3);
        SCOPED_FREE char *key = xformat("%s %s", json_text(record, "benchmark"), json_text(record, "variant"));
        if (is_usable)
            json_set(export->found, key, cJSON_Duplicate(record, true));
        if (!export->run && records_run(records))
            export->run = cJSON_Duplicate(records_run(records), true);
    }
    SCOPED_FREE char *name = utf8_one_line(chosen->gpu);
    json_set_text(export->values, "gpu", name);
    return export->run || FAIL(err, "the run record, which has the driver's figures and is a file's first, is missing");
}

static bool is_plausible(double number) {
    return number > 0 && number < 1e9;
}

// The record's value or, with a key, its metric; NaN where there is none.
static double look_up(const Export *export, const char *record_name, const char *key) {
    const cJSON *record = json_get(export->found, record_name);
    double number = key ? json_number(json_get(record, "metrics"), key) : json_number(record, "value");
    return is_plausible(number) ? number : NAN;
}

// The same, but notes what is missing and gives 1 for it, so that one error can name it all.
static double require(Export *export, const char *record_name, const char *key) {
    double number = look_up(export, record_name, key);
    if (!isnan(number))
        return number;
    bool has_record = json_get(export->found, record_name) && key;
    SCOPED_FREE char *what = xformat("%s%s%s", has_record ? key : "", has_record ? " of " : "", record_name);
    SCOPED_FREE char *class_name = xformat("%.*s", (int)strcspn(record_name, " "), record_name);
    if (!strings_contain(&export->missing, what))
        strings_add(&export->missing, "%s", what);
    if (!strings_contain(&export->missing_classes, class_name))
        strings_add(&export->missing_classes, "%s", class_name);
    return 1;
}

static void set(Export *export, const char *name, double number) {
    SCOPED_FREE char *text = xformat("%.0f", round(number));
    json_set_text(export->values, name, text);
}

static void set_instructions(Export *export) {
    static const struct {
        const char *name, *record, *older; // the last is for architectures that lack the one before
    } instructions[] = {
        {"iadd", "opcode IADD3"},
        {"imax", "opcode VIMNMX", "opcode IMNMX"},
        {"imad", "opcode IMAD"},
        {"idiv", "int div.s32"},
        {"shfl", "opcode SHFL"},
        {"fadd", "opcode FADD"},
        {"fmax", "opcode FMNMX"},
        {"fmul", "opcode FMUL"},
        {"ffma", "opcode FFMA"},
        {"fdiv", "special div.rn.f32"},
        {"dadd", "opcode DADD"},
        {"dmax", "fp64 max.f64"},
        {"dmul", "opcode DMUL"},
        {"dfma", "opcode DFMA"},
        {"ddiv", "special div.rn.f64"},
        {"sfu", "opcode MUFU.SQRT"},
        {"hmma", "opcode HMMA.16816.F32", "opcode HMMA.1688.F32"},
        {"wmma", "wmma wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32"},
        {"branch", "control bra.uni/taken"},
    };
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        const char *name = instructions[i].name, *record = instructions[i].record, *older = instructions[i].older;
        record = older && !json_get(export->found, record) && json_get(export->found, older) ? older : record;
        double cycles = fmax(1, require(export, record, NULL)),
               issue = fmax(1, require(export, record, "issue_cycles"));
        if (cycles > MAX_UNIT_CYCLES)
            strings_add(export->notes, "%s takes %.0f cycles, and is written as %d, the most that the model allows",
                        record, cycles, MAX_UNIT_CYCLES);
        cycles = fmin(cycles, MAX_UNIT_CYCLES);
        SCOPED_FREE char *issue_name = xformat("%s_issue", name), *source_name = xformat("%s_name", name);
        set(export, name, cycles);
        set(export, issue_name, fmin(issue, cycles)); // the model subtracts one from the other
        json_set_text(export->values, source_name, strchr(record, ' ') + 1);
    }
}

// A figure of a class that the usual run leaves out, or else the assumed one.
static double measured_or(Export *export, const char *name, const char *class_name, double measured, double assumed,
                          const char *what) {
    SCOPED_FREE char *key = xformat("%s_source", name);
    SCOPED_FREE char *source =
        isnan(measured) ? xformat("assumed: %.0f %s, for want of a record; gpuchar latency --class %s measures it",
                                  assumed, what, class_name)
                        : xformat("measured: %.0f %s", measured, what);
    json_set_text(export->values, key, source);
    if (isnan(measured))
        strings_add(export->notes, "%s", source);
    return isnan(measured) ? assumed : measured;
}

static void set_slow_probes(Export *export) {
    double banks = look_up(export, "register-banks two-in-one-bank", "banks"), code_bytes = NAN;
    set(export, "register_banks",
        2 * SCHEDULERS *
            measured_or(export, "register_banks", "register-banks", banks, 2, "register banks for each scheduler"));
    const cJSON *record = NULL;
    cJSON_ArrayForEach (record, export->found)
        if (starts_with(record->string, "instruction-cache "))
            code_bytes = fmax(code_bytes, look_up(export, record->string, "capacity_bytes"));
    double kib = measured_or(export, "instruction_sets", "instruction-cache", code_bytes / KIB, 128,
                             "KiB in the largest instruction cache");
    set(export, "instruction_sets", exp2(fmax(0, round(log2(kib * KIB / (128 * 16))))));
}

static void set_shared_and_l1(Export *export) {
    static const int carve_outs_kib[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
    int64_t shared_kib = json_integer(export->run, "shared_per_sm_bytes") / KIB;
    SCOPED(text_free) Text list = {0};
    for (size_t i = 0; i < COUNT_OF(carve_outs_kib) && carve_outs_kib[i] < shared_kib; i++)
        text_printf(&list, "%d,", carve_outs_kib[i]);
    text_printf(&list, "%lld", (long long)shared_kib);
    json_set_text(export->values, "carve_outs", list.data);
    double l1_kib = require(export, "memory l1", "capacity_bytes") / KIB,
           line_bytes = require(export, "memory l1", "line_bytes");
    set(export, "l1_kib", l1_kib);
    set(export, "unified_kib", (double)round_up(MAX((int64_t)l1_kib, shared_kib + 1), L1_STEP_KIB));
    set(export, "l1_line", line_bytes);
    set(export, "l1_ways", L1_STEP_KIB * KIB / (L1_SETS * line_bytes));
    set(export, "shared_bytes", (double)shared_kib * KIB);
    set(export, "shared", require(export, "memory shared", NULL));
    set(export, "l1", require(export, "memory l1", NULL));
    set(export, "texture", fmin(require(export, "memory texture", NULL), MAX_UNIT_CYCLES));
}

enum { TIMINGS = 11 };
static const char *const timing_names[TIMINGS] = {"RRD", "RCD",  "RAS", "RP",   "RC",  "CL",
                                                  "WL",  "CDLR", "WR",  "CCDL", "RTPL"};

typedef struct {
    const char *name;
    int channel_bits, burst, command_ratio, dual_bus;
    double timing_mhz, timings[TIMINGS];
} Dram;

static const Dram hbm = {"HBM", 128, 2, 2, 1, 1000, {4, 14, 33, 14, 47, 14, 2, 3, 12, 2, 4}};
static const Dram gddr = {"GDDR6", 16, 16, 4, 0, 1800, {6, 12, 28, 12, 40, 12, 4, 5, 12, 3, 2}};

static void set_l2_and_dram(Export *export) {
    double bus_bits = json_number(export->run, "memory_bus_bits"), l2_bytes = json_number(export->run, "l2_bytes");
    const Dram *dram = bus_bits >= 1024 ? &hbm : &gddr;
    double channels = ceil(bus_bits / dram->channel_bits),
           mhz = 2 * json_number(export->run, "memory_mhz") / dram->command_ratio;
    SCOPED(text_free) Text timing = {0};
    text_printf(&timing, "nbk=16:nbkgrp=4:CCD=%d", dram->burst / dram->command_ratio);
    for (int i = 0; i < TIMINGS; i++)
        text_printf(&timing, ":%s=%.0f", timing_names[i], ceil(dram->timings[i] * mhz / dram->timing_mhz));
    json_set_text(json_set_text(export->values, "dram_timing", timing.data), "dram_kind", dram->name);
    set(export, "bus_bits", bus_bits);
    set(export, "channels", channels);
    set(export, "channel_bytes", dram->channel_bits / 8.0);
    set(export, "burst", dram->burst);
    set(export, "command_ratio", dram->command_ratio);
    set(export, "dual_bus", dram->dual_bus);
    set(export, "dram_mhz", mhz);

    // The model wants a power of two of sets in each slice.
    double line_bytes = require(export, "memory l2", "line_bytes"),
           slice_lines = l2_bytes / line_bytes / (channels * SLICES_PER_CHANNEL);
    double sets = exp2(fmax(0, floor(log2(slice_lines / LEAST_L2_WAYS)))), ways = fmax(1, round(slice_lines / sets));
    set(export, "l2_line", line_bytes);
    set(export, "l2_sets", sets);
    set(export, "l2_ways", ways);
    set(export, "l2_kib", l2_bytes / KIB);
    set(export, "l2_modelled_kib", sets * ways * line_bytes * channels * SLICES_PER_CHANNEL / KIB);
    double l2_cycles = require(export, "memory l2", NULL);
    set(export, "l2_beyond_l1", fmax(0, l2_cycles - require(export, "memory l1", NULL)));
    set(export, "dram_beyond_l2", fmax(0, require(export, "memory dram", NULL) - l2_cycles));
}

static bool set_device(Export *export, Error *err) {
    static const char *const reported[] = {"sm_count",        "sm_mhz",   "memory_mhz",
                                           "memory_bus_bits", "l2_bytes", "shared_per_sm_bytes"};
    for (size_t i = 0; i < COUNT_OF(reported); i++)
        if (!is_plausible(json_number(export->run, reported[i])))
            return FAIL(err, "the run record has no %s from the driver", reported[i]);
    Target target;
    if (!target_named(json_text(export->run, "arch"), &target, err))
        return FAIL(err, "the run record has no architecture");
    int major = target.sm / 10;
    set(export, "sm", target.sm);
    set(export, "major", major);
    set(export, "minor", target.sm % 10);
    set(export, "threads", target.threads_per_sm);
    set(export, "blocks", target.blocks_per_sm);
    set(export, "registers", target.registers_per_sm);
    set(export, "sm_count", json_number(export->run, "sm_count"));
    set(export, "sm_mhz", json_number(export->run, "sm_mhz"));
    set(export, "launch", require(export, "bandwidth dram", "launch_us") * json_number(export->run, "sm_mhz"));
    return true;
}

static void fill(const char *template, const cJSON *values, Text *out) {
    for (const char *open; (open = strchr(template, '{')); template = strchr(open, '}') + 1) {
        SCOPED_FREE char *name = xformat("%.*s", (int)strcspn(open + 1, "}"), open + 1);
        text_append_bytes(out, template, (size_t)(open - template));
        text_append(out, json_text(values, name));
    }
    text_append(out, template);
}

bool accel_sim_configure(Records *records, Text files[ACCEL_SIM_FILES], Strings *notes, Error *err) {
    SCOPED(export_free) Export export = {cJSON_CreateObject(), .values = cJSON_CreateObject(), .notes = notes};
    if (!collect(&export, records, err) || !set_device(&export, err))
        return false;
    set_instructions(&export);
    set_shared_and_l1(&export);
    set_l2_and_dram(&export);
    set_slow_probes(&export);
    SCOPED_FREE char *missing = strings_join(&export.missing, ", "),
                     *classes = strings_join(&export.missing_classes, ",");
    if (export.missing.count)
        return FAIL(err,
                    "these measured records are missing: %s. On that GPU, `gpuchar latency --class %s -o more.jsonl` "
                    "measures them; then export both files",
                    missing, classes);
    for (int i = 0; i < ACCEL_SIM_FILES; i++) {
        SCOPED_FREE char *name = xformat("microbench/export/%s", accel_sim_names[i]);
        fill(embedded_text(name), export.values, &files[i]);
    }
    return true;
}
