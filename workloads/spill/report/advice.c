#include "workloads/spill/report/advice.h"

#include <math.h>

static void show_carveout(const cJSON *record, const char *lead, Report *report) {
    if (!json_get(metrics_of(record), "carveout_percent"))
        return;
    SCOPED_FREE char *call =
        xformat("cudaFuncSetAttribute(%s, cudaFuncAttributePreferredSharedMemoryCarveout, %d);\n",
                json_text(record, "benchmark"), (int)json_integer(metrics_of(record), "carveout_percent"));
    report_text(report, "%s", lead);
    report_listing(report, call);
}

static void show_edit(const KernelRecords *kernel, const cJSON *record, Report *report) {
    const cJSON *plain = metrics_of(kernel->plain);
    int threads = (int)json_integer(plain, "block_threads");
    bool pragma = equal(json_text(record, "variant"), "pragma"),
         ptx = ends_with(json_text(plain, "source_file"), ".ptx");
    const char *name = json_text(record, "benchmark");
    SCOPED(text_free) Text edit = {0};
    if (ptx)
        text_printf(&edit, ".entry %s(...)\n.maxntid %d, 1, 1\n.maxnreg %d\n{\n%s", json_text(plain, "entry"), threads,
                    record_cap(record), pragma ? "    .pragma \"enable_smem_spilling\";\n" : "");
    else
        text_printf(&edit, "__global__ void __launch_bounds__(%d, %d) %.*s(...) {\n%s", threads,
                    (int)json_integer(metrics_of(record), "target_blocks"), (int)strcspn(name, "<"), name,
                    pragma ? "    asm volatile(\".pragma \\\"enable_smem_spilling\\\";\");\n" : "");
    report_text(report, "In %s, in place of any bounds that the kernel has:", json_text(plain, "source_file"));
    report_listing(report, edit.data);
    show_carveout(record, "And before the launch, to leave more of the SM's memory to L1:", report);
}

static void advise_statically(const KernelRecords *kernel, Report *report) {
    const cJSON *pick = kernel_pick(kernel);
    if (pick == kernel->plain)
        report_text(report, "%s: the predictor would leave it alone. Run this on a GPU to be sure.", kernel->name);
    else if (pick)
        report_text(report, "%s: the predictor picks %s registers. Run this on a GPU before you change anything.",
                    kernel->name, variant_label(pick).text);
}

static bool has_intervals(const cJSON *record, const cJSON *baseline) {
    return cJSON_IsArray(json_get(record, "ci95")) && cJSON_IsArray(json_get(baseline, "ci95"));
}

static void advise_from_times(const KernelRecords *kernel, Report *report) {
    const cJSON *plain = kernel->plain, *edit = kernel_best(kernel, "local,pragma");
    const cJSON *demoted = kernel_best(kernel, "demote"), *other = kernel_best(kernel, "local,pragma,demote");
    bool edit_wins = gains_clearly(edit, plain);
    bool demoted_wins = gains_clearly(demoted, plain) && (!edit_wins || gains_clearly(demoted, edit));
    if (edit_wins) {
        report_text(report, "Advice for %s: cap it at %d registers%s. That is %.2f× as fast: %.2f µs against %.2f.",
                    kernel->name, record_cap(edit),
                    equal(json_text(edit, "variant"), "pragma") ? ", spilling to shared memory" : "",
                    gain_over(edit, plain), json_number(edit, "value"), json_number(plain, "value"));
        show_edit(kernel, edit, report);
    } else if (demoted_wins) {
        report_text(report, "Advice for %s: no edit to the source gains beyond the noise.", kernel->name);
    } else if (!other) {
        report_text(report, "No advice for %s: no other build was timed.", kernel->name);
    } else if (!has_intervals(other, plain)) {
        report_text(report, "No advice for %s: it runs too long for enough samples. Give it a smaller grid.",
                    kernel->name);
    } else {
        report_text(report,
                    "Advice for %s: leave it alone. The best other build (%s registers) is %.2f× as fast, "
                    "which is no gain beyond the noise.",
                    kernel->name, variant_label(other).text, gain_over(other, plain));
    }
    if (!edit_wins)
        show_carveout(plain, "The default build was timed with this setting, which made it a little faster:", report);
    if (demoted_wins)
        report_text(report,
                    "Demotion (%s registers) is %.2f× as fast as %s. It needs the rewritten PTX or its cubin, "
                    "which --emit DIR writes.",
                    variant_label(demoted).text, gain_over(demoted, edit_wins ? edit : plain),
                    edit_wins ? "that" : "the default");
    else if (edit_wins && demoted)
        report_text(report, "Demotion adds nothing beyond the noise: at best it is %.2f× as fast as that.",
                    gain_over(demoted, edit));
}

void spill_advise(const KernelRecords *kernel, Report *report) {
    const char *limit = json_text(metrics_of(kernel->plain), "limited_by");
    if (!equal(limit, "registers") && cJSON_GetArraySize(kernel->records) == 1)
        report_text(report, "Advice for %s: leave it alone. Its occupancy is limited by %s, not by registers.",
                    kernel->name, limit);
    else if (record_static(kernel->plain))
        advise_statically(kernel, report);
    else
        advise_from_times(kernel, report);
    if (json_get(metrics_of(kernel->plain), "buffers_not_compared"))
        report_text(report, "The buffers that the launch file marks \"compare\": false were not checked.");
}
