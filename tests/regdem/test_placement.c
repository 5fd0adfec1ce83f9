// What the pass chooses and where it puts loads and stores, on kernels small enough to work out on paper.
#include "tests/regdem/support.h"

// `get x` defines x and `put x` uses it. CROWD makes three more values live at once.
#define CROWD "ld.global.v4.b32 {t0, t1, t2, _}, [in]; st.global.v4.b32 [out], {t0, t1, t2, t2};"

static char *kernel_of(const char *body) {
    Text text = {0};
    text_append(&text, ".entry k()\n{\n.reg .b32 a, b, c, d, t<3>;\n.reg .b64 w;\n.reg .pred p;\n");
    SCOPED(strings_free) Strings statements = strings_split(body, ";");
    for (size_t i = 0; i < statements.count; i++) {
        const char *statement = statements.items[i];
        if (starts_with(statement, "get "))
            text_printf(&text, "ld.global.b32 %s, [in];\n", statement + 4);
        else if (starts_with(statement, "put "))
            text_printf(&text, "st.global.b32 [out], %s;\n", statement + 4);
        else
            text_printf(&text, "%s%s\n", statement, ends_with(statement, ":") ? "" : ";");
    }
    text_append(&text, "}\n");
    return text_take(&text);
}

// The result in the same shorthand, with `save x` and `load x` for what the pass has added, and no CROWD.
static char *shorthand_of(const char *ptx) {
    SCOPED(strings_free) Strings lines = strings_split(strstr(ptx, ".reg .pred p;") + strlen(".reg .pred p;"), "\n");
    SCOPED(strings_free) Strings kept = {0};
    for (size_t i = 0; i + 1 < lines.count; i++) {
        SCOPED(strings_free) Strings words = strings_split(lines.items[i], " ,;");
        const char *opcode = words.items[0];
        bool added = strstr(opcode, "volatile"), store = starts_with(opcode, "st.");
        if (!store && !starts_with(opcode, "ld."))
            strings_add(&kept, "%s", opcode[0] == '@' ? words.items[1] : opcode);
        else if (words.items[1 + store][0] != '{')
            strings_add(&kept, "%s %s", added ? (store ? "save" : "load") : (store ? "put" : "get"),
                        words.items[1 + store]);
    }
    return strings_join(&kept, "; ");
}

static Demotion expect(const char *body, int limit, DemoteRequest request, const char *expected) {
    SCOPED_FREE char *ptx = kernel_of(body);
    request.kernel = "k";
    SCOPED(rewritten_free) Rewritten rewritten = rewrite(ptx, &request, limit, (SlotArea){32});
    SCOPED_FREE char *found = shorthand_of(rewritten.ptx);
    assert_string_equal(found, expected);
    return rewritten.counts;
}

static const DemoteRequest unhoisted = {.no_hoisting = true};

static void only_what_is_live_at_the_peak_goes(UNUSED_STATE) {
    expect("get b; put b; get a;" CROWD "put a", 3, unhoisted, "get b; put b; get a; save a; load a; put a");
    expect("get a;" CROWD "put a", 4, unhoisted, "get a; put a");
}

static void strategies_differ(UNUSED_STATE) {
    // a has the fewest accesses, but one is in the loop.
    const char *body = "get a; get b; top:; put a; @p bra top;" CROWD "put b; put b; put b; put a";
    expect(body, 4, (DemoteRequest){.strategy = STRATEGY_STATIC, .no_hoisting = true},
           "get a; save a; get b; top:; put a; bra; put b; put b; put b; load a; put a");
    expect(body, 4, (DemoteRequest){.strategy = STRATEGY_CFG, .no_hoisting = true},
           "get a; get b; save b; top:; put a; bra; load b; put b; put b; put b; put a");
    // c has the most accesses, but a and b meet in an instruction.
    body = "get a; get b; get c;" CROWD "put c; put c; put c; red.add.u32 [a], b";
    expect(body, 5, (DemoteRequest){.strategy = STRATEGY_CONFLICT, .no_hoisting = true},
           "get a; get b; get c; save c; load c; put c; put c; put c; red.add.u32");
    expect(body, 5, unhoisted, "get a; save a; get b; get c; put c; put c; put c; load a; red.add.u32");
}

static void each_clean_up_can_be_switched_off(UNUSED_STATE) {
    const char *body = "get a; put a; get a;" CROWD "membar.gl; put a; put a";
    Demotion all = expect(body, 3, (DemoteRequest){0}, "get a; put a; get a; save a; load a; membar.gl; put a; put a");
    assert_int_equal(all.loads_removed, 2);
    assert_int_equal(all.stores_removed, 1);
    assert_int_equal(all.loads_hoisted, 1);
    expect(body, 3, unhoisted, "get a; put a; get a; save a; membar.gl; load a; put a; put a");
    expect(body, 3, (DemoteRequest){.keep_redundant_stores = true},
           "get a; save a; put a; get a; save a; load a; membar.gl; put a; put a");
    expect(body, 3, (DemoteRequest){.keep_redundant_loads = true},
           "get a; save a; load a; put a; get a; save a; load a; membar.gl; put a; load a; put a");
}

static void a_loop_with_room_keeps_the_value_in_a_register(UNUSED_STATE) {
    expect("get a;" CROWD "top:; add.u32 a, a, 1; @p bra top;" CROWD "put a", 3, unhoisted,
           "get a; save a; load a; top:; add.u32; bra; save a; load a; put a");
}

static void a_guarded_write_keeps_the_old_value(UNUSED_STATE) {
    expect("get a;" CROWD "@p mov.u32 a, 1;" CROWD "put a", 3, unhoisted,
           "get a; save a; load a; mov.u32; save a; load a; put a");
}

static void slots_are_shared_unless_live_together(UNUSED_STATE) {
    SCOPED_FREE char *apart = kernel_of("get a;" CROWD "put a; get b;" CROWD "put b; get w;" CROWD "put w");
    SCOPED_FREE char *together = kernel_of("get a; get b; get w;" CROWD "put a; put b; put w");
    SCOPED(rewritten_free) Rewritten shared = rewrite(apart, &(DemoteRequest){"k"}, 3, (SlotArea){32});
    SCOPED(rewritten_free) Rewritten separate = rewrite(together, &(DemoteRequest){"k"}, 3, (SlotArea){32});
    assert_int_equal(shared.counts.demoted_registers, 3);
    assert_int_equal(shared.counts.slot_bytes, 8);
    assert_int_equal(separate.counts.slot_bytes, 16);
}

static void fusable_products_stay(UNUSED_STATE) {
    expect("get b; mul.f32 a, b, b;" CROWD "sub.f32 c, a, 1.0; put c", 3, unhoisted, "get b; mul.f32; sub.f32; put c");
    expect("get b; mul.f32 a, b, b; neg.f32 d, a;" CROWD "mov.f32 b, d; add.f32 c, b, 1.0; put c", 3, unhoisted,
           "get b; mul.f32; neg.f32; mov.f32; add.f32; put c");
    expect("get b; div.full.f32 a, b, b;" CROWD "add.f32 c, a, 1.0; put c", 3, unhoisted,
           "get b; div.full.f32; add.f32; put c");
    expect("get b; mul.rn.f32 a, b, b;" CROWD "sub.f32 c, a, 1.0; put c", 3, unhoisted,
           "get b; mul.rn.f32; save a; load a; sub.f32; put c");
    expect("get b; mul.f32 a, b, b;" CROWD "put a", 3, unhoisted, "get b; mul.f32; save a; load a; put a");
}

static void by_blocks_only_what_enters_a_crowded_block_goes(UNUSED_STATE) {
    SCOPED_FREE char *ptx = kernel_of("get a; put a; next:; membar.gl; put a; get b;" CROWD "put b");
    SCOPED(rewritten_free)
    Rewritten rewritten = rewrite_by(PROFILE_BLOCKS, ptx, &(DemoteRequest){"k"}, 4, (SlotArea){32});
    SCOPED_FREE char *found = shorthand_of(rewritten.ptx);
    assert_string_equal(found, "get a; save a; put a; next:; membar.gl; load a; put a; get b; put b");
}

static void what_costs_no_register_stays(UNUSED_STATE) {
    expect("get a; add.u32 b, a, 1;" CROWD "put b; put a", 4, unhoisted, "get a; add.u32; put b; put a");
    expect("mov.u32 b, %ctaid.x; shl.b32 a, b, 2;" CROWD "put a", 3, unhoisted, "mov.u32; shl.b32; put a");
    expect("get a;" CROWD "add.u32 b, a, 1", 3, unhoisted, "get a; add.u32");
}

static void a_long_block_is_cut_but_not_between_a_product_and_its_sum(UNUSED_STATE) {
    SCOPED(text_free) Text body = {0};
    text_append(&body, "get a; get b;" CROWD);
    for (int i = 0; i < 700; i++)
        text_append(&body, "mul.f32 c, b, b; get d; add.f32 b, c, d;");
    text_append(&body, "put a; put b");
    SCOPED_FREE char *ptx = kernel_of(body.data);
    SCOPED(rewritten_free) Rewritten rewritten = rewrite(ptx, &(DemoteRequest){"k"}, 4, (SlotArea){32});
    int cuts = 0;
    for (const char *at = rewritten.ptx; (at = strstr(at + 1, "trap;")); cuts++)
        assert_true(strstr(at, "mul.f32") < strstr(at, "add.f32"));
    assert_int_equal(cuts, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_is_live_at_the_peak_goes),
        cmocka_unit_test(strategies_differ),
        cmocka_unit_test(a_long_block_is_cut_but_not_between_a_product_and_its_sum),
        cmocka_unit_test(each_clean_up_can_be_switched_off),
        cmocka_unit_test(a_loop_with_room_keeps_the_value_in_a_register),
        cmocka_unit_test(a_guarded_write_keeps_the_old_value),
        cmocka_unit_test(slots_are_shared_unless_live_together),
        cmocka_unit_test(fusable_products_stay),
        cmocka_unit_test(by_blocks_only_what_enters_a_crowded_block_goes),
        cmocka_unit_test(what_costs_no_register_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
