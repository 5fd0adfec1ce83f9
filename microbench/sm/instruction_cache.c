// How much code does each instruction cache hold, and what does a miss cost?
//
// One warp loops over the end of a long row of equal blocks, from an entry that it is given. Either it runs straight
// through them, which prefetching helps, or it jumps from the start of each block to the next, which waits for every
// fetch. Levels are the plateaus of the jumps' cost. A jump fetches one line in four of the span, so a capacity is a
// span, and is the cache's size only where the straight code slows down at the same point.
#include "compile/sass.h"
#include "gpu/arena.h"
#include "measure/statistics.h"
#include "microbench/forms/modules.h"
#include "microbench/forms/probe.h"
#include "microbench/memory/curve.h"
#include "microbench/part.h"

enum {
    LEVELS = 4,
    BLOCKS = 512,
    BLOCK_INSTRUCTIONS = 32,
    BLOCK_BYTES = 16 * BLOCK_INSTRUCTIONS,
    LINE_BYTES = 128,
    CHAINS = 8,
    GUARDS = 5, // ptxas would send a jump straight past another that has the same guard
    SHORT_LAPS = 4,
    SAMPLES = 7,
};

static const char *const names[LEVELS] = {"level-0", "level-1", "level-2", "level-3"};

// The kernel's arguments are (result, entry, laps, guards). Entry 0 is the last block. A lap ends with a branch
// straight to its entry, since code at the kernel's start would crowd one set of each cache before it is full.
static void write_kernel(Text *ptx) {
    text_printf(
        ptx,
        ".visible .entry blocks(.param .u64 result, .param .u32 entry, .param .u32 laps, .param .u32 guards) {\n"
        "  .reg .b64 %%result, %%start, %%end; .reg .b32 %%entry, %%laps, %%guards, %%bit;\n"
        "  .reg .f32 x<%d>; .reg .pred p<%d>, %%more;\n"
        "  ld.param.u64 %%result, [result]; ld.param.u32 %%entry, [entry]; ld.param.u32 %%laps, [laps];\n"
        "  ld.param.u32 %%guards, [guards];\n",
        CHAINS, GUARDS);
    for (int i = 0; i < CHAINS; i++)
        text_printf(ptx, "  ld.volatile.global.f32 x%d, [%%result+8];\n", i);
    for (int i = 0; i < GUARDS; i++)
        text_printf(ptx, "  and.b32 %%bit, %%guards, %d; setp.ne.u32 p%d, %%bit, 0;\n", 1 << i, i);
    text_append(ptx, "$entries: .branchtargets ");
    for (int block = BLOCKS - 1; block >= 0; block--)
        text_printf(ptx, "$block%d%s", block, block ? ", " : ";\n");
    text_append(ptx, "  mov.u64 %start, %clock64;\n  brx.idx.uni %entry, $entries;\n");
    for (int block = 0; block < BLOCKS; block++) {
        text_printf(ptx, "$block%d: @p%d bra.uni $block%d;\n", block, block % GUARDS, block + 1);
        for (int i = 1; i < BLOCK_INSTRUCTIONS; i++)
            text_printf(ptx, "  mul.rn.f32 x%d, x%d, 0f3F800001;\n", i % CHAINS, i % CHAINS);
    }
    text_printf(ptx,
                "$block%d: sub.u32 %%laps, %%laps, 1; setp.ne.u32 %%more, %%laps, 0;\n"
                "  @%%more brx.idx.uni %%entry, $entries;\n"
                "  mov.u64 %%end, %%clock64; sub.u64 %%end, %%end, %%start; st.global.u64 [%%result], %%end;\n",
                BLOCKS);
    for (int i = 0; i < CHAINS; i++)
        text_printf(ptx, "  st.volatile.global.f32 [%%result+8], x%d;\n", i);
    text_append(ptx, "  ret;\n}\n");
}

// The blocks must follow each other, each a jump to the next and then nothing but multiplications. ptxas may predicate
// the last one, whose time is subtracted.
static bool check_code(const SassKernel *kernel, Error *err) {
    int run = 0, longest = 0;
    for (size_t i = 0; kernel && i + BLOCK_INSTRUCTIONS < kernel->count;) {
        const SassInstruction *in = &kernel->instructions[i];
        bool is_block = in->flow == FLOW_BRANCH && in->conditional && in->target == (ptrdiff_t)i + BLOCK_INSTRUCTIONS;
        for (int k = 1; is_block && k < BLOCK_INSTRUCTIONS; k++)
            is_block = sass_is(in + k, "FMUL");
        run = is_block ? run + 1 : 0;
        longest = MAX(longest, run);
        i += is_block ? BLOCK_INSTRUCTIONS : 1;
    }
    return longest >= BLOCKS - 1 ||
           FAIL_AS(err, ERROR_SKIPPED, "ptxas kept only %d of the %d blocks whole and in a row", longest, BLOCKS);
}

typedef struct {
    Gpu *gpu;
    Launch launch;
    CUdeviceptr result;
    bool jumps;
    double one_block_cycles; // of a lap, with the lap's own branches
    cJSON *curve;
    Plateaus plateaus;
} Loop;

// Each launch starts cold, which the difference between a short and a long one cancels.
static bool time_lap(const Loop *loop, int blocks, double *cycles, Error *err) {
    unsigned entry = (unsigned)blocks - 1, guards = loop->jumps ? ~0U : 0;
    uint64_t elapsed[2];
    for (int i = 0; i < 2; i++) {
        unsigned laps = i ? SHORT_LAPS * (1 + 2 * LONG_TO_SHORT) : SHORT_LAPS;
        for (int launch = 0; launch < 2; launch++)
            if (!gpu_launch(loop->gpu, &loop->launch, ARGUMENTS(&(CUdeviceptr){loop->result}, &entry, &laps, &guards),
                            err))
                return false;
        if (!gpu_download(loop->gpu, &elapsed[i], loop->result, sizeof *elapsed, err))
            return false;
    }
    *cycles = ((double)elapsed[1] - (double)elapsed[0]) / (2 * LONG_TO_SHORT * SHORT_LAPS);
    return true;
}

// In cycles for each jump, or for each line of straight code.
static bool sample(const Loop *loop, int64_t bytes, double *samples, int count, double *median, Error *err) {
    int blocks = (int)(bytes / BLOCK_BYTES);
    for (int i = 0; i < count; i++) {
        if (!time_lap(loop, blocks, &samples[i], err))
            return false;
        samples[i] =
            (samples[i] - loop->one_block_cycles) / (blocks - 1) / (loop->jumps ? 1 : BLOCK_BYTES / LINE_BYTES);
    }
    *median = estimate_median(samples, (size_t)count, 0).median;
    return true;
}

static bool measure_point(void *state, Pattern pattern, double *cycles, Error *err) {
    Loop *loop = state;
    double samples[3];
    if (!sample(loop, pattern.footprint_bytes, samples, COUNT_OF(samples), cycles, err))
        return false;
    curve_add_point(loop->curve, pattern.footprint_bytes, *cycles);
    return true;
}

static bool sweep(Loop *loop, Error *err) {
    Sweep range = {4L * BLOCK_BYTES, (int64_t)BLOCKS * BLOCK_BYTES, BLOCK_BYTES, .edge_parts = 32, .miss_share = 0.15};
    if (!time_lap(loop, 1, &loop->one_block_cycles, err) ||
        !curve_find_plateaus(&(Meter){measure_point, loop}, &range, &loop->plateaus, err))
        return false;
    plateaus_drop_pauses(&loop->plateaus);
    return true;
}

static bool measure_level(const Loop *jumping, const Loop *straight, int index, Case *c, Error *err) {
    if (index >= jumping->plateaus.count)
        return FAIL_AS(err, ERROR_SKIPPED, "the curve has no further plateau within %d KiB of code",
                       BLOCKS * BLOCK_BYTES >> 10);
    const Plateau *level = &jumping->plateaus.items[index];
    int64_t bytes = round_up((level->first_bytes + level->last_bytes) / 2, BLOCK_BYTES);
    double samples[SAMPLES], cycles = 0, line_cycles = 0;
    if (!sample(straight, bytes, samples, SAMPLES, &line_cycles, err) ||
        !sample(jumping, bytes, samples, SAMPLES, &cycles, err))
        return false;
    if (plateau_near(&jumping->plateaus, cycles) != level)
        return FAIL_AS(err, ERROR_SKIPPED, "its plateau at %.1f cycles did not show again", level->cycles);
    json_set_integer(c->metrics, "footprint_bytes", bytes);
    json_set_rounded(c->metrics, "straight_cycles_per_line", line_cycles, 3);
    if (level->capacity_bytes) {
        json_set_integer(c->metrics, "capacity_bytes", level->capacity_bytes);
        json_set_rounded(c->metrics, "miss_cycles", level[1].cycles - level->cycles, 3);
    }
    for (const Plateau *other = straight->plateaus.items; other < straight->plateaus.items + straight->plateaus.count;
         other++)
        if (other->capacity_bytes && 5 * llabs(other->capacity_bytes - level->capacity_bytes) < level->capacity_bytes)
            json_set_integer(c->metrics, "straight_capacity_bytes", other->capacity_bytes);
    if (index == 0) {
        json_set(c->metrics, "curve", cJSON_Duplicate(jumping->curve, true));
        json_set(c->metrics, "straight_curve", cJSON_Duplicate(straight->curve, true));
    }
    case_measured(c, samples, SAMPLES, 0.01);
    return true;
}

static bool build(const Target *target, Binary *binary, Error *err) {
    SCOPED(sass_free) Sass sass = {0};
    ShortText version;
    if (!newest_ptx_version(target, &version, err))
        return false;
    Text ptx = {0};
    probe_write_header(&ptx, version.text, target->arch);
    write_kernel(&ptx);
    binary->ptx = text_take(&ptx);
    return assemble_ptx(&(Assembly){target->arch, 3}, binary, err) && sass_of_binary(binary, &sass, err) &&
           check_code(sass_kernel(&sass, "blocks"), err);
}

static void precompile(const Target *target) {
    SCOPED(binary_free) Binary binary = {0};
    build(target, &binary, &(Error){0});
}

static bool run(Job *job, Error *err) {
    SCOPED(binary_free) Binary binary = {0};
    SCOPED(arena_free) Arena arena = {.gpu = job->gpu};
    SCOPED_JSON cJSON *jump_curve = cJSON_CreateArray(), *straight_curve = cJSON_CreateArray();
    Loop straight = {job->gpu, {.grid = {1}, .block = {WARP_THREADS}}, .curve = straight_curve};
    CUmodule module = NULL;
    if (!build(job->target, &binary, err) ||
        (job->gpu && !(arena_module(&arena, &binary, &module, err) &&
                       module_kernel(job->gpu, module, "blocks", &straight.launch.kernel, err) &&
                       arena_zeros(&arena, 2 * sizeof(uint64_t), &straight.result, err))))
        return false;
    Loop jumping = {job->gpu, straight.launch, straight.result, .jumps = true, .curve = jump_curve};
    for (int level = 0; level < LEVELS; level++) {
        Case *c = pending_case(job, names[level]);
        Error failure;
        if (!c)
            continue;
        json_set(c->metrics, "sass",
                 json_set_integer(json_set_integer(cJSON_CreateObject(), "BRA", 1), "FMUL", BLOCK_INSTRUCTIONS - 1));
        if (!job->gpu) {
            case_static(c);
            continue;
        }
        case_enter(c);
        if (!jump_curve->child && !(sweep(&jumping, err) && sweep(&straight, err)))
            return false;
        if (!measure_level(&jumping, &straight, level, c, &failure))
            case_fail(c, &failure);
    }
    return true;
}

static bool plan_jobs(Plan *plan, const Options *options, Error *err) {
    (void)err;
    PlannedJob *job = class_selected(options, "instruction-cache")
                          ? plan_job(plan, NULL, part_spec(&instruction_cache_part), 300)
                          : NULL;
    for (size_t i = 0; job && i < LEVELS; i++)
        plan_case(job, "instruction-cache", names[i], "cycles", NULL);
    return true;
}

static void list(Listing *listing) {
    for (size_t i = 0; i < LEVELS; i++)
        listing_add(listing, "instruction-cache", names[i], NULL);
}

const Part instruction_cache_part = {"instruction-cache", list, plan_jobs, run, precompile};
