// gpuchar data gen: saves a generated matrix, so that other programs can be given the same input.
#include "cli/command.h"
#include "data/generators/generate.h"
#include "data/write.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static bool write_generated(int descriptor, const char *spec, uint64_t seed, Error *err) {
    SCOPED(csr_free) Csr csr = {0};
    SCOPED(strings_free) Strings words = strings_split(spec, " \t\r\n");
    SCOPED_FREE char *one_line = strings_join(&words, "");
    SCOPED_FREE char *comment = xformat("gpuchar data gen %s --seed %" PRIu64, one_line, seed);
    return generate(spec, seed, &csr, err) && write_matrix_market(descriptor, &csr, comment, err);
}

static bool data_gen(const Invocation *call, Error *err) {
    const char *spec = call->options.operands.items[0], *path = call->options.operands.items[1];
    if (!generate_preview(spec, call->options.seed, &(Shape){0}, &(Hash){0}, err))
        return false;
    if (!ends_with(path, ".mtx"))
        return FAIL_AS(err, ERROR_USAGE, "%s: the file is plain Matrix Market, so its name must end in .mtx", path);
    int replace = json_flag(call->options.axes, "force") ? O_TRUNC : O_EXCL;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | replace, 0666);
    if (descriptor < 0)
        return FAIL_AS(err, ERROR_USAGE, "%s: %s%s", path, strerror(errno),
                       errno == EEXIST ? "; --force overwrites it" : "");
    bool ok = write_generated(descriptor, spec, call->options.seed, err);
    if (close(descriptor) != 0 && ok)
        ok = FAIL(err, "%s", strerror(errno));
    if (!ok)
        unlink(path);
    return ok || FAIL_IN(err, "%s", path);
}

static const Axis axes[] = {
    SEED_AXIS,
    {.name = "force", .kind = AXIS_FLAG, .help = "overwrite the file"},
    {0},
};

const Command data_gen_command = {
    .name = "data gen",
    .summary = "Save a generated matrix, such as gen:rmat,scale=16, as Matrix Market",
    .operands = "SPEC FILE.mtx",
    .min_operands = 2,
    .max_operands = 2,
    .axes = axes,
    .run = data_gen,
};
