#include "cli/command.h"
#include "run/workers/child.h"
#include "run/workers/worker.h"

#include <errno.h>
#include <signal.h>

// Sets `words` to the number that the command's name takes.
static const Command *find_command(int argc, char **argv, int *words) {
    SCOPED_FREE char *both = xformat("%s %s", argv[1], argc > 2 ? argv[2] : "");
    const Command *command = command_named(both);
    *words = command ? 2 : 1;
    return command ? command : command_named(argv[1]);
}

static ExitCode refuse_command(int argc, char **argv) {
    SCOPED_FREE char *prefix = xformat("%s ", argv[1]);
    SCOPED(strings_free) Strings every = {0}, related = {0};
    for (const Command *command = commands(); command->name; command++) {
        strings_add(&every, "%s", command->name);
        if (starts_with(command->name, prefix))
            strings_add(&related, "%s", command->name);
    }
    if (related.count > 0 && argc > 2 && equal(argv[2], "--help")) {
        print_overview(stdout);
        return EXIT_OK;
    }
    SCOPED_FREE char *valid = strings_join(related.count > 0 ? &related : &every, ", ");
    bool second = related.count > 0 && argc > 2;
    notice("\"%s%s\" is not a command; the valid ones are %s", second ? prefix : "", argv[1 + second], valid);
    return EXIT_USAGE;
}

// Says so once. Nothing that sets errno may come between the last write and this.
static bool flush_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    notice("cannot write to standard output: %s", strerror(errno));
    clearerr(stdout);
    return false;
}

static ExitCode run_command(int argc, char **argv) {
    int words;
    Invocation call = {.command = find_command(argc, argv, &words)};
    if (!call.command)
        return refuse_command(argc, argv);
    SCOPED_JSON cJSON *arguments = cJSON_CreateStringArray((const char *const *)argv + 1, argc - 1);
    call.arguments = arguments;
    arguments_parse(&call, argc - 1 - words, argv + 1 + words);
    Error err;
    protect_arguments(&call);
    bool ok = check_output_paths(&call, &err) && call.command->run(&call, &err);
    options_free(&call.options);
    if (ok)
        return EXIT_OK;
    flush_output(); // the error comes last
    if (*err.message)
        notice("%s", err.message);
    return err.kind == ERROR_USAGE ? EXIT_USAGE : err.kind == ERROR_UNAVAILABLE ? EXIT_UNAVAILABLE : EXIT_PROBLEM;
}

static ExitCode dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (equal(argv[1], "--help") || equal(argv[1], "-h") || equal(argv[1], "-?"))
        print_overview(stdout);
    else if (equal(argv[1], "--version") || equal(argv[1], "-V"))
        printf("gpuchar %s (commit %s)\n", gpuchar_version, gpuchar_commit);
    else
        return run_command(argc, argv);
    return EXIT_OK;
}

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); // a file-size limit then fails the write, like a full disk
    signal(SIGCHLD, SIG_DFL); // if it came to us ignored, children would vanish with their exit status
    int64_t descriptor, parent;
    if (argc == 4 && equal(argv[1], WORKER_ARGUMENT) && parse_integer(argv[2], &descriptor) &&
        parse_integer(argv[3], &parent))
        return worker_main((int)descriptor, (int)parent);

    ExitCode code = dispatch(argc, argv);
    return (int)(flush_output() ? code : EXIT_PROBLEM);
}
