#include "regdem/ptx/liveness.h"

enum { LOOP_WEIGHT_LOG2 = 3, EARLY_LOAD_WORDS = 8, MAX_LIVE_POINTS = 50000000 };

static bool passes_parameter(const Statement *statement, const char *opcode) {
    return instruction_is(statement, opcode) && instruction_has(statement, ".param .param::func");
}

// PTX wants a call's st.param instructions directly before it, and its ld.param instructions directly after.
static bool continues_call(const PtxKernel *kernel, const Step *step, bool called, const Statement *next) {
    if (called)
        return passes_parameter(next, "ld");
    return passes_parameter(&kernel->statements[step->last], "st") &&
           (passes_parameter(next, "st") || instruction_is(next, "call"));
}

// Such as used_bytes_mask. nounroll belongs to its block instead, and has to stay at the top.
static bool is_pragma_for_next(const Statement *statement) {
    return token_is(statement->first, ".pragma") && !token_is(statement->first + 1, "\"nounroll\"");
}

// Also gives each label the step that follows it.
static void find_steps(Liveness *liveness, size_t *step_after) {
    const PtxKernel *kernel = liveness->kernel;
    bool boundary = true, called = false;
    size_t pragma = SIZE_MAX;
    for (size_t i = 0; i < kernel->statement_count; i++) {
        const Statement *statement = &kernel->statements[i];
        step_after[i] = liveness->step_count;
        if (statement->kind == STATEMENT_LABEL)
            pragma = SIZE_MAX;
        else if (is_pragma_for_next(statement))
            pragma = MIN(pragma, i);
        if (statement->kind == STATEMENT_LABEL || (statement->scope == 0 && token_is(statement->first, ".reg")))
            boundary = true;
        if (statement->kind != STATEMENT_INSTRUCTION)
            continue;
        if (boundary || !continues_call(kernel, &liveness->steps[liveness->step_count - 1], called, statement)) {
            *PUSH(liveness->steps, liveness->step_count) = (Step){MIN(pragma, i), i, boundary};
            called = false;
        }
        Step *step = &liveness->steps[liveness->step_count - 1];
        step->last = i;
        step->branches = boundary = instruction_is(statement, "bra brx ret exit trap");
        called |= instruction_is(statement, "call");
        pragma = SIZE_MAX;
    }
}

static void connect_steps(Liveness *liveness, const size_t *step_after) {
    int count = (int)liveness->step_count;
    liveness->graph = graph_create(2 * count);
    for (int i = 0; i < count; i++) {
        const Statement *last = &liveness->kernel->statements[liveness->steps[i].last];
        graph_connect(&liveness->graph, 2 * i, 2 * i + 1);
        if (last->falls_through && i + 1 < count)
            graph_connect(&liveness->graph, 2 * i + 1, 2 * i + 2);
        for (size_t j = 0; j < last->target_count; j++)
            if (step_after[last->targets[j]] < liveness->step_count)
                graph_connect(&liveness->graph, 2 * i + 1, 2 * (int)step_after[last->targets[j]]);
    }
    graph_find_loops(&liveness->graph);
}

static void add_once(Ints *points, int point) {
    if (!points->count || points->items[points->count - 1] != point)
        ints_add(points, point);
}

// A load for dead code would keep all that leads up to it alive, and a product with one more use may not be fused.
static void find_accesses(Liveness *liveness) {
    SCOPED_FREE bool *dead = find_dead_code(liveness->kernel);
    for (int i = 0; i < (int)liveness->step_count; i++) {
        for (size_t j = liveness->steps[i].first; j <= liveness->steps[i].last; j++) {
            const Statement *statement = &liveness->kernel->statements[j];
            for (size_t k = 0; k < statement->access_count; k++) {
                Access access = statement->accesses[k];
                if (access.read && !dead[j])
                    add_once(&liveness->ranges[access.reg].uses, 2 * i);
                if (access.written)
                    add_once(&liveness->ranges[access.reg].definitions, 2 * i + 1);
            }
        }
    }
}

// A point is live if a use follows it and a definition leads to it. Without the second half, a register that is set on
// only some paths would seem live from the kernel's start. `marks` is all zero before and after.
static size_t find_range(const Graph *graph, Range *range, unsigned char *marks) {
    enum { DEFINED = 1, WANTED = 2, LIVE = 4 };
    SCOPED(ints_free) Ints wanted = {0};
    FOR_EACH_INT (point, range->definitions) {
        marks[point] = DEFINED | WANTED | LIVE;
        ints_add(&range->live, point);
    }
    FOR_EACH_INT (point, range->uses) {
        marks[point] = WANTED;
        ints_add(&wanted, point);
    }
    FOR_EACH_INT (point, wanted) {
        FOR_EACH_INT (before, graph->nodes[point].predecessors) {
            if (!marks[before]) {
                marks[before] = WANTED;
                ints_add(&wanted, before);
            }
        }
    }
    FOR_EACH_INT (point, range->live) {
        FOR_EACH_INT (after, graph->nodes[point].successors) {
            if (marks[after] == WANTED) {
                marks[after] |= LIVE;
                ints_add(&range->live, after);
            }
        }
    }
    FOR_EACH_INT (point, wanted)
        marks[point] = 0;
    FOR_EACH_INT (point, range->definitions)
        marks[point] = 0;
    return wanted.count;
}

// ptxas computes x + 4 again, or folds it into an address, while it has x. `marks` is all zero before and after.
static bool is_offset_from_live_value(const Liveness *liveness, const Range *range, unsigned char *marks) {
    if (range->definitions.count != 1)
        return false;
    const Statement *definition = &liveness->kernel->statements[liveness->steps[range->definitions.items[0] / 2].last];
    if (!instruction_is(definition, "add") || !instruction_has(definition, ".s32 .u32 .s64 .u64") ||
        definition->access_count != 2 || definition->accesses[0].read)
        return false;
    const Range *base = &liveness->ranges[definition->accesses[1].reg];
    FOR_EACH_INT (point, base->live)
        marks[point] = 1;
    FOR_EACH_INT (point, base->definitions)
        marks[point] = 0;
    bool covered = true;
    FOR_EACH_INT (point, range->live)
        covered &= marks[point];
    FOR_EACH_INT (point, base->live)
        marks[point] = 0;
    return covered;
}

static void profile_as_written(Liveness *liveness, unsigned char *marks) {
    const PtxKernel *kernel = liveness->kernel;
    Profile *profile = &liveness->profiles[PROFILE_WRITTEN];
    for (size_t i = 0; i < liveness->step_count; i++)
        for (size_t j = liveness->steps[i].first; j <= liveness->steps[i].last; j++)
            profile->pressure[2 * i] += scratch_words(&kernel->statements[j]);
    for (Range *range = liveness->ranges; range < liveness->ranges + kernel->register_count; range++) {
        if (is_offset_from_live_value(liveness, range, marks)) {
            range->words = 0;
            range->demotable = false;
        }
        FOR_EACH_INT (point, range->live) {
            profile->pressure[point] += range->words;
            profile->peak = MAX(profile->peak, profile->pressure[point]);
        }
    }
}

static int words_fetched(const Liveness *liveness, const Statement *statement) {
    int words = 0;
    if (instruction_is(statement, "ld") && instruction_has(statement, ".global"))
        for (size_t i = 0; i < statement->access_count; i++)
            words += statement->accesses[i].written ? liveness->ranges[statement->accesses[i].reg].words : 0;
    return words;
}

// ptxas issues a block's global loads early, to have several in flight, and so needs more than the text shows.
static void profile_by_blocks(Liveness *liveness) {
    const int *written = liveness->profiles[PROFILE_WRITTEN].pressure;
    Profile *profile = &liveness->profiles[PROFILE_BLOCKS];
    int most = 0, fetched = 0;
    for (size_t i = liveness->step_count; i--;) {
        most = MAX(most, MAX(written[2 * i], written[2 * i + 1]));
        fetched += words_fetched(liveness, &liveness->kernel->statements[liveness->steps[i].last]);
        if (liveness->steps[i].starts_block) {
            profile->pressure[2 * i] = most + MIN(fetched / 2, EARLY_LOAD_WORDS);
            profile->peak = MAX(profile->peak, profile->pressure[2 * i]);
            most = fetched = 0;
        }
    }
}

bool liveness_find(const PtxKernel *kernel, Liveness *liveness, Error *err) {
    liveness->kernel = kernel;
    liveness->ranges = xcalloc(kernel->register_count + 1, sizeof(Range));
    SCOPED_FREE size_t *step_after = xcalloc(kernel->statement_count + 1, sizeof *step_after);
    find_steps(liveness, step_after);
    connect_steps(liveness, step_after);
    find_accesses(liveness);
    liveness_classify(liveness);

    size_t points = (size_t)liveness->graph.node_count, work = 0;
    SCOPED_FREE unsigned char *marks = xcalloc(points + 1, 1);
    for (Range *range = liveness->ranges; range < liveness->ranges + kernel->register_count; range++)
        if (range->words && (work += find_range(&liveness->graph, range, marks)) > MAX_LIVE_POINTS)
            return REFUSE(err, kernel->entry->name, "too many registers are live for too long to analyse");
    for (int kind = 0; kind < PROFILE_COUNT; kind++)
        liveness->profiles[kind].pressure = xcalloc(points + 1, sizeof(int));
    profile_as_written(liveness, marks);
    profile_by_blocks(liveness);
    return true;
}

void liveness_free(Liveness *liveness) {
    for (size_t i = 0; liveness->ranges && i < liveness->kernel->register_count; i++) {
        ints_free(&liveness->ranges[i].uses);
        ints_free(&liveness->ranges[i].definitions);
        ints_free(&liveness->ranges[i].live);
    }
    free(liveness->ranges);
    free(liveness->steps);
    for (int kind = 0; kind < PROFILE_COUNT; kind++)
        free(liveness->profiles[kind].pressure);
    graph_free(&liveness->graph);
    *liveness = (Liveness){0};
}

double point_weight(const Liveness *liveness, int point) {
    return 1 << (LOOP_WEIGHT_LOG2 * graph_depth(&liveness->graph, point));
}
