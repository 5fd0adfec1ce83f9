// A libFuzzer target, whose input is a file called $FUZZED_NAME. Besides not crashing, a parser must give a valid
// matrix or a message, and the same one wherever the chunks are cut.
#include "tests/data/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
    const char *name = getenv("FUZZED_NAME");
    Span text = {(const char *)bytes, (const char *)bytes + count};
    SCOPED(csr_free) Csr whole = {0};
    SCOPED(csr_free) Csr cut = {0};
    Preview whole_preview, cut_preview;
    Error whole_err = {0}, cut_err = {0};
    bool whole_ok = read_span(text, name, count + 1, &whole_preview, &whole, &whole_err);
    bool cut_ok = read_span(text, name, 1 + count % 29, &cut_preview, &cut, &cut_err);
    if (whole_ok ? !csr_valid(&whole) : !*whole_err.message)
        abort();
    if (whole_preview.format != cut_preview.format || whole_ok != cut_ok ||
        (whole_ok ? !csr_equal(&whole, &cut) : !equal(whole_err.message, cut_err.message)))
        abort();
    return 0;
}
