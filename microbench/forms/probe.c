#include "microbench/forms/probe.h"

#include "microbench/forms/steps.h"

#include <stddef.h>

bool probe_can_chain(const Form *form, ChainKind chain) {
    const Register *x = register_of(form, 'x'), *a = register_of(form, 'a');
    if (chain == form->chain || chain == CHAIN_PLAIN)
        return true;
    if (form->interleaved || form->expect || form->steady || form->helper || strpbrk(form->step, "[@"))
        return false; // the values matter, or an address could go astray
    return chain == CHAIN_GUARDED || (x->bits && x->bits == a->bits && x->count == a->count);
}

static void write_entry(Text *ptx, const char *kernel) {
    text_printf(ptx,
                ".visible .entry %s(.param .u64 slots, .param .u64 clocks, .param .u64 global, .param .u32 rounds,"
                " .param .u32 repeats)\n",
                kernel);
}

static void write_arguments(Text *ptx) {
    text_append(ptx, "{\n  .reg .b64 %slots, %clocks, %global, %start, %end;\n"
                     "  .reg .b32 %rounds, %repeats, %left, %thread, %shared, %word;\n"
                     "  .reg .pred %more, %guard<2>;\n"
                     "  ld.param.u64 %slots, [slots]; ld.param.u64 %clocks, [clocks]; ld.param.u64 %global, [global];\n"
                     "  ld.param.u32 %rounds, [rounds]; ld.param.u32 %repeats, [repeats];\n"
                     "  mov.u32 %thread, %tid.x; mad.wide.u32 %slots, %thread, 8, %slots;\n");
    text_printf(ptx, "  shr.u32 %%word, %%thread, 5; mad.wide.u32 %%clocks, %%word, %zu, %%clocks;\n",
                sizeof(ClockReadings));
}

static void write_shared_memory(Text *ptx, bool noisy) {
    text_append(ptx, "  mov.u32 %shared, shared_buffer; mov.u32 %left, %ntid.x; shl.b32 %word, %thread, 4;\n"
                     "$clear: .pragma \"nounroll\";\n  { .reg .b32 %at, %fill<4>; add.u32 %at, %shared, %word;\n");
    for (int i = 0; i < 4; i++) {
        SCOPED_FREE char *fill = xformat("%%fill%d", i);
        if (noisy)
            write_noise_word(ptx, fill, "%word", 0x10001 * i);
        else
            text_printf(ptx, "  mov.b32 %s, 0;\n", fill);
    }
    text_printf(ptx,
                "  st.shared.v4.b32 [%%at], {%%fill0, %%fill1, %%fill2, %%fill3}; }\n"
                "  mad.lo.u32 %%word, %%left, 16, %%word; setp.lt.u32 %%more, %%word, %d; @%%more bra $clear;\n"
                "  bar.sync 0;\n",
                PROBE_SHARED_BYTES);
}

// Gives a value to each of the names that the form uses.
static void write_resources(Text *ptx, const Form *form) {
    bool has_barrier = form_uses(form, "%barrier"), has_tensor_memory = form_uses(form, "%tmem");
    if (form_mentions(form, "%shared") || form_mentions(form, "%matrix") || has_barrier || has_tensor_memory)
        write_shared_memory(ptx, form->noisy);
    // A descriptor: the address, and 128 and 256 bytes between core matrices, all in units of 16 bytes. That of tcgen05
    // also has its version.
    if (form_mentions(form, "%matrix"))
        text_printf(ptx,
                    "  .reg .b64 %%matrix; bfe.u32 %%word, %%shared, 4, 14; or.b32 %%word, %%word, 0x80000;\n"
                    "  mov.b64 %%matrix, {%%word, %d}; fence.proxy.async; bar.sync 0;\n",
                    has_tensor_memory ? 16 | 1 << 14 : 16);
    if (has_barrier)
        text_printf(ptx,
                    "  .reg .b32 %%barrier, %%phase; add.u32 %%barrier, %%shared, %d; mov.u32 %%phase, 0;\n"
                    "  setp.eq.u32 %%more, %%thread, 0; @%%more mbarrier.init.shared.b64 [%%barrier], 1;\n"
                    "  fence.proxy.async; bar.sync 0;\n",
                    PROBE_SHARED_BYTES - 8);
    if (has_tensor_memory)
        text_printf(ptx,
                    "  .reg .b32 %%tmem; add.u32 %%word, %%shared, %d; setp.lt.u32 %%more, %%thread, 32;\n"
                    "  @%%more tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%%word], 512;\n"
                    "  bar.sync 0; ld.shared.u32 %%tmem, [%%word];\n",
                    PROBE_SHARED_BYTES - 16);
    if (form->box[0])
        text_printf(ptx,
                    "  .reg .b64 %%map; add.u64 %%map, %%global, %d;\n"
                    "  fence.proxy.tensormap::generic.acquire.sys [%%map], 128;\n",
                    PROBE_GLOBAL_BYTES);
    // No block may reach into another before that one has started, and has set up its memory.
    if (form->cluster && form_mentions(form, "mapa"))
        text_append(ptx, "  barrier.cluster.arrive; barrier.cluster.wait;\n");
}

static void write_release(Text *ptx, const Form *form) {
    if (form_uses(form, "%tmem"))
        text_append(ptx, "  setp.lt.u32 %more, %thread, 32;\n"
                         "  @%more tcgen05.dealloc.cta_group::1.sync.aligned.b32 %tmem, 512;\n");
    if (form->cluster && form_mentions(form, "mapa"))
        text_append(ptx, "  barrier.cluster.arrive; barrier.cluster.wait;\n");
}

static void write_first_values(Text *ptx, const Form *form, ChainKind chain) {
    // Each guard comes from a load of its own, so that ptxas sees no relation between them.
    for (int i = 0; chain == CHAIN_GUARDED && i < 2; i++)
        text_printf(ptx,
                    "  st.volatile.global.b32 [%%slots+%d], 1; ld.volatile.global.b32 %%word, [%%slots+%d];\n"
                    "  setp.ne.u32 %%guard%d, %%word, 0;\n",
                    probe_slot_offset('t', false), probe_slot_offset('t', false), i);
    write_for_registers(ptx, form, DECLARE);
    write_for_registers(ptx, form, INITIALISE);
    write_code(ptx, form, form->setup, 0, false);
    text_append(ptx, "\n");
    write_for_registers(ptx, form, SAVE_FIRST);
}

static void write_timed_chain(Text *ptx, const Form *form, ChainKind chain, int steps, size_t clock_offset) {
    // Such steps queue behind each other, and only the whole chain is fenced and waited for.
    bool queues = form_mentions(form, "wgmma.mma_async") && !form_mentions(form, "wgmma.wait_group");
    // Registers of its own, since ptxas compiles the two loops differently when they share them.
    text_append(ptx, "  {\n");
    write_for_registers(ptx, form, DECLARE);
    write_for_registers(ptx, form, LOAD);
    // The stores wait for the loads. The barrier's number is a zero that comes back after the stores have left, so no
    // step waits for one of them to read a register.
    write_for_registers(ptx, form, SAVE_LAST);
    text_printf(ptx,
                "  ld.volatile.global.b32 %%word, [%%slots+%d]; bar.sync %%word;\n"
                "  mov.u32 %%left, %%repeats; mov.u64 %%start, %%clock64;\n"
                "$chain%d: .pragma \"nounroll\";\n%s",
                probe_slot_offset('t', true), steps, queues ? "  wgmma.fence.sync.aligned;\n" : "");
    for (int i = 0; i < steps; i++)
        write_step(ptx, form, chain, i);
    if (queues)
        text_append(ptx, "  wgmma.commit_group.sync.aligned;\n");
    text_printf(ptx, "  sub.u32 %%left, %%left, 1; setp.ne.u32 %%more, %%left, 0; @%%more bra.uni $chain%d;\n", steps);
    if (queues)
        text_append(ptx, "  wgmma.wait_group.sync.aligned 0;\n");
    // Both chains wait for their last result. Left alone, one may wait for it by accident and the other not.
    const Register *x = register_of(form, 'x');
    if (x->bits > PREDICATE_BITS && !form->expect)
        write_data_action(ptx, x->count ? "x0" : "x", x, SAVE_LAST, probe_slot_offset('x', true));
    text_append(ptx, "  mov.u64 %end, %clock64; bar.sync 0;\n");
    write_for_registers(ptx, form, SAVE_LAST);
    text_printf(ptx, "  st.volatile.global.v2.b64 [%%clocks+%zu], {%%start, %%end};\n  }\n", clock_offset);
}

void probe_write_header(Text *ptx, const char *version, const char *arch) {
    text_printf(ptx, ".version %s\n.target %s\n.address_size 64\n.extern .shared .align 1024 .b8 shared_buffer[];\n",
                version, arch);
}

void probe_write(Text *ptx, const char *kernel, const Form *form, ChainKind chain) {
    write_entry(ptx, kernel);
    if (form->cluster)
        text_printf(ptx, ".explicitcluster .reqnctapercluster %d\n", form->cluster);
    write_arguments(ptx);
    // The first block's clock is the one that counts; the others write theirs past its readings. They have slots of
    // their own too.
    if (form->cluster)
        text_printf(ptx,
                    "  mov.u32 %%word, %%ctaid.x; mad.wide.u32 %%slots, %%word, %d, %%slots;\n"
                    "  min.u32 %%word, %%word, 1; mad.wide.u32 %%clocks, %%word, %d, %%clocks;\n",
                    PROBE_SLOT_BYTES, PROBE_CLOCK_BYTES / 2);
    write_resources(ptx, form);
    write_first_values(ptx, form, chain);
    text_append(ptx, "$round: .pragma \"nounroll\";\n");
    write_timed_chain(ptx, form, chain, form->steps, offsetof(ClockReadings, short_start));
    write_timed_chain(ptx, form, chain, form->steps * LONG_TO_SHORT, offsetof(ClockReadings, long_start));
    text_printf(ptx,
                "  add.u64 %%clocks, %%clocks, %zu;\n"
                "  sub.u32 %%rounds, %%rounds, 1; setp.ne.u32 %%more, %%rounds, 0; @%%more bra.uni $round;\n",
                PROBE_WARPS * sizeof(ClockReadings));
    write_release(ptx, form);
    text_append(ptx, "  ret;\n}\n");
}

void probe_write_pairs(Text *ptx, const char *kernel, const Form *const *forms, const ChainKind *chains, size_t count) {
    write_entry(ptx, kernel);
    text_printf(ptx, ".maxntid %d .minnctapersm 1\n", MAX_BLOCK_THREADS);
    write_arguments(ptx);
    write_shared_memory(ptx, false);
    // The shuffle tells ptxas that a warp's threads all choose alike.
    text_printf(ptx,
                "  shfl.sync.idx.b32 %%word, %%thread, 0, 31, -1; setp.ge.u32 %%more, %%word, %d;\n"
                "  selp.b32 %%repeats, %%repeats, %%rounds, %%more;\n"
                "  shr.u32 %%rounds, %%repeats, %d; and.b32 %%repeats, %%repeats, %d;\n",
                MAX_BLOCK_THREADS / 2, PAIR_REPEAT_BITS, (1 << PAIR_REPEAT_BITS) - 1);
    for (size_t i = 0; i < count; i++) {
        text_printf(ptx, "  setp.ne.u32 %%more, %%rounds, %zu; @%%more bra.uni $after%zu;\n  {\n", i, i);
        write_first_values(ptx, forms[i], chains[i]);
        write_timed_chain(ptx, forms[i], chains[i], probe_pair_steps(forms[i]), offsetof(ClockReadings, short_start));
        text_printf(ptx, "  ret;\n  }\n$after%zu:\n", i);
    }
    text_append(ptx, "  ret;\n}\n");
}
