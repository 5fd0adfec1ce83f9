// The user's own nvcc flags, from a command line or from a compile_commands.json.
#include "base/file.h"
#include "base/json.h"
#include "compile/nvcc.h"
#include "data/filenames.h"

#include <wordexp.h>

// What says where the output goes, and of what kind it is.
static const char dropped_with_value[] =
    "-o --output-file -odir --output-directory -x --x -MF --dependency-output -MT --dependency-target-name -keep-dir "
    "--keep-dir -rdc --relocatable-device-code -t --threads";
static const char dropped_alone[] =
    "-c --compile -dc --device-c -dw --device-w -ptx --ptx -cubin --cubin -fatbin --fatbin -E -M -MM -MD -MMD -MP "
    "--generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile -keep --keep -shared --shared "
    "-dlto --dlink-time-opt -run --run";
static const char architectures[] = "-arch --gpu-architecture -code --gpu-code -gencode --generate-code";

static bool is_among(const char *flag, const char *list) {
    SCOPED(strings_free) Strings flags = strings_split(list, " ");
    return strings_contain(&flags, flag);
}

static void note_suffix(NvccSettings *settings, const char *value, const char *arch) {
    for (const char *suffix = "af"; *suffix; suffix++) {
        SCOPED_FREE char *specific = xformat("%s%c", strchr(arch, '_'), *suffix);
        if (strstr(value, specific))
            settings->suffix[0] = *suffix;
    }
}

bool nvcc_add_flags(NvccSettings *settings, const Strings *words, const char *arch, Error *err) {
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        SCOPED_FREE char *flag = xformat("%.*s", (int)strcspn(word, "="), word);
        if (is_among(flag, "-G --device-debug"))
            return FAIL(err, "%s turns optimisation off, so there is nothing to tune; give a release build's flags",
                        word);
        if (is_among(flag, architectures) || is_among(flag, dropped_with_value)) {
            i += equal(flag, word) && i + 1 < words->count;
            note_suffix(settings, is_among(flag, architectures) ? words->items[i] : "", arch);
        } else if (!is_among(flag, dropped_alone) && !(*word != '-' && ends_with(word, ".cu"))) {
            strings_add(&settings->flags, "%s", word);
        }
    }
    return true;
}

bool shell_words(const char *line, Strings *words, Error *err) {
    wordexp_t found;
    if (wordexp(line, &found, WRDE_NOCMD) != 0)
        return FAIL(err, "a quote is not closed, or one of | & ; < > ( ) { } ` is not quoted, in: %.200s", line);
    for (size_t i = 0; i < found.we_wordc; i++)
        strings_add(words, "%s", found.we_wordv[i]);
    wordfree(&found);
    return true;
}

static bool names_file(const cJSON *command, const char *name, const char *source) {
    SCOPED_FREE char *path = xformat("%s/%s", *name == '/' ? "" : json_text(command, "directory"), name);
    SCOPED_FREE char *named = realpath(path, NULL), *wanted = realpath(source, NULL);
    return named && wanted && equal(named, wanted);
}

static bool add_command(NvccSettings *settings, const cJSON *command, const char *source, const char *arch,
                        Error *err) {
    SCOPED(strings_free) Strings words = {0}, flags = {0};
    const cJSON *word;
    cJSON_ArrayForEach (word, json_get(command, "arguments"))
        strings_add(&words, "%s", cJSON_IsString(word) ? word->valuestring : "");
    if (!words.count && !shell_words(json_text(command, "command"), &words, err))
        return false;
    size_t compiler = 0; // a launcher such as ccache may come first
    while (compiler < words.count && !starts_with(base_name(words.items[compiler]), "nvcc"))
        compiler++;
    if (compiler == words.count)
        return FAIL(err, "it builds %s with another compiler than nvcc", source);
    for (size_t i = compiler + 1; i < words.count; i++)
        if (!names_file(command, words.items[i], source))
            strings_add(&flags, "%s", words.items[i]);
    free(settings->folder);
    settings->folder = xstrdup(json_text(command, "directory"));
    return nvcc_add_flags(settings, &flags, arch, err);
}

bool nvcc_add_compile_command(NvccSettings *settings, const char *database, const char *source, const char *arch,
                              Error *err) {
    SCOPED(text_free) Text text = {0};
    if (!file_read_text(database, &text, err))
        return false;
    SCOPED_JSON cJSON *commands = cJSON_Parse(text_string(&text));
    if (!cJSON_IsArray(commands))
        return FAIL(err, "%s is not a JSON list of commands, as CMAKE_EXPORT_COMPILE_COMMANDS writes", database);
    const cJSON *command;
    cJSON_ArrayForEach (command, commands)
        if (names_file(command, json_text(command, "file"), source))
            return add_command(settings, command, source, arch, err) || FAIL_IN(err, "%s", database);
    return FAIL(err, "%s has no command for %s; for a kernel in a header, name a .cu file that includes it", database,
                source);
}

void nvcc_settings_free(NvccSettings *settings) {
    strings_free(&settings->flags);
    free(settings->folder);
}
