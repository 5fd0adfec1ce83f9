// What does one PTX instruction cost?
//
// Latency is the slope between a short and a long chain of dependent steps in one warp, so the clock reads and the loop
// cancel. The issue interval is the same slope with the SM full of warps, whose chains are independent of each other.
// The main bias is ptxas, which folds chains; a form gets a number only if its SASS passes the checker.
//
// After Arafa et al., "Low Overhead Instruction Latency Characterization for NVIDIA GPGPUs", arXiv 1905.08778.
#include "base/file.h"
#include "base/hash.h"
#include "microbench/forms/bench.h"

// The user's forms: from the text of their catalog, or NULL, and from --ptx.
static bool read_own_forms(const Options *options, const cJSON *text, Catalog *own, Error *err) {
    if (text && !catalog_parse(own, text->valuestring, err))
        return FAIL_IN(err, "%s", json_text(options->axes, "catalog"));
    const cJSON *snippet = NULL;
    cJSON_ArrayForEach (snippet, option_list(options, "ptx")) {
        if (!catalog_add_snippet(own, snippet->valuestring, err)) {
            err->kind = ERROR_USAGE;
            return FAIL_IN(err, "--ptx");
        }
    }
    return true;
}

static bool check_own_forms(const Options *options, const Catalog *own, const Catalog *built_in, Error *err) {
    for (const Form *form = own->forms; form && form < own->forms + own->count; form++) {
        const Form *helper = form->helper ? catalogs_find(own, built_in, form->helper) : NULL;
        if (form->helper && (!helper || (helper->helper && !helper->built_in)))
            return FAIL(err, "%s: the helper %s must be a built-in form, or one with no helper of its own", form->name,
                        form->helper);
        const Form *twin = catalog_find(built_in, form->name);
        if (twin && equal(twin->class_name, form->class_name) && class_selected(options, twin->class_name))
            return FAIL(err, "%s is a built-in form too; add a tag, as in %s/mine", form->name, form->name);
    }
    return true;
}

// `spec` is copied.
static void plan_forms(Plan *plan, const Options *options, const Catalog *catalog, const cJSON *spec) {
    const cJSON *opt = NULL;
    cJSON_ArrayForEach (opt, option_list(options, "opt")) {
        PlannedJob *job = NULL;
        for (size_t i = 0; i < catalog->count; i++) {
            const Form *form = &catalog->forms[i];
            if (form->built_in && !class_selected(options, form->class_name))
                continue;
            if (!job)
                job = plan_job(plan, NULL, json_set_integer(cJSON_Duplicate(spec, true), "opt", opt->valueint),
                               (double)catalog->count);
            plan_case(job, form->class_name, form->name, "cycles",
                      json_set_integer(cJSON_CreateObject(), "opt", opt->valueint));
        }
    }
}

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    SCOPED(catalog_free) Catalog built_in = catalog_built_in();
    SCOPED(catalog_free) Catalog own = {0};
    SCOPED_JSON cJSON *spec = part_spec(&instructions_part);
    plan_forms(plan, options, &built_in, spec);

    // The worker gets the text and not the path, which may be a pipe.
    if (json_get(options->axes, "catalog")) {
        SCOPED(text_free) Text text = {0};
        if (!file_read_text(json_text(options->axes, "catalog"), &text, err))
            return false;
        json_set_text(spec, "catalog", text_string(&text));
    }
    if (!read_own_forms(options, json_get(spec, "catalog"), &own, err) ||
        !check_own_forms(options, &own, &built_in, err))
        return false;
    plan_forms(plan, options, &own, json_set_flag(spec, "own", true));
    return true;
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
    if (!bench_measure(bench, c, form, samples, err))
        return false;
    case_measured(c, samples, LATENCY_SAMPLES, form_tick_cycles(form));
    return true;
}

static bool run(Job *job, Error *err) {
    SCOPED(bench_free) Bench bench = bench_create(job, catalog_built_in(), (int)json_integer(job->spec, "opt"));
    if (json_get(job->spec, "catalog")) {
        Hash hash = {0};
        hash_string(&hash, json_text(job->spec, "catalog"));
        job_set_input_hash(job, hash_text(hash).text);
    }
    if (json_flag(job->spec, "own") && !read_own_forms(job->options, json_get(job->spec, "catalog"), &bench.own, err))
        return false;
    bench_want_pending(&bench);
    return bench_build(&bench, err) && bench_run_cases(&bench, run_case);
}

static void list(Listing *listing) {
    SCOPED(catalog_free) Catalog catalog = catalog_built_in();
    for (const Form *form = catalog.forms; form < catalog.forms + catalog.count; form++) {
        SCOPED_FREE char *needs =
            xformat("%s%s", form_needs(form).text, form_never_run(form) ? "; never run on hardware" : "");
        listing_add(listing, form->class_name, form->name, needs);
    }
}

const Part instructions_part = {"instructions", list, plan_jobs, run};
