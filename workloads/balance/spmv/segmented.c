// The host side of segmented.cuh.
#include "workloads/balance/spmv/segmented.h"

// One block for each SM keeps the most of x in L1. Smaller ones spread a huge row, whose cost is hard to foresee.
static bool choose(const Task *task, const GpuFacts *gpu, Choice *choice, Error *err) {
    choice->files[0] = "workloads/balance/spmv/segmented.cu";
    int threads =
        task->precision == PRECISION_F64 ? 896 : 1024; // on an SM: as many as leave each the registers it needs
    choice_default(choice, "BLOCK",
                   2 * task->max_row * gpu->sm_count < task->nnz ? threads
                   : threads % 256                               ? 128
                                                                 : 256);
    choice_set(choice, "ITEMS", CHUNK_ENTRIES / 32);
    choice_set(choice, "RESIDENT", MAX(threads / choice_get(choice, "BLOCK"), 1));
    return require_narrow_offsets(task, err);
}

// One wave of blocks, or less where that would leave warps with no chunk and few empty rows.
static bool plan_launch(Device *device, Segmented *own, Error *err) {
    int block = choice_get(device->choice, "BLOCK"), warps = block / 32, resident;
    int shared_bytes = warps * WARP_BUFFER_BYTES;
    if (!device_resident_blocks(device, "run", block, shared_bytes, &resident, err))
        return false;
    int64_t chunks = ceil_div(device->task.nnz, CHUNK_ENTRIES), wave = (int64_t)resident * device->gpu.sm_count;
    int64_t blocks = MIN(wave, ceil_div(MAX(chunks, device->task.empty_rows / CHUNK_ENTRIES), warps));
    own->launch = (KernelLaunch){"run", MAX(blocks, 1), block, shared_bytes};
    own->segments.chunks = (int)chunks;
    own->segments.warps = (int)own->launch.blocks * warps;
    return true;
}

bool segmented_plan(Device *device, Segmented *own, Error *err) {
    const Task *task = &device->task;
    Segments *matrix = &own->segments;
    *matrix = (Segments){task->offsets, (int)task->rows, (int)task->nnz,
                         .ranked_rows = (int)(task->rows - task->empty_rows), .error = device->error_word};
    if (!require_narrow_offsets(task, err) || !plan_launch(device, own, err))
        return false;
    size_t mark_bytes = (size_t)matrix->chunks * CHUNK_ENTRIES / 8, blocks = (size_t)own->launch.blocks;
    size_t row_bytes = (size_t)(task->rows + 1) * sizeof(int);
    DevicePointer ranks = 0, costs;
    void *arguments[] = {matrix, &ranks, &costs, &device->task.columns};
    return device_alloc(device, mark_bytes, &matrix->ends, err) &&
           device_alloc(device, ((size_t)matrix->warps + 1) * sizeof(WarpStart), &matrix->starts, err) &&
           device_alloc_temporary(device, ((size_t)matrix->chunks + 1) * sizeof(int), &costs, err) &&
           device_alloc(device, (blocks + 1) * sizeof(int), &matrix->first_blocks, err) &&
           device_alloc(device, blocks * sizeof(uint64_t), &matrix->carries, err) &&
           (!task->empty_rows || (device_alloc(device, row_bytes, &matrix->row_list, err) &&
                                  device_alloc_temporary(device, row_bytes, &ranks, err))) &&
           device_fill(device, matrix->ends, 0, mark_bytes, err) &&
           device_fill(device, matrix->carries, 0xFF, blocks * sizeof(uint64_t), err) &&
           launch_threads(device, "mark_rows", task->rows, arguments, err) &&
           (!ranks || prefix_sums(device, ranks, task->rows, NULL, err)) &&
           launch_threads(device, "weigh_chunks", 32L * matrix->chunks, arguments, err) &&
           prefix_sums(device, costs, matrix->chunks, NULL, err) &&
           launch_threads(device, "find_starts", MAX(ranks ? task->rows : 0, matrix->warps + 1), arguments, err) &&
           launch_threads(device, "find_first_blocks", own->launch.blocks + 1, arguments, err);
}

static bool plan(Device *device, Error *err) {
    Segmented *own = device->state;
    if (!segmented_plan(device, own, err))
        return false;
    int64_t entry_bytes = (int64_t)(sizeof(int) + precision_bytes(device->task.precision));
    own->segments.kept = kept_parts(device, entry_bytes * device->task.nnz + device->held_bytes);
    return true;
}

static bool run(Device *device, const WorkArgument *work, Error *err) {
    Segmented *own = device->state;
    return device_launch(device, &own->launch, (void *[]){&own->segments, (void *)work}, err);
}

const Variant segmented_variant = {
    "segmented_variant", "workloads/balance/spmv/segmented.c", sizeof(Segmented), choose, plan, .run = run};
