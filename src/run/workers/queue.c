#include "run/workers/queue.h"

#include <math.h>

static const double CHECK_COST = 0.05; // of running the job: a guess at the cost of reading its input alone

typedef struct {
    const Suite *suite;
    double weight, jobs;
} SuiteTotal;

static SuiteTotal suite_total(const Plan *plan, const Suite *suite) {
    SuiteTotal total = {suite};
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->jobs[i]->choice.suite == suite) {
            total.weight += plan->jobs[i]->weight;
            total.jobs++;
        }
    }
    return total;
}

// Each suite has its own scale of weights, so the suites of a run count alike. Half goes by weight and half by count,
// since the smallest input still pays for compiling and sampling.
static double share_of(const PlannedJob *job, const SuiteTotal *total) {
    return job->weight / total->weight + 1 / total->jobs;
}

Queue queue_create(const Plan *plan, const Completed *completed) {
    SCOPED_FREE JobProgress *progresses = xcalloc(plan->count, sizeof *progresses);
    for (size_t i = 0; i < plan->count; i++)
        progresses[i] = completed_progress(completed, plan->jobs[i]);
    Queue queue = {.tasks = xcalloc(plan->count, sizeof(Task))};
    SuiteTotal total = {0};
    for (JobProgress progress = JOB_UNFINISHED; progress < JOB_FINISHED; progress++) {
        for (size_t i = 0; i < plan->count; i++) {
            const PlannedJob *job = plan->jobs[i];
            if (progresses[i] != progress)
                continue;
            if (job->choice.suite != total.suite)
                total = suite_total(plan, job->choice.suite);
            double share = share_of(job, &total) * (progress == JOB_UNFINISHED ? 1 : CHECK_COST);
            queue.tasks[queue.count++] = (Task){.job = job, .share = share, .case_count = job->wanted_count};
        }
    }
    return queue;
}

static Task *first_in(Queue *queue, TaskState state) {
    while (queue->first_open < queue->count && queue->tasks[queue->first_open].state >= TASK_RUNNING)
        queue->first_open++;
    for (size_t i = queue->first_open; i < queue->count; i++)
        if (queue->tasks[i].state == state)
            return &queue->tasks[i];
    return NULL;
}

Task *queue_promise(Queue *queue) {
    Task *task = first_in(queue, TASK_WAITING);
    if (task)
        task->state = TASK_PROMISED;
    return task;
}

Task *queue_take(Queue *queue, Task *promised) {
    Task *task = promised && promised->state == TASK_PROMISED ? promised : first_in(queue, TASK_WAITING);
    if (!task)
        task = first_in(queue, TASK_PROMISED);
    if (task)
        task->state = TASK_RUNNING;
    return task;
}

void task_finish(Task *task) {
    task->state = TASK_DONE;
    names_free(&task->ended);
}

double queue_fraction_done(const Queue *queue) {
    double done = 0, total = 0;
    for (size_t i = 0; i < queue->count; i++) {
        const Task *task = &queue->tasks[i];
        double ended = (double)task->ended.list.count / (double)MAX(task->case_count, 1);
        done += task->share * (task->state == TASK_DONE ? 1 : fmin(ended, 0.9));
        total += task->share;
    }
    return total > 0 ? done / total : 1;
}

void queue_free(Queue *queue) {
    for (size_t i = 0; i < queue->count; i++)
        names_free(&queue->tasks[i].ended);
    free(queue->tasks);
    *queue = (Queue){0};
}
