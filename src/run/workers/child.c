#include "run/workers/child.h"

#include "base/host.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_GRACE_S = 120 };

static int spawn(pid_t *pid, int descriptor) {
    SCOPED_FREE char *channel = xformat("%d", descriptor), *parent = xformat("%d", getpid());
    char *argv[] = {"gpuchar", WORKER_ARGUMENT, channel, parent, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO); // a kernel's printf is not a result
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGTTOU); // its group is in the background, and still writes notices to the terminal
    // A scheduler signals every process of a job. Were the worker to die first, its case would be recorded as failed.
    sigaddset(&mask, SIGTERM);
    sigaddset(&mask, SIGINT);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int cause = posix_spawn(pid, "/proc/self/exe", &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

bool child_start(Child *child, Error *err) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return FAIL(err, "cannot start a worker: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    pid_t pid;
    int cause = spawn(&pid, ends[1]);
    close(ends[1]);
    if (cause != 0) {
        close(ends[0]);
        return FAIL(err, "cannot start a worker: %s", strerror(cause));
    }
    *child = (Child){.pid = pid, .channel = {.descriptor = ends[0]}};
    return true;
}

// Leaves it a zombie, so that its number cannot pass to another process before we have signalled its group.
static bool has_ended(pid_t pid, int flags) {
    siginfo_t info = {0};
    return TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT | flags)) != 0 || info.si_pid != 0;
}

void child_kill(const Child *child) {
    kill(-child->pid, SIGKILL);
    kill(child->pid, SIGKILL); // a tool may have moved it to another group
    has_ended(child->pid, 0);
}

bool child_finish(Child *child, Error *err) {
    channel_close(&child->channel);
    double deadline = host_seconds() + EXIT_GRACE_S;
    while (!has_ended(child->pid, WNOHANG) && host_seconds() < deadline)
        usleep(2000);
    child_kill(child);
    int status = 0;
    waitpid(child->pid, &status, 0);
    child->pid = 0;
    if (WIFSIGNALED(status))
        return FAIL(err, "the worker process died: %s%s", strsignal(WTERMSIG(status)),
                    WTERMSIG(status) == SIGKILL ? ", as when the host runs out of memory" : "");
    if (WEXITSTATUS(status) == WORKER_OUT_OF_MEMORY)
        return FAIL(err, "the host ran out of memory; free some, raise the job's limit, or take a smaller input");
    return WEXITSTATUS(status) == 0 || FAIL(err, "the worker process exited with status %d", WEXITSTATUS(status));
}

bool fatal_error(const cJSON *message, Error *err) {
    return FAIL_AS(err, (ErrorKind)json_integer(message, "kind"), "%s", json_text(message, "message"));
}

bool child_ask(cJSON *request, cJSON **facts, Error *err) {
    Child child;
    if (!child_start(&child, err)) {
        cJSON_Delete(request);
        return false;
    }
    channel_send(&child.channel, request);
    SCOPED_JSON cJSON *answer = channel_receive(&child.channel);
    bool clean = child_finish(&child, err);
    if (message_is(answer, "fatal"))
        return fatal_error(answer, err);
    if (!clean) {
        err->kind = ERROR_UNAVAILABLE;
        return FAIL_IN(err, "while looking for GPUs");
    }
    *facts = cJSON_DetachItemFromObject(answer, "facts");
    return *facts || FAIL(err, "the worker process gave no answer");
}
