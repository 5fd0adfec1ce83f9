// The jobs that a run has left, in the order that workers take them.
#pragma once

#include "run/completed.h"

typedef enum { TASK_WAITING, TASK_PROMISED, TASK_RUNNING, TASK_DONE } TaskState;

typedef struct {
    const PlannedJob *job;
    TaskState state;
    double share;      // of the run's work
    size_t case_count; // that it was to record when the run began
    Names ended;       // the ids of the cases that it has ended, under any worker
    int attempts;
} Task;

typedef struct {
    Task *tasks;
    size_t count, first_open;
} Queue;

// Leaves out the jobs that are finished. Those whose inputs need only be checked come last, so that a run which is
// often stopped still gets on.
Queue queue_create(const Plan *plan, const Completed *completed);

// Marks the next waiting task as promised, so that its worker can prefetch it. NULL where there is none.
Task *queue_promise(Queue *queue);

// Marks a task as running: `promised` (may be NULL) if it is still free, else a waiting one, else another's promise.
Task *queue_take(Queue *queue, Task *promised);

void task_finish(Task *task);

double queue_fraction_done(const Queue *queue);
void queue_free(Queue *queue);
