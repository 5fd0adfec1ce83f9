// The latency suite: what does each instruction and each memory level cost?
#include "microbench/part.h"
#include "microbench/report/tables.h"

#include <pthread.h>

static const Part *const parts[] = {
    &opcodes_part, &instructions_part,   &hierarchy_part, &bandwidth_part,         &tlb_part,
    &l2_map_part,  &register_banks_part, &peak_part,      &instruction_cache_part,
};

// The class `usual` is all the others.
static const char *const slow_classes[] = {"tlb", "l2-map", "register-banks", "instruction-cache", "peak"};

bool class_selected(const Options *options, const char *class_name) {
    bool own_forms = json_flag(options->given, "ptx") || json_flag(options->given, "catalog");
    bool is_usual = true;
    for (size_t i = 0; i < COUNT_OF(slow_classes); i++)
        is_usual &= !equal(class_name, slow_classes[i]);
    return (option_has(options, "class", class_name) || (is_usual && option_has(options, "class", "usual"))) &&
           (!own_forms || json_flag(options->given, "class"));
}

Case *pending_case(const Job *job, const char *variant) {
    for (size_t i = 0; i < job->case_count; i++)
        if (job->cases[i]->pending && equal(job->cases[i]->variant, variant))
            return job->cases[i];
    return NULL;
}

struct Listing {
    Strings *classes; // one of these two is NULL
    Table *table;
};

void listing_add(Listing *listing, const char *class_name, const char *variant, const char *needs) {
    if (listing->table)
        TABLE_ROW(listing->table, class_name, variant, needs);
    else if (!strings_contain(listing->classes, class_name))
        strings_add(listing->classes, "%s", class_name);
}

static void list_parts(Listing *listing) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i]->list(listing);
}

static void list_classes(Strings *names) {
    strings_add(names, "usual");
    list_parts(&(Listing){.classes = names});
}

static const Axis axes[] = {
    {"class", AXIS_NAMES,
     "Classes of instruction, and the other benchmarks; usual is all but tlb, l2-map, register-banks, "
     "instruction-cache and peak",
     .fallback = "usual", .quick = "fp32,fp64,logic,memory", .list_choices = list_classes},
    {"opt", AXIS_INTEGERS, "Optimisation levels of ptxas", .fallback = "3", .min = 0, .max = 3},
    {"ptx", AXIS_TEXTS, "Time this step, such as 'fma.rn.f32 x,x,a,b;', in place of the classes", "SNIPPET"},
    {"catalog", AXIS_TEXT, "Time the forms of this file in place of the classes", "FILE", .path = PATH_READ},
    {"show-sass", AXIS_FLAG, "Print the machine code that is timed", .incidental = true},
    {0},
};

static void describe(Report *report) {
    Table *table = report_table(report, "Instruction forms and the other benchmarks");
    TABLE_COLUMNS(table, ALIGN_LEFT, "class", "variant", "needs");
    list_parts(&(Listing){.table = table});
}

static bool plan(Plan *jobs, const Options *options, Error *err) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!parts[i]->plan(jobs, options, err))
            return false;
    return true;
}

static const Part *part_of(const Job *job) {
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (equal(json_text(job->spec, "part"), parts[i]->name))
            return parts[i];
    return NULL;
}

static const Part *next_part; // of this worker

static void prefetch(const Job *next) {
    next_part = part_of(next);
}

static void *precompile(void *target) {
    next_part->precompile(target);
    return NULL;
}

static bool run(Job *job, Error *err) {
    pthread_t thread;
    bool started = job->gpu && next_part && next_part->precompile &&
                   pthread_create(&thread, NULL, precompile, (void *)job->target) == 0;
    bool ok = part_of(job) ? part_of(job)->run(job, err) : FAIL(err, "the job names no part of the suite");
    if (started)
        pthread_join(thread, NULL);
    next_part = NULL;
    return ok;
}

const Suite latency_suite = {
    .name = "latency",
    .summary = "What each instruction and each memory level costs, checked against the machine code",
    .axes = axes,
    .describe = describe,
    .plan = plan,
    .run = run,
    .prefetch = prefetch,
    .tabulate = latency_tabulate,
    .summarise = latency_summarise,
    .findings = latency_findings,
    .side_by_side = latency_side_by_side,
};
