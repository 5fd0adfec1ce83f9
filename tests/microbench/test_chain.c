// The checker, on what ptxas really makes of chains that it folds and of chains that it keeps.
#include "compile/build.h"
#include "microbench/forms/catalog.h"
#include "microbench/forms/chain.h"
#include "microbench/forms/probe.h"
#include "tests/unit.h"

typedef struct {
    const char *snippet;
    ChainKind kind;
    const char *reason; // NULL where it must be verified
    const char *opcode; // one of which each step has one
    double exact_cycles;
} Example;

static const Example examples[] = {
    {"fma.rn.f32 x,x,a,b;", CHAIN_PLAIN, NULL, "FFMA", 4},
    {"fma.rn.f64 x,x,a,b;", CHAIN_PLAIN, NULL, "DFMA", 8},
    {"popc.b32 x,x;", CHAIN_PLAIN, NULL, "POPC"},
    {"steps=4 div.rn.f32 x,a,x;", CHAIN_PLAIN, NULL, "FCHK"},
    {"steps=2 div.u64 x,a,x;", CHAIN_PLAIN, NULL, "CALL.REL.NOINC"}, // the dependence runs through a subroutine
    {"div.full.f32 x,x,a;", CHAIN_PLAIN, "once, outside the steps"}, // the divisor never changes
    {"steps=4 div.u32 x,x,a;", CHAIN_PLAIN, "once, outside the steps"},
    {"div.approx.ftz.f32 x,x,a;", CHAIN_PLAIN, "once, outside the steps"},
    {"steps=2 fma.rn.f32 x,x,a,b;", CHAIN_PLAIN, "before the loop's own counter"},
    {"add.s32 x,x,a;", CHAIN_PLAIN, "0.5 instructions per step"},
    {"add.s64 x,x,a;", CHAIN_PLAIN, "do not each depend"}, // two steps in two instructions, side by side
    {"xor.b32 x,x,a;", CHAIN_PLAIN, "folded the chain away"},
    {"xor.b32 x, x, a;", CHAIN_GUARDED, NULL, "LOP3.LUT", 4},
    {"rcp.approx.ftz.f32 x,x;", CHAIN_PLAIN, "folded the chain away"},
    {"neg.f32 x,x;", CHAIN_GUARDED, "selects"},
    {"steps=2 x=f32*6 mul.f32 x%step,x%step,a;", CHAIN_PLAIN, "do not each depend"},
    {"expect=BAR bar.sync 0;", CHAIN_PLAIN, NULL, "BAR.SYNC.DEFER_BLOCKING"},
    {"expect=MEMBAR,BAR bar.sync 0; membar.cta;", CHAIN_PLAIN, "MEMBAR,BAR once in each step"},
    {"expect=BAR bar.sync 0; bar.sync 1;", CHAIN_PLAIN, "BAR once in each step"},
};

static void assert_verdict(const Example *example, const Chain *chain) {
    if (chain->verified == (example->reason != NULL))
        fail_msg("%s: %s", example->snippet, chain->verified ? "verified" : chain->reason);
    if (example->reason) {
        assert_contains(chain->reason, example->reason);
        return;
    }
    assert_true(json_number(chain->opcodes, example->opcode) == 1);
    assert_true(chain->stall_exact == (example->exact_cycles > 0));
    assert_true(!chain->stall_exact || chain->stall_cycles == example->exact_cycles);
}

static void tells_folded_chains_from_whole_ones(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = {0};
    SCOPED(binary_free) Binary binary = {0};
    SCOPED(text_free) Text listing = {0};
    SCOPED(sass_free) Sass sass = {0};
    Text ptx = {0};
    Error err;
    probe_write_header(&ptx, "7.8", "sm_90");
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        SCOPED_FREE char *kernel = xformat("probe%zu", i);
        assert_succeeds(catalog_add_snippet(&catalog, examples[i].snippet, &err), err);
        probe_write(&ptx, kernel, &catalog.forms[i], examples[i].kind);
    }
    binary.ptx = text_take(&ptx);
    assert_succeeds(assemble_ptx(&(Assembly){"sm_90", 3}, &binary, &err) && disassemble(&binary, &listing, &err) &&
                        sass_parse(listing.data, &sass, &err),
                    err);
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        SCOPED_FREE char *kernel = xformat("probe%zu", i);
        ChainSpec spec = {catalog.forms[i].steps, catalog.forms[i].expect, examples[i].kind == CHAIN_GUARDED};
        SCOPED(chain_free) Chain chain = chain_check(sass_kernel(&sass, kernel), &spec);
        assert_verdict(&examples[i], &chain);
    }
}

static void refuses_a_kernel_without_clock_reads(UNUSED_STATE) {
    SCOPED(chain_free) Chain chain = chain_check(&(SassKernel){0}, &(ChainSpec){.steps = 4});
    assert_false(chain.verified);
    assert_contains(chain.reason, "clock reads");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_folded_chains_from_whole_ones),
        cmocka_unit_test(refuses_a_kernel_without_clock_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
