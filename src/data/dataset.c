#include "data/dataset.h"

#include "data/cache.h"
#include "data/generators/generate.h"
#include "data/read.h"

#include <inttypes.h>
#include <stdio.h>

static bool load_generated(const DatasetRequest *request, Dataset *dataset, Error *err) {
    *dataset = (Dataset){.format = GENERATED_FORMAT};
    return generate_preview(request->source, request->seed, &(Shape){0}, &dataset->hash, err) &&
           generate(request->source, request->seed, &dataset->csr, err);
}

static bool load_file(const DatasetRequest *request, Dataset *dataset, Error *err) {
    *dataset = (Dataset){0};
    SCOPED(strings_free) Strings files = dataset_files(request->source);
    FileStamp stamp = files_stamp(&files);
    SCOPED(cache_slot_free) CacheSlot slot = cache_slot(request, stamp);
    if (cache_load(&slot, dataset))
        return true;
    Preview preview;
    bool read = read_file(request->source, &request->options, &dataset->csr, &preview, err);
    if (!files_unchanged(&files, stamp, err) || !read) {
        csr_free(&dataset->csr);
        return false;
    }
    snprintf(dataset->format, sizeof dataset->format, "%s", preview.format);
    dataset->remarks = preview.remarks;
    dataset->hash = csr_hash(&dataset->csr);
    cache_store(&slot, dataset);
    return true;
}

static bool symmetrize(const char *source, Dataset *dataset, Error *err) {
    SCOPED(csr_free) Csr directed = dataset->csr;
    dataset->csr = (Csr){0};
    if (directed.rows != directed.cols)
        return FAIL_AS(err, ERROR_SKIPPED,
                       "%s: --symmetrize needs a square matrix, and this is %" PRId64 " by %" PRId64, source,
                       directed.rows, directed.cols);
    if (!capacity_check(3 * csr_bytes((Shape){directed.rows, directed.cols, directed.nnz}), err))
        return FAIL_IN(err, "%s", source);
    dataset->csr = csr_symmetrize(&directed);
    if (dataset->csr.nnz != directed.nnz)
        hash_string(&dataset->hash, "symmetrized");
    return true;
}

bool dataset_load(const DatasetRequest *request, Dataset *dataset, Error *err) {
    if (!(starts_with(request->source, GENERATOR_PREFIX) ? load_generated : load_file)(request, dataset, err))
        return false;
    // The same matrix may come in two formats under one name, and the hash is what tells their records apart.
    hash_string(&dataset->hash, dataset->format);
    if (*dataset->remarks.guesses)
        notice("%s: %s", request->source, dataset->remarks.guesses);
    if (dataset->csr.non_finite > 0)
        notice("%s: NaN or infinite values (%" PRId64 ") are taken as 1 or -1, so that results can be checked",
               request->source, dataset->csr.non_finite);
    return !request->symmetrize || symmetrize(request->source, dataset, err);
}
