// Adaptive mesh refinement. A parent is a cell of the coarse mesh. A cell that a flame front crosses splits into 16, 64
// or 256, and so on down. The result is each coarse cell's heat: temperature times area, summed over its leaves.
#include "workloads/nested/apps/flame.h"

#define SUMS
constexpr unsigned ITEMS = 1;

__constant__ Front constants[AMR_FRONTS];

struct Element {
    unsigned x, y, size_bits;
};

// A loop holds its cell's corner, and in the top bits of y the size of its parts.
constexpr unsigned SIZE_SHIFT = 28;

INLINE Loop apply(const App &app, const Loop &loop, Element cell, Total &total) {
    CellState state = cell_state(constants, cell.x, cell.y, cell.size_bits);
    if (state.split_bits)
        return {1u << 2 * state.split_bits, loop.item, cell.x,
                cell.y | (cell.size_bits - state.split_bits) << SIZE_SHIFT};
    total += (Total)state.temperature << 2 * cell.size_bits;
    return {};
}

INLINE Element load(const App &, const Loop &loop, unsigned part) {
    unsigned size_bits = loop.extra >> SIZE_SHIFT, split_bits = (__ffs(loop.count) - 1) / 2;
    return {loop.first + ((part & ((1u << split_bits) - 1)) << size_bits),
            loop.extra % (1u << SIZE_SHIFT) + (part >> split_bits << size_bits), size_bits};
}

INLINE void finish(const App &app, const Loop &loop, Total total) {
    add_to_result(app, loop, total);
}

INLINE Loop parent(const App &app, unsigned cell) {
    Total heat = 0;
    Element coarse = {cell % app.amr.side << AMR_CELL_BITS, cell / app.amr.side << AMR_CELL_BITS, AMR_CELL_BITS};
    Loop loop = apply(app, {0, cell}, coarse, heat);
    if (!loop.count)
        ((Total *)app.result)[cell] = heat;
    return loop;
}
