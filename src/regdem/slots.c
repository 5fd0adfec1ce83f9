// Gives each demoted register rows of shared memory. Registers whose slots are never in use together share a row.
#include "regdem/placement.h"

// The points at which each row is in use.
typedef struct {
    bool **busy;
    size_t count;
} Rows;

static void rows_free(Rows *rows) {
    for (size_t i = 0; i < rows->count; i++)
        free(rows->busy[i]);
    free(rows->busy);
}

static int take_row(Rows *rows, const Ints *points, int point_count) {
    size_t row = 0;
    for (; row < rows->count; row++) {
        size_t clear = 0;
        while (clear < points->count && !rows->busy[row][points->items[clear]])
            clear++;
        if (clear == points->count)
            break;
    }
    if (row == rows->count)
        *PUSH(rows->busy, rows->count) = xcalloc((size_t)point_count, sizeof(bool));
    FOR_EACH_INT (point, *points)
        rows->busy[row][point] = true;
    return (int)row;
}

// Rows of 8 bytes halve the instructions that move a 64-bit register, but beside rows of 4 they need a second address
// register. So 64-bit registers are split in halves unless they make most of the traffic.
static bool wants_wide_rows(const Placement *placement) {
    double traffic[2] = {0};
    for (size_t i = 0; i < placement->count; i++)
        traffic[placement->demoted[i].range->words - 1] +=
            demoted_transfers(placement->liveness, &placement->demoted[i]);
    return traffic[1] > 4 * traffic[0];
}

static int by_first_definition(const void *left, const void *right) {
    const Demoted *a = left, *b = right;
    int order = a->range->definitions.items[0] - b->range->definitions.items[0];
    return order ? order : a->reg - b->reg;
}

void placement_assign_slots(Placement *placement) {
    const Graph *graph = &placement->liveness->graph;
    SCOPED(rows_free) Rows narrow = {0}, wide = {0};
    bool whole = wants_wide_rows(placement);
    // In straight code the ranges are intervals, and first fit in this order then needs the fewest rows.
    if (placement->count)
        qsort(placement->demoted, placement->count, sizeof(Demoted), by_first_definition);
    for (size_t i = 0; i < placement->count; i++) {
        Demoted *demoted = &placement->demoted[i];
        demoted_mark_slot(graph, demoted);
        SCOPED(ints_free) Ints points = {0};
        FOR_EACH_INT (point, demoted->range->live)
            if (demoted->at[point] & (AT_SLOT | AT_STORE))
                ints_add(&points, point);
        bool is_double = demoted->range->words == 2;
        demoted->rows[0] = take_row(is_double && whole ? &wide : &narrow, &points, graph->node_count);
        demoted->rows[1] = is_double && !whole ? take_row(&narrow, &points, graph->node_count) : -1;
    }
    placement->narrow_rows = (int)narrow.count;
    placement->wide_rows = (int)wide.count;
}

int slot_area_bytes(const Placement *placement, int threads) {
    // Static slots move the base of dynamic shared memory. Triton declares less alignment than its swizzled tiles need,
    // so the base moves by whole periods of the widest swizzle.
    enum { SWIZZLE_BYTES = 1024 };
    int64_t declared = placement->liveness->kernel->module.dynamic_alignment;
    return (int)round_up(placement->counts.slot_bytes * round_up(threads, WARP_THREADS),
                         declared ? MAX(MIN(declared, 1 << 16), SWIZZLE_BYTES) : 1);
}
