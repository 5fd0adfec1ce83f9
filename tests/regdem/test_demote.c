// The pass against the real ptxas: targets met or explained, and floating-point code left as it was.
#include "base/host.h"
#include "compile/sass.h"
#include "tests/regdem/programs.h"
#include "tests/regdem/support.h"

static Target hopper;

typedef struct {
    Binary plain, demoted;
    Demotion demotion;
    bool ok;
    Error error;
} Tricky;

static Tricky built[COUNT_OF(tricky_kernels)];

static void build_one(size_t index, void *state) {
    Tricky *tricky = (Tricky *)state + index;
    tricky->ok = build_tricky(&hopper, index, (Strategy)(index % STRATEGY_COUNT), &tricky->plain, &tricky->demoted,
                              &tricky->demotion, &tricky->error);
}

static int set_up(UNUSED_STATE) {
    Error err;
    if (!target_named("sm_90", &hopper, &err))
        return -1;
    parallel_for(COUNT_OF(built), build_one, built);
    return 0;
}

static int tear_down(UNUSED_STATE) {
    for (size_t i = 0; i < COUNT_OF(built); i++) {
        binary_free(&built[i].plain);
        binary_free(&built[i].demoted);
    }
    return 0;
}

static const Tricky *tricky_named(const char *name) {
    size_t index = 0;
    while (!equal(tricky_kernels[index].name, name))
        index++;
    assert_succeeds(built[index].ok, built[index].error);
    return &built[index];
}

static void targets_are_met_with_no_local_memory(UNUSED_STATE) {
    for (size_t i = 0; i < COUNT_OF(built); i++) {
        const Tricky *tricky = tricky_named(tricky_kernels[i].name);
        const Resources *before = tricky->plain.kernels, *after = tricky->demoted.kernels;
        assert_in_range(before->registers, TRICKY_REGISTERS + 1, 255);
        assert_true(after->registers <= TRICKY_REGISTERS);
        assert_int_equal(after->local_bytes, 0);
        assert_true(tricky->demotion.demoted_registers > 0);

        const int *block = tricky_kernels[i].block;
        int threads = block[0] * block[1] * block[2];
        int own_bytes = before->shared_bytes + tricky_kernels[i].dynamic_shared_bytes;
        int all_bytes = after->shared_bytes + tricky->demotion.dynamic_shared_bytes;
        assert_true(all_bytes >= own_bytes + threads * tricky->demotion.slot_bytes);
        assert_int_equal(target_resident_blocks(&hopper, threads, TRICKY_REGISTERS, all_bytes),
                         target_resident_blocks(&hopper, threads, TRICKY_REGISTERS, own_bytes));
    }
}

static void only_slots_past_the_static_limit_change_the_launch(UNUSED_STATE) {
    assert_int_equal(tricky_named("tables")->demotion.dynamic_shared_bytes, 512);
    assert_true(tricky_named("crowded")->demotion.dynamic_shared_bytes > 259);
}

static void sm_90a_takes_such_slots_as_static_ones(UNUSED_STATE) {
    SCOPED(text_free) Text ptx = {0};
    text_append(&ptx, ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 p) {\n"
                      ".reg .b64 a; .reg .b32 v<48>; ld.param.u64 a, [p];\n");
    for (int i = 0; i < 2 * 48; i++)
        text_printf(&ptx, i < 48 ? "ld.volatile.u32 v%d, [a];\n" : "st.volatile.u32 [a], v%d;\n", i % 48);
    text_append(&ptx, "}\n");
    SCOPED(binary_free) Binary binary = {0};
    Demotion demotion;
    Error err;
    DemoteRequest request = {"k", 32, {1024}, .static_shared_only = true, .may_retarget = true};
    assert_succeeds(demote_kernel(&hopper, ptx.data, &request, &binary, &demotion, &err), err);
    assert_contains(binary.ptx, ".target sm_90a");
    assert_true(binary.kernels->shared_bytes > 48 << 10 && demotion.dynamic_shared_bytes == 0);
}

static void expect_skip(const char *ptx, DemoteRequest request, const char *reason) {
    SCOPED(binary_free) Binary binary = {0};
    Error err;
    assert_false(demote_kernel(&hopper, ptx, &request, &binary, &(Demotion){0}, &err));
    assert_contains(err.message, reason);
    assert_int_equal(err.kind, ERROR_SKIPPED);
}

static void a_target_out_of_reach_is_explained(UNUSED_STATE) {
    expect_skip(tricky_named("crowded")->plain.ptx, (DemoteRequest){"crowded", 40, {64}, .static_shared_only = true},
                "the shared memory does not fit");
    expect_skip(tricky_named("products")->plain.ptx, (DemoteRequest){"products", 16, {96}}, "does not go below 24");
}

static void a_target_that_ptxas_meets_alone_takes_no_slots(UNUSED_STATE) {
    SCOPED(binary_free) Binary binary = {0};
    Demotion demotion;
    Error err;
    assert_succeeds(demote_kernel(&hopper, tricky_named("products")->plain.ptx, &(DemoteRequest){"products", 128, {96}},
                                  &binary, &demotion, &err),
                    err);
    assert_int_equal(demotion.slot_bytes, 0);
    assert_int_equal(binary.kernels[0].shared_bytes, 0);
}

static int count_opcode(const Binary *binary, const char *opcode) {
    SCOPED(text_free) Text listing = {0};
    SCOPED(sass_free) Sass sass = {0};
    Error err;
    assert_succeeds(disassemble(binary, &listing, &err) && sass_parse(listing.data, &sass, &err), err);
    int count = 0;
    for (size_t i = 0; i < sass.kernels[0].count; i++)
        count += sass_is(&sass.kernels[0].instructions[i], opcode);
    return count;
}

static void products_stay_fused(UNUSED_STATE) {
    const Tricky *products = tricky_named("products");
    assert_int_equal(count_opcode(&products->plain, "FADD"), 0);
    assert_int_equal(count_opcode(&products->demoted, "FADD"), 0);
    assert_int_equal(count_opcode(&products->demoted, "FFMA"), count_opcode(&products->plain, "FFMA"));
}

static void random_programs_assemble(UNUSED_STATE) {
    for (uint64_t seed = 0; seed < 4; seed++) {
        SCOPED_FREE char *ptx = random_program(seed);
        DemoteRequest request = request_numbered("random", seed + 1);
        SCOPED(binary_free) Binary binary = {rewrite(ptx, &request, 12, (SlotArea){32, seed % 2}).ptx};
        Error err;
        assert_succeeds(assemble_ptx(&(Assembly){"sm_90", 1}, &binary, &err), err);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_are_met_with_no_local_memory),
        cmocka_unit_test(only_slots_past_the_static_limit_change_the_launch),
        cmocka_unit_test(sm_90a_takes_such_slots_as_static_ones),
        cmocka_unit_test(a_target_out_of_reach_is_explained),
        cmocka_unit_test(a_target_that_ptxas_meets_alone_takes_no_slots),
        cmocka_unit_test(products_stay_fused),
        cmocka_unit_test(random_programs_assemble),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
