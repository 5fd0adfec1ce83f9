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

#define TUNED_BUILD "--emit DIR writes it, and gpuchar nvcc --tuned DIR puts it in your program"

// A record from before edits were built has no `bounds`, and stands for a cap in the PTX.
static void show_source_edit(const cJSON *plain, const cJSON *record, Text *edit, Report *report) {
    const cJSON *metrics = metrics_of(record);
    const char *name = json_text(record, "benchmark");
    SCOPED_FREE char *guess = xformat("__launch_bounds__(%d, %d)", (int)json_integer(plain, "block_threads"),
                                      (int)json_integer(metrics, "target_blocks"));
    if (!json_get(metrics, "bounds"))
        report_text(report, "These records did not build the edit, so time it before you keep it.");
    text_printf(edit, "__global__ void %s %.*s(...) {\n%s",
                json_get(metrics, "bounds") ? json_text(metrics, "bounds") : guess, (int)strcspn(name, "<"), name,
                equal(json_text(record, "variant"), "pragma")
                    ? "    asm volatile(\".pragma \\\"enable_smem_spilling\\\";\");\n"
                    : "");
}

static void show_edit(const KernelRecords *kernel, const cJSON *record, Report *report) {
    const cJSON *plain = metrics_of(kernel->plain), *bounds = json_get(metrics_of(record), "bounds");
    SCOPED(text_free) Text edit = {0};
    if (json_get(plain, "program_registers") || (bounds && !*json_text(metrics_of(record), "bounds")))
        report_text(report,
                    "That build has its cap in the PTX, and no edit to the source stands for it: " TUNED_BUILD ".");
    else if (ends_with(json_text(plain, "source_file"), ".ptx"))
        text_printf(&edit, ".entry %s(...)\n.maxntid %d, 1, 1\n.maxnreg %d\n{\n%s", json_text(plain, "entry"),
                    (int)json_integer(plain, "block_threads"), record_cap(record),
                    equal(json_text(record, "variant"), "pragma") ? "    .pragma \"enable_smem_spilling\";\n" : "");
    else
        show_source_edit(plain, record, &edit, report);
    if (edit.length) {
        report_text(report, "In %s, in place of any bounds that the kernel has:", json_text(plain, "source_file"));
        report_listing(report, edit.data);
    }
    show_carveout(record, "And before the launch, to leave more of the SM's memory to L1:", report);
}

static void qualify_default(const KernelRecords *kernel, Report *report) {
    const cJSON *plain = metrics_of(kernel->plain);
    int registers = (int)json_integer(plain, "program_registers"),
        local = (int)json_integer(plain, "program_local_bytes");
    if (json_flag(plain, "capped_to_launch"))
        report_text(report,
                    "As it stands %s cannot launch: it takes more registers than its block can have. Its default build "
                    "here is bounded to %d threads.",
                    kernel->name, (int)json_integer(plain, "block_threads"));
    if (json_flag(plain, "output_unchanged"))
        report_text(report,
                    "The captured launch of %s changes no memory, so a build that left a store out would pass its "
                    "check. A first launch is a better test.",
                    kernel->name);
    if (registers && (registers != json_integer(plain, "registers") || local != json_integer(plain, "local_bytes")))
        report_text(report,
                    "The program's own build of %s had %d registers and %d bytes of local memory, so the default here "
                    "is not quite that one. Set GPUCHAR_PTXAS to the ptxas that built it.",
                    kernel->name, registers, local);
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
                    "Demotion (%s registers) is %.2f× as fast as %s. It has no form in source: " TUNED_BUILD ".",
                    variant_label(demoted).text, gain_over(demoted, edit_wins ? edit : plain),
                    edit_wins ? "that" : "the default");
    else if (edit_wins && demoted)
        report_text(report, "Demotion adds nothing beyond the noise: at best it is %.2f× as fast as that.",
                    gain_over(demoted, edit));
    if (demoted_wins && json_integer(metrics_of(demoted), "dynamic_shared_bytes") !=
                            json_integer(metrics_of(plain), "dynamic_shared_bytes"))
        report_text(report, "That build needs more dynamic shared memory at launch. For gpuchar nvcc, put "
                            "\"keep_launch\": true in the launch file and tune again.");
}

void spill_advise(const KernelRecords *kernel, Report *report) {
    const char *limit = json_text(metrics_of(kernel->plain), "limited_by");
    qualify_default(kernel, report);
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
