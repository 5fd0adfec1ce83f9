#include "microbench/forms/chain.h"

#include "microbench/layout.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_CALL_DEPTH = 4,
    LONG_STEP_INSTRUCTIONS = 16,
    COUNTER_CYCLES = 24, // from a loop's decrement to its branch, which run beside the steps
};

// Instruction indices: the two clock reads, and the first and last instruction of the loop between them.
typedef struct {
    size_t start, end, head, tail;
    int steps;
} Region;

static bool reads_clock(const SassInstruction *in) {
    return strstr(in->text, "SR_CLOCKLO") != NULL;
}

// ptxas writes constants with whatever unit is idle, as in "HFMA2.MMA R2, -RZ, RZ, 0, 0".
static bool sets_constant(const SassInstruction *in) {
    return sass_is_any(in, "MOV UMOV IMAD HFMA2 CS2R ULDC LDCU") && registers_next(&in->reads, 0) < 0 &&
           !reads_clock(in);
}

// IMAD.MOV negates where its operand has a sign. An instruction under a false guard only passes time.
static bool is_move(const SassInstruction *in) {
    bool copies = sass_is_any(in, "MOV UMOV") || (sass_is(in, "IMAD") && strstr(in->text, ", RZ, RZ, ") &&
                                                  !strstr(in->text, ", -") && !sass_has(in, "X"));
    return copies || sets_constant(in) || sass_is(in, "NOP") || equal(in->guard, "!UPT") || equal(in->guard, "!PT");
}

// The repeat loop is the widest one inside the region.
static bool find_loop(const SassKernel *kernel, Region *region) {
    for (size_t i = region->start + 1; i < region->end; i++) {
        const SassInstruction *in = &kernel->instructions[i];
        bool loops = in->flow == FLOW_BRANCH && in->target > (ptrdiff_t)region->start && in->target <= (ptrdiff_t)i;
        if (loops && i - (size_t)in->target >= region->tail - region->head) {
            region->head = (size_t)in->target;
            region->tail = i;
        }
    }
    return region->tail > 0;
}

// The steps may read the clock themselves, each the same number of times.
static bool find_regions(const SassKernel *kernel, int steps, Region regions[2]) {
    SCOPED_FREE size_t *reads = NULL;
    size_t count = 0, all_steps = (size_t)steps * (1 + LONG_TO_SHORT);
    for (size_t i = 0; i < kernel->count; i++)
        if (reads_clock(&kernel->instructions[i]))
            *PUSH(reads, count) = i;
    if (count < 4 || (count - 4) % all_steps)
        return false;
    size_t inside_short = (count - 4) / all_steps * (size_t)steps;
    regions[0] = (Region){reads[0], reads[inside_short + 1], .steps = steps};
    regions[1] = (Region){reads[inside_short + 2], reads[count - 1], .steps = steps * LONG_TO_SHORT};
    return find_loop(kernel, &regions[0]) && find_loop(kernel, &regions[1]);
}

// What holds on reaching an instruction, over all the ways there that take no backward branch.
typedef struct {
    bool reached;
    int stall_cycles;          // the least
    int depth[SASS_REGISTERS]; // the most dependent instructions that lead to each register's value
} Path;

static void path_merge(Path *into, const Path *from) {
    if (!into->reached) {
        *into = *from;
    } else if (from->reached) {
        into->stall_cycles = MIN(into->stall_cycles, from->stall_cycles);
        for (int r = 0; r < SASS_REGISTERS; r++)
            into->depth[r] = MAX(into->depth[r], from->depth[r]);
    }
}

static void path_execute(Path *path, const SassInstruction *in) {
    int depth = 0;
    for (int r = -1; (r = registers_next(&in->reads, r + 1)) >= 0;)
        depth = MAX(depth, path->depth[r]);
    depth += !is_move(in);
    for (int r = -1; (r = registers_next(&in->writes, r + 1)) >= 0;)
        path->depth[r] = in->conditional ? MAX(depth, path->depth[r]) : depth;
    path->stall_cycles += in->stall_cycles;
}

// Follows `*path` from `begin` to `end` or, in a subroutine, to its returns.
static void walk(const SassKernel *kernel, size_t begin, size_t end, int call_depth, Path *path) {
    SCOPED_FREE Path **arriving = (Path **)xcalloc(end + 1, sizeof(Path *));
    Path returned = {0};
    for (size_t i = begin;; i++) {
        if (arriving[i])
            path_merge(path, arriving[i]);
        free(arriving[i]);
        if (i == end)
            break;
        const SassInstruction *in = &kernel->instructions[i];
        if (!path->reached)
            continue;
        path_execute(path, in);
        if (in->flow == FLOW_CALL && in->target >= 0 && call_depth < MAX_CALL_DEPTH) {
            Path called = *path;
            walk(kernel, (size_t)in->target, kernel->count, call_depth + 1, &called);
            path->reached = in->conditional;
            path_merge(path, &called);
        } else if (in->flow == FLOW_BRANCH && in->target > (ptrdiff_t)i && in->target <= (ptrdiff_t)end) {
            if (!arriving[in->target])
                arriving[in->target] = xcalloc(1, sizeof(Path));
            path_merge(arriving[in->target], path);
        } else if (in->flow == FLOW_RETURN) {
            path_merge(&returned, path);
        }
        if (in->flow != FLOW_NEXT && in->flow != FLOW_CALL && !in->conditional)
            path->reached = false;
    }
    if (call_depth)
        *path = returned;
}

// What one region holds.
typedef struct {
    int instructions, moves, constants, unguarded, branches, scoreboards, multi_pass, depth, stall_cycles;
} Totals;

// Whether `in`, met on the way back from the loop's branch, computes something in `needed` for the loop's counter.
static bool counts_the_loop(const SassInstruction *in, RegisterSet *needed) {
    bool feeds = false;
    for (size_t w = 0; w < COUNT_OF(needed->words); w++)
        feeds |= (needed->words[w] & in->writes.words[w]) != 0;
    for (size_t w = 0; feeds && w < COUNT_OF(needed->words); w++)
        needed->words[w] = (needed->words[w] & ~in->writes.words[w]) | in->reads.words[w];
    return feeds;
}

// Adds `sign` to `opcodes` for each instruction of the steps.
static Totals add_up(const SassKernel *kernel, const Region *region, int sign, cJSON *opcodes) {
    Totals totals = {0};
    // The branch that tests the counter is the loop's last instruction, or leaves the loop just before it.
    size_t test = region->tail - !kernel->instructions[region->tail].conditional;
    RegisterSet needed = kernel->instructions[test].reads;
    for (size_t i = region->end; --i > region->start;) {
        const SassInstruction *in = &kernel->instructions[i];
        if (i == region->tail || i == test || (i < test && counts_the_loop(in, &needed)))
            continue;
        totals.instructions++;
        totals.moves += is_move(in);
        totals.constants += sets_constant(in);
        totals.unguarded += is_move(in) ? !sass_is(in, "NOP") : !in->conditional;
        totals.branches += in->flow != FLOW_NEXT;
        totals.scoreboards +=
            in->write_scoreboard >= 0 || in->wait_mask || strstr(in->opcode, "DEPBAR") || strstr(in->opcode, "GMMA");
        totals.multi_pass += sass_is_any(in, "IMAD.WIDE IMAD.HI HMMA IMMA BMMA DMMA QMMA");
        json_set_integer(opcodes, in->opcode, json_integer(opcodes, in->opcode) + sign);
    }
    Path path = {.reached = true};
    walk(kernel, region->start, region->end, 0, &path);
    totals.stall_cycles = path.stall_cycles;
    for (int r = 0; r < SASS_REGISTERS; r++)
        totals.depth = MAX(totals.depth, path.depth[r]);
    return totals;
}

// Whether the expected opcodes come in their order, once for each step, whatever lies between them.
static bool follows_order(const SassKernel *kernel, const Region *region, const char *expect) {
    SCOPED(strings_free) Strings alternatives = strings_split(expect, "/");
    SCOPED_FREE char *spaced = strings_join(&alternatives, " ");
    SCOPED(strings_free) Strings order = strings_split(spaced, ",");
    SCOPED_FREE char *any = strings_join(&order, " ");
    size_t seen = 0;
    for (size_t i = region->head; i < region->tail && order.count; i++) {
        const SassInstruction *in = &kernel->instructions[i];
        if (sass_is_any(in, any) && !sass_is_any(in, order.items[seen++ % order.count]))
            return false;
    }
    return seen > 0 && seen == order.count * (size_t)region->steps;
}

static cJSON *per_step(const cJSON *added, int steps) {
    cJSON *opcodes = cJSON_CreateObject();
    for (int i = cJSON_GetArraySize(added); i-- > 0;) { // they were met from last to first
        const cJSON *opcode = cJSON_GetArrayItem(added, i);
        if (opcode->valueint > 0)
            json_set_number(opcodes, opcode->string, opcode->valuedouble / steps);
    }
    return opcodes;
}

// Whether the long chain's approach holds a reciprocal, or another special function, that its steps lack.
static bool hoists_function(const SassKernel *kernel, const Region regions[2], const cJSON *opcodes) {
    for (size_t i = regions[0].end; i < regions[1].tail; i++) {
        const SassInstruction *in = &kernel->instructions[i];
        if (sass_is(in, "MUFU") && !(json_number(opcodes, in->opcode) >= 1))
            return true;
    }
    return false;
}

void chain_refuse(Chain *chain, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (chain->verified)
        vsnprintf(chain->reason, sizeof chain->reason, format, arguments);
    va_end(arguments);
    chain->verified = false;
}

static void judge(Chain *chain, const Totals *growth, int steps, const ChainSpec *spec, bool in_order) {
    // In a long step, or around a call, register allocation leaves a move in some steps and not in others. Constants
    // are set where a register is free, and are never part of the chain.
    int work = growth->instructions - growth->moves;
    bool is_long = spec->expect || growth->branches || work >= LONG_STEP_INSTRUCTIONS * steps;
    int regular = is_long ? work : growth->instructions - growth->constants;
    if (work <= 0)
        snprintf(chain->reason, sizeof chain->reason, "ptxas folded the chain away");
    else if (regular % steps)
        snprintf(chain->reason, sizeof chain->reason, "ptxas left %.3g instructions per step, not a whole number",
                 (double)regular / steps);
    else if (spec->expect && !in_order)
        snprintf(chain->reason, sizeof chain->reason, "the SASS does not have %.100s once in each step", spec->expect);
    else if (!spec->expect && growth->depth < steps)
        snprintf(chain->reason, sizeof chain->reason, "the steps do not each depend on the one before");
    else if (spec->guarded && (growth->unguarded > 0 || growth->branches > 0))
        snprintf(chain->reason, sizeof chain->reason, "ptxas turned the guards into selects, moves or branches");
    else if (chain->fixed_latency && MAX(chain->stall_cycles, 2 * chain->instructions) * spec->steps < COUNTER_CYCLES)
        snprintf(chain->reason, sizeof chain->reason, "%d steps end before the loop's own counter; use more",
                 spec->steps);
    else
        chain->verified = true;
}

Chain chain_check(const SassKernel *kernel, const ChainSpec *spec) {
    Chain chain = {.by_order = spec->expect != NULL};
    Region regions[2];
    if (!find_regions(kernel, spec->steps, regions)) {
        snprintf(chain.reason, sizeof chain.reason,
                 "ptxas folded the chain away, or moved it from between the clock reads");
        return chain;
    }
    SCOPED_JSON cJSON *added = cJSON_CreateObject();
    Totals longer = add_up(kernel, &regions[1], 1, added), shorter = add_up(kernel, &regions[0], -1, added);
    Totals growth = {longer.instructions - shorter.instructions, longer.moves - shorter.moves,
                     longer.constants - shorter.constants,       longer.unguarded - shorter.unguarded,
                     longer.branches - shorter.branches,         longer.scoreboards - shorter.scoreboards,
                     longer.multi_pass - shorter.multi_pass,     longer.depth - shorter.depth,
                     longer.stall_cycles - shorter.stall_cycles};
    int steps = regions[1].steps - regions[0].steps;
    chain.opcodes = per_step(added, steps);
    chain.depth = (double)growth.depth / steps;
    chain.stall_cycles = (double)growth.stall_cycles / steps;
    chain.instructions = (double)(growth.instructions - growth.moves) / steps;
    chain.fixed_latency = !spec->expect && growth.branches == 0 && growth.scoreboards * 2 < steps;
    // Stall counts cover dependences. The hardware adds waits for a pipe that a neighbour or a long operation holds.
    chain.stall_exact = chain.fixed_latency && growth.multi_pass == 0 && growth.instructions == growth.depth;
    bool in_order = spec->expect && follows_order(kernel, &regions[0], spec->expect) &&
                    follows_order(kernel, &regions[1], spec->expect);
    judge(&chain, &growth, steps, spec, in_order);
    if (hoists_function(kernel, regions, chain.opcodes))
        chain_refuse(&chain,
                     "ptxas computes a reciprocal or other function once, outside the steps; let the chain run through "
                     "its operand, as in div.u32 x,a,x;");
    return chain;
}

cJSON *timed_loops(const SassKernel *kernel) {
    cJSON *loops = cJSON_CreateArray();
    Region region = {0};
    for (size_t i = 0; i < kernel->count; i++) {
        if (!reads_clock(&kernel->instructions[i]))
            continue;
        if (!region.start) {
            region.start = i;
            continue;
        }
        region.end = i;
        cJSON *opcodes = cJSON_CreateObject();
        if (find_loop(kernel, &region))
            add_up(kernel, &(Region){region.head - 1, region.tail + 1, region.head, region.tail}, 1, opcodes);
        cJSON_AddItemToArray(loops, opcodes);
        region = (Region){0};
    }
    return loops;
}

void chain_free(Chain *chain) {
    json_release(&chain->opcodes);
    *chain = (Chain){0};
}

void chain_describe(const Chain *chain, cJSON *metrics) {
    json_set(metrics, "sass", chain->opcodes ? cJSON_Duplicate(chain->opcodes, true) : cJSON_CreateObject());
    json_set_flag(metrics, "chain_verified", chain->verified);
    if (!chain->verified)
        return;
    json_set_text(metrics, "verified_by", chain->by_order ? "opcode-order" : "dependence");
    if (opcodes_alternate(chain->opcodes))
        json_set_flag(metrics, "mixture", true);
    json_set_flag(metrics, "fixed_latency", chain->fixed_latency);
    json_set_number(metrics, "stall_cycles", chain->stall_cycles);
    json_set_text(metrics, "stall_bound", chain->stall_exact ? "exact" : "lower");
}

void chain_describe_listing(const SassKernel *kernel, const ChainSpec *spec, cJSON *metrics) {
    SCOPED(text_free) Text text = {0};
    Region regions[2];
    size_t rest = 0;
    if (find_regions(kernel, spec->steps, regions)) {
        for (int i = 0; i < 2; i++) {
            text_printf(&text, "%d steps:\n", regions[i].steps);
            rest = sass_list(&text, kernel, regions[i].start, regions[i].end + 1);
        }
    }
    if (rest < kernel->count) {
        text_append(&text, rest ? "Subroutines:\n" : "The whole kernel:\n");
        sass_list(&text, kernel, rest, kernel->count);
    }
    json_set_text(metrics, "listing", text_string(&text));
}
