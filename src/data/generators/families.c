#include "data/generators/families.h"

#include "base/host.h"

enum { MOST_BLOCKS = 1024 };

typedef struct {
    Drawing drawing;
    void (*draw)(Drawing *drawing, int64_t item);
    int64_t grain;
} Items;

void draw_entry(Drawing *drawing, int64_t row, int64_t column) {
    if (row < 0 || column < 0 || (double)row >= drawing->recipe->rows || (double)column >= drawing->recipe->cols)
        return;
    size_t count = (size_t)drawing->block->count++;
    *PUSH(drawing->block->positions, count) = (Position){(int32_t)row, (int32_t)column};
}

static void draw_items(int64_t begin, int64_t end, void *state) {
    const Items *items = state;
    Block block = {0};
    Drawing drawing = items->drawing;
    drawing.block = &block;
    for (int64_t item = begin; item < end; item++) {
        drawing.random = random_stream(drawing.recipe->seed, (uint64_t)item);
        items->draw(&drawing, item);
    }
    items->drawing.block[begin / items->grain] = block;
}

Csr draw_matrix(const Recipe *recipe, int64_t items, void (*draw)(Drawing *drawing, int64_t item), const void *state) {
    int64_t grain = items / MOST_BLOCKS + 1;
    Blocks blocks = {.count = (size_t)ceil_div(items, grain)};
    blocks.items = xcalloc(blocks.count, sizeof *blocks.items);
    parallel_ranges(items, grain, draw_items, &(Items){{recipe, state, .block = blocks.items}, draw, grain});
    return assemble(&blocks, (Assembly){(int64_t)recipe->rows, (int64_t)recipe->cols, true,
                                        recipe->symmetric != 0 ? MIRROR_SAME : MIRROR_NONE});
}
