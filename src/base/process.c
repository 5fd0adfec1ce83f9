#include "base/process.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

bool scratch_open(Scratch *scratch, const void *bytes, size_t count, Error *err) {
    scratch->descriptor = memfd_create("gpuchar", MFD_CLOEXEC);
    snprintf(scratch->path, sizeof scratch->path, "/proc/%d/fd/%d", getpid(), scratch->descriptor);
    return (scratch->descriptor >= 0 && write_all(scratch->descriptor, bytes, count)) ||
           FAIL(err, "cannot make a scratch file: %s", strerror(errno));
}

void scratch_close(Scratch *scratch) {
    if (scratch->path[0] && scratch->descriptor >= 0)
        close(scratch->descriptor);
    *scratch = (Scratch){0};
}

bool process_run(const Strings *arguments, Text *output, Error *err) {
    SCOPED(scratch_close) Scratch log = {0};
    if (!scratch_open(&log, "", 0, err))
        return false;
    SCOPED_FREE char **argv = xcalloc(arguments->count + 1, sizeof *argv);
    memcpy(argv, arguments->items, arguments->count * sizeof *argv);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log.descriptor, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log.descriptor, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child;
    int cause = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (cause != 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return FAIL(err, "cannot run %s: %s", argv[0], strerror(cause ? cause : errno));

    if (!file_read(log.path, output, err))
        return false;
    if (WIFSIGNALED(status))
        return FAIL(err, "%s was killed: %s", argv[0], strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) == 0 || FAIL(err, "%s", output->length ? output->data : argv[0]);
}

bool process_run_attached(const Strings *arguments, int *exit_code, Error *err) {
    SCOPED_FREE char **argv = xcalloc(arguments->count + 1, sizeof *argv);
    memcpy(argv, arguments->items, arguments->count * sizeof *argv);
    void (*interrupt)(int) = signal(SIGINT, SIG_IGN);
    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us);
    sigaddset(&ignored_by_us, SIGXFSZ);
    if (interrupt != SIG_IGN)
        sigaddset(&ignored_by_us, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    fflush(stdout);
    pid_t child;
    int status = 0, cause = posix_spawnp(&child, argv[0], NULL, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    if (!cause && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        cause = errno;
    signal(SIGINT, interrupt);
    *exit_code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return !cause || FAIL(err, "cannot run %s: %s", argv[0], strerror(cause));
}
