#include "data/jobs.h"

#include "base/host.h"
#include "base/protect.h"
#include "data/dataset.h"
#include "data/read.h"
#include "data/table/layout.h"

#include <pthread.h>

enum {
    NAMES_SHOWN = 5,
    JOB_OVERHEAD_ENTRIES = 100000, // even an empty matrix takes time to sweep
    PREFETCH_HEADROOM = 3,         // the running job needs memory too
};

// Paths are bytes, which cJSON carries unchanged.
#define SOURCE_KEY "dataset"
#define PEAK_KEY "dataset_peak_bytes"

static void report_passed_over(const Strings *paths, const char *one, const char *many) {
    if (paths->count == 0)
        return;
    SCOPED_FREE char *first = strings_join(&(Strings){paths->items, MIN(paths->count, NAMES_SHOWN)}, ", ");
    notice("passed over %zu %s: %s%s", paths->count, paths->count == 1 ? one : many, first,
           paths->count > NAMES_SHOWN ? ", ..." : "");
}

static ReadOptions read_options(const cJSON *axes) {
    return (ReadOptions){
        cJSON_GetStringValue(json_get(axes, "input-format")), cJSON_GetStringValue(json_get(axes, "edge-columns")),
        cJSON_GetStringValue(json_get(axes, "first-row")), cJSON_GetStringValue(json_get(axes, "vertex-ids"))};
}

bool expand_operands(const Options *options, const char *fallback, Inputs *inputs, Error *err) {
    inputs->options = read_options(options->axes);
    if (inputs->options.edge_columns && !parse_edge_columns(inputs->options.edge_columns, &(EdgeLayout){0}, err))
        return false;
    if (options->operands.count == 0 && !fallback)
        return FAIL_AS(err, ERROR_USAGE, "name an INPUT: a file, a directory, gen:KIND or a suite such as @small");
    if (options->operands.count == 0 && !inputs_add(inputs, fallback, err))
        return false;
    for (size_t i = 0; i < options->operands.count; i++)
        if (!inputs_add(inputs, options->operands.items[i], err))
            return false;
    report_passed_over(&inputs->not_data, "file that is not data", "files that are not data");
    report_passed_over(&inputs->companions, "companion of a matrix", "companions of matrices");
    return true;
}

PlannedJob *plan_input(Plan *plan, const Options *options, const Input *input, const cJSON *spec) {
    SCOPED(strings_free) Strings files = dataset_files(input->source);
    for (size_t i = 0; i < files.count; i++)
        protect_input(files.items[i]);
    Shape shape = input->shape;
    shape.nnz *= json_flag(options->axes, "symmetrize") ? 2 : 1;
    cJSON *own = spec ? cJSON_Duplicate(spec, true) : cJSON_CreateObject();
    json_set_text(own, SOURCE_KEY, input->source);
    json_set_number(own, PEAK_KEY, load_peak_bytes(shape));
    PlannedJob *job = plan_job(plan, input->name, own, (double)(shape.nnz + shape.rows + JOB_OVERHEAD_ENTRIES));
    plan_memory(job, load_peak_bytes(shape), csr_bytes(shape) + 8 * (double)(shape.rows + shape.cols));
    return job;
}

bool plan_datasets(Plan *plan, const Options *options, const char *fallback, const cJSON *spec,
                   void (*declare)(PlannedJob *job, const Options *options, void *state), void *state, Error *err) {
    SCOPED(inputs_free) Inputs inputs = {0};
    if (!expand_operands(options, fallback, &inputs, err))
        return false;
    for (size_t i = 0; i < inputs.count; i++)
        declare(plan_input(plan, options, &inputs.items[i], spec), options, state);
    return true;
}

static DatasetRequest request_of(const Job *job) {
    return (DatasetRequest){.source = json_text(job->spec, SOURCE_KEY),
                            .seed = job->options->seed,
                            .symmetrize = json_flag(job->options->axes, "symmetrize"),
                            .cache_max_bytes = json_integer(job->options->axes, "cache-max"),
                            .options = read_options(job->options->axes)};
}

typedef struct {
    pthread_t thread;
    char *source;
    cJSON *axes; // which the request points into
    DatasetRequest request;
    Dataset dataset;
    bool loaded;
} Prefetch;

// A job is told of the next one before it takes its own dataset, so two may be on hand. Only the worker's main thread
// touches these.
static Prefetch *loading;
static Prefetch *finished;

static void *load_ahead(void *state) {
    Prefetch *prefetch = state;
    Error ignored; // the job tries again, with more memory free, and reports the error itself
    prefetch->loaded = dataset_load(&prefetch->request, &prefetch->dataset, &ignored);
    return NULL;
}

static void prefetch_free(Prefetch *prefetch) {
    csr_free(&prefetch->dataset.csr);
    cJSON_Delete(prefetch->axes);
    free(prefetch->source);
    free(prefetch);
}

static void discard_finished(void) {
    if (!finished)
        return;
    prefetch_free(finished);
    finished = NULL;
}

static void await_loading(void) {
    discard_finished();
    if (loading)
        pthread_join(loading->thread, NULL);
    finished = loading;
    loading = NULL;
}

void prefetch_dataset(const Job *next) {
    await_loading();
    if (!json_get(next->spec, SOURCE_KEY) ||
        PREFETCH_HEADROOM * json_number(next->spec, PEAK_KEY) > (double)host_free_bytes())
        return;
    Prefetch *prefetch = xcalloc(1, sizeof *prefetch);
    prefetch->request = request_of(next);
    prefetch->request.source = prefetch->source = xstrdup(prefetch->request.source);
    prefetch->axes = cJSON_Duplicate(next->options->axes, true);
    prefetch->request.options = read_options(prefetch->axes);
    if (pthread_create(&prefetch->thread, NULL, load_ahead, prefetch) == 0)
        loading = prefetch;
    else
        prefetch_free(prefetch);
}

static bool fulfils(const Prefetch *prefetch, const DatasetRequest *request) {
    return prefetch && equal(prefetch->source, request->source) && prefetch->request.seed == request->seed &&
           prefetch->request.symmetrize == request->symmetrize;
}

static bool take_prefetched(const DatasetRequest *request, Dataset *dataset) {
    if (!fulfils(finished, request) && fulfils(loading, request))
        await_loading();
    bool found = fulfils(finished, request) && finished->loaded;
    if (found) {
        *dataset = finished->dataset;
        finished->dataset.csr = (Csr){0};
    }
    discard_finished();
    return found;
}

bool job_dataset(Job *job, Csr *csr, Error *err) {
    DatasetRequest request = request_of(job);
    Dataset dataset;
    *csr = (Csr){0};
    if (!take_prefetched(&request, &dataset) && !dataset_load(&request, &dataset, err))
        return false;
    job_set_input_hash(job, hash_text(dataset.hash).text);
    for (size_t i = 0; dataset.remarks.renumbered && i < job->case_count; i++)
        json_set_flag(job->cases[i]->metrics, "renumbered", true);
    *csr = dataset.csr;
    return true;
}
