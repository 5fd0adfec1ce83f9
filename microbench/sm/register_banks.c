// How many banks has the register file, what does a conflict cost, and what does the operand cache save?
//
// PTX cannot choose registers, so the sources of a row of independent FFMAs are rewritten in the cubin, and the
// disassembly of the result must show exactly those. One warp runs them, since the operand cache serves only
// consecutive instructions of one warp. The sources are registers that nothing writes, so no result is waited for.
//
// After Jia et al., "Dissecting the NVIDIA Volta GPU Architecture via Microbenchmarking", arXiv 1804.06826.
#include "compile/sass_edit.h"
#include "measure/statistics.h"
#include "microbench/forms/bench.h"
#include "microbench/memory/curve.h"

#include <math.h>
#include <stdio.h>

enum { CHAINS = 8, ONE_BANK = 8, SOURCE_SPAN = 2 * ONE_BANK + 1, NONE = -1 };

typedef struct {
    const char *name;
    int sources[3]; // as distances from one register; NONE for RZ
    int reused;     // how many of them, from the first, are kept in the operand cache
} Operands;

// Registers ONE_BANK apart share a bank if there are 2, 4 or 8, and neighbours never do.
static const Operands cases[] = {
    {"two-banks", {0, 1, NONE}},
    {"two-in-one-bank", {0, ONE_BANK, NONE}},
    {"three-in-two-banks", {0, 1, ONE_BANK}},
    {"three-in-one-bank", {0, ONE_BANK, 2 * ONE_BANK}},
    {"three-in-one-bank/reuse-1", {0, ONE_BANK, 2 * ONE_BANK}, 1},
    {"three-in-one-bank/reuse-2", {0, ONE_BANK, 2 * ONE_BANK}, 2},
};
enum { TWO_BANKS, TWO_IN_ONE_BANK, THREE_IN_ONE_BANK = 3 };

// The forms are named by their operands, as in "0 8 -1 0". `a` holds enough registers that the steps leave alone.
static const Form *operands_form(Bench *bench, const Operands *operands) {
    SCOPED_FREE char *name =
        xformat("%d %d %d %d", operands->sources[0], operands->sources[1], operands->sources[2], operands->reused);
    if (!catalog_find(&bench->built_in, name)) {
        SCOPED(text_free) Text row = {0};
        text_printf(&row, "steps=8 x=f32*%d a=f32*48 expect=FFMA", CHAINS);
        for (int i = 1; i < CHAINS; i++)
            text_append(&row, ",FFMA");
        for (int i = 0; i < CHAINS; i++)
            text_printf(&row, " fma.rn.f32 x%d, x%d, a0, a1;", i, i);
        Form form = {.name = xstrdup(name), .class_name = xstrdup("register-banks"), .built_in = true};
        (void)form_read(&form, row.data, &(Error){0});
        catalog_add(&bench->built_in, form);
    }
    return catalog_find(&bench->built_in, name);
}

static Operands operands_of(const Form *form) {
    Operands operands = {0};
    char *at = form->name;
    for (int i = 0; i < 3; i++)
        operands.sources[i] = (int)strtol(at, &at, 10);
    operands.reused = (int)strtol(at, NULL, 10);
    return operands;
}

static void rewrite(const Probe *probe, Binary *binary) {
    Operands operands = operands_of(probe->form);
    SassCode code = sass_code(&binary->cubin, probe->kernel);
    bool written[SASS_ZERO_REGISTER + 1] = {0};
    for (size_t i = 0; i < code.count; i++)
        written[sass_result(code, i)] |= sass_is_ffma(code, i);
    int first = 0;
    for (int r = 0; r < first + SOURCE_SPAN && r < SASS_ZERO_REGISTER; r++)
        first = written[r] ? r + 1 : first;
    for (size_t i = 0; i < code.count; i++)
        for (int source = 0; source < 3 && sass_is_ffma(code, i); source++)
            sass_set_source(code, i, source,
                            operands.sources[source] == NONE ? SASS_ZERO_REGISTER : first + operands.sources[source],
                            source < operands.reused && sass_is_ffma(code, i + 1) && sass_may_reuse(code, i));
}

static void inspect(Probe *probe, const SassKernel *kernel) {
    Operands operands = operands_of(probe->form);
    int count = 0, reusing = 0;
    for (const SassInstruction *in = kernel->instructions; in < kernel->instructions + kernel->count; in++) {
        if (!sass_is(in, "FFMA"))
            continue;
        int first = registers_next(&in->reads, 0), reused = 0;
        for (int source = 0; source < 3; source++) {
            char expected[16] = "RZ";
            if (operands.sources[source] != NONE)
                (void)snprintf(expected, sizeof expected, "R%d", first + operands.sources[source]);
            const char *operand = in->operand_count == 4 ? in->operands[source + 1] : "";
            reused += ends_with(operand, ".reuse");
            if (strcspn(operand, ".") != strlen(expected) || !starts_with(operand, expected))
                chain_refuse(&probe->chain, "the rewritten code has %s", in->text);
        }
        count++;
        reusing += reused == operands.reused;
    }
    if (reusing < 0.9 * count)
        chain_refuse(&probe->chain, "only %d of the %d instructions have the intended reuse flags", reusing, count);
}

// In cycles for each instruction.
static bool sample(Bench *bench, const Operands *operands, double *samples, double *median, Error *err) {
    const Form *form = operands_form(bench, operands);
    SCOPED_JSON cJSON *unused = cJSON_CreateObject();
    if (!bench_accept(bench, form, unused, err) ||
        !bench_sample(bench, bench_probe(bench, form), WARP_THREADS, 1, samples, LATENCY_SAMPLES, err))
        return false;
    for (int i = 0; i < LATENCY_SAMPLES; i++)
        samples[i] /= CHAINS;
    *median = estimate_median(samples, LATENCY_SAMPLES, 0).median;
    return true;
}

static bool count_banks(Bench *bench, cJSON *metrics, Error *err) {
    double cycles[ONE_BANK], samples[LATENCY_SAMPLES];
    for (int distance = 1; distance <= ONE_BANK; distance++)
        if (!sample(bench, &(Operands){.sources = {0, distance, NONE}}, samples, &cycles[distance - 1], err))
            return false;
    json_set(metrics, "cycles_by_distance", cJSON_CreateDoubleArray(cycles, ONE_BANK));
    int banks = conflict_period(cycles, ONE_BANK);
    if (banks)
        json_set_integer(metrics, "banks", banks);
    else
        json_set_text(metrics, "banks_unknown", "the times do not repeat with the distance between two registers");
    return true;
}

static bool run_case(Bench *bench, Case *c, Error *err) {
    const Operands *operands = cases;
    while (!equal(operands->name, c->variant))
        operands++;
    const Form *form = operands_form(bench, operands);
    if (!bench_accept(bench, form, c->metrics, err))
        return false;
    cJSON_DeleteItemFromObject(c->metrics, "ptx"); // which is not what runs
    if (!bench->job->gpu) {
        case_static(c);
        return true;
    }
    double samples[LATENCY_SAMPLES], cycles = 0, other_cycles = 0;
    case_enter(c);
    if (!sample(bench, &cases[operands->reused ? THREE_IN_ONE_BANK : TWO_BANKS], samples, &other_cycles, err) ||
        !sample(bench, operands, samples, &cycles, err) ||
        (operands == &cases[TWO_IN_ONE_BANK] && !count_banks(bench, c->metrics, err)))
        return false;
    if (operands->reused)
        json_set_rounded(c->metrics, "saved_cycles", other_cycles - cycles, 3);
    else
        json_set_rounded(c->metrics, "conflict_cycles", cycles - other_cycles, 3);
    case_measured(c, samples, LATENCY_SAMPLES, form_tick_cycles(form) / CHAINS);
    return true;
}

static bool run(Job *job, Error *err) {
    SCOPED(bench_free) Bench bench = bench_create(job, (Catalog){0}, 3);
    bench.probes.rewrite = rewrite;
    bench.probes.inspect = inspect;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        operands_form(&bench, &cases[i]);
    for (int distance = 1; distance <= ONE_BANK && job->gpu; distance++)
        operands_form(&bench, &(Operands){.sources = {0, distance, NONE}});
    for (size_t i = 0; i < bench.built_in.count; i++)
        bench_want(&bench, &bench.built_in.forms[i]);
    return bench_build(&bench, err) && bench_run_cases(&bench, run_case);
}

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    (void)err;
    PlannedJob *job =
        class_selected(options, "register-banks") ? plan_job(plan, NULL, part_spec(&register_banks_part), 50) : NULL;
    for (size_t i = 0; job && i < COUNT_OF(cases); i++)
        plan_case(job, "register-banks", cases[i].name, "cycles", NULL);
    return true;
}

static void list(Listing *listing) {
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        listing_add(listing, "register-banks", cases[i].name, NULL);
}

const Part register_banks_part = {"register-banks", list, plan_jobs, run};
