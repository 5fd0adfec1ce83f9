// What does one machine instruction cost, and which pipe runs it?
//
// Each row of catalog/opcodes.txt is timed like any form, but gets a number only if every step is that opcode and
// nothing else. An opcode that cannot feed itself shares its steps with one helper, whose own latency is subtracted.
// The bias: a fixed latency is the wait that ptxas writes between two such instructions, and may be longer before an
// instruction of another pipe.
#include "microbench/sm/pipes.h"

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    (void)err;
    if (!class_selected(options, "opcode"))
        return true;
    SCOPED(catalog_free) Catalog catalog = catalog_embedded("opcodes");
    PlannedJob *job = plan_job(plan, NULL, part_spec(&opcodes_part), 200);
    for (size_t i = 0; i < catalog.count; i++)
        if (equal(catalog.forms[i].class_name, "opcode"))
            plan_case(job, "opcode", catalog.forms[i].name, "cycles", NULL);
    return true;
}

static void inspect(Probe *probe, const SassKernel *kernel) {
    (void)kernel;
    const Form *form = probe->form;
    const cJSON *opcodes = probe->chain.opcodes;
    // A NOP or a UIADD3 that never runs carries the rest of a long stall count, and a UMOV a matrix descriptor.
    double others = opcodes_count(opcodes, NULL) - opcodes_count(opcodes, form->name) - opcodes_count(opcodes, "NOP") -
                    opcodes_count(opcodes, "UIADD3") - opcodes_count(opcodes, "UMOV");
    bool is_alone = opcodes_count(opcodes, form->name) == (form->interleaved ? INTERLEAVED_CHAINS : 1) &&
                    (form->helper ? opcodes_count(opcodes, form->helper) == 1 && others == 1 : others == 0);
    if (!probe->chain.verified || is_alone)
        return;
    SCOPED(strings_free) Strings found = {0};
    const cJSON *opcode = NULL;
    cJSON_ArrayForEach (opcode, probe->chain.opcodes)
        strings_add(&found, "%s", opcode->string);
    SCOPED_FREE char *joined = strings_join(&found, ", ");
    chain_refuse(&probe->chain, "for this architecture ptxas makes the step of %s", joined);
}

static bool run_case(Bench *bench, Case *c, Error *err) {
    const Form *form = bench_form(bench, c->variant);
    double samples[LATENCY_SAMPLES];
    if (!bench_accept(bench, form, c->metrics, err))
        return false;
    if (!bench->job->gpu) {
        case_static(c);
        return true;
    }
    if (!bench_measure(bench, c, form, samples, err) || !pipes_describe(bench->state, form, c->metrics, err))
        return false;
    case_measured(c, samples, LATENCY_SAMPLES, form_tick_cycles(form));
    return true;
}

static bool run(Job *job, Error *err) {
    SCOPED(bench_free) Bench bench = bench_create(job, catalog_embedded("opcodes"), 3);
    SCOPED(pipes_free) Pipes pipes = {&bench};
    bench.probes.inspect = inspect;
    bench.state = &pipes;
    bench_want_pending(&bench);
    for (size_t i = 0; i < bench.built_in.count && job->gpu; i++)
        if (equal(bench.built_in.forms[i].class_name, "pipe"))
            bench_want(&bench, &bench.built_in.forms[i]);
    return bench_build(&bench, err) && (!job->gpu || pipes_build(&pipes, err)) && bench_run_cases(&bench, run_case);
}

static void list(Listing *listing) {
    SCOPED(catalog_free) Catalog catalog = catalog_embedded("opcodes");
    for (size_t i = 0; i < catalog.count; i++)
        if (equal(catalog.forms[i].class_name, "opcode"))
            listing_add(listing, "opcode", catalog.forms[i].name, form_needs(&catalog.forms[i]).text);
}

const Part opcodes_part = {"opcodes", list, plan_jobs, run};
