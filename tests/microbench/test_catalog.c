#include "microbench/forms/catalog.h"
#include "microbench/forms/probe.h"
#include "tests/unit.h"

#define HEADER "gpuchar-catalog 1\n"

static const Register *register_of(const Form *form, char letter) {
    return &form->registers[letter - 'a'];
}

static void expands_groups_and_substitutes(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = {0};
    Error err;
    assert_succeeds(catalog_parse(&catalog,
                                  "# mine\n" HEADER "[wide]\n"
                                  "{add,sub}{,.ftz}.f{32,64}/tag  sm=90a threads=$3 a=f32*2:2.5  # why\n"
                                  "\n"
                                  "    $ x, x, a1; $L0:\n"
                                  "    setup: mov.f$3 y, x;\n",
                                  &err),
                    err);
    assert_int_equal(catalog.count, 8);
    const Form *form = catalog_find(&catalog, "sub.ftz.f64/tag");
    assert_string_equal(form->class_name, "wide");
    assert_string_equal(form->step, "sub.ftz.f64 x, x, a1; $L0:");
    assert_string_equal(form->setup, "mov.f64 y, x;");
    assert_true(form->lowest_sm == 90 && form->specific && form->threads == 64);
    assert_true(register_of(form, 'x')->bits == 64 && register_of(form, 'y')->bits == 64);
    assert_true(register_of(form, 'a')->bits == 32 && register_of(form, 'a')->count == 2);
    assert_string_equal(register_of(form, 'a')->value, "2.5");
    assert_int_equal(register_of(form, 'f')->bits, 0); // the f of .f64 is no register
}

static void takes_a_row_as_it_is_pasted(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = {0};
    Error err;
    assert_succeeds(catalog_parse(&catalog, HEADER "add.f32\u00A0$ x,\u00A0x, a setup: neg.f32 a, a\n", &err), err);
    assert_string_equal(catalog_find(&catalog, "add.f32")->step, "add.f32 x, x, a;");
    assert_string_equal(catalog_find(&catalog, "add.f32")->setup, "neg.f32 a, a;");
}

static void names_the_line_and_the_cause(UNUSED_STATE) {
    static const char *const rows[][2] = {
        {"", "no rows"},
        {HEADER, "no rows"},
        {"add.s32 $ x, x, a;", "line 1: expected \"gpuchar-catalog 1\""},
        {"gpuchar-catalog 2\nadd.s32 $ x, x, a;", "not \"gpuchar-catalog 2\""},
        {HEADER "\nadd.s32\n", "line 3: add.s32: there is no PTX"},
        {HEADER "add.{s32, u32} $ x, x, a;", "no blank"},
        {HEADER "add.{s{32,64}} $ x, x, a;", "no blank or group inside"},
        {HEADER "add.s32 speed=1 $ x, x, a;", "setting speed: the settings are"},
        {HEADER "add.s32 sm= $ x, x, a;", "setting sm"},
        {HEADER "add.s32 steps=1000 $ x, x, a;", "from 2 to 64"},
        {HEADER "add.s32 x=float $ x, x, a;", "\"float\" is not a register type"},
        {HEADER "add.s32 chain=up $ x, x, a;", "plain, crossed or guarded"},
        {HEADER "add.s32 $ x, x, a;\nadd.s32 $ x, a, x;", "line 3: add.s32 is there twice"},
        {HEADER "[two words]\n", "one word"},
        {HEADER "[memory]\n", "belongs to the memory benchmarks"},
        {HEADER "n{0,1,2,3,4,5,6,7,8}{0,1,2,3,4,5,6,7}{0,1,2,3,4,5,6,7}{0,1,2,3,4,5,6,7} ret;", "at most 4096"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        SCOPED(catalog_free) Catalog catalog = {0};
        Error err;
        assert_false(catalog_parse(&catalog, rows[i][0], &err));
        assert_contains(err.message, rows[i][1]);
    }
}

static void a_snippet_takes_its_types_from_the_opcode(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = {0};
    Error err;
    assert_succeeds(catalog_add_snippet(&catalog, " selp.f64  x,x,a,p // mine\r\n", &err), err);
    const Form *form = catalog_find(&catalog, "selp.f64 x,x,a,p");
    assert_string_equal(form->step, "selp.f64 x,x,a,p;");
    assert_true(register_of(form, 'a')->bits == 64 && register_of(form, 'p')->bits == PREDICATE_BITS);
    assert_false(catalog_add_snippet(&catalog, " ", &err));
}

static void the_built_in_catalog_has_400_distinct_forms(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = catalog_built_in();
    SCOPED(names_free) Names untagged = {0};
    for (size_t i = 0; i < catalog.count; i++) {
        const Form *form = &catalog.forms[i];
        SCOPED_FREE char *name = xformat("%.*s", (int)strcspn(form->name, "/"), form->name);
        names_add(&untagged, name);
        assert_contains(form->step, name);
        if (form->helper)
            assert_non_null(catalog_find(&catalog, form->helper));
    }
    assert_true(untagged.list.count >= 400);
}

static void reads_lists_of_architectures_boxes_and_divided_counts(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = {0};
    Error err;
    assert_succeeds(
        catalog_parse(&catalog,
                      HEADER "copy/{64} sm=120a,100a box=32x8 x=f32*$1/2 prefetch.tensormap [%map]; mov.b32 x0, 1;\n",
                      &err),
        err);
    const Form *form = &catalog.forms[0];
    assert_true(form->box[0] == 32 && form->box[1] == 8 && form->box[2] == 0 && register_of(form, 'x')->count == 32);
    assert_true(form_supported(form, 100, &err) && form_supported(form, 120, &err));
    assert_false(form_supported(form, 103, &err));
    assert_string_equal(err.message, "needs sm_120a or sm_100a");

    static const char *const refused[][2] = {
        {"sm=100,120a nop;", "suffix a"},         {"box=6 nop;", "multiple of 4"},
        {"box=256x256 nop;", "at most 8192"},     {"box=4x1x1x1x1x1 nop;", "at most 5"},
        {"x=f32*7/2 nop;", "not a whole number"}, {"prefetch.tensormap [%map];", "needs a setting"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(catalog_add_snippet(&catalog, refused[i][0], &err));
        assert_contains(err.message, refused[i][1]);
    }
}

static void a_name_that_a_form_declares_stays_its_own(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = {0};
    Error err;
    assert_succeeds(catalog_add_snippet(&catalog, "add.u32 x, x, %barrier; setup: .reg .b32 %barrier;", &err), err);
    assert_succeeds(catalog_add_snippet(&catalog, ".reg .b32 %tmem, %map; add.u32 x, %map, %tmem;", &err), err);
    for (size_t i = 0; i < catalog.count; i++) {
        SCOPED(text_free) Text ptx = {0};
        probe_write(&ptx, "k", &catalog.forms[i], CHAIN_PLAIN);
        assert_null(strstr(ptx.data, "shared_buffer"));
    }
}

static void chains_cross_or_guard_their_steps(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = {0};
    SCOPED(text_free) Text crossed = {0};
    SCOPED(text_free) Text guarded = {0};
    Error err;
    assert_succeeds(catalog_add_snippet(&catalog, "b=b32*2 max.s32 x, x, a; mov.b64 %pair, b;", &err), err);
    probe_write(&crossed, "k", &catalog.forms[0], CHAIN_CROSSED);
    assert_contains(crossed.data,
                    "{ max.s32 x, x, a; mov.b64 %pair, {b0, b1}; }\n  { max.s32 a, a, x; mov.b64 %pair, {b0, b1}; }");
    probe_write(&guarded, "k", &catalog.forms[0], CHAIN_GUARDED);
    assert_contains(guarded.data, "@%guard1 max.s32 x, x, a; @%guard1 mov.b64");
}

static void interleaves_three_operand_steps_alone(UNUSED_STATE) {
    SCOPED(catalog_free) Catalog catalog = catalog_built_in();
    SCOPED(catalog_free) Catalog wide = {0};
    catalog_add_interleaved(&wide, catalog_find(&catalog, "add.f32"));
    catalog_add_interleaved(&wide, catalog_find(&catalog, "atom.shared.cas.b32"));
    catalog_add_interleaved(&wide, catalog_find(&catalog, "fma.rn.f64"));
    assert_int_equal(wide.count, 1);
    assert_contains(wide.forms[0].step, "fma.rn.f64 x, x, a, b; fma.rn.f64 y, y, a, b; fma.rn.f64 z, z, a, b;");
    assert_int_equal(register_of(&wide.forms[0], 's')->bits, 64);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expands_groups_and_substitutes),
        cmocka_unit_test(takes_a_row_as_it_is_pasted),
        cmocka_unit_test(names_the_line_and_the_cause),
        cmocka_unit_test(a_snippet_takes_its_types_from_the_opcode),
        cmocka_unit_test(the_built_in_catalog_has_400_distinct_forms),
        cmocka_unit_test(reads_lists_of_architectures_boxes_and_divided_counts),
        cmocka_unit_test(a_name_that_a_form_declares_stays_its_own),
        cmocka_unit_test(chains_cross_or_guard_their_steps),
        cmocka_unit_test(interleaves_three_operand_steps_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
