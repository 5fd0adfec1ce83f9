sources += files(
    'completed.c', 'job.c', 'options.c', 'outcome.c', 'output.c', 'plan.c', 'resume.c', 'sources.c',
    'workers/channel.c', 'workers/child.c', 'workers/progress.c', 'workers/queue.c', 'workers/slot.c',
    'workers/supervisor.c', 'workers/worker.c',
)
