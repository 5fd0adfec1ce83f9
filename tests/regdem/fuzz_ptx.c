// The libFuzzer target for the PTX reader and the pass. Any text is refused with a reason, or gives text that reads
// again and prints the same.
#include "regdem/placement.h"
#include "regdem/ptx/signature.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

// NULL where it is refused.
static char *demote_text(const char *ptx, const char *name, int limit, const DemoteRequest *request) {
    SCOPED(kernel_free) PtxKernel kernel = {0};
    SCOPED(liveness_free) Liveness liveness = {0};
    Error err = {0};
    if (!kernel_read(ptx, name, &kernel, &err) || !liveness_find(&kernel, &liveness, &err)) {
        if (!starts_with(err.message, "PTX line "))
            abort();
        return NULL;
    }
    SCOPED(placement_free)
    Placement placement = placement_create(&liveness, limit % 3 ? PROFILE_WRITTEN : PROFILE_BLOCKS, limit, request);
    return placement_print(&placement, &(SlotArea){64});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    SCOPED(text_free) Text text = {0};
    text_append_bytes(&text, bytes, count);
    SCOPED(signatures_free) Signatures signatures = {0};
    if (!signatures_read(text_string(&text), &signatures, &(Error){0}) || !signatures.kernel_count)
        return 0;
    const char *name = signatures.kernels[0].name;
    DemoteRequest request = {.strategy = (Strategy)(count % STRATEGY_COUNT),
                             .keep_redundant_loads = count % 5 == 0,
                             .keep_redundant_stores = count % 7 == 0};
    SCOPED_FREE char *first = demote_text(text.data, name, (int)(count % 8), &request);
    if (!first)
        return 0;
    SCOPED_FREE char *second = demote_text(first, name, 1 << 20, &request);
    SCOPED_FREE char *third = second ? demote_text(second, name, 1 << 20, &request) : NULL;
    if (!third || !equal(second, third))
        abort();
    return 0;
}
