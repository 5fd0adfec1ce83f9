#include "regdem/predictor/timeline.h"

#include "regdem/ptx/graph.h"

#include <math.h>

static const double LOOP_TRIPS = 16, SLOW_PATH_SHARE = 1.0 / 256;

// For scoreboard instructions other than loads, such as MUFU and S2R, and for a store to read its operands.
enum { OTHER_RESULT_CYCLES = 20, OPERAND_READ_CYCLES = 10 };

// The units that all warps of an SM share.
typedef enum { UNIT_ISSUE, UNIT_INTEGER, UNIT_DOUBLE, UNIT_SPECIAL, UNIT_MULTIPLY, UNIT_LOAD_STORE, UNIT_COUNT } SmUnit;

static Graph flow_graph(const SassKernel *kernel) {
    int count = (int)kernel->count;
    Graph graph = graph_create(count);
    for (int i = 0; i < count; i++) {
        const SassInstruction *instruction = &kernel->instructions[i];
        bool indirect = instruction->flow == FLOW_BRANCH && instruction->target < 0;
        if (i + 1 < count &&
            (instruction->flow == FLOW_NEXT || instruction->flow == FLOW_CALL || instruction->conditional || indirect))
            graph_connect(&graph, i, i + 1);
        if ((instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_CALL) && instruction->target >= 0)
            graph_connect(&graph, i, (int)instruction->target);
    }
    graph_find_loops(&graph);
    return graph;
}

// Division and square root branch around a call to a routine for rare operands.
static void discount_slow_path(const SassKernel *kernel, const Graph *graph, int call, double *weights) {
    int first = call, last = call;
    while (first > 0 && graph->nodes[first].predecessors.count == 1 &&
           kernel->instructions[first - 1].flow == FLOW_NEXT)
        first--;
    if (!first || kernel->instructions[first - 1].flow != FLOW_BRANCH || !kernel->instructions[first - 1].conditional ||
        !strstr(kernel->instructions[call].text, "__internal"))
        return;
    while (last + 1 < graph->node_count && graph->nodes[last + 1].predecessors.count == 1 &&
           kernel->instructions[last].flow != FLOW_BRANCH)
        last++;
    for (int i = first; i <= last; i++)
        weights[i] *= SLOW_PATH_SHARE;
}

// Subroutines follow the kernel, and each runs as often as its calls together.
static double *find_weights(const SassKernel *kernel) {
    SCOPED(graph_free) Graph graph = flow_graph(kernel);
    double *weights = xcalloc(kernel->count + 1, sizeof *weights);
    SCOPED_FREE double *calls = xcalloc(kernel->count + 1, sizeof *calls);
    FOR_EACH_INT (node, graph.order)
        weights[node] = pow(LOOP_TRIPS, graph_depth(&graph, node));
    for (int i = 0; i < graph.node_count; i++)
        if (kernel->instructions[i].flow == FLOW_CALL)
            discount_slow_path(kernel, &graph, i, weights);
    double scale = 1;
    for (size_t i = 0; i < kernel->count; i++) {
        const SassInstruction *instruction = &kernel->instructions[i];
        scale = calls[i] > 0 ? calls[i] : scale;
        weights[i] *= instruction->target == (ptrdiff_t)i ? 0 : scale; // the branch to itself that ends the code
        if (instruction->flow == FLOW_CALL && instruction->target >= 0)
            calls[instruction->target] += weights[i];
    }
    return weights;
}

static const char global_accesses[] = "LDG STG LD ST ATOM ATOMG RED REDG LDGSTS TEX TLD TLD4 SULD SUST";

// Where a global load hits is not in the code. L2 is the middle of the three.
static double result_cycles(const SassInstruction *instruction, const Latencies *latencies) {
    if (sass_is_any(instruction, "ATOM ATOMG"))
        return latencies->dram_cycles;
    if (sass_is_any(instruction, global_accesses))
        return latencies->l2_cycles;
    if (sass_is(instruction, "LDL"))
        return latencies->l1_cycles;
    if (sass_is_any(instruction, "LDS LDSM ATOMS SHFL"))
        return latencies->shared_cycles;
    return sass_is_any(instruction, "LDC LDCU") ? latencies->constant_cycles : OTHER_RESULT_CYCLES;
}

static double words_of(const SassInstruction *instruction) {
    return sass_has(instruction, "128") ? 4 : sass_has(instruction, "64") ? 2 : 1;
}

// Rates are from the CUDA Programming Guide's table of arithmetic throughput, in cycles of one SM for one warp.
static void use_units(const SassInstruction *instruction, const Target *target, double weight, double *busy) {
    busy[UNIT_ISSUE] += weight / 4;
    if (sass_is_any(instruction, "IADD3 LOP3 SHF LEA ISETP FSETP SEL FSEL PRMT MOV FMNMX IMNMX VIMNMX VIADD PLOP3"))
        busy[UNIT_INTEGER] += weight / 2;
    if (sass_is(instruction, "IMAD")) // a 64-bit product takes two turns
        busy[UNIT_MULTIPLY] += sass_has(instruction, "WIDE") || sass_has(instruction, "HI") ? weight : weight / 2;
    if (sass_is_any(instruction, "DADD DMUL DFMA DSETP"))
        busy[UNIT_DOUBLE] += weight * (target->sm % 10 || target->sm >= 110 ? 16 : target->sm >= 90 ? 0.5 : 1);
    if (sass_is_any(instruction, "MUFU F2F F2I I2F POPC FLO"))
        busy[UNIT_SPECIAL] += weight * 2;
    if (sass_is_any(instruction, "LDS STS LDL STL LDSM ATOMS SHFL") || sass_is_any(instruction, global_accesses))
        busy[UNIT_LOAD_STORE] += weight * words_of(instruction);
}

// ptxas may unroll a loop in one build and not in another, so cycles are compared per instruction of these kinds.
static bool is_work(const SassInstruction *instruction) {
    return sass_is_any(instruction, "FADD FMUL FFMA DADD DMUL DFMA MUFU HMMA IMMA DMMA HADD2 HMUL2") ||
           sass_is_any(instruction, global_accesses) || sass_is(instruction, "SHF.L.W");
}

Timeline timeline_of(const SassKernel *kernel, const Target *target, const Latencies *latencies) {
    SCOPED_FREE double *weights = find_weights(kernel);
    Timeline timeline = {0};
    double now = 0, busy[UNIT_COUNT] = {0};
    struct {
        double released, weight;
    } scoreboards[SASS_SCOREBOARDS] = {0};
    for (size_t i = 0; i < kernel->count; i++) {
        const SassInstruction *instruction = &kernel->instructions[i];
        for (int board = 0; board < SASS_SCOREBOARDS; board++) {
            double wait = scoreboards[board].released - now;
            if (instruction->wait_mask >> board & 1 && wait > 0) {
                // A load ahead of a loop is waited for once, however often its first use runs.
                timeline.warp_cycles += wait * MIN(weights[i], scoreboards[board].weight);
                now += wait;
            }
        }
        const int boards[] = {instruction->read_scoreboard, instruction->write_scoreboard};
        const double held[] = {OPERAND_READ_CYCLES, result_cycles(instruction, latencies)};
        for (size_t j = 0; j < COUNT_OF(boards); j++) {
            if (boards[j] >= 0 && boards[j] < SASS_SCOREBOARDS && now + held[j] > scoreboards[boards[j]].released) {
                scoreboards[boards[j]].released = now + held[j];
                scoreboards[boards[j]].weight = weights[i];
            }
        }
        now += MAX(instruction->stall_cycles, 1);
        timeline.warp_cycles += weights[i] * MAX(instruction->stall_cycles, 1);
        timeline.work += is_work(instruction) ? weights[i] : 0;
        use_units(instruction, target, weights[i], busy);
        double words = weights[i] * words_of(instruction);
        timeline.global_words += sass_is_any(instruction, global_accesses) ? words : 0;
        timeline.local_load_words += sass_is(instruction, "LDL") ? words : 0;
        timeline.local_store_words += sass_is(instruction, "STL") ? words : 0;
    }
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        timeline.busy_cycles = MAX(timeline.busy_cycles, busy[unit]);
    timeline.work = MAX(timeline.work, 1);
    return timeline;
}
