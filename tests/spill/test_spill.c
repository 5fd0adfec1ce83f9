#include "base/process.h"
#include "regdem/ptx/mangling.h"
#include "tests/unit.h"
#include "workloads/spill/kernels.h"
#include "workloads/spill/kernels/md5.h"
#include "workloads/spill/kernels/neighbours.h"
#include "workloads/spill/launch/file.h"

#include <math.h>

static uint16_t half_bits(ElementType type, double number) {
    uint16_t bits;
    element_store(type, &bits, 0, number);
    return bits;
}

static void halves_round_to_nearest_even(UNUSED_STATE) {
    assert_int_equal(half_bits(TYPE_F16, 1), 0x3C00);
    assert_int_equal(half_bits(TYPE_F16, -65504), 0xFBFF);
    assert_int_equal(half_bits(TYPE_F16, 0x1p-24), 1);
    assert_int_equal(half_bits(TYPE_F16, 1 + 0x1p-11), 0x3C00);
    assert_int_equal(half_bits(TYPE_F16, 1 + 0x3p-11), 0x3C02);
    assert_int_equal(half_bits(TYPE_F16, 2 - 0x1p-12), 0x4000);
    assert_int_equal(half_bits(TYPE_BF16, 3.140625), 0x4049);
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        for (ElementType type = TYPE_F16; type <= TYPE_BF16; type++) {
            double number = (double)element_load(type, &(uint16_t){(uint16_t)bits}, 0);
            assert_true(isnan(number) || half_bits(type, number) == bits);
        }
    }
}

static void random_integers_reach_both_ends(UNUSED_STATE) {
    int8_t numbers[300];
    int seen[5] = {0};
    element_fill_random(TYPE_I8, numbers, COUNT_OF(numbers), -2, 2, 7);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        assert_in_range(numbers[i] + 2, 0, 4);
        assert_true(element_load(TYPE_I8, numbers, i) == numbers[i]);
        seen[numbers[i] + 2]++;
    }
    assert_true(seen[0] > 30 && seen[4] > 30);
}

static void md5_matches_rfc_1321(UNUSED_STATE) {
    uint32_t sines[MD5_STEPS], digest[4];
    md5_sines(sines);
    md5_short(sines, "message digest", 14, digest);
    assert_memory_equal(digest, "\xf9\x6b\x69\x7d\x7c\xb7\x93\x8d\x52\x5a\x2f\x31\xaa\xf1\x61\xd0", 16);
}

static void neighbour_lists_match_brute_force(UNUSED_STATE) {
    enum { COUNT = 400, CAPACITY = 64 };
    static double places[COUNT][4];
    element_fill_random(TYPE_F64, places, (size_t)COUNT * 4, 0, 5, 3);
    Neighbours near = neighbours_find(places[0], COUNT, 5, 1.1, CAPACITY, LISTS_BY_SLOT);
    for (int a = 0; a < COUNT; a++) {
        int listed[COUNT] = {0};
        for (int slot = 0; slot < near.degrees[a]; slot++)
            listed[near.lists[slot * COUNT + a]]++;
        for (int b = 0; b < COUNT; b++) {
            double apart =
                hypot(hypot(places[a][0] - places[b][0], places[a][1] - places[b][1]), places[a][2] - places[b][2]);
            assert_int_equal(listed[b], a != b && apart <= 1.1);
        }
    }
    free(near.degrees);
    free(near.lists);
}

static void steps_are_the_highest_caps_that_admit_a_block(UNUSED_STATE) {
    Target target;
    Error err;
    int steps[MAX_REGISTERS];
    assert_succeeds(target_named("sm_90", &target, &err), err);
    assert_int_equal(occupancy_steps(&target, 256, 70, 0, steps), 4);
    assert_memory_equal(steps, ((int[]){64, 48, 40, 32}), 4 * sizeof(int));
    assert_int_equal(occupancy_steps(&target, 256, 32, 0, steps), 0);
    assert_int_equal(occupancy_steps(&target, 256, 70, 48 << 10, steps), 1); // shared memory holds four blocks
    assert_int_equal(occupancy_steps(&target, 1024, 64, 0, steps), 1);
}

static void references_refuse_unwritten_and_wrong_output(UNUSED_STATE) {
    for (const SpillKernel *const *kernel = spill_kernels; *kernel; kernel++) {
        SCOPED(invocation_free) Invocation invocation = spill_kernel_invocation(*kernel);
        SCOPED_JSON cJSON *metrics = cJSON_CreateObject();
        Error err;
        (*kernel)->generate(&invocation, true, 1);
        Buffer *output = &invocation.buffers[invocation.buffer_count - 1];
        output->result = xcalloc(output->bytes, 1);
        assert_false(spill_kernel_check(*kernel, &invocation, 1, metrics, &err));
        assert_int_equal(err.kind, ERROR_WRONG);
        assert_contains(err.message, "item ");
        memset((char *)output->result + output->bytes - 8, POISON_BYTE, 8);
        assert_false(spill_kernel_check(*kernel, &invocation, 1, metrics, &err));
        assert_contains(err.message, "did not write");
    }
}

static void structs_are_laid_out_as_c_does(UNUSED_STATE) {
    typedef struct {
        int8_t tag;
        struct {
            uint16_t small;
            double wide;
            uint8_t last;
        } inner;
        float three[3];
        void *pointer;
        _Alignas(16) uint64_t big;
    } Expected;
    static const char text[] =
        "{\"schema\": 1, \"source\": \"" SOURCE_ROOT "/examples/spill/pool.cu\", \"entry\": \"k\", \"grid\": 1,"
        " \"block\": [4, 2], \"arguments\": [{\"fields\": [{\"type\": \"i8\", \"value\": -3}, {\"fields\": ["
        " {\"type\": \"u16\", \"value\": \"0xBEEF\"}, {\"type\": \"f64\", \"value\": 0.1}, {\"type\": \"u8\","
        " \"value\": true}]}, {\"type\": \"f32\", \"values\": [1, 2, \"-inf\"]}, {\"buffer\": \"i32\", \"count\": 2,"
        " \"value\": 9}, {\"align\": 16, \"fields\": [{\"type\": \"u64\", \"value\": \"18446744073709551615\"}]}]}]}";
    SCOPED(scratch_close) Scratch file = {0};
    SCOPED(invocation_free) Invocation invocation = {0};
    Error err;
    assert_succeeds(scratch_open(&file, text, strlen(text), &err), err);
    assert_succeeds(launch_read(file.path, READ_DATA, 1, &invocation, &err), err);
    static const Expected expected = {-3, {0xBEEF, 0.1, 1}, {1, 2, -INFINITY}, NULL, UINT64_MAX};
    assert_int_equal(invocation.arguments[0].bytes.length, sizeof expected);
    assert_memory_equal(invocation.arguments[0].bytes.data, &expected, sizeof expected);
    assert_int_equal(invocation.arguments[0].pointers[0].offset, offsetof(Expected, pointer));
    assert_memory_equal(invocation.buffers[0].initial, ((int[]){9, 9}), 2 * sizeof(int));
}

static void mangled_names_give_the_instance_and_its_types(UNUSED_STATE) {
    static const char *const names[][3] = {
        {"plain", "plain", ""},
        {"_ZN3dsp6smoothIfLi24EEEvPKT_PS1_i", "dsp::smooth<float, 24>", "float const*; float*; int"},
        {"_ZN36_GLOBAL__N__4bab6e0a_4_c_cu__Z1fPKfi1kILi3EEEvPfi", "k<3>", "float*; int"},
        {"_Z1kIiENSt9enable_ifILb1EvE4typeESt4pairIT_fE", "k<int>", "std::pair<int, float>"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        SCOPED(strings_free) Strings types = parameter_types(names[i][0]);
        SCOPED_FREE char *instance = instance_name(names[i][0]), *list = strings_join(&types, "; ");
        assert_string_equal(instance, names[i][1]);
        assert_string_equal(list, names[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_round_to_nearest_even),
        cmocka_unit_test(random_integers_reach_both_ends),
        cmocka_unit_test(md5_matches_rfc_1321),
        cmocka_unit_test(neighbour_lists_match_brute_force),
        cmocka_unit_test(steps_are_the_highest_caps_that_admit_a_block),
        cmocka_unit_test(references_refuse_unwritten_and_wrong_output),
        cmocka_unit_test(mangled_names_give_the_instance_and_its_types),
        cmocka_unit_test(structs_are_laid_out_as_c_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
