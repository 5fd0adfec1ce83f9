#include "run/workers/supervisor.h"

#include "base/host.h"
#include "run/workers/progress.h"
#include "run/workers/slot.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const double TICK_S = 0.25;

typedef struct {
    Output *output;
    Queue queue;
    Slot *slots;
    size_t slot_count;
    int signals;
    Progress progress;
} Supervisor;

static void add_slot(Supervisor *supervisor, const char *device, bool host_only) {
    *PUSH(supervisor->slots, supervisor->slot_count) = (Slot){.output = supervisor->output,
                                                              .queue = &supervisor->queue,
                                                              .device = device ? xstrdup(device) : NULL,
                                                              .host_only = host_only};
}

static bool add_slot_per_gpu(Supervisor *supervisor, Error *err) {
    SCOPED_JSON cJSON *facts = NULL;
    if (!child_ask(message_create("survey"), &facts, err))
        return false;
    if (json_get(facts, "problem"))
        return FAIL_AS(err, ERROR_UNAVAILABLE, "%s", json_text(facts, "problem"));
    const cJSON *gpus = json_get(facts, "gpus"), *gpu;
    cJSON_ArrayForEach (gpu, gpus) {
        // Their times would be taken for one GPU's.
        if (!equal(json_text(gpu, "gpu"), json_text(gpus->child, "gpu")))
            return FAIL_AS(err, ERROR_USAGE,
                           "--device all needs GPUs of one model, and here are %s and %s; choose among them with "
                           "CUDA_VISIBLE_DEVICES",
                           json_text(gpus->child, "gpu"), json_text(gpu, "gpu"));
        SCOPED_FREE char *index = xformat("%zu", supervisor->slot_count);
        add_slot(supervisor, index, false);
    }
    return supervisor->slot_count > 0 || FAIL_AS(err, ERROR_UNAVAILABLE, "--device all: this machine has no GPU");
}

// Signals that ask us to stop are read between records, so that none is cut short. One that is ignored, as under
// nohup, stays so.
static int catch_signals(sigset_t *before) {
    const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t caught;
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&caught, stops[i]);
    }
    sigprocmask(SIG_BLOCK, &caught, before);
    return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int signal_caught(const Supervisor *supervisor) {
    struct signalfd_siginfo info;
    return read(supervisor->signals, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

// Waits for a message, a signal or a deadline. Gives a slot that is at work, or NULL at once if none is.
static const Slot *await(const Supervisor *supervisor) {
    SCOPED_FREE struct pollfd *watched = xcalloc(supervisor->slot_count + 1, sizeof *watched);
    const Slot *busy = NULL;
    size_t count = 0;
    double wait_s = TICK_S;
    for (size_t i = 0; i < supervisor->slot_count; i++) {
        const Slot *slot = &supervisor->slots[i];
        if (slot->child.pid) {
            watched[count++] = (struct pollfd){.fd = slot->child.channel.descriptor, .events = POLLIN};
            wait_s = fmax(0, fmin(wait_s, slot->deadline - host_seconds()));
            busy = slot;
        }
    }
    watched[count++] = (struct pollfd){.fd = supervisor->signals, .events = POLLIN};
    if (busy)
        poll(watched, count, (int)ceil(wait_s * 1000));
    return busy;
}

static void show_progress(Supervisor *supervisor, const Slot *slot) {
    const Records *records = supervisor->output->records;
    size_t done = 0;
    for (size_t i = 0; i < records_section_count(records); i++)
        done += records_section(records, i)->count;
    SCOPED_FREE char *activity = slot_activity(slot);
    progress_show(&supervisor->progress, done, MAX(done, supervisor->output->completed.planned_count),
                  queue_fraction_done(&supervisor->queue), activity);
}

static bool run_slots(Supervisor *supervisor, Ending *ending, Error *err) {
    for (size_t i = 0; i < supervisor->slot_count; i++)
        if (!slot_start(&supervisor->slots[i], err))
            return false;
    for (const Slot *busy; (busy = await(supervisor));) {
        if (progress_due(&supervisor->progress))
            show_progress(supervisor, busy);
        ending->signal = signal_caught(supervisor);
        if (ending->signal)
            return true;
        for (size_t i = 0; i < supervisor->slot_count; i++)
            if (supervisor->slots[i].child.pid && !slot_attend(&supervisor->slots[i], err))
                return false;
    }
    return true;
}

bool supervise(const Plan *plan, Output *output, bool host_only, Ending *ending, Error *err) {
    const char *device = host_only ? NULL : output->settings->device;
    Supervisor supervisor = {.output = output, .queue = queue_create(plan, &output->completed)};
    bool ok = true;
    if (device && equal(device, "all"))
        ok = add_slot_per_gpu(&supervisor, err);
    else
        add_slot(&supervisor, device, host_only);

    sigset_t mask;
    supervisor.signals = catch_signals(&mask);
    supervisor.progress = progress_start();
    if (output->settings->format == FORMAT_JSONL && isatty(STDOUT_FILENO))
        supervisor.progress.terminal = false; // records would land in the middle of its line
    ok = ok && (supervisor.signals >= 0 || FAIL(err, "cannot watch for signals: %s", strerror(errno))) &&
         run_slots(&supervisor, ending, err);

    progress_clear(&supervisor.progress);
    for (size_t i = 0; i < supervisor.slot_count; i++) {
        ending->lost_errors |= supervisor.slots[i].lost_errors;
        slot_free(&supervisor.slots[i]);
    }
    free(supervisor.slots);
    queue_free(&supervisor.queue);
    if (supervisor.signals >= 0)
        close(supervisor.signals);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return ok;
}
