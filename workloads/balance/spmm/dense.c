#include "workloads/balance/spmm/dense.h"

int dense_piece(const Task *task) {
    int piece = 1;
    while (piece < task->dense_columns && (size_t)piece * precision_bytes(task->precision) < 16)
        piece *= 2;
    return piece;
}

// With one column the two orders are the same.
static bool transposes(const Task *task) {
    return task->column_major && task->dense_columns > 1;
}

static bool has_ragged_y(const Task *task, int piece) {
    return !transposes(task) && task->dense_columns % piece != 0;
}

void dense_choose(const Task *task, int piece, Choice *choice) {
    choice_set(choice, "PIECE", piece);
    choice_set(choice, "RAGGED_Y", has_ragged_y(task, piece));
}

int dense_stride(const Device *device) {
    return (int)round_up(device->task.dense_columns, choice_get(device->choice, "PIECE"));
}

bool dense_plan(Device *device, DenseCopies *copies, Error *err) {
    const Task *task = &device->task;
    size_t stride = (size_t)dense_stride(device), bytes = precision_bytes(task->precision);
    bool ragged = has_ragged_y(task, choice_get(device->choice, "PIECE"));
    if (ragged && !choice_get(device->choice, "RAGGED_Y"))
        return FAIL_AS(err, ERROR_SKIPPED, "it was compiled for another number of columns");
    return require_narrow_offsets(task, err) &&
           (!(transposes(task) || ragged) ||
            device_alloc(device, (size_t)task->cols * stride * bytes, &copies->x, err)) &&
           (!transposes(task) || device_alloc(device, (size_t)task->rows * stride * MAX(bytes, 4), &copies->y, err));
}

// A block takes up to 32 columns, and as many lines as then make TRANSPOSED_CELLS.
static bool transpose(Device *device, const char *kernel, int64_t lines, DevicePointer from, DevicePointer to,
                      const WorkArgument *work, Error *err) {
    int width = device->task.dense_columns, stride = dense_stride(device), bits = 0;
    while (1 << bits < MIN(stride, 32))
        bits++;
    KernelLaunch launch = {kernel, ceil_div(lines, TRANSPOSED_CELLS >> bits), SETUP_THREADS,
                           .slices = (int)ceil_div(stride, 32)};
    return device_launch(device, &launch, (void *[]){&from, &to, &lines, &width, &stride, &bits, (void *)work}, err);
}

bool dense_before(Device *device, const DenseCopies *copies, const WorkArgument *work, Operands *operands, Error *err) {
    Task *task = &device->task;
    int width = task->dense_columns, stride = dense_stride(device);
    *operands = (Operands){work->columns, work->values, copies->x ? copies->x : work->x, work->y, width, stride, width,
                           work->alpha,   work->beta};
    if (!copies->y)
        return !copies->x || launch_threads(device, "pad_x", task->cols * stride / choice_get(device->choice, "PIECE"),
                                            (void *[]){(void *)&work->x, &task->cols, operands}, err);
    operands->y = copies->y;
    operands->width = operands->y_stride = stride;
    operands->alpha = scalar_of(task->precision, 1);
    operands->beta = scalar_of(task->precision, 0);
    return transpose(device, "transpose_x", task->cols, work->x, copies->x, work, err);
}

bool dense_after(Device *device, const DenseCopies *copies, const WorkArgument *work, Error *err) {
    return !copies->y || transpose(device, "transpose_y", device->task.rows, copies->y, work->y, work, err);
}
