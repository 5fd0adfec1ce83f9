// The latency suite: what does each instruction and each memory level cost?
#include "microbench/bandwidth.h"
#include "microbench/catalog.h"
#include "microbench/hierarchy.h"
#include "microbench/instructions.h"
#include "microbench/tables.h"

static void list_classes(Strings *names) {
    SCOPED(catalog_free) Catalog catalog = catalog_built_in();
    for (size_t i = 0; i < catalog.count; i++)
        if (!strings_contain(names, catalog.forms[i].class_name))
            strings_add(names, "%s", catalog.forms[i].class_name);
    strings_add(names, "memory");
    strings_add(names, "memory-curve");
    strings_add(names, "bandwidth");
}

static const Axis axes[] = {
    {"class", AXIS_NAMES, "Classes of instruction, and the memory benchmarks", .fallback = "all",
     .quick = "fp32,fp64,logic,memory", .list_choices = list_classes},
    {"opt", AXIS_INTEGERS, "Optimisation levels of ptxas", .fallback = "3", .min = 0, .max = 3},
    {"ptx", AXIS_TEXTS, "Time this step, such as 'fma.rn.f32 x,x,a,b;', in place of the classes", "SNIPPET"},
    {"catalog", AXIS_TEXT, "Time the forms of this file in place of the classes", "FILE", .path = PATH_READ},
    {"show-sass", AXIS_FLAG, "Print the machine code that is timed", .incidental = true},
    {0},
};

static void describe(Report *report) {
    Table *table = report_table(report, "Instruction forms and memory levels");
    TABLE_COLUMNS(table, ALIGN_LEFT, "class", "variant", "needs");
    SCOPED(catalog_free) Catalog catalog = catalog_built_in();
    for (size_t i = 0; i < catalog.count; i++) {
        const Form *form = &catalog.forms[i];
        TABLE_ROW(table, form->class_name, form->name);
        if (form->lowest_sm)
            table_cell(table, "sm_%d%s", form->lowest_sm, form->specific ? "a" : "");
    }
    hierarchy_describe(table);
    bandwidth_describe(table);
}

static bool plan(Plan *jobs, const Options *options, Error *err) {
    if (!instructions_plan(jobs, options, err))
        return false;
    hierarchy_plan(jobs, options);
    bandwidth_plan(jobs, options);
    return true;
}

static bool run(Job *job, Error *err) {
    const char *part = json_text(job->spec, "part");
    if (equal(part, "bandwidth"))
        return bandwidth_run(job, err);
    return equal(part, "hierarchy") ? hierarchy_run(job, err) : instructions_run(job, err);
}

const Suite latency_suite = {
    .name = "latency",
    .summary = "What each instruction and each memory level costs, checked against the machine code",
    .axes = axes,
    .describe = describe,
    .plan = plan,
    .run = run,
    .tabulate = latency_tabulate,
    .summarise = latency_summarise,
    .findings = latency_findings,
};
