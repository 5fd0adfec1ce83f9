#include "record/reader.h"
#include "record/records.h"
#include "regdem/predictor/predict.h"

Latencies latencies_default(void) {
    return (Latencies){
        .shared_cycles = 23, .constant_cycles = 28, .l1_cycles = 32, .l2_cycles = 281, .dram_cycles = 657};
}

bool latencies_read(const char *path, Latencies *latencies, Error *err) {
    const struct {
        const char *variant;
        double *cycles;
    } levels[] = {
        {"shared", &latencies->shared_cycles}, {"constant", &latencies->constant_cycles}, {"l1", &latencies->l1_cycles},
        {"l2", &latencies->l2_cycles},         {"dram", &latencies->dram_cycles},
    };
    SCOPED(reader_close) Reader reader = {0};
    SCOPED_FREE char *gpu = NULL;
    if (!reader_open(&reader, path, err))
        return false;
    while (reader_next(&reader, err)) {
        const cJSON *record = reader.record;
        if (!record)
            return gpu || FAIL(err,
                               "%s has no measured memory latencies; on a GPU, `gpuchar latency --class memory -o "
                               "FILE` makes them",
                               path);
        if (!equal(json_text(record, "suite"), "latency") || !equal(json_text(record, "benchmark"), "memory") ||
            !record_ok(record) || record_static(record))
            continue;
        for (size_t i = 0; i < COUNT_OF(levels); i++) {
            if (!equal(json_text(record, "variant"), levels[i].variant))
                continue;
            *levels[i].cycles = json_number(record, "value");
            if (!(*levels[i].cycles > 0 && *levels[i].cycles < 1e6))
                return FAIL(err, "%s:%zu: the latency of %s is not a plausible number of cycles", path,
                            reader.record_line, levels[i].variant);
            gpu = gpu ? gpu : xstrdup(json_text(record, "gpu"));
            if (!equal(gpu, json_text(record, "gpu")))
                return FAIL(err, "%s has latencies of both %s and %s; give a file with one GPU's", path, gpu,
                            json_text(record, "gpu"));
        }
    }
    return false;
}
