// Keeps a command's outputs off its inputs, and off each other.
#include "base/protect.h"
#include "cli/command.h"

typedef struct {
    Strings paths, flags;
} Named;

static void named_free(Named *named) {
    strings_free(&named->paths);
    strings_free(&named->flags);
}

static void add_named(const Invocation *call, PathUse use, Named *named) {
    const Axis *const lists[] = {call->command->axes, call->command->common_axes};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const Axis *axis = lists[i]; axis && axis->name; axis++) {
            option_paths(&call->options, axis, use, &named->paths);
            while (named->flags.count < named->paths.count)
                strings_add(&named->flags, "%s", axis->name);
        }
    }
}

static size_t find_same(const Named *named, const char *path) {
    size_t index = 0;
    while (index < named->paths.count && !same_file(named->paths.items[index], path))
        index++;
    return index;
}

void protect_arguments(const Invocation *call) {
    SCOPED(named_free) Named read = {0}, updated = {0};
    add_named(call, PATH_READ, &read);
    add_named(call, PATH_SOURCE, &read);
    add_named(call, PATH_UPDATED, &updated);
    for (size_t i = 0; i < read.paths.count; i++)
        if (find_same(&updated, read.paths.items[i]) == updated.paths.count)
            protect_input(read.paths.items[i]);
    for (size_t i = 0; i < call->options.operands.count; i++)
        protect_input(call->options.operands.items[i]);
}

bool check_output_paths(const Invocation *call, Error *err) {
    SCOPED(named_free) Named written = {0};
    add_named(call, PATH_WRITTEN, &written);
    add_named(call, PATH_UPDATED, &written);
    for (size_t i = 0; i < written.paths.count; i++) {
        const char *path = written.paths.items[i], *flag = written.flags.items[i];
        size_t first = find_same(&written, path);
        if (!check_not_input(path, err))
            return FAIL_IN(err, "--%s", flag);
        if (first < i)
            return FAIL_AS(err, ERROR_USAGE, "--%s and --%s would both write %s", written.flags.items[first], flag,
                           path);
    }
    return check_not_input("/dev/stdout", err);
}
